package cmd

import (
	"fmt"
	"io"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/format"
)

// Text reaches stderr through this file, which masks the secrets of every target and lets no foreign text start a line.

const (
	// eraseLine returns to the start of the terminal's line and clears it.
	eraseLine = "\r\x1b[K"
	// gutter starts each further line of a message. Spaces wouldn't do, since CI runners skip them to find a command.
	gutter = "  | "
)

// secrets returns the set that the gate fills.
func (a *app) secrets() *secret.Redactor { return &a.connect.observe.secrets }

// redact masks a server's text. Call it only before clipping or reflowing, after which no secret could be recognised.
func (a *app) redact(text string) string {
	if a.selection.ShowSecrets {
		return text
	}
	return a.secrets().Redact(text)
}

// warnf tells of something that doesn't stop the command.
func (a *app) warnf(message string, args ...any) { a.notef("warning: "+message, args...) }

// notef writes a line for people to stderr. It may hold text from a server.
func (a *app) notef(message string, args ...any) {
	text := fmt.Sprintf(message, args...)
	if !a.selection.ShowSecrets {
		text = a.secrets().RedactCertain(text)
	}
	a.writeStderr(format.Lines("mcpbus: ", gutter, text))
}

// noteLink is notef for a page that the user must open, which a mask would break.
func (a *app) noteLink(message, link string) {
	a.notef("%s", message)
	a.writeStderr("\n" + format.Lines("  ", gutter, link) + "\n")
}

// showOutput writes what another program printed or logged, with its name before each line.
func (a *app) showOutput(name, text string) {
	label := "[" + strings.ReplaceAll(name, "\n", `\n`) + "] "
	a.writeStderr(format.Lines(label, label, a.redact(text)))
}

func (a *app) redactError(failure *fault.Error) *fault.Error {
	if a.selection.ShowSecrets {
		return failure
	}
	return failure.Redacted(a.secrets())
}

// report prints a failure for people.
func (a *app) report(failure *fault.Error) {
	failure = a.redactError(failure)
	text := format.Lines("mcpbus: ", gutter, failure.Error())
	if strings.TrimRight(failure.Stderr, "\r\n") != "" {
		text += "its stderr:\n" + format.Lines(gutter, gutter, failure.Stderr)
	}
	if failure.Hint() != "" {
		text += format.Lines("hint: ", gutter, failure.Hint())
	}
	a.writeStderr(text)
}

// reportJSON prints a failure as one line, after which stderr takes no more.
func (a *app) reportJSON(failure *fault.Error) {
	line := rawjson.Object(rawjson.Field{Name: "error", Value: rawjson.MustMarshal(a.redactError(failure))})
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	a.writeStderrLocked(format.NeutralizeJSON(line) + "\n")
	a.stderrClosed = true
}

// promptWriter is stderr for a server's questions. It masks only known values, since a question's link must still open.
type promptWriter struct{ *app }

func (w promptWriter) Write(prompt []byte) (int, error) {
	text := string(prompt)
	if !w.selection.ShowSecrets {
		text = secret.Hide(text, w.secrets().Known(text))
	}
	w.writeStderr(text)
	return len(prompt), nil
}

// traceWriter is stderr for the lines of a trace, which the recorder has masked.
type traceWriter struct{ *app }

func (w traceWriter) Write(lines []byte) (int, error) {
	text := string(lines)
	if isTerminal(w.Err) {
		text = format.NeutralizeJSON(lines)
	}
	w.writeStderr(text)
	return len(lines), nil
}

// showStatus writes a line that the next write to stderr replaces. It is for terminals only, and the caller masks
// the line before fitting it.
func (a *app) showStatus(line string) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	a.writeStderrLocked(line)
	a.statusShown = line != ""
}

// writeStderr writes masked text in one piece, in place of any line of progress.
func (a *app) writeStderr(text string) {
	a.stderrMu.Lock()
	defer a.stderrMu.Unlock()
	a.writeStderrLocked(text)
}

func (a *app) writeStderrLocked(text string) {
	if a.statusShown {
		text, a.statusShown = eraseLine+text, false
	}
	if text != "" && !a.stderrClosed {
		_, _ = io.WriteString(a.Err, format.WithoutLogCommands(text))
	}
}
