package hosts

import (
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Server is one entry of another host's file.
type Server struct {
	Name string
	// Member is the entry as it stands in the file.
	Member document.Member
	// Node is the entry under Claude Code's keys. Its texts are as written, and its positions the file's.
	Node document.Node
	// Entry is unexpanded, with each variable spelled ${NAME}, so that rules and policy see them all.
	Entry    entry.Entry
	Problems []entry.Problem
	// Disabled says how the file switches the server off, or is "".
	Disabled string
	// MayBeSSE means that the host falls back to SSE if the server doesn't speak streamable HTTP.
	MayBeSSE bool
	// Unknown are the keys to which the host may give a meaning that we don't know.
	Unknown []document.Member

	settings      *settings
	written       entry.Entry
	cwd, envFile  document.Node
	only, without toolList
	resource      string          // what Codex asks the issuer for
	sandboxed     bool            // VS Code would confine it
	passed        []string        // variables that Codex hands on
	removed       []string        // variables that VS Code takes away
	headerVars    map[string]bool // Codex's headers that come from a variable, and whether each is optional
}

// Host returns the host whose file has the server.
func (s *Server) Host() Host { return s.settings.Host }

// Source returns all the text of the file that decides what the server runs or reaches.
func (s *Server) Source() []string {
	source := []string{string(s.Member.Value.Raw()), string(s.settings.Document.Root().Get("folders").Raw())}
	texts := []string{s.cwd.Text(), s.envFile.Text(), s.written.OAuth.ClientID}
	for _, text := range s.written.Texts() {
		texts = append(texts, text)
	}
	for _, text := range texts {
		for _, written := range braced().FindAllString(text, -1) {
			if v := s.classify(entry.Field{}, written); v.source == fromUser {
				source = append(source, string(s.settings.inputs[v.name].Raw()))
			}
		}
	}
	return source
}

// translator rewrites an entry under Claude Code's keys, so that one parser validates every host's entries.
// Only what the host reads is carried over: no file gains a key, such as headersHelper, that its host lacks.
type translator struct {
	*Server
	out   document.Builder
	known []string
}

func translate(shared *settings, member document.Member) *Server {
	t := translator{Server: &Server{Name: member.Name(), Member: member, Node: member.Value, settings: shared}}
	if member.Value.Kind() == document.Object {
		t.out.Open(member.Value.Position(), '{')
		switch shared.Host {
		case VSCode:
			t.vscode()
		case Cursor:
			t.cursor()
		case Gemini:
			t.gemini()
		case Codex:
			t.codex()
		case OpenCode:
			t.openCode()
		default:
			t.desktop()
		}
		t.out.Close('}')
		rewritten, _ := t.out.Document(shared.Document.Path, shared.Document.Source) // flat, and built of valid parts
		t.Node = rewritten.Root()
		for _, field := range member.Value.Members() {
			if !slices.Contains(t.known, field.Name()) {
				t.Problems = append(t.Problems, entry.UnknownKey(field, string(shared.Host), t.known...)...)
			}
		}
		t.Problems = slices.Concat(t.Problems, entry.EscapedPath(entry.Field{Name: "cwd"}, t.cwd), entry.EscapedPath(entry.Field{Name: "envFile"}, t.envFile))
		t.Problems = append(t.Problems, entry.Repeats(member.Value, 1)...)
	}
	written, problems := entry.Parse(t.Node, entry.Options{})
	problems = slices.DeleteFunc(problems, func(p entry.Problem) bool {
		return p.Rule == entry.RuleVariableSyntax || p.Rule == entry.RuleBlanked || p.Rule == entry.RulePluginVariable ||
			p.Rule == entry.RuleInvalidURL && shared.Host == OpenCode && openCodeLike().MatchString(written.URL) ||
			p.Rule == entry.RuleInvalidURL && shared.Host == VSCode && isLocalURL(written.URL)
	})
	written.OAuth.Resource = t.resource
	t.Unknown = UnknownKeys(member.Value, written, t.known...)
	t.written, t.Problems = written, append(problems, t.Problems...)
	t.Entry = written.Map(t.respell)
	return t.Server
}

// take returns the entry's member of that name, and notes that the host reads it.
func (t *translator) take(name string) document.Member {
	t.known = append(t.known, name)
	return t.Member.Value.Member(name)
}

// takeKind is take for a value that we interpret ourselves. One of another kind voids the entry.
func (t *translator) takeKind(name string, kind document.Kind) document.Node {
	value := t.take(name).Value
	if value.Exists() && value.Kind() != kind {
		t.problem(entry.RuleInvalidEntry, true, value, name, fmt.Sprintf("%s is %s, not %s", name, value.Kind(), kind), "make it "+string(kind))
		return document.Node{}
	}
	return value
}

func (t *translator) problem(rule string, fatal bool, at document.Node, subject, message, fix string) {
	t.Problems = append(t.Problems, entry.Problem{Rule: rule, Fatal: fatal, Position: at.Position(), Subject: subject, Message: message, Fix: fix})
}

// put writes a member under a key of Claude Code's, with the position of each of its parts.
func (t *translator) put(key string, member document.Member) {
	if !member.Value.Exists() {
		return
	}
	t.out.Key(member.Key.Position(), key)
	switch value := member.Value; value.Kind() {
	case document.Array:
		t.out.Open(value.Position(), '[')
		for _, element := range value.Elements() {
			t.putValue(element)
		}
		t.out.Close(']')
	case document.Object:
		t.out.Open(value.Position(), '{')
		for _, part := range value.Members() {
			t.putPart(key, part)
		}
		t.out.Close('}')
	default:
		t.putValue(value)
	}
}

func (t *translator) putValue(value document.Node) { t.out.Raw(value.Position(), string(value.Raw())) }

// putPart writes a member of the object under key. The editors take more than text in "env".
func (t *translator) putPart(key string, part document.Member) {
	kind := part.Value.Kind()
	lenient := key == "env" && (t.settings.Host == VSCode || t.settings.Host == Cursor)
	switch {
	case lenient && kind == document.Null:
		t.removed = append(t.removed, part.Name())
	case lenient && (kind == document.Number || kind == document.Bool):
		t.putText(part.Name(), part.Value, string(part.Value.Raw()))
	default:
		t.out.Key(part.Key.Position(), part.Name())
		t.putValue(part.Value)
	}
}

func (t *translator) putText(key string, at document.Node, text string) {
	t.out.Key(at.Position(), key)
	t.out.Text(at.Position(), text)
}

func (t *translator) copy(names ...string) {
	for _, name := range names {
		t.put(name, t.take(name))
	}
}

// putType writes the type, which these hosts infer when it is left out. Many who write it by hand spell
// streamable HTTP in ways that the hosts let pass.
func (t *translator) putType(url document.Node) {
	written := t.take("type")
	remote := url.Exists() && !t.Member.Value.Get("command").Exists()
	switch kind := written.Value.Text(); {
	case remote && !written.Value.Exists() && entry.TypeOfURL(url.Text()) == entry.SSE:
		t.putText("type", url, entry.SSE)
	case remote && (!written.Value.Exists() || kind == entry.HTTP || strings.HasPrefix(kind, "streamable")):
		t.putText("type", url, entry.HTTP)
		t.MayBeSSE = true
	default:
		t.put("type", written)
	}
}

// putOAuth writes the parts of a login that mcpbus can use. Scopes come as a list, or as one string.
func (t *translator) putOAuth(clientID, callbackPort document.Member, scopes document.Node) {
	names, _ := scopes.Strings()
	names = append(names, strings.Fields(scopes.Text())...)
	if !clientID.Value.Exists() && !callbackPort.Value.Exists() && len(names) == 0 {
		return
	}
	at := t.Member.Value.Position()
	t.out.Key(at, "oauth")
	t.out.Open(at, '{')
	t.put("clientId", clientID)
	t.put("callbackPort", callbackPort)
	if len(names) > 0 {
		t.putText("scopes", scopes, strings.Join(names, " "))
	}
	t.out.Close('}')
}

// unsupported warns of a key that the host reads and mcpbus can't honour.
func (t *translator) unsupported(value document.Node, what, fix string) {
	if value.Exists() && string(value.Raw()) != "false" {
		t.problem(RuleUnsupported, false, value, "", what, fix)
	}
}

// RuleUnsupported tags a problem that is mcpbus's alone: the file is right for its host.
const RuleUnsupported = "unsupported-key"

const passToken = `pass a token with -H "Authorization: Bearer …"`

func (t *translator) clientSecret(value document.Node) {
	t.unsupported(value, "mcpbus takes no client secret from a file", "give it in MCP_CLIENT_SECRET when you log in")
}

func (t *translator) editor() {
	t.putType(t.Member.Value.Get("url"))
	t.copy("command", "args", "env", "url", "headers")
	t.cwd, t.envFile = t.takeKind("cwd", document.String), t.takeKind("envFile", document.String)
}

func (t *translator) vscode() {
	t.editor()
	t.putOAuth(t.takeKind("oauth", document.Object).Member("clientId"), document.Member{}, document.Node{})
	t.sandboxed = t.take("sandboxEnabled").Value.IsTrue()
	t.known = append(t.known, "dev", "sandbox")
}

func (t *translator) cursor() {
	t.editor()
	auth := t.takeKind("auth", document.Object)
	t.putOAuth(auth.Member("CLIENT_ID"), document.Member{}, auth.Get("scopes"))
	t.clientSecret(auth.Get("CLIENT_SECRET"))
	if disabled := t.takeKind("disabled", document.Bool); disabled.IsTrue() {
		t.Disabled = `"disabled" is true at ` + disabled.Position().String()
	}
}

func (t *translator) desktop() {
	url := t.Member.Value.Member("url")
	t.putType(url.Value)
	t.copy("command", "args", "env", "url", "headers")
	if url.Value.Exists() {
		t.problem(entry.RuleIgnoredKey, false, url.Key, "", "Claude Desktop starts only commands from this file", "add a remote server under Connectors in its settings")
	}
}
