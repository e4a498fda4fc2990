package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/plugin"
)

func newPluginList(a *app) *cobra.Command {
	var verify bool
	c := &cobra.Command{
		Use:   "list [DIR | NAME | BUNDLE]...",
		Short: "Show the plugins, whether each loads, and what it brings",
		Long: `Print each plugin that Claude Code knows of here: its state and the reason for it, its folder, its MCP
and language servers, and the options that it takes. With arguments, print just those plugins or bundles,
which need not be installed. Nothing is started or dialled.

--verify checks the signature of each bundle, and exits 1 if one doesn't fit its content.`,
		Example: `  mcpbus plugin list -o table
  mcpbus plugin list ./my-plugin -o text
  mcpbus plugin list ./tool.mcpb --verify --jq '.[].bundles[].signature'`,
		RunE: func(c *cobra.Command, words []string) error {
			host, err := a.pluginHost(c)
			if err != nil {
				return err
			}
			all, err := a.listedPlugins(host, words)
			if err != nil {
				return err
			}
			summaries := make([]plugin.Summary, len(all))
			var verdict error
			for i, p := range all {
				if summaries[i], err = p.Summary(verify); err != nil {
					return err
				}
				for _, b := range summaries[i].Bundles {
					if verify && b.Signature == bundle.Invalid {
						verdict = bundle.BadSignature(fault.Negative, "bad_signature", b.Path)
					}
				}
			}
			if err := a.print(summaries, pluginsView()); err != nil {
				return err
			}
			return verdict
		},
	}
	c.Flags().BoolVar(&verify, "verify", false, "check the signatures of bundles")
	a.addSelectionFlags(c, "plugin-dir")
	a.addManagedDirFlag(c)
	a.addOutputFlags(c)
	return c
}

func (a *app) pluginHost(c *cobra.Command) (*plugin.Host, error) {
	if err := a.checkManagedDir(c); err != nil {
		return nil, err
	}
	gate, err := a.loader.Gate()
	if err != nil {
		return nil, err
	}
	return gate.PluginHost(), nil
}

func (a *app) listedPlugins(host *plugin.Host, words []string) ([]*plugin.Plugin, error) {
	if len(words) == 0 {
		all, problems, err := host.Load(a.selection.PluginDirs)
		for _, problem := range problems {
			a.warnf("%s", problem)
		}
		slices.SortStableFunc(all, func(p, q *plugin.Plugin) int { return strings.Compare(p.Name, q.Name) })
		return all, err
	}
	var all []*plugin.Plugin
	for _, word := range slices.Concat(a.selection.PluginDirs, words) {
		p, err := host.Find(word)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func pluginsView() format.View {
	count := func(names rawjson.Value) string { return fmt.Sprint(len(slices.Collect(rawjson.Elements(names)))) }
	return format.View{
		Columns: []format.Column{
			column("ID", "id"),
			column("VERSION", "version"),
			column("STATE", "state"),
			{Heading: "MCP", Path: []string{"servers"}, Cell: count},
			{Heading: "LSP", Path: []string{"languageServers"}, Cell: count},
			column("REASON", "reason"),
		},
		Text: described(describePlugin),
	}
}

func describePlugin(text *describer, p plugin.Summary) {
	text.heading("%s: %s", strings.TrimSpace(p.ID+" "+p.Version), p.State)
	text.lines("reason", p.Reason)
	text.lines("about", p.Description)
	text.lines("root", p.Root)
	text.lines("mcp", p.Servers...)
	text.lines("lsp", p.LanguageServers...)
	for _, o := range p.Options {
		traits := o.Type
		for i, has := range [...]bool{o.Multiple, o.Required, o.Sensitive} {
			if has {
				traits += ", " + [...]string{"multiple", "required", "sensitive"}[i]
			}
		}
		text.lines("option", fmt.Sprintf("%s (%s): %s", o.Key, traits, o.Description))
	}
	for _, b := range p.Bundles {
		text.lines("bundle", strings.TrimSpace(fmt.Sprintf("%s (signature: %s) %s", b.Path, b.Signature, b.Signer)))
	}
	text.lines("warning", p.Warnings...)
}
