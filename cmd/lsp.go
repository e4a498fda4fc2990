package cmd

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/lsp"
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

	client lsp.Client
}

// newLanguageCommand gives c the flags that say which language servers there are, and runs run with the words before --.
func newLanguageCommand(a *app, c *cobra.Command, run func(ctx context.Context, l *languageCommand, words []string) error) (*languageCommand, *pflag.FlagSet) {
	l := &languageCommand{app: a}
	flags := c.Flags()
	flags.StringArrayVar(&l.configs, "lsp-config", nil, "use only the language servers of `FILE`, which is like a plugin's .lsp.json (repeatable)")
	flags.StringVar(&l.workspace, "workspace", "", "give servers `DIR` as the workspace (default: the project around the working folder)")
	a.addSelectionFlags(c, "plugin-dir", "set", "set-env", "policy", "show-secrets")
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		if args, l.command, err = splitCommand(c, args); err != nil {
			return err
		}
		l.client = lsp.Client{
			Runtime: a.dirs.Runtime, ConnectTimeout: time.Duration(l.connectTimeout),
			Options: l.options, Warn: a.warnf, Report: a.report, OnExit: a.onExit,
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
	gate, err := l.loader.Gate()
	if err != nil {
		return err
	}
	if l.command != nil && (l.configs != nil || l.server != "") {
		return usageError("-- COMMAND is the server, so it takes neither --lsp-config nor --server")
	}
	var configs []resolve.Config
	for _, path := range l.configs {
		config, err := l.loader.ReadNamed(path)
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
	answer, err := l.client.AskAll(ctx, q, jobs)
	answer.Shorten(l.planner.WorkDir)
	return answer, err
}

// options returns what --trace and -v ask to see of a server.
func (l *languageCommand) options(job *lsp.Job) lsp.Options {
	options := lsp.Options{Record: l.traceOf(job.Target.Target)}
	if l.verbosity > 0 {
		options.Log = func(text string) {
			if text != "" {
				l.showOutput(job.Spec.Name, text)
			}
		}
	}
	if l.verbosity > 1 {
		options.Trace = func(sent bool, message rawjson.Value) {
			arrow := " <- "
			if sent {
				arrow = " -> "
			}
			l.writeStderr(format.Lines(time.Now().Format("15:04:05.000")+arrow, gutter, l.redact(string(message))))
		}
	}
	return options
}
