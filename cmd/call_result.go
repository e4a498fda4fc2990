package cmd

import (
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/format"
)

// printResult prints what a tool or a task gave. The label names it, if it failed.
func (r *caller) printResult(label string, result rawjson.Value) (err error) {
	if call.IsError(result) {
		return r.toolFailed(label, result)
	}
	view := format.ToolResultView(r.store())
	if r.data {
		if result, err = r.store().Payload(result); err != nil {
			return err
		}
		view = format.View{}
	}
	return r.printer.Print(result, view)
}

// toolFailed reports a result with isError. Stdout gets it only whole, where it can't be taken for data.
func (r *caller) toolFailed(label string, result rawjson.Value) error {
	failure := fault.New(fault.Negative, "tool_error", "%s failed", label).WithOutcome(fault.Failed)
	failure.Server = r.session.Target().Name()
	text := format.ResultText(result)
	if r.data || !r.printer.PrintsWhole() {
		failure.Result = result
	} else if err := r.printer.Print(result, format.View{}); err != nil {
		return err
	}
	if failure.Result != nil && r.errorFormat != "json" { // the message is all that anyone will see
		var whole strings.Builder
		_ = format.ToolResultView(r.store()).Text(&whole, result) // a Builder takes every write
		text = strings.TrimSpace(whole.String())
	}
	if text != "" {
		failure.Message += ": " + text
	}
	return failure
}
