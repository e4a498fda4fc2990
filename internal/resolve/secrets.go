package resolve

import (
	"slices"
	"sync"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// hidden is what a target masks.
type hidden struct {
	once sync.Once
	own  secret.Redactor
	all  *secret.Redactor // of the whole command; may be nil
}

// Redactor returns the set of the server's secrets and of those that it inherits, whether or not secrets were asked for.
func (t *Target) Redactor() *secret.Redactor {
	t.hidden.once.Do(func() { t.hidden.own.Include(t.secretsAtStart) })
	return &t.hidden.own
}

// ShareSecrets adds a new target's secrets to all, as Learn will from then on.
func (t *Target) ShareSecrets(all *secret.Redactor) {
	if all != nil {
		t.hidden.all = all
		all.Include(t.secretsAtStart)
	}
}

func (t *Target) secretsAtStart() []string {
	return append(t.configuredSecrets(), secret.InEnviron(t.Environ())...)
}

func (t *Target) configuredSecrets() []string {
	return slices.Concat(t.server.expansion.Secrets(), entry.Expansion{Entry: t.entry}.Secrets(), t.server.secrets)
}

// Learn adds secrets that no configuration holds, such as a login's token, a cookie or what a headersHelper printed.
func (t *Target) Learn(secrets ...string) {
	t.hidden.own.Learn(secrets...)
	if t.hidden.all != nil {
		t.hidden.all.Learn(secrets...)
	}
}

// Secrets returns the server's own secrets, whether or not secrets were asked for.
func (t *Target) Secrets() []string { return append(t.configuredSecrets(), t.hidden.own.Learned()...) }

// Redact hides the secrets in text, unless they were asked for. Stderr does so by itself, so this is for text that
// goes elsewhere or is about to be clipped.
func (t *Target) Redact(text string) string {
	if t.gate.in.ShowSecrets {
		return text
	}
	return t.Redactor().Redact(text)
}

// RedactJSON is Redact for a JSON value.
func (t *Target) RedactJSON(value rawjson.Value) rawjson.Value {
	if t.gate.in.ShowSecrets {
		return value
	}
	return t.Redactor().RedactJSON(value)
}

// RedactError is Redact for every member of an error.
func (t *Target) RedactError(failure *fault.Error) *fault.Error {
	if t.gate.in.ShowSecrets {
		return failure
	}
	return failure.Redacted(t.Redactor())
}
