package suite

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/call/elicit"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

// Options say which tests run, and how.
type Options struct {
	// Open returns a new session with the server, with its options adjusted, and who answers its questions.
	Open      func(adjust func(*conn.Options)) (*conn.Session, *elicit.Asker, error)
	Only      *regexp.Regexp // matches the names of the tests to run
	Isolate   bool           // each test gets its own connection
	Update    bool           // snapshots are written, not compared
	Variables format.Variables
	Redact    func(text string) string
	Warn      func(format string, args ...any)
}

type runner struct {
	Options
	report         Report
	server         *server // nil between connections
	asker          *elicit.Asker
	lastStep       *Step
	lastStepNumber int
	listed, called map[string]bool // the names of tools
}

// Run runs the files' tests in order. A server that can't be reached at all is an error, and no test's failure.
// Beside any other error, the report has the tests that ran.
func Run(ctx context.Context, files []*File, options Options) (*Report, error) {
	r := &runner{Options: options, called: map[string]bool{}}
	var err error
	for _, file := range files {
		if err == nil {
			err = r.runFile(ctx, file)
		}
	}
	if err == nil && r.report.Results == nil {
		err = fault.New(fault.Usage, "usage", "--run %q matches no test", r.Only).WithHint("it is a regular expression for a part of a test's name")
	}
	r.report.Uncalled = slices.DeleteFunc(slices.Sorted(maps.Keys(r.listed)), func(name string) bool { return r.called[name] })
	return &r.report, err
}

func (r *runner) runFile(ctx context.Context, file *File) error {
	defer r.disconnect(ctx)
	for _, test := range file.Tests {
		if !r.Only.MatchString(test.Name) {
			continue
		}
		result := Result{File: file.path, Line: test.at.Line, Name: test.Name, Status: "passed"}
		err := r.connect(ctx)
		if err != nil && r.report.Results == nil {
			return err
		}
		if began := time.Now(); err != nil {
			r.fail(&result, 1, failureAt(test.Steps[0].node, err), fault.From(err).Stderr)
		} else {
			r.runTest(ctx, test, file.snapshots, &result)
			result.DurationMs = float64(time.Since(began).Microseconds()) / 1000
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r.report.Results = append(r.report.Results, result)
		// A server that hangs would take every later test with it.
		if r.Isolate || r.server != nil && r.server.ended() != nil || result.Failure != nil && result.Failure.Code == fault.CodeTimeout {
			r.disconnect(ctx)
		}
	}
	if r.Update {
		return file.snapshots.save(file.Tests)
	}
	return nil
}

func (r *runner) runTest(ctx context.Context, test Test, stored *snapshots, result *Result) {
	state := &testState{variables: format.Variables{}, stored: stored.byTest[test.Name]}
	maps.Copy(state.variables, r.Variables)
	for i := range test.Steps {
		r.lastStep, r.lastStepNumber = &test.Steps[i], i+1
		if r.server.ended() == nil {
			r.server.takeStderr()
		}
		if failure := r.runStep(ctx, r.lastStep, state); failure != nil {
			time.Sleep(stderrLag)
			hide := state.secrets().HideKnown
			failure.Message, failure.Diff = hide(failure.Message), hide(failure.Diff)
			r.fail(result, i+1, failure, hide(r.server.takeStderr()))
			return
		}
	}
	if r.Update {
		stored.byTest[test.Name] = state.taken
	}
}

func (r *runner) fail(result *Result, step int, failure *Failure, stderr string) {
	failure.Step, failure.Message = step, r.Redact(failure.Message)
	failure.Stderr = phrase.Clip(r.Redact(conn.WithoutProbeNoise(stderr)), 2*maxStderr)
	result.Status, result.Failure = "failed", failure
}

// connect opens a connection, unless there is one.
func (r *runner) connect(ctx context.Context) (err error) {
	if r.server != nil {
		return nil
	}
	s := &server{}
	s.session, r.asker, err = r.Open(s.adjust)
	if err != nil {
		return err
	}
	// A server whose era is remembered would otherwise start within the first step's time.
	_, err = s.session.Info(ctx)
	if err == nil && s.session.Child() != nil {
		s.process, err = s.session.Connection(ctx)
	}
	if err != nil {
		s.session.Close()
		return err
	}
	s.tools = call.New(s.session, call.Options{Asker: r.asker, Warn: r.Warn, OnList: r.noteTools})
	r.server = s
	return nil
}

func (r *runner) noteTools(tools []rawjson.Value) {
	if r.listed == nil {
		r.listed = map[string]bool{}
	}
	for _, tool := range tools {
		r.listed[rawjson.GetString(tool, "name")] = true
	}
}

// disconnect ends the connection. Stray output that came after the last reply fails the last step.
func (r *runner) disconnect(ctx context.Context) {
	s := r.server
	if s == nil {
		return
	}
	r.server = nil
	if ctx.Err() != nil {
		s.session.Close()
		return
	}
	last := &r.report.Results[len(r.report.Results)-1]
	if r.listed == nil && last.Failure == nil && s.ended() == nil {
		tools, _ := s.session.List(ctx, conn.Tools) // only for the summary
		r.noteTools(tools)
	}
	ended := s.ended()
	s.session.Close()
	if err := cmp.Or(ended, s.takeStray()); err != nil && last.Failure == nil {
		r.fail(last, r.lastStepNumber, failureAt(r.lastStep.node, err), s.takeStderr())
	}
}
