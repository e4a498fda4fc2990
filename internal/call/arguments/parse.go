// Package arguments turns the words of a command line into a tool's arguments, typed and checked by its schema.
package arguments

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpbus/internal/base/bulk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const (
	maxFileSize = 256 << 20
	maxKeyDepth = 100
	readSize    = 64 << 10
)

const convertHint = "convert it with iconv, or encode it with base64 if the tool takes that"

// Input is what the command line says about the arguments.
type Input struct {
	Pairs  []string  // KEY=VALUE and KEY:=JSON
	Files  []string  // KEY=PATH
	Object string    // what the others override: JSON, @FILE, or - for stdin
	Stdin  io.Reader // the file named "-"; nil if something else reads it
}

// Parsed holds arguments that still lack their types.
type Parsed struct {
	base        rawjson.Value
	assignments []assignment
}

// HasKeys reports whether any argument was given by its key.
func (p *Parsed) HasKeys() bool { return len(p.assignments) > 0 }

type source int

const (
	fromWord source = iota
	fromJSON
	fromFile
)

// assignment gives a value to what path names, below some object or array.
type assignment struct {
	key    string // as it was typed
	path   []string
	text   string
	quoted rawjson.Value // a file's text, which may be too large to keep in both forms
	source source
}

// Parse does all that can fail without a schema, so that it fails before a server is started.
func Parse(in Input) (parsed *Parsed, err error) {
	parsed = &Parsed{}
	if parsed.base, err = in.readObject("--args", in.Object); err != nil {
		return nil, err
	}
	for _, pair := range in.Pairs {
		a, err := parsePair(pair)
		if err != nil {
			return nil, err
		}
		parsed.assignments = append(parsed.assignments, a)
	}
	for _, pair := range in.Files {
		a, err := parsePair(pair)
		if err != nil || a.source != fromWord {
			return nil, badArgument("--file takes KEY=PATH, not %q", pair).WithHint("for example --file content=notes.txt")
		}
		text, err := in.readText("--file "+a.key, a.text)
		if err != nil {
			return nil, err
		}
		a.text, a.quoted, a.source = "", rawjson.QuoteLong(text), fromFile
		parsed.assignments = append(parsed.assignments, a)
	}
	return parsed, nil
}

// Params returns a request's parameters from one word as --args takes it, or from KEY=VALUE words. It is nil for none.
func Params(words []string, stdin io.Reader) (rawjson.Value, error) {
	if len(words) == 0 {
		return nil, nil
	}
	if first := strings.TrimSpace(words[0]); len(words) == 1 && (strings.IndexAny(first, "{[@") == 0 || !strings.Contains(first, "=")) {
		return (&Input{Stdin: stdin}).readObject("PARAMS", first)
	}
	parsed, err := Parse(Input{Pairs: words})
	if err != nil {
		return nil, err
	}
	return parsed.Build(nil)
}

func (in *Input) readObject(label, flag string) (rawjson.Value, error) {
	if flag == "" {
		return nil, nil
	}
	text := []byte(flag)
	if !utf8.Valid(text) && flag[0] != '@' {
		return nil, badArgument("%s is not UTF-8 text", label).WithHint(convertHint)
	}
	if path, isFile := strings.CutPrefix(flag, "@"); isFile || flag == "-" {
		var err error
		if text, err = in.readText(label, path); err != nil {
			return nil, err
		}
	}
	const hint = `give an object such as '{"path": "."}', @FILE, or - for stdin`
	if err := rawjson.Validate(text); err != nil {
		return nil, badArgument("%s is not JSON: %s", label, rawjson.Explain(text, err)).WithHint(hint)
	}
	text = bytes.TrimSpace(text)
	if text[0] != '{' {
		return nil, badArgument("%s is %s, not an object", label, kindOf(text)).WithHint(hint)
	}
	return text, nil
}

func parsePair(pair string) (assignment, error) {
	key, text, found := strings.Cut(pair, "=")
	key, literal := strings.CutSuffix(key, ":")
	a := assignment{key: key, path: splitKey(key), text: text}
	switch {
	case !found && strings.HasPrefix(pair, "{"):
		return a, badArgument("an argument is KEY=VALUE, not a JSON object").WithHint("put --args before the object")
	case !found || key == "":
		return a, badArgument("%q is not KEY=VALUE", pair).WithHint("write KEY=VALUE or KEY:=JSON, and quote a value that has spaces")
	case !utf8.ValidString(pair):
		return a, badArgument("argument %q is not UTF-8 text", key).WithHint(convertHint)
	case len(a.path) > maxKeyDepth:
		return a, badArgument("a key nests more than %d levels deep", maxKeyDepth).WithHint("give the value as JSON, with --args")
	}
	if literal {
		a.text, a.source = strings.TrimSpace(text), fromJSON
		if err := rawjson.Validate([]byte(a.text)); err != nil {
			return a, badArgument("the value of %s:= is not JSON: %s", key, rawjson.Explain([]byte(a.text), err)).
				WithHint("write %s=VALUE for text, or put the JSON in single quotes", key)
		}
	}
	return a, nil
}

// splitKey splits at each dot that no backslash precedes.
func splitKey(key string) []string {
	var path []string
	for part := range strings.SplitSeq(key, ".") {
		if last := len(path) - 1; last >= 0 && strings.HasSuffix(path[last], `\`) {
			path[last] = strings.TrimSuffix(path[last], `\`) + "." + part
		} else {
			path = append(path, part)
		}
	}
	return path
}

// readText returns a file's text as UTF-8, without a byte-order mark.
func (in *Input) readText(flag, path string) ([]byte, error) {
	unreadable := func(format string, args ...any) *fault.Error {
		return fault.New(fault.BadFile, "bad_argument_file", "%s: "+format, append([]any{flag}, args...)...)
	}
	content := in.Stdin
	switch {
	case path != "-":
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable("%w", err).WithHint("name a file that you can read, or - for stdin")
		}
		defer file.Close()
		content = file
	case content == nil:
		return nil, badArgument("%s: stdin is already used for something else", flag).WithHint("name a file instead of -")
	default:
		in.Stdin = nil
	}
	text, err := bulk.ReadAll(transform.NewReader(bufio.NewReaderSize(content, readSize), unicode.BOMOverride(transform.Nop)), maxFileSize)
	switch {
	case errors.Is(err, bulk.ErrTooLarge):
		return nil, unreadable("%s is larger than the limit of %d MiB", path, maxFileSize>>20).WithHint("send it in parts, or give the tool its path")
	case err != nil:
		return nil, unreadable("%w", err).WithHint("name a file that you can read, or - for stdin")
	case !utf8.Valid(text):
		return nil, unreadable("%s is not UTF-8 text", path).WithHint(convertHint)
	}
	return text, nil
}

func badArgument(format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, "bad_argument", format, args...)
}
