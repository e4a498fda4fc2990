package elicit

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/format"
)

// Terminal is a person's keyboard and screen. It reads whole lines, so Ctrl-C stays an interrupt and
// there is no mode to restore.
type Terminal struct {
	In    io.Reader
	Out   io.Writer
	Color bool
	// Hold keeps other output, such as progress, off the screen until release is called.
	Hold func() (release func())

	mu      sync.Mutex
	lines   *bufio.Reader
	pending chan line // a read that is under way, which cannot be taken back
	// abandoned is set when a question ended while its answer may have been half typed.
	abandoned bool
}

type line struct {
	text  string
	ended bool // by Ctrl-D
}

// styled is text of our own that may hold escape sequences.
type styled string

func (t *Terminal) begin() (end func()) {
	t.mu.Lock()
	release := t.Hold()
	return func() {
		release()
		t.mu.Unlock()
	}
}

// printf neutralises each string argument, and keeps it on one line.
func (t *Terminal) printf(layout string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = oneLine(text)
		}
	}
	_, _ = fmt.Fprintf(t.Out, layout, args...)
}

func oneLine(text string) string { return strings.ReplaceAll(format.Neutralize(text), "\n", " ") }

func (t *Terminal) bold(text string) styled {
	if t.Color {
		return styled("\x1b[1m" + oneLine(text) + "\x1b[0m")
	}
	return styled(oneLine(text))
}

// introduce shows who asks, with the server's words marked so that they can't pass for ours. It first discards what was
// typed for an abandoned question, which must not count as consent to this one.
func (t *Terminal) introduce(ctx context.Context, q question, what string) error {
	const maxLines = 20
	if t.abandoned && ctx.Err() == nil {
		t.printf("That question was withdrawn. Press Enter for the next. ")
		t.abandoned = false
		_, _ = t.readLine(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	t.printf("\nServer %s %s:\n", t.bold(fmt.Sprintf("%q", q.server)), what)
	for _, text := range strings.SplitN(strings.TrimSpace(format.Neutralize(shorten(q.message()))), "\n", maxLines) {
		t.printf("  | %s\n", text)
	}
	return nil
}

// nextLine returns where the next line arrives. Whoever receives it sets t.pending to nil.
func (t *Terminal) nextLine() <-chan line {
	if t.lines == nil {
		t.lines = bufio.NewReader(t.In)
	}
	if t.pending == nil {
		t.pending = make(chan line, 1)
		go func(arrived chan<- line) {
			text, err := t.lines.ReadString('\n')
			arrived <- line{strings.TrimRight(text, "\r\n"), err != nil}
		}(t.pending)
	}
	return t.pending
}

func (t *Terminal) readLine(ctx context.Context) (typed line, err error) {
	select {
	case typed = <-t.nextLine():
		t.pending = nil
	case <-ctx.Done():
		typed.ended, t.abandoned, err = true, true, context.Cause(ctx)
	}
	if typed.ended {
		t.printf("\n")
	}
	return typed, err
}

// choose asks until it gets one of the words or its start. Enter gives fallback, if any; Ctrl-D gives cancel.
func (t *Terminal) choose(ctx context.Context, prompt, fallback string, words ...string) (string, error) {
	var offered []string
	for _, word := range words {
		initial := word[:1]
		if word == fallback {
			initial = strings.ToUpper(initial)
		}
		offered = append(offered, "["+initial+"]"+word[1:])
	}
	for {
		t.printf("%s %s: ", t.bold(prompt), strings.Join(offered, ", "))
		typed, err := t.readLine(ctx)
		text := strings.ToLower(strings.TrimSpace(typed.text))
		switch at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, text) }); {
		case typed.ended:
			return cancel, err
		case text == "" && fallback != "":
			return fallback, nil
		case text != "" && at >= 0:
			return words[at], nil
		}
	}
}

// refusal returns the action for a choice other than yes.
func refusal(word string) string {
	if word == "no" {
		return decline
	}
	return cancel
}
