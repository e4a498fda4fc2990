package entry

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
)

// maxProblems is how many warnings one entry gets.
const maxProblems = 100

// Options say where an entry is written.
type Options struct {
	Plugin bool // in a plugin, where its variables exist, any name will do and relative paths mislead
}

// ParseMember is Parse for a member of an mcpServers object, whose name it checks too.
func ParseMember(member document.Member, options Options) (Entry, []Problem) {
	e, problems := Parse(member.Value, options)
	if name := member.Name(); !options.Plugin && Reserved(name) {
		reserved := Problem{
			Rule: RuleReservedName, Fatal: true, Position: member.Key.Position(), Subject: name,
			Message: fmt.Sprintf("the name %q is reserved by Claude Code", name), Fix: "rename the server",
		}
		problems = append([]Problem{reserved}, problems...)
	}
	return e, problems
}

// Parse validates an entry as the host does, and leaves its variables unexpanded. If a problem is Fatal the
// host skips the entry, and the result holds only what could be read. No problem depends on the environment.
func Parse(node document.Node, options Options) (Entry, []Problem) {
	members, repeats := node.Distinct()
	p := parser{node: node, options: options, members: members}
	if node.Kind() != document.Object {
		p.fail(RuleInvalidEntry, node, "", fmt.Sprintf("the entry is %s, not an object", node.Kind()), `write {"command": …} or {"type": "http", "url": …}`)
		return Entry{}, p.problems
	}
	p.readType()
	for _, member := range p.members {
		if !p.readField(member.Name(), member.Value) && len(p.problems) < maxProblems {
			p.foreignKey(member)
		}
	}
	p.checkRequired()
	for _, repeat := range repeats {
		p.problems = append(p.problems, Repeated(repeat))
	}
	return p.entry, p.problems
}

type parser struct {
	node     document.Node
	members  []document.Member
	options  Options
	entry    Entry
	problems []Problem
	failed   bool
}

func (p *parser) get(name string) document.Node {
	for _, member := range p.members {
		if string(rawjson.Text(member.Key.Raw())) == name {
			return member.Value
		}
	}
	return document.Node{}
}

func (p *parser) fail(rule string, at document.Node, subject, message, fix string) {
	if !p.failed || len(p.problems) < maxProblems {
		p.problems, p.failed = append(p.problems, Problem{rule, true, at.Position(), subject, message, fix}), true
	}
}

func (p *parser) warn(rule string, at document.Node, subject, message, fix string) {
	if len(p.problems) < maxProblems {
		p.problems = append(p.problems, Problem{rule, false, at.Position(), subject, message, fix})
	}
}

// readType sets the type; if that fails, to the one that was meant, so that the other fields are still read.
func (p *parser) readType() {
	written, command := p.get("type"), p.get("command")
	switch kind := written.Text(); {
	case kind == Stdio, kind == HTTP, kind == SSE, kind == WS:
		p.entry.Type = kind
	case kind == "streamable-http":
		p.entry.Type = HTTP
	case kind == SDK, kind == ClaudeAIProxy, kind == SSEIDE, kind == WSIDE:
		p.entry.Type = kind
		p.fail(RuleInvalidType, written, "", fmt.Sprintf("type %q is not allowed in a file", kind), "use stdio, http, sse or ws")
	case written.Kind() == document.String:
		p.failType(written, fmt.Sprintf("type %q is not one of stdio, http, sse and ws", secret.Redact(kind)))
	case written.Exists():
		p.failType(written, fmt.Sprintf("type is %s, not a string", written.Kind()))
	case command.Exists():
		p.entry.Type = Stdio
	case p.get("transport").Exists():
		p.failType(p.node.Member("transport").Key, `"transport" is not read; the key is "type", beside the other fields`)
	case p.get("url").Exists():
		p.failType(p.node.Member("url").Key, `"url" needs a "type"`)
	default:
		for _, name := range [...]string{"serverUrl", "httpUrl", "baseUrl", "uri", "endpoint", "URL", "Url"} {
			if p.get(name).Exists() {
				p.failType(p.node.Member(name).Key, fmt.Sprintf(`%q is not read; the key is "url", with a "type"`, name))
				return
			}
		}
		p.entry.Type = Stdio
	}
}

// failType reports a bad type, and shows the entry as its author must have meant it.
func (p *parser) failType(at document.Node, message string) {
	transport := p.get("transport")
	meant := Entry{Command: p.get("command").Text() + transport.Get("command").Text()}
	for _, node := range [...]document.Node{p.get("url"), transport.Get("url"), p.get("serverUrl"), p.get("httpUrl"), p.get("baseUrl"),
		p.get("uri"), p.get("endpoint"), p.get("URL"), p.get("Url")} {
		if meant.URL == "" {
			meant.URL = node.Text()
		}
	}
	switch said := strings.ToLower(p.get("type").Text() + transport.Text() + transport.Get("type").Text()); {
	case meant.URL == "" && (meant.Command != "" || said == Stdio):
		meant.Type = Stdio
	case said == SSE:
		meant.Type = SSE
	case said == WS, said == "websocket":
		meant.Type = WS
	case strings.Contains(said, HTTP):
		meant.Type = HTTP
	default:
		meant.Type = TypeOfURL(meant.URL)
	}
	p.entry.Type = meant.Type
	key, value := "url", meant.URL
	if meant.Type == Stdio {
		key, value = "command", meant.Command
	}
	if value == "" {
		value = "…"
	}
	rest := ""
	if p.get("headers").Exists() || p.get("args").Exists() || p.get("env").Exists() || transport.Get("headers").Exists() || transport.Get("args").Exists() {
		rest = ", …"
	}
	p.fail(RuleInvalidType, at, "", message, fmt.Sprintf(`write {"type": %q, %q: %s%s}`, meant.Type, key, rawjson.Quote(secret.Redact(value)), rest))
}

