package conn

import (
	"strconv"
	"time"

	"mcpbus/internal/rawjson"
)

// Aside is what a command and the process that keeps its server alive say to each other, between the server's
// messages. One field is set. No trace shows these lines. Both ends are of one version, and a change here needs a
// new background.dialect.
type Aside struct {
	Greeting *Greeting     // the command's first line
	Welcome  *Welcome      // the answer, in place of a handshake
	Lost     rawjson.Value // an encoded fault: why there is no connection, or no longer
	Stderr   []byte        // a line of the server's, not yet masked
	Warning  []string      // a code and a message
	WantTail bool
	Tail     *string // of the server's stderr, after every Stderr so far
	Large    int     // the size of the next line, which is a wire.Result
}

// Greeting says who a command is, and what it wants besides replies.
type Greeting struct {
	Identity       rawjson.Value
	ConnectTimeout time.Duration
	LogLevel       string
	Stderr         bool
	FreshLists     bool
}

// Welcome is what a kept-alive server said when it connected.
type Welcome struct {
	Transport, Version string
	Modern             bool
	Result, ServerInfo rawjson.Value
	Secrets            []string
	// Inherited is the Identity that the server was started with, if the command gave less.
	Inherited rawjson.Value
}

// On its line, an aside is a mark, a letter for its kind, and its values as quoted Go strings. Those keep any
// bytes, and need no reflection, whose first use would be a tenth of what a call costs.
const asideMark = '!'

func asideLine(kind byte, values ...string) []byte {
	line := []byte{asideMark, kind}
	for _, value := range values {
		line = strconv.AppendQuote(line, value)
	}
	return line
}

// Line returns the aside as it is sent.
func (a Aside) Line() []byte {
	switch g, w := a.Greeting, a.Welcome; {
	case g != nil:
		return asideLine('g', string(g.Identity), strconv.FormatInt(int64(g.ConnectTimeout), 10), g.LogLevel, strconv.FormatBool(g.Stderr), strconv.FormatBool(g.FreshLists))
	case w != nil:
		return asideLine('w', append([]string{w.Transport, w.Version, strconv.FormatBool(w.Modern), string(w.Result), string(w.ServerInfo), string(w.Inherited)}, w.Secrets...)...)
	case a.Lost != nil:
		return asideLine('l', string(a.Lost))
	case a.Warning != nil:
		return asideLine('!', a.Warning...)
	case a.Large > 0:
		return asideLine('n', strconv.Itoa(a.Large))
	case a.WantTail:
		return asideLine('?')
	case a.Tail != nil:
		return asideLine('t', *a.Tail)
	}
	return asideLine('e', string(a.Stderr))
}

// ParseAside reports whether a line is an aside.
func ParseAside(line []byte) (*Aside, bool) {
	if len(line) < 2 || line[0] != asideMark {
		return nil, false
	}
	var v []string
	for rest := line[2:]; len(rest) > 0; {
		end := rawjson.StringEnd(rest, 0)
		value, err := strconv.Unquote(string(rest[:end]))
		if err != nil {
			return nil, false
		}
		v, rest = append(v, value), rest[end:]
	}
	switch kind := line[1]; {
	case kind == 'g' && len(v) == 5:
		limit, _ := strconv.ParseInt(v[1], 10, 64)
		return &Aside{Greeting: &Greeting{valueOrNil(v[0]), time.Duration(limit), v[2], v[3] == "true", v[4] == "true"}}, true
	case kind == 'w' && len(v) >= 6:
		return &Aside{Welcome: &Welcome{v[0], v[1], v[2] == "true", valueOrNil(v[3]), valueOrNil(v[4]), v[6:], valueOrNil(v[5])}}, true
	case kind == 'l' && len(v) == 1:
		return &Aside{Lost: rawjson.Value(v[0])}, true
	case kind == '!' && len(v) == 2:
		return &Aside{Warning: v}, true
	case kind == 'n' && len(v) == 1:
		size, _ := strconv.Atoi(v[0])
		return &Aside{Large: size}, size > 0
	case kind == '?':
		return &Aside{WantTail: true}, true
	case kind == 't' && len(v) == 1:
		return &Aside{Tail: &v[0]}, true
	case kind == 'e' && len(v) == 1:
		return &Aside{Stderr: []byte(v[0])}, true
	}
	return nil, false
}

func valueOrNil(text string) rawjson.Value {
	if text == "" {
		return nil
	}
	return rawjson.Value(text)
}
