package rawjson

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// Members yields the quoted name and the value of each member of an object, in order, as slices of it.
// It yields nothing for any other value.
func Members(object Value) iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for at := open(object, '{'); at < len(object) && object[at] == '"'; {
			nameEnd := StringEnd(object, at)
			start := skipSpace(object, skipSpace(object, nameEnd)+1)
			if start >= len(object) {
				return
			}
			end := valueEnd(object, start)
			if !yield(object[at:nameEnd:nameEnd], object[start:end:end]) {
				return
			}
			at = next(object, end)
		}
	}
}

// Elements yields the elements of an array, as slices of it. It yields nothing for any other value.
func Elements(array Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for at := open(array, '['); at < len(array) && array[at] != ']'; {
			end := valueEnd(array, at)
			if !yield(array[at:end:end]) {
				return
			}
			at = next(array, end)
		}
	}
}

// Get follows a path of member names and returns the value there, or nil. Of repeated names the last wins.
func Get(v Value, path ...string) Value {
	for _, want := range path {
		var found Value
		for name, value := range Members(v) {
			if string(Text(name)) == want {
				found = value
			}
		}
		v = found
	}
	return v
}

// GetString is String of Get.
func GetString(v Value, path ...string) string { return String(Get(v, path...)) }

// Pick returns the members that have those names, each as Get would, in one pass over a large object.
func Pick(object Value, names ...string) []Value {
	values := make([]Value, len(names))
	for name, value := range Members(object) {
		text := Text(name)
		for i, want := range names {
			if string(text) == want {
				values[i] = value
			}
		}
	}
	return values
}

// Element returns the element of an array at index, or nil.
func Element(array Value, index int) Value {
	for element := range Elements(array) {
		if index == 0 {
			return element
		}
		index--
	}
	return nil
}

// StringEnd returns the offset just past the string whose opening quote is at start.
func StringEnd(text []byte, start int) int {
	at := start + 1
	// Most strings are short names, which a plain loop ends sooner than a call to IndexByte.
	for short := min(at+16, len(text)); at < short; at++ {
		switch text[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	for at < len(text) {
		found := bytes.IndexByte(text[at:], '"')
		if found < 0 {
			break
		}
		at += found
		slashes := 0
		for text[at-1-slashes] == '\\' {
			slashes++
		}
		at++
		if slashes%2 == 0 {
			return at
		}
		at = skipEscapedQuotes(text, at)
	}
	return len(text)
}

// skipEscapedQuotes passes, eight bytes at a time, a stretch whose quotes each follow exactly one backslash.
// JSON inside a string has so many that stopping at each would cost ten times as much.
func skipEscapedQuotes(text []byte, at int) int {
	for end := min(at+512, len(text)-8); at < end; at += 8 {
		window := text[at-2 : at+8]
		if matches(window[2:], '"')&^(matches(window[1:], '\\')&^matches(window, '\\')) != 0 {
			break
		}
	}
	return at
}

// matches sets the high bit for each of the first eight bytes of text that is c.
func matches(text []byte, c byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	word := binary.LittleEndian.Uint64(text) ^ ones*uint64(c)
	return ^(word&low + low | word | low)
}

func valueEnd(text []byte, at int) int {
	switch text[at] {
	case '"':
		return StringEnd(text, at)
	case '{', '[':
		return containerEnd(text, at)
	}
	for at++; at < len(text) && text[at] > ' ' && text[at] != ',' && text[at] != '}' && text[at] != ']'; {
		at++
	}
	return at
}

func containerEnd(text []byte, at int) int {
	for depth := 0; at < len(text); {
		switch text[at] {
		case '"':
			at = StringEnd(text, at)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
		}
		at++
	}
	return len(text)
}

// open returns the offset of the first part of a container, or the end if text is not of that kind.
func open(text []byte, bracket byte) int {
	if at := skipSpace(text, 0); at < len(text) && text[at] == bracket {
		return skipSpace(text, at+1)
	}
	return len(text)
}

// next returns the offset of the part after the one that ended at end, or the end of text.
func next(text []byte, end int) int {
	if at := skipSpace(text, end); at < len(text) && text[at] == ',' {
		return skipSpace(text, at+1)
	}
	return len(text)
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t' || text[at] == '\r') {
		at++
	}
	return at
}
