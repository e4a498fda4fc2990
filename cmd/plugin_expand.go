package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/plugin"
)

func newPluginExpand(a *app) *cobra.Command {
	var fetch bool
	c := &cobra.Command{
		Use:   "expand (DIR | NAME | BUNDLE)",
		Short: "Turn a plugin or a bundle into server records",
		Long: `Print a record of each MCP server of one plugin, with its options and variables filled in as Claude Code
would. The plugin is a folder, an installed plugin's name, or a .mcpb or .dxt bundle, which is unpacked
into mcpbus's cache. Nothing is started.

The records pipe into any command with --config -. Secrets are masked, and the next stage reads them again
from the environment, so give a sensitive option with --set-env.

A bundle that is named by URL stays pending until --fetch has downloaded it.

Exits 1 if a server had to be dropped, and 3 if the manifest, a file of servers or a bundle can't be used.`,
		Example: `  mcpbus plugin expand ./my-plugin -o text
  mcpbus plugin expand ./my-plugin --set region=eu --set-env token=API_TOKEN | mcpbus tools list --config -
  mcpbus plugin expand ./files.mcpb --set folders=./docs --set folders=./src | mcpbus server status --config -`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			host, err := a.pluginHost(c)
			if err != nil {
				return err
			}
			p, err := host.Find(args[0])
			if err == nil && fetch && p.State == plugin.Enabled && len(p.Downloads) > 0 {
				if err = a.fetchBundles(c.Context(), p.Downloads); err == nil {
					p, err = host.Find(args[0])
					host.RemoveUnusedDownloads()
				}
			}
			if err != nil {
				return err
			}
			return a.printExpansion(p)
		},
	}
	c.Flags().BoolVar(&fetch, "fetch", false, "download the bundles that are named by URL, even if they have been before")
	a.addSelectionFlags(c, "set", "set-env", "policy", "show-secrets")
	a.addManagedDirFlag(c)
	a.addOutputFlags(c)
	return c
}

func (a *app) fetchBundles(ctx context.Context, addresses []string) error {
	for _, address := range addresses {
		path, err := bundle.DownloadPath(a.dirs.Cache, address)
		if err != nil {
			return err
		}
		if err := web.Download(ctx, address, path, bundle.MaxFileSize, bundle.Check); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printExpansion(p *plugin.Plugin) error {
	if err := p.Refusal(); err != nil {
		return err
	}
	gate, err := a.loader.Gate()
	if err != nil {
		return err
	}
	records, err := gate.PluginRecords(p)
	if err != nil {
		return err
	}
	if p.Err != nil && len(records) == 0 {
		return p.Err
	}
	for _, problem := range p.Problems {
		if problem.Rule != plugin.RuleRemoteBundle && problem != p.ErrProblem {
			a.warnf("%s", problem)
		}
	}
	if err := a.print(records, recordsView()); err != nil {
		return err
	}
	if p.Err != nil {
		return p.Err
	}
	for _, r := range records {
		if r.State != resolve.Active {
			a.notef("server %q is %s: %s", r.Name, r.State, r.Reason)
		}
	}
	return resolve.Dropped(p, records)
}
