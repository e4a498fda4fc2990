// Package entry is one server's configuration as Claude Code reads it: its fields, their validation,
// the expansion of variables in them, and their masking.
package entry

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The canonical types. Files may name only the first four.
const (
	Stdio         = "stdio"
	HTTP          = "http"
	SSE           = "sse"
	WS            = "ws"
	SSEIDE        = "sse-ide"
	WSIDE         = "ws-ide"
	SDK           = "sdk"
	ClaudeAIProxy = "claudeai-proxy"
)

// Entry is a server's configuration. It holds only the fields that its type uses.
type Entry struct {
	Type          string            `json:"type,omitempty"`
	Command       string            `json:"command,omitempty"`
	Args          []string          `json:"args,omitzero"`
	Env           map[string]string `json:"env,omitempty"`
	URL           string            `json:"url,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	HeadersHelper string            `json:"headersHelper,omitempty"`
	OAuth         OAuth             `json:"oauth,omitzero"`
	Timeout       int64             `json:"timeout,omitzero"` // milliseconds
	AlwaysLoad    bool              `json:"alwaysLoad,omitzero"`
	ID            string            `json:"id,omitempty"` // of a connector
}

// OAuth is how to log in to a remote server.
type OAuth struct {
	ClientID              string `json:"clientId,omitempty"`
	CallbackPort          int    `json:"callbackPort,omitzero"`
	Scopes                string `json:"scopes,omitempty"` // separated by spaces
	AuthServerMetadataURL string `json:"authServerMetadataUrl,omitempty"`
	Resource              string `json:"resource,omitempty"` // which only Codex's files can give
}

// Remote reports whether the server is reached at a URL.
func (e Entry) Remote() bool { return e.Type != Stdio && e.Type != SDK && e.Type != "" }

// TakesLogin is false for a local server, and for an editor's, whose token is in its lock file.
func (e Entry) TakesLogin() bool { return e.Remote() && e.Type != SSEIDE && e.Type != WSIDE }

// RequestTimeout returns the entry's timeout, or zero if it has none. The host ignores one under a second,
// whose author meant seconds.
func (e Entry) RequestTimeout() time.Duration {
	if limit := Milliseconds(float64(e.Timeout)); limit >= time.Second {
		return limit
	}
	return 0
}

// Milliseconds returns a count of them as a duration, cut to some 35 years so that sums don't overflow.
func Milliseconds(count float64) time.Duration {
	return time.Duration(min(count, 1<<40)) * time.Millisecond
}

// Argv returns the command followed by its arguments, or nil if the server is not started by one.
func (e Entry) Argv() []string {
	if e.Type != Stdio {
		return nil
	}
	return append([]string{e.Command}, e.Args...)
}

// Field names one of the texts in which variables expand.
type Field struct {
	Name string // command, args, env, url or headers
	Key  string // the index or key within it
}

func (f Field) String() string {
	switch f.Name {
	case "args":
		return "args[" + f.Key + "]"
	case "env", "headers":
		return f.Name + "." + f.Key
	}
	return f.Name
}

// Pointer returns the field's JSON pointer within an entry.
func (f Field) Pointer() string {
	if f.Name != "args" && f.Name != "env" && f.Name != "headers" {
		return "/" + f.Name
	}
	return "/" + f.Name + "/" + strings.ReplaceAll(strings.ReplaceAll(f.Key, "~", "~0"), "/", "~1")
}

// Texts yields the texts in which variables expand, in a fixed order.
func (e Entry) Texts() iter.Seq2[Field, string] {
	return func(yield func(Field, string) bool) {
		more := true
		e.Map(func(field Field, text string) string {
			more = more && yield(field, text)
			return text
		})
	}
}

// Map returns e with each of its Texts changed. The result shares with e the maps and slices in which nothing did.
func (e Entry) Map(change func(Field, string) string) Entry {
	if e.Command != "" {
		e.Command = change(Field{Name: "command"}, e.Command)
	}
	e.Args = mapArgs(e.Args, change)
	e.Env = mapValues("env", e.Env, change)
	if e.URL != "" {
		e.URL = change(Field{Name: "url"}, e.URL)
	}
	e.Headers = mapValues("headers", e.Headers, change)
	return e
}

func mapArgs(args []string, change func(Field, string) string) []string {
	changed, shared := args, true
	for i, arg := range args {
		if text := change(Field{"args", strconv.Itoa(i)}, arg); text != arg {
			if shared {
				changed, shared = slices.Clone(args), false
			}
			changed[i] = text
		}
	}
	return changed
}

func mapValues(name string, values map[string]string, change func(Field, string) string) map[string]string {
	if len(values) == 0 {
		return nil
	}
	keys := make([]string, 0, 8)
	for key := range values {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	changed, shared := values, true
	for _, key := range keys {
		if text := change(Field{name, key}, values[key]); text != values[key] {
			if shared {
				changed, shared = maps.Clone(values), false
			}
			changed[key] = text
		}
	}
	return changed
}

// Reserved reports whether the host keeps a name for itself, and so skips a server that has it.
func Reserved(name string) bool {
	switch name {
	case "workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude_Preview", "Claude Browser", "Claude_Browser",
		"__proto__", "hearthbot", "remote-devices", "claude-device":
		return true
	}
	return false
}

// Normalize returns a name as it stands in a tool's full name: with _ for each character outside [A-Za-z0-9_-].
func Normalize(name string) string {
	var normal strings.Builder
	for _, r := range name {
		switch {
		case r < 0x80 && (isNameByte(byte(r)) || r == '-'):
			normal.WriteRune(r)
		case r > 0xFFFF: // two characters to JavaScript
			normal.WriteString("__")
		default:
			normal.WriteByte('_')
		}
	}
	return normal.String()
}

// PlainName reports whether a name fits [A-Za-z0-9_-]+.
func PlainName(name string) bool { return name != "" && Normalize(name) == name }

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}
