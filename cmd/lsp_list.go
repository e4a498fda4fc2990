package cmd

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/lsp"
	"mcpbus/internal/resolve"
)

func newLSPList(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "list",
		Short: "Show the language servers, and whether each is installed",
		Long: `Print each language server in the order in which they claim files: those of the project's .lsp.json, and
then those of plugins. A record says where the server is defined, whether it may run and why, which extensions
it serves, whether its command is installed, and whether it is kept alive. Nothing is started.`,
		Example: `  mcpbus lsp list -o table
  mcpbus lsp list --jq '.[] | select(.installed | not) | .config.command'`,
	}
	newLanguageCommand(a, c, func(ctx context.Context, l *languageCommand, words []string) error {
		if len(words) > 0 {
			return usageError("lsp list takes no arguments")
		}
		if err := l.load(); err != nil {
			return err
		}
		return a.print(l.records(ctx), languagesView())
	})
	a.addOutputFlags(c)
	return c
}

func (l *languageCommand) records(ctx context.Context) []resolve.LanguageRecord {
	records := l.planner.Languages.Records(proc.Find)
	for _, kept := range lsp.AllKept(ctx, l.dirs) {
		for i, r := range records {
			records[i].KeptAlive = r.KeptAlive || r.Name == kept.Name && kept.Near(l.planner.WorkDir)
		}
	}
	return records
}

func newLSPApprove(a *app) *cobra.Command {
	return a.newLanguageDecision(true, &cobra.Command{
		Use:   "approve NAME...",
		Short: "Let a project's language servers run",
		Long: `A language server that a project defines is someone else's command, and does not run until you approve it.
An approval is for the definition as it is written now, settings included: once it is edited, it is pending again.`,
		Example: `  mcpbus lsp list -o text
  mcpbus lsp approve gopls`,
	})
}

func newLSPReject(a *app) *cobra.Command {
	return a.newLanguageDecision(false, &cobra.Command{
		Use:     "reject NAME...",
		Short:   "Keep a project's language servers from running",
		Long:    `A rejected server does not run, even if it is edited or its file is named with --lsp-config. 'mcpbus lsp approve' undoes it.`,
		Example: `  mcpbus lsp reject gopls`,
	})
}

func (a *app) newLanguageDecision(approve bool, c *cobra.Command) *cobra.Command {
	c.Args = cobra.MinimumNArgs(1)
	c.RunE = func(c *cobra.Command, names []string) (err error) {
		l := &languageCommand{app: a}
		if err = l.load(); err == nil {
			names, err = l.planner.Languages.Decide(c.Context(), names, approve)
		}
		if err != nil {
			return err
		}
		return a.print(slices.DeleteFunc(l.records(c.Context()), func(r resolve.LanguageRecord) bool { return !slices.Contains(names, r.Name) }), languagesView())
	}
	a.addSelectionFlags(c, "show-secrets")
	a.addOutputFlags(c)
	return c
}

func languagesView() format.View {
	return format.View{
		Columns: []format.Column{
			column("NAME", "name"),
			column("STATE", "state"),
			column("COMMAND", "config", "command"),
			column("INSTALLED", "installed"),
			column("ALIVE", "keptAlive"),
			{Heading: "EXTENSIONS", Path: []string{"extensions"}, Cell: func(list rawjson.Value) string {
				var extensions []string
				_ = rawjson.Unmarshal(list, &extensions) // a filter may have changed it, and then the cell stays empty
				return strings.Join(extensions, " ")
			}},
			column("REASON", "reason"),
		},
		Text: described(describeLanguage),
	}
}

func describeLanguage(text *describer, r resolve.LanguageRecord) {
	text.heading("%s: %s (%s)", visibleWord(r.Name), r.State, r.Scope)
	text.lines("reason", r.Reason)
	text.lines("source", resolve.Record{Source: r.Source, Line: r.Line}.Place())
	text.lines("files", strings.Join(r.Extensions, " "))
	text.lines("command", endpointText(r.Config.Entry()))
	text.lines("program", r.Program)
	if !r.Installed {
		text.lines("program", "not installed")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Config.Env)) {
		text.lines("env", name+"="+visibleWord(r.Config.Env[name]))
	}
	text.lines("folder", r.Config.WorkspaceFolder)
	text.lines("options", string(r.Config.InitializationOptions))
	text.lines("settings", string(r.Config.Settings))
	text.lines("warning", r.Warnings...)
}
