package cmd

import (
	"strings"

	"mcpbus/internal/catalog"
	"mcpbus/internal/fault"
	"mcpbus/internal/format"
	"mcpbus/internal/rawjson"
)

func isToolError(result rawjson.Value) bool { return rawjson.IsTrue(rawjson.Get(result, "isError")) }

func toolLabel(tool *catalog.Tool) string { return "tool " + string(rawjson.Quote(tool.Name)) }

// printResult prints what a tool or a task gave. The label names it, if it failed.
func (call *caller) printResult(label string, result rawjson.Value) (err error) {
	view := format.ToolResultView(call.store())
	if isToolError(result) {
		if err := call.printer.PrintUnfiltered(result, view); err != nil {
			return err
		}
		failure := fault.New(fault.Negative, "tool_error", "%s", strings.TrimSuffix(label+" failed: "+call.session.Redact(format.ResultText(result)), ": "))
		failure.Server, failure.Outcome = call.session.Target().Name(), fault.Failed
		return failure
	}
	if call.data {
		if result, err = format.Payload(result); err != nil {
			return err
		}
		view = format.View{}
	}
	return call.printer.Print(result, view)
}
