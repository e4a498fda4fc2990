package batch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// Line is what a line of input asks for. Server and Tool are empty where it leaves them to the command line.
type Line struct {
	Server, Tool string
	Arguments    rawjson.Value
}

// job is a line that isn't blank.
type job struct {
	Line
	order, line int
	id          rawjson.Value
	input       rawjson.Value // the line, as a string if it is not JSON; absent if it is over the limit
	err         error         // why it cannot be sent
}

// read makes a job of each line. Its error says why it could not go on to the end of the input.
func (b Batch) read(ctx context.Context, input io.Reader, jobs chan<- job) error {
	lines := wire.NewLineReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), b.MaxLineBytes)
	for order, line := 0, 1; ; line++ {
		text, err := lines.Next()
		// Files that were joined have a byte order mark at the start of each.
		text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
		next := job{order: order, line: line}
		switch {
		case errors.Is(err, wire.ErrTooLarge):
			next.err = badLine("the line is over the limit of %d bytes", b.MaxLineBytes).WithHint("raise the limit with --max-message-size")
		case err != nil:
			return unreadFrom(line, err)
		case len(text) == 0:
			continue
		default:
			next.err = next.parse(text, b.Named)
		}
		select {
		case jobs <- next:
			order++
		case <-ctx.Done():
			return nil
		}
		if err := lines.SkipRest(wire.DefaultMaxMessageBytes); err != nil {
			return unreadFrom(line, err)
		}
	}
}

func unreadFrom(line int, err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fault.New(fault.BadFile, "read_failed", "cannot read stdin from line %d on: %w", line, err).WithHint(lineHint)
}

func (j *job) parse(text rawjson.Value, named bool) error {
	if err := rawjson.Validate(text); err != nil {
		j.input = rawjson.Quote(string(text))
		return badLine("the line is not JSON: %s", strings.TrimPrefix(rawjson.Explain(text, err), "line 1, "))
	}
	j.input = text
	switch {
	case text.Kind() != '{':
		return badLine("the line is not a JSON object")
	case named:
		return j.parseNamed(text)
	}
	j.Arguments = text
	return nil
}

func (j *job) parseNamed(object rawjson.Value) error {
	var line struct {
		Server    rawjson.Value `json:"server"`
		Tool      string        `json:"tool"`
		Arguments rawjson.Value `json:"arguments"`
		ID        rawjson.Value `json:"id"`
	}
	j.id = rawjson.Get(object, "id")
	if rawjson.UnmarshalKnown(object, &line) != nil || line.Tool == "" || len(line.Arguments) > 0 && line.Arguments.Kind() != '{' {
		return badLine(`the line is not {"tool": NAME, "arguments": {...}}`).
			WithHint(`write it so, with at most "server" and "id" besides, or name the tool on the command line`)
	}
	j.Line = Line{Server: rawjson.String(line.Server), Tool: line.Tool, Arguments: rawjson.With(line.Arguments)}
	if len(line.Server) > 0 && j.Server == "" { // such as null, from a filter that missed: the default server may be the wrong one
		return badLine(`the line's "server" is not a name`).WithHint("give a configured name or a URL, or leave it out")
	}
	return nil
}

const lineHint = "write one JSON object on each line, as jq -c does"

func badLine(format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, "bad_line", format, args...).WithHint(lineHint)
}
