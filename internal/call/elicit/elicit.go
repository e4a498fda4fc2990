// Package elicit answers what a server asks of its client. Questions for the user are answered from flags,
// through a hook, or on the terminal.
package elicit

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// The actions of a reply.
const (
	accept  = "accept"
	decline = "decline"
	cancel  = "cancel"
)

// Asker finds the answer to each question. The flags come first, then the hook, then the terminal.
// It is safe for concurrent use, and puts one question at a time to a person.
type Asker struct {
	Answers        *arguments.Parsed // nil if there are none
	AcceptDefaults bool
	Hook           Hook
	Terminal       *Terminal // nil if nobody is there
	Roots          []Root
	Warn           func(format string, args ...any)

	asked            atomic.Bool
	warnedOfSampling atomic.Bool
	pages            sync.Map // for each URL that waits to be done with: pageKey to chan struct{}
}

// question is the params of elicitation/create, and who sent them.
type question struct {
	server string
	params rawjson.Value
}

func (q question) message() string { return rawjson.GetString(q.params, "message") }

// whole returns the question as a hook reads it and an error holds it. It always has a mode, which older servers leave
// out.
func (q question) whole() rawjson.Value {
	mode := rawjson.Get(q.params, "mode")
	if mode.Kind() != '"' {
		mode = rawjson.Quote("form")
	}
	return rawjson.With(q.params, rawjson.Field{Name: "mode", Value: mode}, rawjson.Field{Name: "server", Value: rawjson.Quote(q.server)})
}

func (q question) failure(kind fault.Kind, code, format string, args ...any) *fault.Error {
	failure := fault.New(kind, code, "server %q %w", q.server, fmt.Errorf(format, args...))
	failure.Server, failure.Question = q.server, q.whole()
	return failure
}

func reply(action string, content rawjson.Value) rawjson.Value {
	return rawjson.Object(rawjson.Field{Name: "action", Value: rawjson.Quote(action)}, rawjson.Field{Name: "content", Value: content})
}

// Answer returns the result for an elicitation/create request. An error means that the call cannot go on.
func (a *Asker) Answer(ctx context.Context, server string, params rawjson.Value) (rawjson.Value, error) {
	a.asked.Store(true)
	q := question{server, params}
	switch mode := rawjson.GetString(params, "mode"); mode {
	case "", "form":
		return a.answerForm(ctx, q)
	case "url":
		action, err := a.visit(ctx, q)
		return reply(action, nil), err
	default:
		return nil, q.failure(fault.NeedsInput, "bad_question", "asks in a mode that mcpbus doesn't know: %q", mode).
			WithHint("the modes are form and url; report this to the server's authors")
	}
}

// WasAsked reports whether any server has put a question.
func (a *Asker) WasAsked() bool { return a.asked.Load() }

func (a *Asker) answerForm(ctx context.Context, q question) (rawjson.Value, error) {
	f, err := newForm(q)
	if err != nil {
		return nil, err
	}
	answered, err := a.fillFromFlags(q, f)
	if err != nil {
		return nil, err
	}
	switch {
	case (answered || a.AcceptDefaults) && len(f.missing()) == 0:
		return reply(accept, f.content()), nil
	case a.Hook.Command != "":
		return a.Hook.fill(ctx, q, f)
	case a.Terminal != nil:
		return a.Terminal.fill(ctx, q, f)
	}
	return nil, unanswered(q, f)
}

// fillFromFlags reports whether any --answer was meant for this form. The others may be for a later one.
func (a *Asker) fillFromFlags(q question, f *form) (answered bool, err error) {
	if a.AcceptDefaults {
		for _, field := range f.fields {
			field.value = field.fallback()
		}
	}
	if a.Answers == nil {
		return false, nil
	}
	answers, err := a.Answers.Build(f.schema)
	if err != nil {
		return false, err
	}
	for quoted, value := range rawjson.Members(answers) {
		name := rawjson.String(quoted)
		field := f.field(name)
		if field == nil {
			if nearest := fault.Nearest(name, f.names()); nearest != "" && rawjson.Get(answers, nearest) == nil {
				a.Warn("the form of server %q has no field %q; did you mean %q?", q.server, name, nearest)
			}
			continue
		}
		if problem := field.check(value); problem != "" {
			return false, q.failure(fault.Usage, "invalid_answer", "cannot take the --answer: %s", problem).
				WithHint("its form is %s", arguments.Signature(f.schema))
		}
		field.value, answered = value, true
	}
	return answered, nil
}

func unanswered(q question, f *form) error {
	flags := []string{"--accept-defaults"}
	for _, field := range f.missing() {
		if field.fallback() == nil {
			flags = append(flags, "--answer "+field.name+"=VALUE")
		}
	}
	if len(flags) > 1 && !f.hasDefaults() {
		flags = flags[1:]
	}
	return q.failure(fault.NeedsInput, "input_required", "asks %q, and nobody is there to answer", shorten(q.message())).
		WithHint("its form is %s; add %s, or --on-elicit CMD, or run this on a terminal", arguments.Signature(f.schema), strings.Join(flags, " "))
}

// shorten keeps a server from scrolling away what mcpbus says around its text.
func shorten(text string) string {
	const maxLength = 2000
	return phrase.Clip(text, maxLength)
}
