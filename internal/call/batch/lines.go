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

// job is a line that isn't blank.
type job struct {
	order, line int
	text        rawjson.Value // an object
	err         error         // why it is none
}

// read makes a job of each line. Its error says why it could not go on to the end of the input.
func read(ctx context.Context, input io.Reader, limit int, jobs chan<- job) error {
	lines := wire.NewLineReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), limit)
	for next := (job{line: 1}); ; next.line++ {
		text, err := lines.Next()
		// Files that were joined have a byte order mark at the start of each.
		next.text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
		switch {
		case errors.Is(err, wire.ErrTooLarge):
			next.err = badLine("the line is over the limit of %d bytes", limit).WithHint("raise the limit with --max-message-size")
		case err != nil:
			return unreadFrom(next.line, err)
		case len(next.text) == 0:
			continue
		default:
			next.err = checkObject(next.text)
		}
		select {
		case jobs <- next:
			next.order++
		case <-ctx.Done():
			return nil
		}
		if err := lines.SkipRest(wire.DefaultMaxMessageBytes); err != nil {
			return unreadFrom(next.line, err)
		}
	}
}

func unreadFrom(line int, err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fault.New(fault.BadFile, "read_failed", "cannot read stdin from line %d on: %w", line, err).WithHint(lineHint)
}

func checkObject(text rawjson.Value) error {
	if err := rawjson.Validate(text); err != nil {
		return badLine("the line is not JSON: %s", strings.TrimPrefix(rawjson.Explain(text, err), "line 1, "))
	}
	if text.Kind() != '{' {
		return badLine("the line is not a JSON object")
	}
	return nil
}

// Named reads a line that is {"tool", "arguments"}.
func Named(object rawjson.Value) (tool string, arguments rawjson.Value, err error) {
	var line struct {
		Tool      string        `json:"tool"`
		Arguments rawjson.Value `json:"arguments"`
	}
	if rawjson.UnmarshalKnown(object, &line) != nil || line.Tool == "" || len(line.Arguments) > 0 && line.Arguments.Kind() != '{' {
		return "", nil, badLine(`the line is not {"tool": NAME, "arguments": {...}}`).WithHint("write it so, or name the tool on the command line")
	}
	return line.Tool, rawjson.With(line.Arguments), nil
}

const lineHint = "write one JSON object on each line, as jq -c does"

func badLine(format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, "bad_line", format, args...).WithHint(lineHint).WithOutcome(fault.NotSent)
}
