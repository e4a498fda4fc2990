package rawjson

import (
	"bytes"
	"iter"
	"strconv"
)

// Scalar is a string, a number or a member's name in JSON.
type Scalar struct {
	Text       string   // of a string, without quotes and escapes
	Start, End int      // in the JSON
	Path       []string // the names of the members that it lies in, outermost first; valid only until the next
	IsName     bool
	IsNumber   bool
	InArray    bool   // it is an element
	Previous   string // the last string before it in that array
	Earlier    string // the one before that
}

// Name returns the name of the innermost member that s lies in.
func (s Scalar) Name() string { return s.nameAt(len(s.Path) - 1) }

// Parent returns the name of the member around that one.
func (s Scalar) Parent() string { return s.nameAt(len(s.Path) - 2) }

func (s Scalar) nameAt(depth int) string {
	if depth < 0 {
		return ""
	}
	return s.Path[depth]
}

// Scalars yields every scalar of valid JSON, those of repeated names included, in one pass at any depth.
func Scalars(text []byte) iter.Seq[Scalar] {
	type container struct {
		isArray           bool
		earlier, previous string
	}
	return func(yield func(Scalar) bool) {
		var path []string
		var outer []container
		var here container
		for tokens := TokensOf(text); tokens.Peek() != 0; {
			token := tokens.Next()
			s := Scalar{Start: tokens.at - len(token), End: tokens.at, Path: path, InArray: here.isArray, Previous: here.previous, Earlier: here.earlier}
			switch c := token[0]; {
			case c == '{':
				outer, here, path = append(outer, here), container{}, append(path, "")
				continue
			case c == '[':
				outer, here = append(outer, here), container{isArray: true}
				continue
			case (c == '}' || c == ']') && len(outer) > 0:
				if !here.isArray {
					path = path[:len(path)-1]
				}
				here, outer = outer[len(outer)-1], outer[:len(outer)-1]
				continue
			case c == '"':
				next := skipSpace(text, s.End)
				s.Text, s.IsName = String(token), next < len(text) && text[next] == ':' && len(path) > 0
			case c == '-' || c >= '0' && c <= '9':
				s.Text, s.IsNumber = string(token), true
			default:
				continue
			}
			if s.IsName {
				path[len(path)-1] = s.Text
			} else if here.isArray && !s.IsNumber {
				here.earlier, here.previous = here.previous, s.Text
			}
			if !yield(s) {
				return
			}
		}
	}
}

// MapScalars returns valid JSON with each scalar that change alters replaced by a string. Every other byte stays.
func MapScalars(text []byte, change func(Scalar) string) []byte {
	var changed []byte
	copied := 0
	for s := range Scalars(text) {
		if replacement := change(s); replacement != s.Text {
			changed, copied = AppendQuote(append(changed, text[copied:s.Start]...), replacement), s.End
		}
	}
	if changed == nil {
		return text
	}
	return append(changed, text[copied:]...)
}

// MeansTrue is IsTrue that also takes the spellings of careless writers, such as "true" and 1.
func MeansTrue(value Value) bool {
	truth, _ := strconv.ParseBool(string(bytes.Trim(value, `"`)))
	return truth
}
