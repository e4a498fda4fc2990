package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"mcpbus/internal/background"
	"mcpbus/internal/fault"
	"mcpbus/internal/format"
	"mcpbus/internal/lsp"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
)

const defaultLanguageTimeout = 2 * time.Minute

// languageFlags are those of the lsp commands.
type languageFlags struct {
	configs                         []string
	server, workspace               string
	timeout, connectTimeout, settle duration
	verbosity                       int
}

// languageCommand is one run of an lsp command.
type languageCommand struct {
	*app
	languageFlags
	command []string // what follows --
	planner lsp.Planner

	mu     sync.Mutex
	failed []*lsp.Job // of those that were one of many
}

// newLanguageCommand gives c the flags that say which language servers there are, and runs run with the words before --.
func newLanguageCommand(a *app, c *cobra.Command, run func(ctx context.Context, l *languageCommand, words []string) error) (*languageCommand, *pflag.FlagSet) {
	l := &languageCommand{app: a}
	flags := c.Flags()
	flags.StringArrayVar(&l.configs, "lsp-config", nil, "use only the language servers of `FILE`, which is like a plugin's .lsp.json (repeatable)")
	flags.StringArrayVar(&a.config.pluginDirs, "plugin-dir", nil, "load the plugin in `DIR`, which need not be installed (repeatable)")
	flags.StringVar(&l.workspace, "workspace", "", "give servers `DIR` as the workspace (default: the project around the working folder)")
	a.addOptionFlags(c)
	a.addPolicyFlag(c)
	a.addShowSecretsFlag(c)
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		if args, l.command, err = splitCommand(c, args); err != nil {
			return err
		}
		return run(c.Context(), l, args)
	}
	return l, flags
}

// newLanguageQuery is newLanguageCommand for a command that asks a server.
func newLanguageQuery(a *app, c *cobra.Command, run func(ctx context.Context, l *languageCommand, words []string) error) *pflag.FlagSet {
	l, flags := newLanguageCommand(a, c, run)
	flags.StringVar(&l.server, "server", "", "ask the server `NAME`, whatever the files' extensions")
	flags.Var(&l.timeout, "timeout", "give up if the server isn't ready, or hasn't answered, after `D` (default 2m)")
	flags.Var(&l.connectTimeout, "connect-timeout", "give up on the handshake after `D` (default: its startupTimeout, else 30s)")
	flags.Var(&l.settle, "settle", "take a server that doesn't say when it has finished to have done so after `D` of silence (default 500ms)")
	flags.CountVarP(&l.verbosity, "verbose", "v", "show the server's stderr and logs as they come; twice, every message too")
	a.connect.observe.declare(flags)
	return flags
}

// load reads the definitions.
func (l *languageCommand) load() error {
	gate, err := l.gate()
	if err != nil {
		return err
	}
	if l.command != nil && (l.configs != nil || l.server != "") {
		return usageError("-- COMMAND is the server, so it takes neither --lsp-config nor --server")
	}
	var configs []resolve.Config
	for _, path := range l.configs {
		config, err := l.readNamed(path)
		if err != nil {
			return err
		}
		configs = append(configs, config)
	}
	languages, err := gate.Languages(l.command, configs)
	if err != nil {
		return err
	}
	for _, problem := range languages.Problems {
		l.warnf("%s", problem)
	}
	l.planner = lsp.Planner{Languages: languages, Server: l.server, Workspace: l.workspace, WorkDir: gate.Places().WorkDir, Home: gate.Places().Home}
	return nil
}

// askAbout puts a query about places to their servers.
func (l *languageCommand) askAbout(ctx context.Context, q lsp.Query, places []lsp.Place) (lsp.Answer, error) {
	if err := l.load(); err != nil {
		return lsp.Answer{}, err
	}
	jobs, err := l.planner.ForPlaces(places)
	if err != nil {
		return lsp.Answer{}, err
	}
	return l.askAll(ctx, q, jobs)
}

