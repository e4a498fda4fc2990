package trace

import (
	"bytes"
	"slices"
	"sync"

	"mcpbus/internal/rawjson"
	"mcpbus/internal/secret"
)

const (
	shortestSecret = 6  // a shorter value, such as "debug" or "1", would mask half of every message
	shortestShape  = 14 // no known shape of token is shorter
	maxLearned     = 256
)

// masker hides credentials. A nil masker hides nothing.
type masker struct {
	mu       sync.Mutex
	values   []string
	redactor *secret.Redactor
	holders  map[string]bool // whether a member of that name holds a secret
}

func newMasker(secrets, environ []string) *masker {
	m := &masker{values: slices.Concat(secrets, secret.InEnviron(environ, shortestSecret)), holders: map[string]bool{}}
	m.redactor = secret.NewRedactor(m.values...)
	return m
}

// learn adds a credential that was seen going out, which the server may give back.
func (m *masker) learn(value string) {
	if len(value) < shortestSecret || len(m.values) >= maxLearned || slices.Contains(m.values, value) {
		return
	}
	m.values = append(m.values, value)
	m.redactor = secret.NewRedactor(m.values...)
}

// text masks free text, such as stderr or a URL.
func (m *masker) text(text string) string {
	if m == nil {
		return text
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.redactor.Redact(text)
}

func (m *masker) command(argv []string) []string {
	if m == nil {
		return argv
	}
	masked := slices.Clone(argv)
	for i, spans := range secret.FindInArgs(argv) {
		m.mu.Lock()
		for _, span := range spans {
			m.learn(argv[i][span.Start:span.End])
		}
		m.mu.Unlock()
		masked[i] = m.text(secret.Hide(argv[i], spans))
	}
	return masked
}

// message masks within string values only, and leaves every other byte. A message is mostly the user's data, so
// it takes more than a hunch: a known value, a token's shape, or, going out, a member with a secret's name.
func (m *masker) message(text []byte, outgoing bool) []byte {
	if m == nil {
		return text
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var masked, name []byte
	copied := 0
	for at := 0; ; {
		found := bytes.IndexByte(text[at:], '"')
		if found < 0 {
			break
		}
		start := at + found
		at = rawjson.StringEnd(text, start)
		if bytes.IndexByte(text[start-found:start], '}') >= 0 {
			name = nil // its object has ended
		}
		next := at
		for next < len(text) && text[next] <= ' ' {
			next++
		}
		if next < len(text) && text[next] == ':' {
			name = text[start+1 : at-1]
		} else if hidden, changed := m.value(name, text[start:at], outgoing); changed {
			masked, copied = rawjson.AppendQuote(append(masked, text[copied:start]...), hidden), at
		}
	}
	if masked == nil {
		return text
	}
	return append(masked, text[copied:]...)
}

func (m *masker) value(name, quoted []byte, outgoing bool) (hidden string, changed bool) {
	switch string(name) {
	case "protocolVersion", "io.modelcontextprotocol/protocolVersion", "workDoneToken":
		return "", false
	case "method", "type", "resultType": // where a password such as "object" would break the message
		if !bytes.ContainsAny(quoted, "0123456789") {
			return "", false
		}
	}
	if outgoing && len(quoted) > len(`""`) && m.holdsSecret(name) {
		m.learn(rawjson.String(quoted))
		return secret.Mask, true
	}
	if len(quoted) < shortestSecret+2 {
		return "", false
	}
	value := rawjson.String(quoted)
	spans := slices.DeleteFunc(m.redactor.Known(value), func(span secret.Span) bool { return span.End-span.Start < shortestSecret })
	if len(value) >= shortestShape {
		spans = append(spans, secret.Tokens(value)...)
	}
	return secret.Hide(value, spans), len(spans) > 0
}

func (m *masker) holdsSecret(name []byte) bool {
	holds, seen := m.holders[string(name)]
	if !seen {
		// As an argument, a key is usually what something is stored under.
		holds = secret.Holds(string(name)) && string(name) != "key" && string(name) != "keys"
		if len(m.holders) < maxLearned {
			m.holders[string(name)] = holds
		}
	}
	return holds
}
