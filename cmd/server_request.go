package cmd

import (
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/call"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

func newServerRequest(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "request SERVER METHOD [PARAMS]",
		Short: "Send any JSON-RPC request and print its raw result",
		Long: `Connect, send one request, and print the result as it came. No page is followed, and no task.
A tool's result with isError is treated as by call, and exits 1.

PARAMS is a JSON object, @FILE, - for stdin, or KEY=VALUE and KEY:=JSON words. A METHOD that starts with
notifications/ is sent as a notification, and nothing is printed.`,
		Example: `  mcpbus server request tools/list -- mcpbus demo
  mcpbus server request docs resources/list cursor=page2
  mcpbus server request docs completion/complete '{"ref":{"type":"ref/prompt","name":"summarize"},"argument":{"name":"topic","value":"b"}}'`,
		RunE: func(c *cobra.Command, args []string) error {
			target, words, err := a.oneServer(c, args)
			if err != nil {
				return err
			}
			if len(words) == 0 {
				return usageError("name a method, such as tools/list")
			}
			request := conn.Request{Method: words[0], AnyResult: true}
			if request.Params, err = arguments.Params(words[1:], a.freeStdin()); err != nil {
				return err
			}
			r := &caller{app: a}
			if err := r.open(target); err != nil {
				return err
			}
			if request.Method == wire.MethodCallTool {
				if err := r.tools.Permit(rawjson.GetString(request.Params, "name")); err != nil {
					return err
				}
			}
			session := r.session
			if strings.HasPrefix(request.Method, "notifications/") {
				return session.Notify(c.Context(), request.Method, request.Params)
			}
			result, err := a.request(c.Context(), session, request)
			if err != nil {
				return err
			}
			if (request.Method == wire.MethodCallTool || request.Method == "tasks/result") && call.IsError(result) {
				return r.toolFailed(request.Method, result)
			}
			return a.printer.Print(result, format.View{})
		},
	}
	a.addServerFlags(c)
	a.addOutputFlags(c)
	a.addLimitFlag(c)
	return c
}
