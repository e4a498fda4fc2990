package secret

import (
	"slices"
	"strings"
	"sync"
)

const (
	// shortValue is the length under which a known value is hidden only where it stands as a word of its own.
	shortValue = 6
	// maxLearned bounds what a long-lived process remembers of values that keep changing, such as cookies.
	maxLearned = 1 << 14
)

// Redactor is a set of secret values, which it hides in text however they are escaped. It is safe for concurrent use.
// A nil or zero Redactor knows no values.
type Redactor struct {
	short int // in place of shortValue

	mu      sync.Mutex
	sources []func() []string // not asked yet
	given   []string
	learned []string // oldest first
	known   map[string]bool
	index   *index // nil until a text is searched
}

// NewRedactor returns a Redactor that knows the values.
func NewRedactor(values ...string) *Redactor {
	r := &Redactor{}
	r.Include(func() []string { return values })
	return r
}

// NewConfigRedactor is NewRedactor for text that the values were filled into, where even a short one, as in
// -p1234, is unlikely to be part of a word by chance.
func NewConfigRedactor(values ...string) *Redactor {
	r := NewRedactor(values...)
	r.short = 3
	return r
}

// Include adds values that are never forgotten. The source is called only once there is text to mask, which most
// commands never have.
func (r *Redactor) Include(source func() []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources = append(r.sources, source)
}

// Learn adds values that turn up at run time. Past maxLearned, the older half is forgotten.
func (r *Redactor) Learn(values ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, value := range values {
		if r.add(value) {
			r.learned = append(r.learned, value)
		}
	}
	if len(r.learned) > maxLearned {
		forgotten := len(r.learned) - maxLearned/2
		for _, value := range r.learned[:forgotten] {
			delete(r.known, value)
		}
		r.learned, r.index = slices.Clone(r.learned[forgotten:]), nil
	}
}

// Learned returns what Learn was given.
func (r *Redactor) Learned() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.learned)
}

// add reports whether the value is new.
func (r *Redactor) add(value string) bool {
	if r.known[value] {
		return false
	}
	if r.known == nil {
		r.known = map[string]bool{}
	}
	r.known[value] = true
	if r.index != nil {
		r.index.add(value)
	}
	return true
}

// Known returns where the values that r knows stand in text. The spans may overlap.
func (r *Redactor) Known(text string) []Span { return r.search(text, (*index).find) }

// inPieces is Known that also finds the pieces of a key. It is for messages and logs, and not for data, in which
// a piece such as an issuer's prefix may stand by right.
func (r *Redactor) inPieces(text string) []Span { return r.search(text, (*index).findWithPieces) }

func (r *Redactor) search(text string, find func(*index, string) []Span) []Span {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, source := range r.sources {
		for _, value := range source() {
			if r.add(value) {
				r.given = append(r.given, value)
			}
		}
	}
	r.sources = nil
	if len(r.known) == 0 {
		return nil
	}
	if r.index == nil {
		r.index = newIndex(r.short, slices.Concat(r.given, r.learned))
	}
	return findEscaped(text, maxEscapes, func(plain string) []Span { return find(r.index, plain) })
}

// HideKnown returns text with Mask for just the values that r knows.
func (r *Redactor) HideKnown(text string) string { return Hide(text, r.Known(text)) }

// clipped returns where the start of a known value stands before the ellipsis that cut it short: ours, or gojq's.
func (r *Redactor) clipped(text string) []Span {
	return append(r.clippedBy("…", text), r.clippedBy(" ...", text)...)
}

func (r *Redactor) clippedBy(ellipsis, text string) (spans []Span) {
	if r == nil || !strings.Contains(text, ellipsis) {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for value := range r.known {
		if len(value) <= shortValue {
			continue
		}
		for at := 0; ; at++ {
			next := strings.Index(text[at:], value[:shortValue])
			if next < 0 {
				break
			}
			at += next
			kept, _, isCut := strings.Cut(text[at:min(len(text), at+len(value)+len(ellipsis))], ellipsis)
			if isCut && strings.HasPrefix(value, kept) {
				spans = append(spans, Span{Start: at, End: at + len(kept), Kind: "a known secret"})
			}
		}
	}
	return spans
}

// InEnviron returns the values of the secret-named variables among NAME=VALUE words. A short one is more likely a setting.
func InEnviron(environ []string) (values []string) {
	const shortest = 8
	for _, word := range environ {
		name, value, _ := strings.Cut(word, "=")
		// An unset ${VARIABLE} is no secret, and a server's complaint about it is the best clue there is.
		standIn := strings.HasPrefix(value, "${") && strings.IndexByte(value, '}') == len(value)-1
		if len(value) >= shortest && NameIsSecret(name) && !standIn {
			values = append(values, value)
		}
	}
	return values
}
