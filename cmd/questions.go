package cmd

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/spf13/pflag"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/call/elicit"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

type questionFlags struct {
	answers        []string
	acceptDefaults bool
	hook           string
	stdinTaken     bool // by the lines of a batch

	once      sync.Once
	asker     *elicit.Asker
	err       error
	prompting atomic.Bool // a question stands on the terminal
}

// declare adds the flags that say how a server's questions are answered.
func (f *questionFlags) declare(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.answers, "answer", nil, "if the server sends a form, fill in a field: `KEY=VALUE` (repeatable)")
	flags.BoolVar(&f.acceptDefaults, "accept-defaults", false, "fill in a form's other fields from their defaults, and send it")
	flags.StringVar(&f.hook, "on-elicit", "", "answer the server's questions with the shell command `CMD`")
}

func (a *app) newAsker() (asker *elicit.Asker, err error) {
	f := &a.questions
	asker = &elicit.Asker{AcceptDefaults: f.acceptDefaults, Warn: a.warnf}
	asker.Hook = elicit.Hook{Command: f.hook, OnStderr: func(line []byte) { a.showOutput("--on-elicit", string(line)) }}
	for _, dir := range a.selection.Roots {
		root, err := elicit.NewRoot(dir)
		if err != nil {
			return nil, err
		}
		asker.Roots = append(asker.Roots, root)
	}
	if len(f.answers) > 0 {
		if asker.Answers, err = arguments.Parse(arguments.Input{Pairs: f.answers}); err != nil {
			failure := fault.From(err)
			failure.Message = "--answer: " + failure.Message
			return nil, failure
		}
	}
	if !f.stdinTaken && isTerminal(a.In) && isTerminal(a.Err) {
		asker.Terminal = &elicit.Terminal{In: a.In, Out: promptWriter{a}, Color: wantsColor(), Hold: func() func() {
			f.prompting.Store(true)
			a.showStatus("")
			return func() { f.prompting.Store(false) }
		}}
	}
	return asker, nil
}

// answerQuestions sets what the client declares, and who answers the server.
func (a *app) answerQuestions(target *resolve.Target, options *conn.Options) error {
	f := &a.questions
	f.once.Do(func() { f.asker, f.err = a.newAsker() })
	if f.err != nil {
		return f.err
	}
	f.asker.Configure(target.Name(), options)
	return nil
}

// withHandlers sends a request with do, and answers the server's questions about it.
func (a *app) withHandlers(ctx context.Context, session *conn.Session, request conn.Request, do func(context.Context, conn.Request) (rawjson.Value, error)) (rawjson.Value, error) {
	return a.questions.asker.Send(ctx, session.Target().Name(), request, do)
}

// answeredByFlags names the client capabilities for which the command line has answers.
func (a *app) answeredByFlags() (capabilities []string) {
	f := &a.questions
	if len(a.selection.Roots) > 0 {
		capabilities = append(capabilities, "roots")
	}
	if len(f.answers) > 0 || f.acceptDefaults || f.hook != "" {
		capabilities = append(capabilities, "elicitation")
	}
	return capabilities
}
