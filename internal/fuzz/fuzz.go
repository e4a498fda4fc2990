// Package fuzz calls a server's tools with arguments made from their schemas, and reports what breaks.
package fuzz

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
	"mcpbus/internal/suite"
)

// The defaults of Options.
const (
	DefaultRuns    = 100
	DefaultTimeout = 10 * time.Second
)

const maxMessage = 400

// Problem is a kind of finding.
type Problem string

// The problems.
const (
	Crash         Problem = "crash"
	Hang          Problem = "hang"
	Blocking      Problem = "blocking"
	InternalError Problem = "internal_error"
	Exception     Problem = "exception"
	BadOutput     Problem = "output_schema"
	BadReply      Problem = "bad_reply"
	Unchecked     Problem = "unchecked_input"
	Unmarked      Problem = "unmarked_error"
	Unawaited     Problem = "missing_await"
	StrayOutput   Problem = "stray_output"
)

// Finding is one fault of a tool, with the simplest arguments that were seen to cause it.
type Finding struct {
	Tool      string        `json:"tool"` // empty for what the server prints as it starts
	Problem   Problem       `json:"problem"`
	Message   string        `json:"message"`
	Arguments rawjson.Value `json:"arguments"`
	Reproduce string        `json:"reproduce"` // for the command to fill in
	Invalid   bool          `json:"-"`         // the arguments break the schema on purpose

	late   bool         // it shows only after the reply
	before []suite.Step // the calls without which it doesn't show
}

// Options say which tools are called, and how much.
type Options struct {
	Tools       []string
	ReadOnly    bool // in place of Tools, all that say they only read
	AllowWrites bool
	Runs        int // for each tool, not counting the calls that shrink a finding
	Seed        uint64
	Timeout     time.Duration
	Note        func(format string, args ...any) // hears how each tool fared
}

// Fuzzer is one run against one server.
type Fuzzer struct {
	options Options
	caller  *call.Caller

	connection   context.Context // nil while the server is not running
	history      []rawjson.Value // the arguments that this tool got on this connection
	refused      map[string]bool // by tool and arguments, the calls that were answered with an error
	stray        atomic.Pointer[string]
	strayAtStart string
	calls        int
	findings     []Finding
}

// New returns a fuzzer, whose Configure must shape the session that it runs on.
func New(options Options) *Fuzzer { return &Fuzzer{options: options, refused: map[string]bool{}} }

// Configure gives the session a server of its own, and lets the fuzzer see its stdout.
func (f *Fuzzer) Configure(options *conn.Options) {
	options.Attach, options.Retries, options.Timeout = nil, 0, f.options.Timeout
	options.Environ = append(options.Environ, "PYTHONUNBUFFERED=1") // or a print would show many calls later
	observe := options.Observe
	options.Observe = func(event conn.Event) {
		if event.Kind == conn.Stray {
			f.stray.CompareAndSwap(nil, new(string(event.Text)))
		}
		if observe != nil {
			observe(event)
		}
	}
}

// Run fuzzes each tool in turn. With an error it still returns what it has found.
func (f *Fuzzer) Run(ctx context.Context, caller *call.Caller) ([]Finding, error) {
	f.caller = caller
	tools, err := f.choose(ctx)
	if err == nil {
		err = f.connect(ctx)
	}
	if err != nil {
		return nil, err
	}
	if f.strayAtStart != "" {
		f.report(Finding{Problem: StrayOutput, Message: "before any call, it wrote a line that is not JSON-RPC: " + f.strayAtStart, Arguments: rawjson.Object()})
	}
	var untried *fault.Error
	var earlier *toolRun
	for _, tool := range tools {
		run, err := newToolRun(f, tool)
		if err != nil {
			untried = fault.New(fault.Negative, "not_fuzzed", "cannot make arguments for tool %q: %v", tool.Name, err).
				WithHint("name the other tools; 'mcpbus server test' calls this one with arguments of yours")
			f.options.Note("%s: left out: %v", tool.Name, err)
			continue
		}
		run.earlier, earlier = earlier, run
		if err := run.run(ctx); err != nil {
			return f.findings, caller.Session().Target().RedactError(fault.From(err))
		}
		if run.abandoned > 0 && !run.answered {
			untried = fault.New(fault.Negative, "not_fuzzed", "tool %q finished no valid call within %s", tool.Name, f.options.Timeout).
				WithHint("if it is rightly that slow, raise --timeout")
		}
	}
	if untried != nil {
		return f.findings, untried
	}
	return f.findings, nil
}

// choose returns the tools to call. It refuses them all if one may not be called.
func (f *Fuzzer) choose(ctx context.Context) (tools []*call.Tool, err error) {
	names, server := f.options.Tools, f.caller.Session().Target().Name()
	if f.options.ReadOnly {
		listed, err := f.caller.Session().List(ctx, conn.Tools)
		if err != nil {
			return nil, err
		}
		for _, definition := range listed {
			if tool := call.NewTool(rawjson.GetString(definition, "name"), definition); tool.ReadOnly && f.caller.Permit(tool.Name) == nil {
				names = append(names, tool.Name)
			}
		}
	}
	if len(names) == 0 {
		return nil, fault.New(fault.Usage, "no_tools", "has no tool that says it only reads and may be called").About(server).
			WithHint("name the tools, with --allow-writes")
	}
	for _, name := range names {
		tool, err := f.caller.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		if !tool.ReadOnly && !f.options.AllowWrites {
			return nil, fault.New(fault.Usage, "may_write", "tool %q has no readOnlyHint, so it may change or delete data", tool.Name).
				WithHint("if the server's data can be thrown away, add --allow-writes")
		}
		if !slices.ContainsFunc(tools, func(chosen *call.Tool) bool { return chosen.Name == tool.Name }) {
			tools = append(tools, tool)
		}
	}
	return tools, nil
}

func (f *Fuzzer) report(found Finding) {
	repeated := slices.ContainsFunc(f.findings, func(known Finding) bool {
		return known.Tool == found.Tool && known.Problem == found.Problem && string(known.Arguments) == string(found.Arguments)
	})
	if !repeated {
		found.Message = phrase.Clip(f.caller.Session().Redact(found.Message), maxMessage)
		f.findings = append(f.findings, found)
	}
}
