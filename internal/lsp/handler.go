package lsp

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// receive handles the server's messages, in order, until its output ends or breaks the protocol.
func (s *Session) receive() {
	defer close(s.ended)
	for {
		text, err := s.stream.read()
		if err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				s.readErr = err
			}
			return
		}
		members := rawjson.Pick(text, "id", "method", "params", "result", "error")
		m := wire.Message{ID: members[0], Method: rawjson.String(members[1]), Params: members[2], Result: members[3], Error: members[4]}
		switch {
		case m.IsReply() && (m.ID == nil || m.Result == nil && m.Error.Kind() != '{'):
			s.readErr = wire.ErrNotMessage
			return
		case m.IsReply():
			waiting, ok := s.calls.LoadAndDelete(rawjson.Plain(m.ID))
			if ok {
				waiting.(chan wire.Message) <- m
			}
		case m.IsRequest():
			s.reply(m)
		default:
			s.notified(m.Method, m.Params)
		}
	}
}

func (s *Session) reply(request wire.Message) {
	if result := s.answer(request.Method, request.Params); result != nil {
		s.stream.write(wire.Result(request.ID, result))
	} else {
		s.stream.write(wire.Failure(request.ID, wire.ErrorObject(mcp.METHOD_NOT_FOUND, "mcpbus does not offer "+request.Method)))
	}
}

// registration is a capability that a server announced after the handshake.
type registration struct {
	method  string
	options rawjson.Value
}

// answer returns the result of a server's request, or nil if there is no such method.
func (s *Session) answer(method string, params rawjson.Value) rawjson.Value {
	null := rawjson.Value("null")
	switch method {
	case "workspace/configuration":
		s.mu.Lock()
		defer s.mu.Unlock()
		s.activity.touch()
		var sections []rawjson.Value
		for item := range rawjson.Elements(rawjson.Get(params, "items")) {
			sections = append(sections, section(s.settings(), rawjson.GetString(item, "section")))
		}
		return rawjson.Array(sections)
	case "workspace/workspaceFolders":
		return rawjson.MustMarshal(s.workspaceFolders())
	case "client/registerCapability":
		var globs []string
		s.update(func() {
			for r := range rawjson.Elements(rawjson.Get(params, "registrations")) {
				s.registered[rawjson.GetString(r, "id")] = registration{rawjson.GetString(r, "method"), rawjson.Get(r, "registerOptions")}
			}
			globs = s.watchPatterns()
			s.activity.touch()
		})
		for i := 0; i < len(globs) && s.files != nil; i++ {
			s.files.follow(globs[i])
		}
	case "client/unregisterCapability":
		s.update(func() {
			for r := range rawjson.Elements(rawjson.Get(params, "unregisterations")) { // the protocol's spelling
				delete(s.registered, rawjson.GetString(r, "id"))
			}
		})
	case "window/workDoneProgress/create", "workspace/diagnostic/refresh":
		s.update(s.activity.touch)
	case "workspace/applyEdit":
		return rawjson.Value(`{"applied":false,"failureReason":"mcpbus does not edit files"}`)
	case "window/showDocument":
		return rawjson.Value(`{"success":false}`)
	case "window/showMessageRequest":
		s.notified("window/showMessage", params)
	default:
		if !strings.HasSuffix(method, "/refresh") {
			return nil
		}
	}
	return null
}

// settings returns the definition's settings, without a log level that would hide the log line that says the server is
// ready. The caller holds the lock.
func (s *Session) settings() rawjson.Value {
	if s.activity.manner == byLog {
		return withoutLogLevel(s.spec.Definition.Settings, 2)
	}
	return s.spec.Definition.Settings
}

func withoutLogLevel(settings rawjson.Value, depth int) rawjson.Value {
	if settings.Kind() != '{' || depth < 0 {
		return settings
	}
	var fields []rawjson.Field
	for quoted, value := range rawjson.Members(settings) {
		if name := rawjson.String(quoted); !strings.HasSuffix(name, "logLevel") {
			fields = append(fields, rawjson.Field{Name: name, Value: withoutLogLevel(value, depth-1)})
		}
	}
	return rawjson.Object(fields...)
}

// section returns the part of the settings at a dotted name, whether they nest it or spell it with dots.
func section(settings rawjson.Value, name string) rawjson.Value {
	if found := findSection(settings, name); found != nil {
		return found
	}
	return rawjson.Value("null")
}

func findSection(settings rawjson.Value, name string) (found rawjson.Value) {
	if name == "" {
		return settings
	}
	for quoted, value := range rawjson.Members(settings) {
		key := rawjson.String(quoted)
		if key == name {
			found = value
		} else if rest, ok := strings.CutPrefix(name, key+"."); ok {
			if inner := findSection(value, rest); inner != nil {
				found = inner
			}
		} else if rest, ok := strings.CutPrefix(key, name+"."); ok {
			found = withSection(found, rest, value)
		}
	}
	return found
}

func withSection(object rawjson.Value, name string, value rawjson.Value) rawjson.Value {
	first, rest, nested := strings.Cut(name, ".")
	if nested {
		value = withSection(rawjson.Get(object, first), rest, value)
	}
	return rawjson.With(object, rawjson.Field{Name: first, Value: value})
}

func (s *Session) notified(method string, params rawjson.Value) {
	message := rawjson.GetString(params, "message")
	switch method {
	case "textDocument/publishDiagnostics":
		s.update(func() { s.published(params) })
	case "$/progress":
		s.update(func() { s.warn(s.activity.progressed(rawjson.Get(params, "token"), rawjson.Get(params, "value"))) })
	case "experimental/serverStatus":
		s.update(func() { s.warn(s.activity.reported(params)) })
	case "window/showMessage":
		const errorType, warningType = "1", "2"
		if kind := string(rawjson.Get(params, "type")); kind == errorType || kind == warningType {
			s.update(func() { s.warn(message) })
		}
	case "window/logMessage":
		s.update(func() { s.activity.logged(message) })
		if s.options.Log != nil {
			s.options.Log(message)
		}
	}
}

func (s *Session) warn(message string) {
	const most = 10
	message = clipWarning(message)
	if message != "" && len(s.warnings) < most && !slices.Contains(s.warnings, message) {
		s.warnings = append(s.warnings, message)
	}
}

// clipWarning leaves out the stack trace that rust-analyzer adds under RUST_BACKTRACE, and what nobody would read.
func clipWarning(message string) string {
	const longest = 1000
	message, _, _ = strings.Cut(message, "\nStack backtrace:")
	return strings.TrimSpace(strings.ToValidUTF8(message[:min(len(message), longest)], ""))
}

// update changes what the session knows of the server, and wakes whoever waits on it.
func (s *Session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// registrations returns the options with which a method has been registered. The caller holds the lock.
func (s *Session) registrations(method string) (options []rawjson.Value) {
	for _, r := range s.registered {
		if r.method == method {
			options = append(options, r.options)
		}
	}
	return options
}
