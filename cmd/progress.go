package cmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

const (
	// redrawEvery keeps a flood of progress from flooding the terminal.
	redrawEvery = 50 * time.Millisecond
	usualWidth  = 80
)

// request sends a request of the user's, showing its progress on a terminal, or under -v as lines.
func (a *app) request(ctx context.Context, session *conn.Session, request conn.Request) (rawjson.Value, error) {
	show, done := a.progress()
	defer done()
	request.OnProgress = show
	return a.withHandlers(ctx, session, request, session.Do)
}

// progress returns a function that shows a task or a progress notification, and one that clears the line. show is nil
// if nothing is to be shown.
func (a *app) progress() (show func(params rawjson.Value), done func()) {
	terminal, ok := a.Err.(*os.File)
	if !ok || !isTerminal(terminal) || os.Getenv("TERM") == "dumb" {
		if a.connect.verbose {
			show = func(params rawjson.Value) { a.notef("progress: %s", a.progressText(params)) }
		}
		return show, func() {}
	}
	var mu sync.Mutex
	var drawn time.Time
	finished := false
	show = func(params rawjson.Value) {
		mu.Lock()
		defer mu.Unlock()
		if finished || a.questions.prompting.Load() || time.Since(drawn) < redrawEvery {
			return
		}
		drawn = time.Now()
		width, _, _ := term.GetSize(int(terminal.Fd()))
		line, _ := phrase.Fit(a.progressText(params), cmp.Or(width, usualWidth)-1)
		a.showStatus(line)
	}
	return show, func() {
		mu.Lock()
		defer mu.Unlock()
		finished = true
		a.showStatus("")
	}
}

func (a *app) progressText(params rawjson.Value) string {
	const barWidth = 20
	if status := rawjson.GetString(params, "status"); status != "" && rawjson.Get(params, "taskId") != nil {
		return asLine(strings.TrimSuffix("task "+status+": "+a.redact(rawjson.GetString(params, "statusMessage")), ": "))
	}
	done, _ := strconv.ParseFloat(string(rawjson.Get(params, "progress")), 64)
	total, _ := strconv.ParseFloat(string(rawjson.Get(params, "total")), 64)
	text := strconv.FormatFloat(done, 'g', 12, 64)
	if share := done / total; total > 0 && share >= 0 {
		filled := int(min(share, 1) * barWidth)
		text = fmt.Sprintf("[%s%s] %3.0f%%", strings.Repeat("#", filled), strings.Repeat(" ", barWidth-filled), 100*min(share, 1))
	}
	return strings.TrimSpace(text + " " + asLine(a.redact(rawjson.GetString(params, "message"))))
}

func asLine(text string) string { return phrase.OneLine(format.Neutralize(text)) }
