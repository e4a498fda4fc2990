package lsp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// DefaultSettle is the silence after which a server that doesn't say so is taken to have finished.
const DefaultSettle = 500 * time.Millisecond

// manner is how a server signals that it has finished. The protocol has no standard way.
type manner int

const (
	// bySilence is all that can be asked of a server we don't know: no work in progress, and a spell of silence.
	bySilence manner = iota
	// byBlocking is gopls's: it holds each request until it can answer for the files as they are.
	byBlocking
	// byLog is pyright's: it lists the workspace's files on a timer, and says so only in its log.
	byLog
	// byStatus is rust-analyzer's: it sends experimental/serverStatus.
	byStatus
)

// activity is what a server has shown of its work.
type activity struct {
	manner   manner
	progress map[string]string // titles, by token
	troubles map[string]string // why the workspace won't load, by token
	loading  bool              // by its log or its status
	touches  int               // counts the signs of work
	stirred  time.Time         // the last of them
	told     time.Time         // when it was last told of a file that it must read for itself
	idleAt   int               // stirs, when its processes were last seen to be idle
	requests int64
}

// ourToken marks the progress of our own requests, which says nothing of readiness.
const ourToken = "mcpbus-"

func (a *activity) recognise(serverName string) {
	switch serverName {
	case "gopls":
		a.manner = byBlocking
	case "rust-analyzer":
		a.manner, a.loading = byStatus, true
	}
}

func (a *activity) touch() { a.touches, a.stirred = a.touches+1, time.Now() }

// reported notes a status, and returns its complaint if it has one.
func (a *activity) reported(status rawjson.Value) (trouble string) {
	a.manner, a.loading = byStatus, !rawjson.IsTrue(rawjson.Get(status, "quiescent"))
	a.touch()
	clear(a.troubles)
	health := rawjson.GetString(status, "health")
	if health == "ok" {
		return ""
	}
	trouble = clipWarning(rawjson.GetString(status, "message"))
	if health == "error" {
		a.troubles[health] = trouble
	}
	return trouble
}

func (a *activity) logged(message string) {
	switch {
	case strings.Contains(strings.ToLower(message[:min(len(message), 40)]), "pyright language server"):
		a.manner, a.loading = byLog, true
	case a.manner != byLog:
	case strings.HasPrefix(message, "Reloading configuration file"):
		a.loading = true
	case strings.HasPrefix(message, "No source files found"), strings.HasPrefix(message, "Found ") && strings.Contains(message, " source file"):
		a.loading = false
		a.touch()
	}
}

// progressed notes a report, and returns its text if it is really a complaint: gopls shows a workspace
// that won't load as work that never ends.
func (a *activity) progressed(token, report rawjson.Value) (trouble string) {
	if strings.HasPrefix(rawjson.String(token), ourToken) {
		return ""
	}
	switch title := rawjson.GetString(report, "title"); rawjson.GetString(report, "kind") {
	case "begin":
		if a.manner == byBlocking && strings.HasPrefix(title, "Error") {
			a.troubles[string(token)] = title + ": " + rawjson.GetString(report, "message")
			return a.troubles[string(token)]
		}
		a.progress[string(token)] = title
		a.touch()
	case "report":
		if title, _, troubled := strings.Cut(a.troubles[string(token)], ": "); troubled {
			a.troubles[string(token)] = title + ": " + rawjson.GetString(report, "message")
		}
	case "end":
		delete(a.progress, string(token))
		delete(a.troubles, string(token))
		a.touch()
	}
	return ""
}

// busy returns what the server is doing that could change its answers, or "".
func (a *activity) busy(p patience) string {
	switch {
	case a.manner == byBlocking:
		return ""
	// pyright computes each answer when it is asked. Its progress counts files that it may never check unless they are pulled.
	case len(a.progress) > 0 && (a.manner != byLog || p == forPushes):
		return fmt.Sprintf("it is still at work on %q", slices.Min(slices.Collect(maps.Values(a.progress))))
	case a.loading:
		return "it is still loading the workspace"
	}
	return ""
}

// patience is how much evidence of readiness an answer needs.
type patience int

const (
	// forAnswers suits a request. Even an answer that isn't empty may be early: while it loads,
	// typescript-language-server gives an import for the definition.
	forAnswers patience = iota
	// forPushes suits what arrives unasked, where even a known server's last word is marked only by silence.
	forPushes
)

// guesses reports whether only the server's silence can tell that it has finished.
func (a *activity) guesses(p patience) bool {
	return p == forPushes || a.manner == bySilence
}

// silenceOwed returns how much longer the server must be silent.
func (a *activity) silenceOwed(p patience, settle time.Duration) time.Duration {
	const goplsPause = time.Second // before its second round of diagnostics
	switch {
	case a.guesses(p) && a.manner == byBlocking:
		return goplsPause + settle - time.Since(a.stirred)
	case a.guesses(p):
		return settle - time.Since(a.stirred)
	case a.manner == byBlocking:
		return 0
	}
	return settle - time.Since(a.told)
}

// notReady is the cause of a timeout.
type notReady string

func (n notReady) Error() string { return string(n) }

