package cmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve"
	"mcpbus/internal/watch"
)

// locker is a run of tools lock.
type locker struct {
	*app
	lockFlags
	check, resources bool
	failOn           string
}

func newToolsLock(a *app) *cobra.Command {
	l := &locker{app: a}
	c := &cobra.Command{
		Use:   "lock [SERVER...] [-- CMD...]",
		Short: "Pin what servers offer in mcp.lock.json, or check them against it",
		Long: `Write each server's instructions, tools, prompts and resource templates to mcp.lock.json, and print what changed.
The file is sorted and holds no secret or path of this machine, so commit it. Text that is hidden, or that gives
a model a harmful order, gets a warning.

With --check nothing is written. Each difference is marked breaking, text or compatible, and one at least as grave
as --fail-on makes the exit code 1. A server that can't be reached is an error, and leaves the lock as it was.

With no SERVER it covers every active server, and a locked one that is no longer configured counts as
removed. Where the project has servers of its own, your local and user ones are left out until you name them.`,
		Example: `  mcpbus tools lock
  mcpbus tools lock --check --config .mcp.json -o text
  mcpbus tools lock github --check --fail-on text -o github
  mcpbus tools lock --name demo --resources -- mcpbus demo`,
		RunE: l.run,
	}
	c.Flags().BoolVar(&l.check, "check", false, "write nothing, and exit 1 if a server differs from the lock")
	c.Flags().BoolVar(&l.resources, "resources", false, "pin the list of resources too; once it is in the lock, it stays")
	addLockFailOnFlag(c, &l.failOn)
	l.declare(c)
	a.addServerFlags(c)
	a.addOutputFlags(c, "sarif", "github", "junit")
	return c
}

func (l *locker) run(c *cobra.Command, args []string) error {
	threshold, err := thresholdOf(l.failOn)
	switch {
	case err != nil:
		return err
	case !l.check && c.Flags().Changed("fail-on"):
		return usageError("--fail-on is for a check").WithHint("add --check")
	}
	covered, err := l.cover(c, args)
	if err != nil {
		return err
	}
	read := lock.Read
	if l.check {
		read = lock.ReadExisting
	}
	file, err := l.open(read)
	if err != nil {
		return err
	}
	gone := func(string) bool { return false }
	if !covered.Named {
		resolution, err := l.loader.Resolution()
		if err != nil {
			return err
		}
		project, err := file.Cover(covered, resolution, l.check)
		if err != nil {
			return err
		}
		if len(project.Personal) > 0 {
			l.notef("left out, as yours and not the project's: %s", strings.Join(project.Personal, ", "))
		}
		gone = project.Gone
	}
	if len(covered.Servers) == 0 && file.Empty() {
		return watch.NoServers()
	}
	live, err := l.inspectAll(c.Context(), covered, file)
	if err != nil {
		return err
	}
	if l.check {
		threshold.Named = covered.Named
		return l.compare(c, file, covered, live, gone, threshold)
	}
	if err := failureAlone(covered); err != nil {
		return err
	}
	if err := l.failures(covered); err != nil {
		return fault.From(err).WithHint("the lock is as it was; to go on without a server, name the others")
	}
	outcome, err := lock.Write(c.Context(), file.Path, l.dirs.Runtime, live, gone)
	if err != nil {
		return err
	}
	if outcome.Written {
		l.notef("wrote %s", file.Path)
	}
	if l.printsForCI() { // findings point into the file as it is now
		file, err = lock.Read(file.Path)
		if err != nil {
			return err
		}
	}
	return l.printOutcome(c, file, outcome, lock.Threshold{})
}

// compare prints how the servers differ from the lock.
func (l *locker) compare(c *cobra.Command, file *lock.File, covered *resolve.Coverage, live []lock.Server, gone func(string) bool, threshold lock.Threshold) error {
	alone := failureAlone(covered)
	if alone != nil && !l.printsForCI() {
		return alone
	}
	outcome, err := file.Compare(live, gone)
	if err != nil {
		return err
	}
	for _, server := range covered.Servers {
		if server.Err != nil {
			failure := l.redactError(fault.From(server.Err))
			outcome.Failures = append(outcome.Failures, lock.Failure{Server: server.Record.Name, Message: failure.Error(), Fix: failure.Hint()})
		}
	}
	if err := cmp.Or(l.printOutcome(c, file, outcome, threshold), alone); err != nil {
		return err
	}
	if err := l.failures(covered); err != nil {
		return err
	}
	if drift := file.Drift(outcome.Differences, threshold); drift != nil {
		return drift.WithHint(lock.Accept)
	}
	return nil
}

// failureAlone returns the error of a server that was named alone, which keeps its own exit code.
func failureAlone(covered *resolve.Coverage) error {
	if len(covered.Servers) == 1 && covered.Named {
		return covered.Servers[0].Err
	}
	return nil
}

// inspectAll returns what each covered server that answered has to offer.
func (l *locker) inspectAll(ctx context.Context, covered *resolve.Coverage, file *lock.File) ([]lock.Server, error) {
	all := make([]lock.Server, len(covered.Servers))
	inParallel(len(all), func(i int) {
		if server := &covered.Servers[i]; server.Err == nil {
			all[i], server.Err = l.inspect(ctx, server.Target, file)
		}
	})
	var answered []lock.Server
	for i, server := range covered.Servers {
		if server.Err == nil {
			answered = append(answered, all[i])
		}
	}
	return answered, ctx.Err()
}

func (l *locker) inspect(ctx context.Context, target *resolve.Target, file *lock.File) (server lock.Server, err error) {
	// What a server lists may depend on what its client can do, so this connects as call does.
	session, err := l.dial(ctx, target, listening, func(options *conn.Options) { options.FreshLists = true })
	if err != nil {
		return server, err
	}
	defer func() { go session.Close() }()
	return file.Inspect(ctx, session, lock.Inspection{Templates: !l.check, Resources: l.resources, List: l.list})
}
