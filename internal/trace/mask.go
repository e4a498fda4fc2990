package trace

import (
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
)

const (
	shortestSecret = 6  // a shorter value, such as "debug" or "1", would mask half of every message
	shortestShape  = 12 // no token or URL with a password is shorter
	maxNames       = 256
)

// masker hides credentials. A nil masker hides nothing.
type masker struct {
	server *secret.Redactor
	sent   secret.Redactor // credentials that were seen going out, which the server may give back

	mu      sync.Mutex
	holders map[string]bool // whether a member of that name holds a secret
}

func newMasker(server *secret.Redactor) *masker {
	return &masker{server: server, holders: map[string]bool{}}
}

func (m *masker) learn(value string) {
	if len(value) >= shortestSecret {
		m.sent.Learn(value)
	}
}

// text masks free text, such as stderr or a URL.
func (m *masker) text(text string) string {
	if m == nil {
		return text
	}
	return m.server.Redact(secret.Hide(text, m.known(text)))
}

func (m *masker) known(text string) []secret.Span {
	return append(m.server.Known(text), m.sent.Known(text)...)
}

func (m *masker) command(argv []string) []string {
	if m == nil {
		return argv
	}
	masked := slices.Clone(argv)
	for i, spans := range secret.FindInArgs(argv) {
		for _, span := range spans {
			m.learn(argv[i][span.Start:span.End])
		}
		masked[i] = m.text(secret.Hide(argv[i], spans))
	}
	return masked
}

// message masks strings and numbers, and leaves every other byte. A message is mostly the user's data, so only sure
// signs count: a known value, a token's shape, a URL's credential, or, in what we send, a member with a secret's name.
func (m *masker) message(text []byte, outgoing bool) []byte {
	if m == nil {
		return text
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return rawjson.MapScalars(text, func(s rawjson.Scalar) string { return m.scalar(s, outgoing) })
}

func (m *masker) scalar(s rawjson.Scalar, outgoing bool) string {
	if s.Text == "" || isStructure(s) {
		return s.Text
	}
	if outgoing && !s.IsName && m.underSecretName(s.Path) {
		// A plain word further down, as in auth.scheme, would mask ordinary text.
		if m.holdsSecret(s.Name()) || !isLetters(s.Text) {
			m.learn(s.Text)
		}
		return secret.Mask
	}
	if len(s.Text) < shortestSecret {
		return s.Text
	}
	spans := slices.DeleteFunc(m.known(s.Text), func(span secret.Span) bool { return span.End-span.Start < shortestSecret })
	if len(s.Text) >= shortestShape {
		for _, span := range secret.Certain(s.Text) {
			if value := s.Text[span.Start:span.End]; outgoing && !isLetters(value) {
				m.learn(value)
			}
			spans = append(spans, span)
		}
	}
	return secret.Hide(s.Text, spans)
}

// isStructure reports whether a message needs s to stay what it is, even if a password happens to be "object".
func isStructure(s rawjson.Scalar) bool {
	if s.IsName {
		return isLetters(s.Text)
	}
	switch s.Name() {
	case "protocolVersion", "io.modelcontextprotocol/protocolVersion", "workDoneToken", "partialResultToken":
		return true
	case "id":
		return len(s.Path) == 1
	case "method", "type", "resultType":
		return !strings.ContainsAny(s.Text, "0123456789")
	}
	return false
}

func isLetters(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r|' ' < 'a' || r|' ' > 'z' })
}

// underSecretName reports whether one of the nearest members around a value has a secret's name.
func (m *masker) underSecretName(path []string) bool {
	const nearest = 16 // which keeps deep values linear
	if len(path) > 2 && path[1] == "capabilities" {
		path = path[len(path)-1:] // signatureHelp is no signature
	}
	return slices.ContainsFunc(path[max(0, len(path)-nearest):], m.holdsSecret)
}

func (m *masker) holdsSecret(name string) bool {
	holds, seen := m.holders[name]
	if !seen {
		holds = secret.MemberIsSecret(name)
		if len(m.holders) < maxNames {
			m.holders[name] = holds
		}
	}
	return holds
}
