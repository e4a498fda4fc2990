package secret

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"mcpbus/internal/rawjson"
)

// shortValue is the length under which a known value is hidden only where it stands as a word of its own.
const shortValue = 6

// Redactor hides known values, and whatever Find sees, in free text. A nil Redactor knows no values.
type Redactor struct {
	values []string
	short  int // as shortValue
	// Where the values are many and their lengths few, it is quicker to look up each stretch of a text.
	byLength map[int]map[string]bool
}

// NewRedactor returns a Redactor that knows the values, also line by line and as JSON and URLs spell them.
func NewRedactor(values ...string) *Redactor { return newRedactor(shortValue, values) }

// NewConfigRedactor is NewRedactor for text that the values were filled into, where even a short one, as in
// -p1234, is unlikely to be part of a word by chance.
func NewConfigRedactor(values ...string) *Redactor {
	const short = 3
	return newRedactor(short, values)
}

func newRedactor(short int, values []string) *Redactor {
	var forms []string
	for _, value := range values {
		quoted := rawjson.Quote(value)
		forms = append(forms, value, strings.TrimSpace(value), string(quoted[1:len(quoted)-1]), url.QueryEscape(value), url.PathEscape(value))
		if decoded, err := url.PathUnescape(value); err == nil {
			forms = append(forms, decoded)
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortValue {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	forms = slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return strings.TrimSpace(form) == "" })
	return &Redactor{forms, short, indexByLength(forms)}
}

// indexByLength returns nil where searching for each value is quicker.
func indexByLength(values []string) map[int]map[string]bool {
	const searchesPerLookup = 64
	if len(values) < searchesPerLookup {
		return nil
	}
	index := map[int]map[string]bool{}
	for _, value := range values {
		if index[len(value)] == nil {
			index[len(value)] = map[string]bool{}
		}
		index[len(value)][value] = true
	}
	if len(values) < searchesPerLookup*len(index) {
		return nil
	}
	return index
}

// candidates returns at least the values that text holds.
func (r *Redactor) candidates(text string) (found []string) {
	if r.byLength == nil {
		return r.values
	}
	for length, values := range r.byLength {
		for end := length; end <= len(text); end++ {
			if stretch := text[end-length : end]; values[stretch] {
				found = append(found, stretch)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// InEnviron returns the values of the secret-named variables among NAME=VALUE words, but none under a length.
func InEnviron(environ []string, shortest int) (values []string) {
	for _, word := range environ {
		name, value, _ := strings.Cut(word, "=")
		// An unset ${VARIABLE} is no secret, and a server's complaint about it is the best clue there is.
		standIn := strings.HasPrefix(value, "${") && strings.IndexByte(value, '}') == len(value)-1
		if len(value) >= shortest && Holds(name) && !standIn {
			values = append(values, value)
		}
	}
	return values
}

// Redact returns text with each secret replaced by Mask.
func (r *Redactor) Redact(text string) string {
	return Hide(text, append(findInOutput(text), r.Known(text)...))
}

// Known returns where the values that r knows stand in text. The spans may overlap.
func (r *Redactor) Known(text string) []Span {
	if r == nil {
		return nil
	}
	var spans []Span
	for _, value := range r.candidates(text) {
		for at := 0; ; {
			found := strings.Index(text[at:], value)
			if found < 0 {
				break
			}
			start, end := at+found, at+found+len(value)
			if len(value) >= r.short || (start == 0 || !isAlphanumeric(text[start-1])) && (end == len(text) || !isAlphanumeric(text[end])) {
				spans = append(spans, Span{Start: start, End: end, Kind: "a known secret"})
			}
			at = end
		}
	}
	return spans
}

// Redact hides what Find sees in text.
func Redact(text string) string { return Hide(text, findInOutput(text)) }

// findInOutput is Find, but for the code that reads a variable, which a traceback quotes: KEY=os.environ["KEY"].
func findInOutput(text string) []Span {
	return slices.DeleteFunc(Find(text), func(span Span) bool {
		value := text[span.Start:span.End]
		if name, found := strings.CutPrefix(value, "process.env."); found {
			return strings.Trim(strings.TrimRight(name, ",)"), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
		}
		return slices.Contains([]string{"os.environ[", "os.environ.get(", "os.getenv(", "process.env["}, value)
	})
}

// Hide returns text with Mask for the spans, which it sorts.
func Hide(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var hidden strings.Builder
	at := 0
	for i, span := range spans {
		if i == 0 || span.Start > at {
			hidden.WriteString(text[at:span.Start])
			hidden.WriteString(Mask)
		}
		at = max(at, span.End)
	}
	hidden.WriteString(text[at:])
	return hidden.String()
}
