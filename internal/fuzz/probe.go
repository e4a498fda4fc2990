package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
)

const (
	slowCall    = 200 * time.Millisecond // after which the server is pinged
	blockedPing = 700 * time.Millisecond
)

// symptom is one thing that went wrong in a call. Those with the same problem and identity are one fault.
type symptom struct {
	problem  Problem
	identity string
	message  string
}

// outcome is what one call showed.
type outcome struct {
	symptoms  []symptom
	succeeded bool
	timedOut  bool
	took      time.Duration
}

func (o *outcome) add(problem Problem, identity, message string) {
	o.symptoms = append(o.symptoms, symptom{problem, identity, message})
}

// find returns the symptom that is the same fault as wanted.
func (o *outcome) find(wanted symptom) (symptom, bool) {
	for _, s := range o.symptoms {
		if s.problem == wanted.problem && s.identity == wanted.identity {
			return s, true
		}
	}
	return symptom{}, false
}

// connect starts the server unless it runs. What it prints meanwhile is no call's doing.
func (f *Fuzzer) connect(ctx context.Context) (err error) {
	if f.connection != nil {
		return nil
	}
	session := f.caller.Session()
	if f.connection, err = session.Connection(ctx); err != nil {
		return err
	}
	_ = session.Ping(ctx) // a server that is gone again fails the next call
	f.history = nil
	if line := f.stray.Swap(nil); line != nil {
		f.strayAtStart = *line
	}
	return nil
}

// restart ends the server, which may be stuck. The next call starts it again.
func (f *Fuzzer) restart() {
	session := f.caller.Session()
	if child := session.Child(); child != nil {
		child.Stop(0)
	}
	session.Disconnect()
	f.connection = nil
}

// probe makes one call and judges it. An error ends the whole run.
func (f *Fuzzer) probe(ctx context.Context, tool *call.Tool, args rawjson.Value) (o outcome, err error) {
	if err := f.connect(ctx); err != nil {
		return o, err
	}
	if o = f.linger(ctx, 0); o.symptoms != nil {
		return o, nil
	}
	f.history = append(f.history, args)
	f.calls++
	var progressed atomic.Bool
	request := tool.Request(args)
	request.OnProgress = func(rawjson.Value) { progressed.Store(true) }
	start, pinged := time.Now(), f.pingIfSlow(ctx)
	result, err := f.caller.Send(ctx, tool, request)
	o.took = time.Since(start)
	blocked := pinged() >= blockedPing

	if line := f.stray.Swap(nil); line != nil {
		o.add(StrayOutput, "", "it wrote a line that is not JSON-RPC: "+*line)
	}
	if err == nil {
		err = o.judgeResult(ctx, tool, args, result)
	} else {
		err = f.judgeFailure(&o, tool, args, fault.From(err))
	}
	atWork := o.timedOut && (progressed.Load() && !blocked || asksToWait(tool, args))
	switch {
	case o.timedOut && !atWork && blocked:
		o.add(Hang, "", fmt.Sprintf("no reply within %s, nor to a ping", f.options.Timeout))
	case o.timedOut && !atWork:
		o.add(Hang, "", fmt.Sprintf("no reply or progress within %s", f.options.Timeout))
	case blocked && (f.connection != nil || o.timedOut):
		o.add(Blocking, "", "it answered no ping while this slow call ran")
	}
	return o, cmp.Or(ctx.Err(), err)
}

// pingIfSlow pings the server once a call is slow. Its result ends that, and returns how long the ping went unanswered.
func (f *Fuzzer) pingIfSlow(ctx context.Context) func() time.Duration {
	waited, ended := make(chan time.Duration, 1), make(chan struct{})
	timer := time.AfterFunc(slowCall, func() {
		start := time.Now()
		answered := make(chan struct{})
		go func() {
			defer close(answered)
			_ = f.caller.Session().Ping(ctx) // any answer will do, and the call tells of a lost server
		}()
		select {
		case <-answered:
		case <-ended: // the ping is left to finish, since some servers crash when a request is cancelled
		}
		waited <- time.Since(start)
	})
	return func() time.Duration {
		if timer.Stop() {
			return 0
		}
		close(ended)
		return <-waited
	}
}

