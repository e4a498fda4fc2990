package cmd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve"
	"mcpbus/internal/watch"
)

// locker is a run of tools lock.
type locker struct {
	*app
	check    bool
	lockfile string
}

func newToolsLock(a *app) *cobra.Command {
	l := &locker{app: a}
	c := &cobra.Command{
		Use:   "lock [SERVER...] [-- CMD...]",
		Short: "Pin what servers offer in mcp.lock.json, or check them against it",
		Long: `Write each server's instructions, tools and prompts to mcp.lock.json, and print what changed. The file is
sorted and holds no secret or path of this machine, so commit it.

With --check nothing is written, and any difference makes the exit code 1. Each is marked breaking,
compatible or text. A server that can't be reached is an error, and leaves the lock as it was.

With no SERVER it covers every active server, and a locked one that is no longer configured counts as
removed. Where the project has servers of its own, your local and user ones are left out until you name them.`,
		Example: `  mcpbus tools lock
  mcpbus tools lock --check --config .mcp.json -o text
  mcpbus tools lock github --check --jq '.[] | select(.impact == "breaking")'`,
		RunE: l.run,
	}
	c.Flags().BoolVar(&l.check, "check", false, "write nothing, and exit 1 if a server differs from the lock")
	addLockfileFlag(c, &l.lockfile)
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

func (l *locker) run(c *cobra.Command, args []string) error {
	covered, err := l.cover(c, args)
	if err != nil {
		return err
	}
	read := lock.Read
	if l.check {
		read = lock.ReadExisting
	}
	file, err := read(lockPath(l.lockfile))
	if err != nil {
		return err
	}
	gone := func(string) bool { return false }
	if !covered.Named {
		if gone, err = l.coverProject(covered, file); err != nil {
			return err
		}
	}
	if len(covered.Servers) == 0 && file.Empty() {
		return watch.NoServers()
	}
	live, err := l.inspectAll(c.Context(), covered)
	if err != nil {
		return err
	}
	if l.check {
		differences, err := file.Compare(live, gone)
		if err == nil {
			err = l.printInert(differences, differencesView())
		}
		if err == nil {
			err = l.failures(covered)
		}
		return cmp.Or(err, file.Drift(differences))
	}
	if err := l.failures(covered); err != nil {
		return fault.From(err).WithHint("the lock is as it was; to go on without a server, name the others")
	}
	differences, err := lock.Write(c.Context(), file.Path, l.dirs.Runtime, live, gone)
	if err != nil {
		return err
	}
	if len(differences) > 0 || !file.Exists {
		l.notef("wrote %s", file.Path)
	}
	return l.printInert(differences, differencesView())
}

// coverProject narrows and widens the covered servers as the lock asks. It returns which are no longer configured.
func (l *locker) coverProject(covered *resolve.Coverage, file *lock.File) (gone func(string) bool, err error) {
	resolution, err := l.loader.Resolution()
	if err != nil {
		return nil, err
	}
	project, err := file.Cover(resolution, l.check)
	if len(project.Personal) > 0 {
		l.notef("left out, as yours and not the project's: %s", strings.Join(project.Personal, ", "))
	}
	covered.Servers = slices.DeleteFunc(covered.Servers, func(server resolve.Candidate) bool { return slices.Contains(project.Personal, server.Record.Name) })
	for _, record := range project.Refused {
		_, refusal := resolution.Admit(record.Name)
		covered.Servers = append(covered.Servers, resolve.Candidate{Record: record, Err: refusal})
	}
	return project.Gone, err
}

// inspectAll returns what each covered server that answered has to offer.
func (a *app) inspectAll(ctx context.Context, covered *resolve.Coverage) ([]lock.Server, error) {
	all := make([]lock.Server, len(covered.Servers))
	inParallel(len(all), func(i int) {
		if server := &covered.Servers[i]; server.Err == nil {
			all[i], server.Err = a.inspect(ctx, server.Target)
		}
	})
	if len(all) == 1 && covered.Named {
		return all, covered.Servers[0].Err
	}
	var answered []lock.Server
	for i, server := range covered.Servers {
		if server.Err == nil {
			answered = append(answered, all[i])
		}
	}
	return answered, ctx.Err()
}

func (a *app) inspect(ctx context.Context, target *resolve.Target) (server lock.Server, err error) {
	// What a server lists may depend on what its client can do, so this connects as call does.
	session, err := a.dial(ctx, target, listening, func(options *conn.Options) { options.FreshLists = true })
	if err != nil {
		return server, err
	}
	defer func() { go session.Close() }()
	return lock.Inspect(ctx, session, a.list)
}

func differencesView() format.View {
	return format.View{Text: lock.WriteText, Columns: []format.Column{
		column("SERVER", "server"), column("KIND", "kind"), column("NAME", "name"), column("IMPACT", "impact"), column("CHANGE", "message"),
	}}
}
