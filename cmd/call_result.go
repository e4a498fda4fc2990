package cmd

import (
	"strings"

	"mcpbus/internal/catalog"
	"mcpbus/internal/fault"
	"mcpbus/internal/format"
	"mcpbus/internal/phrase"
	"mcpbus/internal/rawjson"
)

func isToolError(result rawjson.Value) bool { return rawjson.IsTrue(rawjson.Get(result, "isError")) }

func toolLabel(tool *catalog.Tool) string { return "tool " + string(rawjson.Quote(tool.Name)) }

// printResult prints what a tool or a task gave. The label names it, if it failed.
func (call *caller) printResult(label string, result rawjson.Value) (err error) {
	if isToolError(result) {
		return call.toolFailed(label, result)
	}
	view := format.ToolResultView(call.store())
	if call.data {
		if result, err = call.payload(result); err != nil {
			return err
		}
		view = format.View{}
	}
	return call.printer.Print(result, view)
}

// toolFailed reports a result with isError. Stdout gets it only whole, where it can't be taken for data.
func (call *caller) toolFailed(label string, result rawjson.Value) error {
	failure := fault.New(fault.Negative, "tool_error", "%s failed", label).WithOutcome(fault.Failed)
	failure.Server = call.session.Target().Name()
	text := format.ResultText(result)
	if call.data || !call.printer.PrintsWhole() {
		failure.Result = result
	} else if err := call.printer.Print(result, format.View{}); err != nil {
		return err
	}
	if failure.Result != nil && call.errorFormat != "json" { // the message is all that anyone will see
		var whole strings.Builder
		_ = format.ToolResultView(call.store()).Text(&whole, result) // a Builder takes every write
		text = strings.TrimSpace(whole.String())
	}
	if text != "" {
		failure.Message += ": " + call.session.Redact(text)
	}
	return failure
}

// besidePayload is the key of the warning that a batch gets only once.
type besidePayload struct{}

// payload returns what --data prints.
func (call *caller) payload(result rawjson.Value) (rawjson.Value, error) {
	if count := format.BesidePayload(result); count > 0 {
		_, repeated := call.warned.LoadOrStore(besidePayload{}, true)
		if !repeated {
			call.warnf("beside its structuredContent, the result has %s other than text; leave out --data to get all of it", phrase.Count(count, "block"))
		}
	}
	return format.Payload(result)
}
