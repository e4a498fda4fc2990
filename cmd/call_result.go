package cmd

import (
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/format"
)

// addResultFlags gives c the flags that say what of a tool's result goes where. It must follow addOutputFlags.
func (r *caller) addResultFlags(c *cobra.Command) {
	c.Flags().BoolVar(&r.data, "data", false, "print only the payload: structuredContent, or else the text parsed as JSON")
	addOutputFileFlag(c, &r.outputFile, "the result's one image, audio or blob, or else its text,")
	c.Flags().Var((*pathFlag)(&r.saveDir), "save", "save each image, audio and blob in `DIR`, and print the result with their paths")
	c.MarkFlagsMutuallyExclusive("output-file", "save", "data")
}

// prepareDestination comes before the call, so that none is made for a result that has nowhere to go.
func (r *caller) prepareDestination() (err error) {
	switch {
	case r.outputFile != "":
		err = format.CheckDestination(r.outputFile)
	case r.saveDir != "":
		r.saved, err = r.store().In(r.saveDir)
	}
	return err
}

// printResult prints what a tool or a task gave. The label names it, if it failed.
func (r *caller) printResult(label string, result rawjson.Value) (err error) {
	view := format.ToolResultView(r.store())
	switch {
	case call.IsError(result):
		return r.toolFailed(label, result)
	case r.outputFile != "":
		r.printer.Judge(result)
		return r.printer.WriteToolContent(result, r.outputFile)
	case r.saveDir != "":
		result, err = r.saved.SaveAttachments(result)
		view = format.ToolResultView(r.saved)
	case r.data:
		result, err = r.store().Payload(result)
		view = format.View{}
	}
	if err != nil {
		return err
	}
	return r.printer.Print(result, view)
}

// toolFailed reports a result with isError. Stdout gets it only whole, where it can't be taken for data.
func (r *caller) toolFailed(label string, result rawjson.Value) error {
	failure := fault.New(fault.Negative, "tool_error", "%s failed", label).WithOutcome(fault.Failed)
	failure.Server = r.session.Target().Name()
	text := format.ResultText(result)
	if r.data || r.outputFile != "" || r.saveDir != "" || !r.printer.PrintsWhole() {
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