// await returns once lacking, which runs under the lock, finds nothing lacking and the server is at rest.
func (s *Session) await(ctx context.Context, p patience, settle time.Duration, lacking func() string) error {
	var watch idleWatch
	for {
		s.mu.Lock()
		a, changed := s.activity, s.changed
		reason := a.busy(p)
		if reason == "" && lacking != nil {
			reason = lacking()
		}
		s.mu.Unlock()
		var due <-chan time.Time
		if owed := a.silenceOwed(p, settle); reason == "" && owed > 0 {
			reason, due = "it has not been silent for "+settle.String(), time.After(owed)
		} else if reason == "" && a.guesses(p) && a.idleAt != a.touches {
			if wait := watch.owed(s.child, a.touches); wait > 0 {
				reason, due = "it is silent, but still computing", time.After(wait)
			} else {
				s.update(func() { s.activity.idleAt = a.touches })
			}
		}
		if reason == "" {
			return nil
		}
		select {
		case <-changed:
		case <-due:
		case <-s.ended:
			return s.lost()
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), notReady(reason))
		}
	}
}

// idleWatch tells a server that has finished from one that works in silence, as typescript-language-server
// does between publishing a file's syntax errors and its type errors.
type idleWatch struct {
	since        time.Time
	ticks, stirs int
}

// owed returns how much longer the server's processes must be seen to use no processor time.
func (w *idleWatch) owed(child *proc.Child, stirs int) time.Duration {
	const window = 100 * time.Millisecond
	if left := window - time.Since(w.since); left > 0 {
		return left
	}
	ticks, known := child.Ticks()
	if !known || !w.since.IsZero() && ticks == w.ticks && stirs == w.stirs {
		return 0
	}
	*w = idleWatch{time.Now(), ticks, stirs}
	return window
}

// ask repeats a request until the server answers it while at rest.
func (s *Session) ask(ctx context.Context, settle time.Duration, question func() (rawjson.Value, error)) (rawjson.Value, error) {
	var previous rawjson.Value
	for repeats, pause := -1, 10*time.Millisecond; ; {
		if err := s.await(ctx, forAnswers, settle, nil); err != nil {
			return nil, err
		}
		before, rested, _ := s.workState()
		result, err := question()
		after, _, busy := s.workState()
		if tryAgain(err) {
			if !backoff.Sleep(ctx, pause) {
				return nil, errors.Join(context.Cause(ctx), notReady("it keeps saying that it can't answer yet"))
			}
			pause = min(2*pause, time.Second)
			continue
		}
		if err != nil && !fault.HasCode(err, codeRefused) {
			return nil, err
		}
		// A server that shows progress for each request is never undisturbed, but it does repeat itself.
		repeats++
		if !bytes.Equal(result, previous) {
			repeats = 0
		}
		if !busy && (rested && before == after || repeats > 0) || repeats > 2 {
			return result, err
		}
		previous = result
	}
}

// workState returns a count that changes with each sign of work, and whether the server is at rest or busy.
func (s *Session) workState() (stirs int, rested, busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a := &s.activity; a.guesses(forAnswers) {
		return a.touches, a.idleAt == a.touches, a.busy(forAnswers) != ""
	}
	return 0, true, s.activity.busy(forAnswers) != ""
}

// tryAgain reports whether an error is the protocol's way of saying "not now".
func tryAgain(err error) bool {
	const notInitialized, contentModified, serverCancelled = -32002, -32801, -32802
	if !fault.HasCode(err, codeRefused) {
		return false
	}
	rpcError := fault.From(err).RPC
	return slices.Contains([]int{notInitialized, contentModified, serverCancelled}, wire.ErrorCode(rpcError)) &&
		string(rawjson.Get(rpcError, "data", "retriggerRequest")) != "false"
}

// unloaded reports whether an answer may mean that the server could not load the workspace at all.
func (s *Session) unloaded(ctx context.Context, q Query, a Answer, err error) bool {
	switch manner := s.manner(); {
	case manner == byStatus:
		s.mu.Lock()
		defer s.mu.Unlock()
		return err == nil && q.Kind != FileSymbols && a.empty() && len(s.activity.troubles) > 0
	case manner != byBlocking:
		return false
	case err != nil:
		return fault.HasCode(err, codeRefused) && strings.Contains(err.Error(), "no package metadata")
	case q.Kind != Search || a.Symbols != nil:
		return false
	}
	q.Text = "e" // which nearly any workspace has a symbol for
	found, _ := s.symbols(ctx, q)
	return found == nil
}

// workspaceError returns why the server could not load the workspace, or nil. gopls answers with nothing or with a
// vague error first, and gives the cause only afterwards.
func (s *Session) workspaceError(ctx context.Context, q Query) error {
	if len(s.open) == 0 && s.manner() == byBlocking { // it keeps the cause to itself until a file is open
		for _, p := range sample(s.spec.Root, func(path string) bool { return strings.HasSuffix(path, ".go") }) {
			s.showFile(p.File)
		}
	}
	if err := s.await(ctx, forPushes, q.Settle, nil); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.activity.troubles) == 0 {
		return nil
	}
	trouble := slices.Min(slices.Collect(maps.Values(s.activity.troubles)))
	s.warnings = slices.DeleteFunc(s.warnings, func(warning string) bool { return warning == clipWarning(trouble) })
	return s.named(fault.New(fault.BadFile, "workspace_error", "language server %q can't answer: %s", s.spec.Name, trouble).
		WithHint("correct that, or name another folder with --workspace"))
}

func (s *Session) manner() manner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.activity.manner
}

// timedOut words the end of a query's time.
func (s *Session) timedOut(q Query, err error) error {
	failure := fault.New(fault.Timeout, fault.CodeTimeout, "language server %q did not answer within %s", s.spec.Name, q.Timeout)
	if reason, ok := errors.AsType[notReady](err); ok {
		failure = fault.New(fault.Timeout, "not_ready", "language server %q was not ready within %s: %s", s.spec.Name, q.Timeout, reason)
	}
	return s.named(failure.WithHint("raise --timeout, or let it load once with 'mcpbus lsp start'; -v shows its log"))
}