// readField reads a field, and reports whether the entry's type has it.
func (p *parser) readField(name string, value document.Node) bool {
	e := &p.entry
	stdio := e.Type == Stdio
	switch {
	case name == "type":
	case name == "timeout":
		milliseconds, _ := value.Float()
		if milliseconds < 1 || milliseconds != math.Trunc(milliseconds) || milliseconds >= 1<<53 {
			p.fail(RuleInvalidEntry, value, "timeout", "timeout is not a whole number above 0", "give it in milliseconds, without quotes")
			break
		}
		e.Timeout = int64(milliseconds)
		if e.RequestTimeout() == 0 {
			p.warn(RuleIgnoredKey, value, "timeout", "timeout is in milliseconds, and one under 1000 is ignored", fmt.Sprintf("for %d seconds write %d000", e.Timeout, e.Timeout))
		}
	case name == "alwaysLoad":
		e.AlwaysLoad = p.is(document.Bool, name, value) && value.IsTrue()
	case stdio && name == "command":
		e.Command = p.text(Field{Name: name}, value)
	case stdio && name == "args":
		if p.is(document.Array, name, value) {
			elements := value.Elements()
			e.Args = slices.Grow(e.Args, len(elements))
			for i, element := range elements {
				e.Args = append(e.Args, p.text(Field{name, strconv.Itoa(i)}, element))
			}
		}
	case stdio && name == "env":
		e.Env = p.texts(name, value)
	case !stdio && name == "url":
		e.URL = p.text(Field{Name: name}, value)
	case !stdio && name == "headers":
		e.Headers = p.texts(name, value)
	case !stdio && name == "headersHelper":
		p.is(document.String, name, value)
		e.HeadersHelper = value.Text()
	case !stdio && e.Type != WS && name == "oauth":
		if p.is(document.Object, name, value) {
			p.readOAuth(value)
		}
	default:
		return false
	}
	return true
}

func (p *parser) is(want document.Kind, field any, value document.Node) bool {
	got := value.Kind()
	if got == want {
		return true
	}
	fix := "make it " + string(want)
	switch {
	case got == document.Null:
		fix = "leave it out"
	case want == document.String && (got == document.Number || got == document.Bool):
		fix = "put it in quotes"
	}
	p.fail(RuleInvalidEntry, value, fmt.Sprint(field), fmt.Sprintf("%s is %s, not %s", field, got, want), fix)
	return false
}

func (p *parser) text(field Field, value document.Node) string {
	if value.Kind() != document.String {
		p.is(document.String, field, value)
		return ""
	}
	text := value.Text()
	p.checkText(field, text, value)
	return text
}

func (p *parser) texts(name string, object document.Node) map[string]string {
	if !p.is(document.Object, name, object) {
		return nil
	}
	members := object.Members()
	if len(members) == 0 {
		return nil
	}
	texts := make(map[string]string, len(members))
	for _, member := range members {
		key := member.Name()
		texts[key] = p.text(Field{name, key}, member.Value)
	}
	p.problems = append(p.problems, Repeats(object, 0)...)
	return texts
}

func (p *parser) readOAuth(object document.Node) {
	oauth := &p.entry.OAuth
	p.problems = append(p.problems, Repeats(object, 0)...)
	for _, member := range object.Members() {
		switch name, value := member.Name(), member.Value; name {
		case "clientId":
			p.is(document.String, "oauth.clientId", value)
			oauth.ClientID = value.Text()
		case "callbackPort":
			port, _ := value.Float()
			oauth.CallbackPort = int(min(port, math.MaxInt32))
			if port <= 0 {
				p.fail(RuleInvalidEntry, value, "oauth."+name, "oauth.callbackPort is not a number above 0", "give a port, without quotes")
			}
		case "scopes":
			oauth.Scopes = value.Text()
			if oauth.Scopes == "" {
				p.fail(RuleInvalidEntry, value, "oauth."+name, "oauth.scopes is not a string of scopes", `write one string, as in "read write"`)
			}
		case "authServerMetadataUrl":
			oauth.AuthServerMetadataURL = value.Text()
			if parsed, err := url.Parse(value.Text()); err != nil || parsed.Host == "" || !strings.HasPrefix(value.Text(), "https://") {
				p.fail(RuleInvalidEntry, value, "oauth."+name, "oauth.authServerMetadataUrl is not an https URL", "give one that starts with https://")
			}
		case "clientSecret":
			p.warn(RuleIgnoredKey, member.Key, "oauth."+name, `"oauth.clientSecret" is ignored`, "remove it, and give the secret in MCP_CLIENT_SECRET when you log in")
		default:
			if !isNote(name) {
				p.warn(RuleIgnoredKey, member.Key, "oauth."+name, fmt.Sprintf("%q is ignored", "oauth."+name), suggestKey(name, "clientId", "callbackPort", "scopes", "authServerMetadataUrl"))
			}
		}
	}
}

func (p *parser) checkRequired() {
	name := "url"
	if p.entry.Type == Stdio {
		name = "command"
	}
	switch value := p.get(name); {
	case !value.Exists() && !p.failed:
		fix := `add "url"`
		if name == "command" {
			fix = `add "command", or "type" and "url"`
		}
		p.fail(RuleInvalidEntry, p.node, name, fmt.Sprintf("the entry has no %q", name), fix)
	case value.Kind() != document.String:
	case name == "command":
		p.checkCommand(value)
	default:
		p.checkURL(value)
	}
}
