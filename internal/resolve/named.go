package resolve

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
)

// namedServers returns the servers of --config. A later file outranks an earlier one.
func (r *resolver) namedServers() ([]*server, error) {
	var all []*server
	for _, config := range slices.Backward(r.in.Configs) {
		servers, problems, err := r.readConfig(config, r.options, r.piped)
		if err != nil {
			return nil, err
		}
		for _, s := range servers {
			if s.fixed.state == "" {
				s.scope, s.named, s.needsApproval = Dynamic, true, false
				r.refuseSideload(s)
			}
			if s.origin.File == Stdin {
				s.origin = Origin{}
			}
		}
		all, r.problems = append(all, servers...), append(r.problems, problems...)
	}
	return all, nil
}

// readConfig returns the servers of a file of any kind that --config takes.
func (g *Gate) readConfig(config Config, inputs []entry.GivenOption, ofRecord func(document.Node) (*server, error)) ([]*server, []entry.Problem, error) {
	file, err := hosts.Parse(config.Path, config.Source)
	var root document.Node
	if err == nil {
		root = file.Document.Root()
	} else {
		root = recordStream(config)
		if !root.Exists() {
			return nil, nil, err
		}
	}
	if root.Kind() == document.Array || isRecord(root) {
		servers, err := serversOfRecords(root, ofRecord)
		return servers, nil, err
	}
	if !root.Exists() {
		return nil, nil, fault.New(fault.BadFile, "invalid_file", "%s is empty", config.Path).
			WithHint("give a file of servers; in a pipeline, see whether the stage before this one failed")
	}

	var servers []*server
	var problems []entry.Problem
	if file.Host == hosts.ClaudeCode {
		var object document.Node
		object, problems = serversOf(file.Document, "")
		servers = g.serversIn(Dynamic, object)
	} else {
		var foreign []*hosts.Server
		foreign, problems = file.Servers()
		for _, definition := range foreign {
			servers = append(servers, g.foreignServer(definition, inputs))
		}
	}
	if problem, fatal := entry.FirstFatal(problems); fatal {
		return nil, nil, fault.New(fault.BadFile, "invalid_file", "%s: %s", problem.Position, problem.Message).WithHint("%s", problem.Fix)
	}
	return servers, problems, nil
}

// foreignServer returns the server of another host's file. Inputs answer what VS Code would ask for.
func (g *Gate) foreignServer(definition *hosts.Server, inputs []entry.GivenOption) *server {
	var used []entry.GivenOption
	launch := definition.Expand(hosts.Environment{Dir: g.places.WorkDir, Home: g.places.Home, Lookup: g.env.Lookup, ReadFile: document.ReadFile, Inputs: func(id string) (string, bool) {
		for _, given := range slices.Backward(inputs) {
			if given.Key == id {
				used = append(used, given)
				return given.Value, true
			}
		}
		return "", false
	}})
	s := newServer(Dynamic, definition.Member, definition.Entry, slices.Concat(definition.Problems, launch.Problems))
	s.expansion, s.dir, s.foreign = launch.Expansion, launch.Dir, definition
	s.prepare = func() error { return launch.Err }
	if definition.Disabled != "" && s.fixed.state == "" {
		s.fixed = decision{state: Disabled, reason: definition.Disabled, hint: "switch it on in that file"}
	}
	for _, given := range used {
		switch {
		case given.FromEnv != "":
			s.secrets, given.Value = append(s.secrets, given.Value), ""
		case !s.shows(given.Value):
			continue
		}
		if !slices.Contains(s.origin.Inputs, given) {
			s.origin.Inputs = append(s.origin.Inputs, given)
		}
	}
	return s
}

// shows reports whether a value can be read in the server's masked record anyway.
func (s *server) shows(value string) bool {
	masked, _ := s.expansion.Masked(s.secrets...)
	for _, text := range masked.Texts() {
		if strings.Contains(text, value) {
			return true
		}
	}
	return false
}

// recordStream returns, as one array, the records of JSON lines or of several arrays in a row.
// It returns an absent value for any other text.
func recordStream(config Config) document.Node {
	var records []rawjson.Value
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(config.Source, []byte("\uFEFF"))), rawjson.Lenient); ; {
		value, err := decoder.ReadValue()
		switch {
		case errors.Is(err, io.EOF):
			doc, _ := document.Converted(config.Path, config.Source, rawjson.Array(records), nil)
			return doc.Root()
		case err == nil && value.Kind() == '[':
			records = slices.AppendSeq(records, rawjson.Elements(value.Clone()))
		case err == nil && rawjson.Get(value, "config") != nil:
			records = append(records, value.Clone())
		default:
			return document.Node{}
		}
	}
}

func isRecord(node document.Node) bool {
	return node.Get("name").Kind() == document.String && node.Get("config").Kind() == document.Object && !node.Get("mcpServers").Exists()
}

func serversOfRecords(root document.Node, ofRecord func(document.Node) (*server, error)) ([]*server, error) {
	records := root.Elements()
	if root.Kind() == document.Object {
		records = []document.Node{root}
	}
	servers := make([]*server, len(records))
	for i, record := range records {
		if !isRecord(record) {
			return nil, fault.New(fault.BadFile, "invalid_file", `%s: item %d is not a server record, which has a "name" and a "config"`, record.Position(), i+1).
				WithHint("pipe in what 'mcpbus config resolve' or 'mcpbus plugin expand' prints, with whole records")
		}
		var err error
		if servers[i], err = ofRecord(record); err != nil {
			return nil, err
		}
	}
	return servers, nil
}
