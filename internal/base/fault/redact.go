package fault

import (
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
)

// Redacted returns a copy of e with secrets hidden in every member that can hold foreign text. Scripts compare the others.
func (e *Error) Redacted(secrets *secret.Redactor) *Error {
	masked := *e
	if e.Kind == Usage {
		masked.Message = secrets.RedactCertain(e.Message) // it quotes arguments, as in key=5
	} else {
		masked.Message = secrets.Redact(e.Message)
	}
	masked.File, masked.Stderr = secrets.Redact(e.File), secrets.Redact(e.Stderr)
	masked.Hints = make([]string, len(e.Hints))
	for i, hint := range e.Hints {
		masked.Hints[i] = secrets.RedactCertain(hint)
	}
	masked.RPC, masked.Result = secrets.RedactJSON(e.RPC), secrets.RedactJSON(e.Result)
	// A question's link must still open.
	masked.Question = rawjson.MapScalars(e.Question, func(s rawjson.Scalar) string { return secret.Hide(s.Text, secrets.Known(s.Text)) })
	if strings.Contains(e.Server, "://") {
		masked.Server = secrets.Redact(e.Server)
	}
	return &masked
}
