package rawjson

import "iter"

// Tokens walks a value in one pass, whatever its depth. A copy walks on from the same place.
type Tokens struct {
	text []byte
	at   int
}

// TokensOf returns the tokens of v.
func TokensOf(v Value) Tokens { return Tokens{text: v} }

// Peek skips spaces and separators, and returns the first byte of the next token, or 0 at the end.
func (t *Tokens) Peek() byte {
	for ; t.at < len(t.text); t.at++ {
		if c := t.text[t.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// More reports whether the open container has a further part.
func (t *Tokens) More() bool {
	c := t.Peek()
	return c != '}' && c != ']' && c != 0
}

// Next returns a bracket or a whole scalar, or nothing at the end.
func (t *Tokens) Next() Value {
	c := t.Peek()
	start := t.at
	switch c {
	case 0:
	case '"':
		t.at = StringEnd(t.text, start)
	case '{', '[', '}', ']':
		t.at++
	default:
		t.at = valueEnd(t.text, start)
	}
	return t.text[start:t.at]
}

// Skip passes over the next value.
func (t *Tokens) Skip() {
	if t.Peek() != 0 {
		t.at = valueEnd(t.text, t.at)
	}
}

// Compact yields the stretches of v between the spaces that part its tokens.
func Compact(v Value) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start := 0
		for at := 0; at < len(v); {
			switch c := v[at]; {
			case c == '"':
				at = StringEnd(v, at)
			case c > ' ':
				at++
			default:
				if !yield(v[start:at]) {
					return
				}
				at = skipSpace(v, at+1)
				start = at
			}
		}
		yield(v[start:])
	}
}
