package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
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
	text      string // of a result that succeeded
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
	f.connection, err = session.Connection(ctx)
	if err != nil {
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
	o = f.linger(ctx, 0)
	if o.symptoms != nil {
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
	if !o.succeeded && f.connection != nil {
		f.refused[tool.Name+string(args)] = true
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
