package entry

import (
	"strconv"
	"strings"

	"mcpbus/internal/base/secret"
)

// Concealed returns the names of the fields in which a mask may cover what runs. Whoever writes an entry can make
// any text look like a secret, so every mask in a command, argument, URL or helper counts, except one over a
// credential that comes from the user's own variable. So does a masked variable that a script there reads.
func (x Expansion) Concealed(written, masked Entry) (fields []string) {
	shown, inScripts, defaulted := x.withoutVariables(), scriptWords(x.Entry), withSecretDefault(written)
	for field, text := range masked.Texts() {
		switch {
		case text == x.Entry.text(field), field.Name == "headers":
		case field.Name == "env":
			if inScripts[field.Key] && !isReference(written.Env[field.Key]) {
				fields = append(fields, field.String())
			}
		case text != shown.text(field), defaulted[field], isWholeWord(masked, field):
			fields = append(fields, field.String())
		}
	}
	if masked.HeadersHelper != x.Entry.HeadersHelper {
		fields = append(fields, "headersHelper")
	}
	return fields
}

// scriptWords returns the words of the texts that could read a variable, as $NAME, %NAME% or getenv("NAME") do.
func scriptWords(e Entry) map[string]bool {
	words := map[string]bool{}
	for _, text := range append(e.Argv(), e.HeadersHelper) {
		if strings.ContainsAny(text, "$%(`") {
			for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 'z' || !isNameByte(byte(r)) }) {
				words[word] = true
			}
		}
	}
	return words
}

// isReference reports whether a text is one variable with no default.
func isReference(text string) bool {
	for ref := range References(text) {
		return ref.Start == 0 && ref.End == len(text) && ref.Default == ""
	}
	return false
}

// withSecretDefault returns the fields in which a secret-named variable has a default.
func withSecretDefault(written Entry) map[Field]bool {
	fields := map[Field]bool{}
	for field, text := range written.Texts() {
		for ref := range References(text) {
			if ref.Default != "" && secret.NameMentionsSecret(ref.Name) {
				fields[field] = true
			}
		}
	}
	return fields
}

// isWholeWord reports whether a masked field is the program, or an argument that no flag calls a credential.
func isWholeWord(masked Entry, field Field) bool {
	if field.Name != "args" {
		return field.Name == "command"
	}
	index, _ := strconv.Atoi(field.Key)
	return masked.Args[index] == secret.Mask && (index == 0 || !secret.NameIsSecret(masked.Args[index-1]))
}

// withoutSubstitutions returns the spans of a shell script less each $(…) and `…` in them, which is code that
// runs, and no secret. A credential inside of one stays hidden.
func withoutSubstitutions(script string, spans []secret.Span) (kept []secret.Span) {
	for _, span := range spans {
		value := script[span.Start:span.End]
		opens := strings.Index(value, "$(")
		closes := strings.LastIndexByte(value, ')')
		if opens < 0 {
			opens, closes = strings.IndexByte(value, '`'), strings.LastIndexByte(value, '`')
		}
		isScript := strings.Contains(script[:span.Start], " ") || strings.Contains(script[span.End:], " ")
		if opens < 0 || closes <= opens || span.Shaped || !isScript {
			kept = append(kept, span)
			continue
		}
		parts := append(secret.Find(value[opens:closes]), secret.Span{Start: -opens}, secret.Span{Start: closes + 1 - opens, End: len(value) - opens})
		for _, part := range parts {
			if part.End > part.Start {
				kept = append(kept, secret.Span{Start: span.Start + opens + part.Start, End: span.Start + opens + part.End})
			}
		}
	}
	return kept
}
