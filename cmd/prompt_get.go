package cmd

import (
	"context"
	"sync"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

func newPromptGet(a *app) *cobra.Command {
	var given argumentFlags
	c := &cobra.Command{
		Use:               "get SERVER NAME [KEY=VALUE...]",
		ValidArgsFunction: (&completer{app: a, kind: &conn.Prompts, keys: true}).complete,
		Short:             "Get a prompt",
		Long:              `Print a prompt's messages, filled in with the arguments. Every argument is a string.`,
		Example: `  mcpbus prompt get docs summarize topic=billing -o text
  mcpbus prompt get review --file code=main.go -- mcpbus demo`,
		RunE: func(c *cobra.Command, args []string) error {
			target, words, err := a.serverAndTool(c, args)
			if err != nil {
				return err
			}
			if len(words) == 0 {
				return usageError("name a prompt of server %q", target.Name()).WithHint("'mcpbus prompt list' shows them")
			}
			parsed, err := given.parse(words[1:], a.freeStdin())
			if err != nil {
				return err
			}
			return a.getPrompt(c.Context(), target, words[0], parsed)
		},
	}
	given.declare(c)
	a.addServerFlags(c)
	a.addOutputFlags(c)
	a.addLimitFlag(c)
	return c
}

func (a *app) getPrompt(ctx context.Context, target *resolve.Target, name string, parsed *arguments.Parsed) error {
	values, err := parsed.Strings()
	if err != nil {
		return err
	}
	session, err := a.dial(ctx, target, listening)
	if err != nil {
		return err
	}
	// A server that can't list its prompts may still have this one.
	list := sync.OnceValue(func() []rawjson.Value { prompts, _ := a.list(ctx, session, conn.Prompts); return prompts })
	if parsed.HasKeys() {
		if err := catalog.CheckPromptKeys(parsed, name, list()); err != nil {
			return err
		}
	}
	result, err := a.request(ctx, session, conn.Request{Method: "prompts/get", Params: rawjson.Object(
		rawjson.Field{Name: "name", Value: rawjson.Quote(name)},
		rawjson.Field{Name: "arguments", Value: values})})
	if conn.RPCCode(err) != 0 {
		return catalog.ExplainPromptRefusal(fault.From(err), name, list())
	} else if err != nil {
		return err
	}
	return a.printer.Print(result, format.PromptView(a.store()))
}
