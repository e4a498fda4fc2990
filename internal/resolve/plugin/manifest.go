package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
)

// readManifest reads plugin.json or, where there is none, takes the catalog's entry for it.
func (p *Plugin) readManifest() {
	var doc *document.Document
	path := filepath.Join(p.Root, ManifestPath)
	err := fs.ErrNotExist
	if p.Root != "" {
		doc, err = document.Read(path, document.Strict)
	}
	switch {
	case document.IsMissing(err):
		p.manifest = p.catalogEntry
	case err != nil:
		p.void(ProblemOf(path, err))
		p.fail(err)
		return
	default:
		p.Documents, p.manifest = append(p.Documents, doc), doc.Root()
		p.readName(path)
	}
	p.Problems = append(p.Problems, entry.Repeats(p.manifest, 1)...)
	for _, member := range p.manifest.Members() {
		p.readField(member.Name(), member.Value)
	}
}

func (p *Plugin) readName(path string) {
	name := p.manifest.Get("name")
	switch {
	case p.manifest.Kind() != document.Object:
		p.voidAt(document.Position{File: path, Line: 1, Column: 1}, "", fmt.Sprintf("the manifest holds %s, not an object", p.manifest.Kind()), `write {"name": …}`)
	case name.Text() == "":
		p.refuse(p.manifest, "name", `the manifest has no "name" that is a string`, "give it one")
	case strings.Contains(name.Text(), " "):
		p.refuse(name, "name", "the plugin's name has a space", `join its words with -, and put the title in "displayName"`)
	default:
		p.Name = name.Text()
	}
}

func (p *Plugin) readField(name string, value document.Node) {
	switch name {
	case "version":
		p.require(document.String, name, value)
		p.Version = cmp.Or(value.Text(), p.Version)
	case "description":
		p.require(document.String, name, value)
		p.Description = value.Text()
	case "displayName", "homepage", "repository", "license":
		p.require(document.String, name, value)
	case "author":
		p.require(document.Object, name, value)
	case "defaultEnabled":
		p.require(document.Bool, name, value)
	case "keywords":
		if _, pure := value.Strings(); !pure {
			p.refuse(value, name, "keywords is not an array of strings", "make it one")
		}
	case "mcpServers", "lspServers", "hooks", "commands", "skills", "agents", "workflows", "outputStyles":
		for _, part := range partsOf(value) {
			p.checkComponent(name, part)
		}
	case "userConfig":
		p.options = p.readOptions(value)
		p.declared = byKey(p.options)
	case "channels":
		p.require(document.Array, name, value)
		p.channels = map[string][]entry.Option{}
		for _, channel := range value.Elements() {
			server := channel.Get("server").Text()
			if server == "" {
				p.refuse(channel, "channel", `a channel has no "server"`, "name one of the plugin's MCP servers")
			}
			p.channels[server] = append(p.channels[server], p.readOptions(channel.Get("userConfig"))...)
		}
	case "dependencies":
		p.require(document.Array, name, value)
		p.Dependencies = Dependencies(p.manifest)
		for _, d := range p.Dependencies {
			if d.Name == "" {
				p.refuse(d.Written, "dependency", "a dependency has no name", `write "NAME" or {"name": "NAME"}`)
			}
		}
	}
}

// partsOf returns the elements of a field that may be one thing or an array of them.
func partsOf(value document.Node) []document.Node {
	if value.Kind() == document.Array || !value.Exists() {
		return value.Elements()
	}
	return []document.Node{value}
}

func (p *Plugin) checkComponent(name string, part document.Node) {
	mayBeInline := name == "mcpServers" || name == "lspServers" || name == "hooks" || name == "commands"
	switch path := part.Text(); {
	case part.Kind() == document.Object && mayBeInline:
	case part.Kind() != document.String:
		p.refuse(part, name, fmt.Sprintf("%s holds %s, not a path", name, part.Kind()), "write a path that starts with ./")
	case strings.HasPrefix(path, "./"), name == "skills" && path == ".", name == "mcpServers" && isRemoteBundle(path):
	default:
		p.refuse(part, name, fmt.Sprintf("a path in %s does not start with ./", name), "write it from the plugin's folder, starting with ./")
	}
}

func isRemoteBundle(address string) bool {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return false
	}
	parsed, err := url.Parse(address)
	return err == nil && bundle.IsBundle(parsed.Path)
}

func (p *Plugin) readOptions(object document.Node) (declared []entry.Option) {
	if object.Exists() {
		p.require(document.Object, "userConfig", object)
	}
	for _, member := range object.Members() {
		key := member.Name()
		if !entry.PlainName(key) || strings.Contains(key, "-") || key[0] <= '9' {
			p.refuse(member.Key, key, fmt.Sprintf("the key of option %q is not an identifier", key), "use letters, digits and _, and no digit first")
		} else if flaw := entry.ValidateOption(member.Value.Raw()); flaw != "" {
			p.refuse(member.Value, key, fmt.Sprintf("option %q %s", key, flaw), "correct its declaration")
		}
		declared = append(declared, entry.DeclareOption(key, member.Value.Raw()))
	}
	return declared
}

func (p *Plugin) require(want document.Kind, name string, value document.Node) {
	if value.Kind() != want {
		p.refuse(value, name, fmt.Sprintf("%s is %s, not %s", name, value.Kind(), want), "make it "+string(want))
	}
}

// refuse voids the plugin for a fault in its manifest.
func (p *Plugin) refuse(at document.Node, subject, message, fix string) {
	p.voidAt(at.Position(), subject, message, fix)
}

func (p *Plugin) voidAt(at document.Position, subject, message, fix string) {
	message += ", so the whole plugin does not load"
	p.void(entry.Problem{Rule: RuleManifest, Position: at, Subject: subject, Message: message, Fix: fix})
	p.fail(fault.New(fault.BadFile, "invalid_plugin", "%s: %s", at, message).WithHint("%s", fix))
}

// SubjectByteOrderMark is the subject of the problem of a file that is sound but for its byte-order mark.
const SubjectByteOrderMark = "byte-order mark"

const causeByteOrderMark = "Claude Code does not read a plugin's file that starts with a byte-order mark"

// ProblemOf gives the error of reading a file or a bundle as a problem.
func ProblemOf(path string, err error) entry.Problem {
	failure := fault.From(err)
	problem := entry.Problem{
		Rule: entry.RuleUnreadable, Fatal: true, Position: document.Position{File: path}, Message: failure.Error(), Fix: failure.Hint(),
	}
	if failure.Code == fault.CodeBadBundle {
		problem.Rule = RuleBundle
	}
	if syntax, ok := errors.AsType[*document.SyntaxError](err); ok {
		problem.Rule, problem.Position, problem.Message = entry.RuleSyntax, syntax.Position, syntax.Cause
		if syntax.Cause == causeByteOrderMark {
			problem.Subject = SubjectByteOrderMark
		}
	}
	if manifest, ok := errors.AsType[*bundle.ManifestError](err); ok {
		problem.Position, problem.Message = manifest.Position, manifest.Cause
	}
	return problem
}