// askAll asks all at once.
func (l *languageCommand) askAll(ctx context.Context, q lsp.Query, jobs []*lsp.Job) (lsp.Answer, error) {
	q.Timeout, q.Settle = cmp.Or(time.Duration(l.timeout), defaultLanguageTimeout), cmp.Or(time.Duration(l.settle), lsp.DefaultSettle)
	answers := make([]lsp.Answer, len(jobs))
	group, ctx := errgroup.WithContext(ctx)
	for i, job := range jobs {
		group.Go(func() (err error) {
			q := q
			q.Places = job.Places
			answers[i], err = l.ask(ctx, job, q)
			for _, warning := range answers[i].Warnings {
				l.warnf("%s: %s", job.Spec.Name, job.Target.Redact(warning))
			}
			return l.outcome(job, err)
		})
	}
	err := group.Wait()
	answer := lsp.Join(answers)
	answer.Shorten(l.planner.WorkDir)
	return answer, err
}

func (l *languageCommand) ask(ctx context.Context, job *lsp.Job, q lsp.Query) (lsp.Answer, error) {
	options := lsp.Options{Record: l.traceOf(job.Target.Target)}
	if l.verbosity > 0 {
		options.Log = func(text string) {
			for line := range strings.Lines(job.Target.Redact(text)) {
				l.writeStderr(format.Neutralize("[" + job.Spec.Name + "] " + strings.TrimRight(line, "\r\n") + "\n"))
			}
		}
	}
	if l.verbosity > 1 {
		options.Trace = func(sent bool, message rawjson.Value) {
			arrow := " <- "
			if sent {
				arrow = " -> "
			}
			l.writeStderr(format.Neutralize(time.Now().Format("15:04:05.000") + arrow + job.Target.Redact(string(message)) + "\n"))
		}
	}
	keeper := job.Spec.Process(l.dirs.Runtime)
	answer, err := lsp.AskKept(ctx, keeper, q, options)
	if !errors.Is(err, background.ErrNotRunning) {
		if options.Log != nil {
			var log strings.Builder
			_ = keeper.Log(ctx, &log, false)
			options.Log(log.String())
		}
		return answer, err
	}
	if errors.Is(err, background.ErrDied) {
		l.warnf("the process that kept %q alive has ended, so the server is started afresh", job.Spec.Name)
	}
	session, err := lsp.Start(ctx, l.startingSpec(job), options)
	if err != nil {
		return lsp.Answer{}, err
	}
	l.onExit(func() { session.Close(lsp.Moment) })
	return session.Ask(ctx, q)
}

// startingSpec returns what a server that isn't running yet is started with.
func (l *languageCommand) startingSpec(job *lsp.Job) lsp.Spec {
	for _, caution := range job.Target.Cautions() {
		l.warnf("%s: %s", job.Spec.Name, caution)
	}
	spec := job.Spec
	spec.Definition.StartupTimeout = cmp.Or(time.Duration(l.connectTimeout).Milliseconds(), spec.Definition.StartupTimeout)
	return spec
}

// outcome masks a job's error. That of one of many is reported here, and returned by shortfall.
func (l *languageCommand) outcome(job *lsp.Job, err error) error {
	if err == nil {
		return nil
	}
	failure, redact := fault.From(err), job.Target.Redact
	failure.Message, failure.Hint, failure.Stderr = redact(failure.Message), redact(failure.Hint), redact(failure.Stderr)
	if text := string(failure.RPC); redact(text) != text {
		failure.RPC = nil
	}
	if !job.OneOfMany || failure.Kind == fault.Interrupted {
		return failure
	}
	l.report(failure)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failed = append(l.failed, job)
	return nil
}

func (l *languageCommand) hasFailed(job *lsp.Job) bool { return slices.Contains(l.failed, job) }

// shortfall is the error of a command that has printed what its other servers said.
func (l *languageCommand) shortfall() error {
	if count := len(l.failed); count > 0 {
		return fault.New(fault.Negative, "servers_failed", "the answer is incomplete: %d of the language servers failed", count).WithHint("choose one with --server")
	}
	return nil
}
