package cmd

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/lsp"
)

func newLSPStart(a *app) *cobra.Command {
	var idle duration
	c := &cobra.Command{
		Use:   "start [NAME | FILE]... [-- CMD...]",
		Short: "Keep language servers alive between commands",
		Long: `Start language servers in the background, and wait until they have loaded the workspace. From then on the
other lsp commands use them, and answer without that wait. Each command sees the files as they are on disk.

Name servers, or files whose servers are meant. With neither, each server that has files in the workspace is
started. A server ends with 'mcpbus lsp stop', or when it has been unused for --idle.`,
		Example: `  mcpbus lsp start
  mcpbus lsp start main.go --idle 8h
  mcpbus lsp start -- gopls`,
	}
	newLanguageQuery(a, c, func(ctx context.Context, l *languageCommand, words []string) error {
		if err := l.load(); err != nil {
			return err
		}
		jobs, err := l.planner.ToKeep(words)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			launch := daemon.Launch{Args: []string{"lsp", "keep"}, Spec: rawjson.MustMarshal(l.client.StartingSpec(job)), Idle: time.Duration(idle)}
			_, err := job.Spec.Process(a.dirs.Runtime).Start(ctx, launch)
			if err := l.client.Outcome(job, err); err != nil {
				return err
			}
		}
		jobs = slices.DeleteFunc(jobs, l.client.HasFailed)
		if _, err := l.askAll(ctx, lsp.Query{Kind: lsp.Ready}, jobs); err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, l.client.HasFailed)
		kept := make([]lsp.Kept, len(jobs))
		for i, job := range jobs {
			status, err := job.Spec.Process(a.dirs.Runtime).Status(ctx)
			kept[i] = lsp.KeptBy(status)
			if err != nil {
				return fault.New(fault.Unreachable, fault.CodeConnectionLost, "the process that keeps %q alive is %w", job.Spec.Name, err).WithHint("start it again")
			}
		}
		return cmp.Or(a.print(kept, keptView()), l.client.Shortfall())
	}).Var(&idle, "idle", "stop a server that has been unused for `D` (default 30m)")
	a.addOutputFlags(c)
	return c
}

func newLSPStop(a *app) *cobra.Command {
	var all bool
	c := &cobra.Command{
		Use:   "stop [NAME | FILE]... [-- CMD...]",
		Short: "End language servers that are kept alive",
		Long: `End the named servers, or those of the named files, in this workspace. With neither, end all of this
workspace's; with --all, those of every workspace. A server that isn't running is no error.`,
		Example: `  mcpbus lsp stop
  mcpbus lsp stop gopls
  mcpbus lsp stop --all`,
	}
	_, flags := newLanguageCommand(a, c, func(ctx context.Context, l *languageCommand, words []string) error {
		kept := lsp.AllKept(ctx, a.dirs)
		var err error
		switch {
		case !all:
			kept, err = l.keptToStop(kept, words)
		case len(words) > 0 || l.command != nil:
			err = usageError("--all takes no names")
		}
		for i := 0; i < len(kept) && err == nil; i++ {
			err = kept[i].Stop(ctx)
		}
		if err != nil {
			return err
		}
		return a.print(kept, keptView())
	})
	flags.BoolVar(&all, "all", false, "end the servers of every workspace")
	a.addOutputFlags(c)
	return c
}

func (l *languageCommand) keptToStop(kept []lsp.Kept, words []string) ([]lsp.Kept, error) {
	if err := l.load(); err != nil {
		return nil, err
	}
	if l.command != nil && len(words) == 0 {
		words = l.planner.Languages.Names()
	}
	return l.planner.ToStop(kept, words, func(name, workspace string) { l.notef("language server %q is not kept alive in %s", name, workspace) })
}

func keptView() format.View {
	return format.View{Columns: []format.Column{
		column("NAME", "name"), column("STATUS", "status"),
		column("PID", "pid"), column("WORKSPACE", "workspace"),
	}}
}

// newLSPKeep is the background process itself.
func newLSPKeep(a *app) *cobra.Command {
	return &cobra.Command{Use: "keep", Hidden: true, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error {
		return daemon.Run(c.Context(), a.In, a.Out, func(ctx context.Context, given []byte, log io.Writer) (daemon.Service, error) {
			a.Err = log
			var spec lsp.Spec
			if err := rawjson.Unmarshal(given, &spec); err != nil {
				return daemon.Service{}, err
			}
			// Anyone can run this command, so what it starts passes the gate again.
			l := &languageCommand{app: a, command: spec.Definition.Entry().Argv()}
			err := l.load()
			if err == nil {
				_, err = l.planner.Languages.Active()
			}
			if err != nil {
				return daemon.Service{}, err
			}
			return lsp.Keep(ctx, spec, log)
		})
	}}
}
