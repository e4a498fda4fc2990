package entry

import (
	"iter"
	"strings"

	"mcpbus/internal/base/secret"
)

// Lookup returns a variable's value, and whether it is set. In a nil Lookup none is.
type Lookup func(name string) (string, bool)

// Reference is a ${NAME} or ${NAME:-DEFAULT} in a text.
type Reference struct {
	Name, Default string
	HasDefault    bool
	Start, End    int
}

// References yields the variables that the host sees in a text. There are no escapes and no nesting.
func References(text string) iter.Seq[Reference] {
	return func(yield func(Reference) bool) {
		// Stopping at the last brace keeps a text of unclosed references linear.
		text := text[:strings.LastIndexByte(text, '}')+1]
		for at := 0; ; {
			found := strings.Index(text[at:], "${")
			if found < 0 {
				return
			}
			ref := Reference{Start: at + found}
			at = ref.Start + len("${")
			ref.Name = leadingName(text[at:])
			rest := text[at+len(ref.Name):]
			ref.HasDefault = strings.HasPrefix(rest, ":-")
			if ref.Name == "" || !ref.HasDefault && rest[0] != '}' {
				continue
			}
			closing := strings.IndexByte(rest, '}')
			if ref.HasDefault {
				ref.Default = rest[len(":-"):closing]
			}
			at += len(ref.Name) + closing + 1
			ref.End = at
			if !yield(ref) {
				return
			}
		}
	}
}

// leadingName returns the name of a variable that text starts with, or "".
func leadingName(text string) string {
	end := 0
	for end < len(text) && isNameByte(text[end]) && (end > 0 || text[0] > '9') {
		end++
	}
	return text[:end]
}

// HasReference reports whether the host sees a variable in text.
func HasReference(text string) bool {
	for range References(text) {
		return true
	}
	return false
}

// Replace returns text with each reference replaced, in one pass. One that value declines stays as written.
func Replace(text string, value func(Reference) (string, bool)) string {
	var replaced strings.Builder
	at := 0
	for ref := range References(text) {
		if with, ok := value(ref); ok {
			replaced.WriteString(text[at:ref.Start])
			replaced.WriteString(with)
			at = ref.End
		}
	}
	if at == 0 {
		return text
	}
	replaced.WriteString(text[at:])
	return replaced.String()
}

// Expand fills in text as the host does: a default is for an unset variable, not an empty one, and an unset
// variable without one stays as written.
func Expand(text string, lookup Lookup) string { return Replace(text, lookup.value) }

func (lookup Lookup) value(ref Reference) (string, bool) {
	if lookup != nil {
		if value, set := lookup(ref.Name); set {
			return value, true
		}
	}
	return ref.Default, ref.HasDefault
}

// Use is a variable in a field.
type Use struct {
	Variable string
	Field    Field
}

// Expansion is an entry with its variables filled in.
type Expansion struct {
	Entry   Entry
	Unset   []Use // left as text
	Blanked []Use // credentials that the host reads as empty in a URL or header

	secrets []string // what secret-named variables brought
	shown   *Entry   // Entry with masks in their places, if there are any
}

// Expand fills in the entry's variables as the host does.
func (e Entry) Expand(lookup Lookup) Expansion {
	var x Expansion
	blanked := func(field Field, ref Reference) bool {
		return (field.Name == "url" || field.Name == "headers") && Blanked(ref.Name)
	}
	x.Entry = e.Map(func(field Field, text string) string {
		return Replace(text, func(ref Reference) (string, bool) {
			if blanked(field, ref) {
				x.Blanked = append(x.Blanked, Use{ref.Name, field})
				return "", true
			}
			value, ok := lookup.value(ref)
			if !ok {
				x.Unset = append(x.Unset, Use{ref.Name, field})
			} else if value != "" && secret.NameMentionsSecret(ref.Name) {
				x.secrets = append(x.secrets, value)
			}
			return value, ok
		})
	})
	if len(x.secrets) > 0 {
		x.shown = new(e.Map(func(field Field, text string) string {
			return Replace(text, func(ref Reference) (string, bool) {
				value, ok := lookup.value(ref)
				switch {
				case blanked(field, ref):
					return "", true
				case value != "" && secret.NameMentionsSecret(ref.Name):
					return secret.Mask, true
				}
				return value, ok
			})
		}))
	}
	return x
}

// Blanked reports whether the host reads a variable as empty in URLs and headers, to keep its own and the
// machine's credentials from remote servers.
func Blanked(variable string) bool {
	switch strings.ToUpper(variable) {
	case "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_AWS_API_KEY",
		"CLAUDE_CODE_OAUTH_TOKEN", "MCP_CLIENT_SECRET", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
		"GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CLIENT_SECRET", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NPM_TOKEN", "NODE_AUTH_TOKEN",
		"CARGO_REGISTRY_TOKEN", "OTEL_EXPORTER_OTLP_HEADERS", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN":
		return true
	}
	return false
}
