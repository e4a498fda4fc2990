// Package skill reads skills through the io.modelcontextprotocol/skills extension.
//
// A skill is text from a remote party. It is checked against its manifest and passed on as it is:
// nothing in it is run or expanded.
package skill

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
)

const mainFile = "SKILL.md"

// MarkAll gives each entry of an array its name, and marks it as untrusted.
func MarkAll(entries rawjson.Value) rawjson.Value {
	var all []rawjson.Value
	for entry := range rawjson.Elements(entries) {
		all = append(all, marked(entry))
	}
	return rawjson.Array(all)
}

// marked sets the fields that are ours to set, whatever the server put there.
func marked(entry rawjson.Value) rawjson.Value {
	return rawjson.With(entry,
		rawjson.Field{Name: "name", Value: rawjson.Get(entry, "frontmatter", "name")},
		rawjson.Field{Name: "trusted", Value: rawjson.Value("false")},
		rawjson.Field{Name: "verified"}, rawjson.Field{Name: "savedTo"})
}

// Skill is a skill whose SKILL.md has been read and checked.
type Skill struct {
	server  *conn.Session
	entry   rawjson.Value
	root    string          // the URI of its folder, with a final slash
	dynamic bool            // it has no manifest
	folders bool            // its server lists them
	files   []file          // SKILL.md first
	taken   map[string]bool // each path and its folders, in lower case; true for a file
	size    int             // of all files
	savedTo rawjson.Value
}

// Get reads the skill with that name, path or URI.
func Get(ctx context.Context, server *conn.Session, name string) (*Skill, error) {
	info, err := server.Info(ctx)
	if err != nil {
		return nil, err
	}
	if !info.Declares(conn.Skills.Capability...) {
		return nil, failure(server, fault.Usage, "no_skills", "server %q offers no skills", server.Target().Name()).
			WithHint("its capabilities lack the extension %s", conn.Skills.Capability[1])
	}
	entry, err := find(ctx, server, name)
	if err != nil {
		return nil, err
	}
	s := &Skill{server: server, entry: entry, taken: map[string]bool{}, folders: info.Declares(append(slices.Clip(conn.Skills.Capability), "directoryRead")...)}
	if err := s.readManifest(); err != nil {
		return nil, err
	}
	if err := s.fetch(ctx, &s.files[0]); err != nil {
		return nil, err
	}
	if problem := compareFrontmatter(s.files[0].content, rawjson.Get(entry, "frontmatter")); problem != "" {
		return nil, s.mismatch("its %s %s", mainFile, problem)
	}
	return s, nil
}

func find(ctx context.Context, server *conn.Session, name string) (rawjson.Value, error) {
	if strings.Contains(name, "://") {
		uri := strings.TrimSuffix(strings.TrimSuffix(name, mainFile), "/") + "/" + mainFile
		result, err := server.Do(ctx, about("skills/get", uri))
		entry := rawjson.Get(result, "skill")
		if err == nil && rawjson.GetString(entry, "uri") != uri {
			return nil, failure(server, fault.Negative, "bad_skill", "server %q answered with another skill than %s", server.Target().Name(), uri).WithHint(reportHint)
		}
		return entry, err
	}
	entries, err := server.List(ctx, conn.Skills)
	if err != nil {
		return nil, err
	}
	var found rawjson.Value
	var names, uris []string
	for _, entry := range entries {
		uri := rawjson.GetString(entry, "uri")
		names = append(names, rawjson.GetString(entry, "frontmatter", "name"))
		if names[len(names)-1] == name || strings.HasSuffix(uri, "/"+name+"/"+mainFile) {
			found, uris = entry, append(uris, uri)
		}
	}
	switch len(uris) {
	case 0:
		return nil, failure(server, fault.Usage, "unknown_skill", "server %q lists no skill %q", server.Target().Name(), name).
			WithHint("see 'mcpbus skill list'; a skill that isn't listed is named by its URI").Suggest(name, names)
	case 1:
		return found, nil
	}
	return nil, failure(server, fault.Usage, "ambiguous_skill", "server %q has %d skills named %q", server.Target().Name(), len(uris), name).
		WithHint("name one by its URI: %s", strings.Join(uris, ", "))
}

// Record returns the server's entry with the text of SKILL.md, whether digests vouched for it, and where it was saved.
func (s *Skill) Record() rawjson.Value {
	return rawjson.With(marked(s.entry),
		rawjson.Field{Name: "server", Value: rawjson.Quote(s.server.Target().Name())},
		rawjson.Field{Name: "verified", Value: strconv.AppendBool(nil, !s.dynamic)},
		rawjson.Field{Name: "content", Value: rawjson.Quote(string(s.files[0].content))},
		rawjson.Field{Name: "savedTo", Value: s.savedTo})
}

func about(method, uri string) conn.Request {
	return conn.Request{Method: method, Params: rawjson.Object(rawjson.Field{Name: "uri", Value: rawjson.Quote(uri)})}
}

const reportHint = "nothing was used or saved; report this to the server's authors"

func failure(server *conn.Session, kind fault.Kind, code, format string, args ...any) *fault.Error {
	err := fault.New(kind, code, format, args...)
	err.Server = server.Target().Name()
	return err
}

func (s *Skill) refusal(code, format string, args ...any) *fault.Error {
	return failure(s.server, fault.Negative, code, "skill %q of server %q is refused: %s",
		rawjson.GetString(s.entry, "uri"), s.server.Target().Name(), fmt.Sprintf(format, args...))
}

func (s *Skill) invalid(format string, args ...any) error {
	return s.refusal("bad_skill", format, args...).WithHint(reportHint)
}

func (s *Skill) mismatch(format string, args ...any) error {
	return s.refusal("skill_mismatch", format, args...).WithHint("nothing was used or saved; if the skill has just changed, try again")
}
