package cmd

import (
	"os"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/proc"
)

func newServerTap(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:         "tap --trace FILE -- CMD...",
		Annotations: map[string]string{appendsToTrace: "yes"},
		Short:       "Be a stdio proxy that records what a host and a server say",
		Long: `Run CMD with this process's folder and environment, pass every byte on unchanged, and record it all,
with the folder, PATH and variable names that the host gave. Put it in a host's config in place of the
server's own command. Lines are added to FILE, since a host may start the server again.`,
		Example: `  mcpbus server tap --trace /tmp/memory.jsonl -- npx -y @modelcontextprotocol/server-memory`,
		RunE: func(c *cobra.Command, args []string) error {
			if c.ArgsLenAtDash() != 0 || a.connect.observe.traceFile == "" {
				return usageError("give --trace FILE, and the server's command after --")
			}
			target, _, err := a.oneServer(c, args)
			if err != nil {
				return err
			}
			spec := proc.Spec{Command: args[0], Args: args[1:], Dir: target.Dir(), Environ: os.Environ()}
			status, err := a.traceOf(target).Tap(c.Context(), spec, a.In, &a.watched, a.Err)
			if err != nil {
				return err
			}
			return exitStatus(status)
		},
	}
	a.connect.observe.declare(c.Flags())
	a.addSelectionFlags(c, "policy", "show-secrets")
	return c
}
