package entry

import (
	"strconv"
	"strings"

	"mcpbus/internal/base/secret"
)

// Masked returns e without its secrets, and the JSON pointers of the values that it changed.
// Known values, such as a plugin's sensitive options, are hidden wherever they stand.
func (e Entry) Masked(known ...string) (Entry, []string) { return Expansion{Entry: e}.Masked(known...) }

// Masked is Entry.Masked that also hides what secret-named variables brought.
func (x Expansion) Masked(known ...string) (masked Entry, pointers []string) {
	shown := x.withoutVariables()
	// A variable's secret may be written out in an argument too.
	known = known[:len(known):len(known)]
	for name, value := range x.Entry.Env {
		if len(value) >= telltaleLength && secret.NameIsSecret(name) && !HasReference(value) {
			known = append(known, value)
		}
	}
	var redactor *secret.Redactor
	if len(known) > 0 {
		redactor = secret.NewConfigRedactor(known...)
	}
	hide := func(text string, found []secret.Span) string {
		return secret.Hide(text, append(withoutSubstitutions(text, found), redactor.Known(text)...))
	}
	inArgs := secret.FindInArgs(shown.Args)
	masked = shown.Map(func(field Field, text string) string {
		original := x.Entry.text(field)
		switch field.Name {
		case "headers", "env":
			if text != "" && (field.Name == "headers" || text != original || !secret.Harmless(field.Key, text) || redactor.Known(text) != nil) {
				text = secret.Mask
			}
		case "args":
			index, _ := strconv.Atoi(field.Key)
			text = hide(text, inArgs[index])
		default:
			text = hide(text, secret.Find(text))
		}
		if text != original {
			pointers = append(pointers, field.Pointer())
		}
		return text
	})
	masked.HeadersHelper = hide(shown.HeadersHelper, secret.Find(shown.HeadersHelper))
	if masked.HeadersHelper != shown.HeadersHelper {
		pointers = append(pointers, "/headersHelper")
	}
	masked.OAuth.AuthServerMetadataURL = secret.Redact(shown.OAuth.AuthServerMetadataURL)
	if masked.OAuth != shown.OAuth {
		pointers = append(pointers, "/oauth/authServerMetadataUrl")
	}
	return masked, pointers
}

// withoutVariables returns the entry with a mask for what each secret-named variable brought.
func (x Expansion) withoutVariables() Entry {
	if x.shown != nil {
		return *x.shown
	}
	return x.Entry
}

func (e Entry) text(field Field) string {
	switch field.Name {
	case "command":
		return e.Command
	case "args":
		index, _ := strconv.Atoi(field.Key)
		return e.Args[index]
	case "env":
		return e.Env[field.Key]
	case "headers":
		return e.Headers[field.Key]
	}
	return e.URL
}

// telltaleLength is the length from which a value is unlikely to stand in a text by chance.
const telltaleLength = 8

// Secrets returns the values to hide in free text about the server, such as its stderr. A short word under
// an innocent name, as in LOG_LEVEL=info, is left out, since hiding it would only garble the text.
func (x Expansion) Secrets() []string {
	e := x.Entry
	values := x.secrets[:len(x.secrets):len(x.secrets)]
	add := func(text string, spans []secret.Span) {
		for _, span := range spans {
			values = append(values, text[span.Start:span.End])
		}
	}
	for i, spans := range secret.FindInArgs(e.Args) {
		add(e.Args[i], spans)
	}
	add(e.OAuth.AuthServerMetadataURL, secret.Find(e.OAuth.AuthServerMetadataURL))
	add(e.HeadersHelper, secret.Find(e.HeadersHelper))
	for field, text := range e.Texts() {
		add(text, secret.Find(text))
		if (field.Name == "env" || field.Name == "headers") && secret.NameIsSecret(field.Key) {
			values = append(values, partsOf(text)...)
		}
		plain := len(text) < telltaleLength && !secret.NameMentionsSecret(field.Key) && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz") == ""
		standIn := strings.HasPrefix(text, "${") && strings.IndexByte(text, '}') == len(text)-1
		switch {
		case plain, standIn:
		case field.Name == "env" && !secret.Harmless(field.Key, text) && (len(text) > 2 || secret.NameIsSecret(field.Key)):
			values = append(values, text)
		case field.Name == "headers" && !describesContent(field.Key) && (len(text) > 2 || secret.NameIsSecret(field.Key)):
			values = append(values, text)
			if _, credential, ok := strings.Cut(text, " "); ok && secret.NameMentionsSecret(field.Key) && !HasReference(credential) {
				values = append(values, credential)
			}
		}
	}
	return values
}

// partsOf returns the keys in a secret that lists several, or is a login or a list of cookies. A server may repeat just one.
func partsOf(value string) (parts []string) {
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(",;:= ", r) }) {
		if part != value && len(part) >= telltaleLength && strings.ContainsAny(part, "0123456789") && !strings.ContainsAny(part, "./{\"") {
			parts = append(parts, part)
		}
	}
	return parts
}

func describesContent(header string) bool {
	switch strings.ToLower(header) {
	case "accept", "content-type", "user-agent", "mcp-protocol-version":
		return true
	}
	return false
}
