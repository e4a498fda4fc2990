package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Redact hides the known values in a server's text, and whatever else there looks like a credential.
func (r *Redactor) Redact(text string) string { return Hide(text, r.inOutput(text)) }

// RedactCertain is Redact without the guesses from names, which would garble a hint such as "write key=5".
func (r *Redactor) RedactCertain(text string) string {
	return Hide(text, slices.Concat(Certain(text), r.inPieces(text), r.clipped(text)))
}

// Redact hides what looks like a credential in text.
func Redact(text string) string { return Hide(text, findInOutput(text)) }

func (r *Redactor) inOutput(text string) []Span {
	return slices.Concat(findInOutput(text), r.inPieces(text), r.clipped(text))
}

// findInOutput is Find for what programs print. A random word outside a URL is more likely a request's id there,
// and a traceback quotes the code that reads a variable: KEY=os.environ["KEY"].
func findInOutput(text string) []Span {
	return slices.DeleteFunc(Find(text), func(span Span) bool {
		value := text[span.Start:span.End]
		if name, found := strings.CutPrefix(value, "process.env."); found {
			return strings.Trim(strings.TrimRight(name, ",)"), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
		}
		return span.Random && !span.inURL || slices.Contains([]string{"os.environ[", "os.environ.get(", "os.getenv(", "process.env["}, value)
	})
}

// Boundary returns the first offset, from at on, where text can be cut so that Redact hides in the two parts
// what it hides in the whole. The text must go on past at for as long as a secret can be.
func (r *Redactor) Boundary(text string, at int) int {
	spans := r.inOutput(text)
	sortSpans(spans)
	// A name that marks a secret stays with it.
	reach := at + lookahead
	for _, span := range spans {
		if span.End > at && span.Start < reach {
			at, reach = span.End, span.End
		}
	}
	return at
}

// Hide returns text with Mask for the spans, which it sorts.
func Hide(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	sortSpans(spans)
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

func sortSpans(spans []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
}