// linger waits for a server to die of a call that it has answered, as Node does of a promise that nobody awaits.
func (f *Fuzzer) linger(ctx context.Context, wait time.Duration) (o outcome) {
	session := f.caller.Session()
	if f.connection == nil {
		return o
	}
	if wait > 0 && session.Child() != nil {
		select {
		case <-f.connection.Done():
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	if f.connection.Err() == nil {
		return o
	}
	if failure := session.Explain(context.Cause(f.connection)); failure.Code == fault.CodeServerExited {
		o.addCrash(failure)
	}
	f.restart()
	return o
}

var errorLine = lazyRegexp(`(?m)^(?:[\w.]*(?:Error|Exception)\b|panic:|fatal error:|FATAL ERROR).*`)

func (o *outcome) addCrash(failure *fault.Error) {
	message, identity := failure.Brief(), ""
	if failure.ExitStatus != nil {
		message = fmt.Sprintf("it exited with status %d", *failure.ExitStatus)
		identity = message
	}
	if lines := errorLine().FindAllString(failure.Stderr, -1); lines != nil {
		last := lines[len(lines)-1]
		message, identity = message+": "+last, identity+cmp.Or(uncaught(last, nil), gist(last))
	}
	o.add(Crash, identity, message)
}

func (o *outcome) judgeResult(ctx context.Context, tool *call.Tool, args, result rawjson.Value) error {
	if !call.IsError(result) {
		o.succeeded = true
		if problem, _ := tool.OutputProblem(ctx, result); problem != "" {
			o.add(BadOutput, gist(problem), "the result breaks the outputSchema: "+problem)
		}
		return nil
	}
	var texts []string
	for item := range rawjson.Elements(rawjson.Get(result, "content")) {
		texts = append(texts, rawjson.GetString(item, "text"))
	}
	message := strings.Join(texts, "\n")
	internal := strings.HasPrefix(message, fmt.Sprint("MCP error ", mcp.INTERNAL_ERROR)) // from the TypeScript SDK
	return o.judgeError(tool, args, message, internal)
}

// judgeError judges the message of an isError result or of a JSON-RPC error.
func (o *outcome) judgeError(tool *call.Tool, args rawjson.Value, message string, internal bool) error {
	switch words := uncaught(message, args); {
	case refusedOutput(message, tool.Definition):
		o.add(BadOutput, gist(unwrapped(message)), message)
	case words != "" && internal:
		o.add(InternalError, gist(words), message)
	case words != "":
		o.add(Exception, digits().ReplaceAllString(words, ""), message)
	case rateLimit().MatchString(message):
		return fault.New(fault.Unreachable, "rate_limited", "tool %q is rate limited: %s", tool.Name, phrase.Clip(message, maxMessage)).
			WithHint("fuzz a local copy of the server, or try later with fewer --runs")
	case internal && !refusal().MatchString(message):
		o.add(InternalError, gist(message), message)
	}
	return nil
}

var digits = lazyRegexp(`\d+`)

func (f *Fuzzer) judgeFailure(o *outcome, tool *call.Tool, args rawjson.Value, failure *fault.Error) error {
	switch {
	case failure.HTTPStatus == http.StatusTooManyRequests:
		return failure.WithHint("fuzz a local copy of the server, or try later with fewer --runs")
	case failure.Kind == fault.RPC:
		return o.judgeError(tool, args, rawjson.GetString(failure.RPC, "message"), conn.RPCCode(failure) == mcp.INTERNAL_ERROR)
	case failure.Code == fault.CodeTimeout:
		o.timedOut = true
		f.restart()
	case failure.Code == fault.CodeServerExited, failure.Code == fault.CodeConnectionLost:
		o.addCrash(failure)
		f.restart()
	case failure.Code == fault.CodeBadReply:
		o.symptoms = nil // the reply itself was the stray line
		o.add(BadReply, "", failure.Brief())
	case failure.HTTPStatus >= http.StatusInternalServerError:
		o.add(InternalError, fmt.Sprint(failure.HTTPStatus), failure.Brief())
	case failure.Kind == fault.NeedsInput, failure.HTTPStatus == http.StatusBadRequest,
		failure.HTTPStatus == http.StatusRequestEntityTooLarge, failure.HTTPStatus == http.StatusUnprocessableEntity:
	case failure.Code == "message_too_large": // the arguments asked for that much
		f.restart()
	default:
		return failure
	}
	return nil
}
