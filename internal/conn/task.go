package conn

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// TasksExtension is the capability of tasks in the modern era. Version 2025-11-25 has a form of its own.
const TasksExtension = "io.modelcontextprotocol/tasks"

// TaskRequest returns a request about one task: tasks/get, tasks/result or tasks/cancel.
func TaskRequest(method, id string) Request {
	return Request{Method: method, Params: rawjson.Object(rawjson.Field{Name: "taskId", Value: rawjson.Quote(id)})}
}

// AwaitTask returns a task's result. The whole wait is under one request's timeout, and each answer to a poll counts as
// progress. Of attendant, only Timeout, Ask and OnProgress are used; OnProgress gets each new state.
func (s *Session) AwaitTask(ctx context.Context, task rawjson.Value, attendant Request) (rawjson.Value, error) {
	l, err := s.link(ctx, false)
	if err != nil {
		return nil, fault.From(err).WithOutcome(fault.Unknown)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if l.child != nil {
		// A child's tasks end with it, so there is no point in starting another to ask.
		defer context.AfterFunc(l.alive, func() { fail(context.Cause(l.alive)) })()
	} else if l.info.Attached && l.info.Modern && !s.entry.Remote() {
		defer context.AfterFunc(l.usable, func() { fail(withDefaultOutcome(context.Cause(l.usable), fault.Unknown)) })()
	}
	w := &taskWait{sender: sender{s, fail, s.startClockFor(wire.MethodCallTool, attendant.Timeout, fail)}, attendant: attendant, id: rawjson.GetString(task, "taskId")}
	defer w.limit.stop()
	if l.transport.traits().requestEach {
		w.retries = max(s.options.Retries, taskRetries)
	}
	wait := w.blockForResult
	if l.info.Modern {
		wait = w.pollForResult
	}
	result, err := wait(ctx, task)
	if err == nil {
		return result, nil
	}
	// A failed poll says nothing about whether the task ran.
	failure := s.completeError(l, err, "task", fault.Unknown)
	if failure.Phase != "task" && (failure.Phase != "tasks/result" || failure.Kind != fault.RPC) {
		failure.Outcome = fault.Unknown
	}
	return nil, failure
}

type taskWait struct {
	sender
	attendant Request
	id        string
	shown     string
	retries   int // none where the task ends with the connection
}

// taskRetries is how often in a row a request about a task may fail before the wait does.
const taskRetries = 5

// fetch sends a request that only reads the task, so it can be sent again whatever became of it.
// A long wait meets a busy server sooner or later, or a proxy that cuts a quiet stream.
func (w *taskWait) fetch(ctx context.Context, request Request) (rawjson.Value, error) {
	for attempt := 0; ; attempt++ {
		began := time.Now()
		result, _, err := w.send(ctx, request)
		if err == nil || ctx.Err() != nil || !transient(fault.From(err)) {
			return result, err
		}
		if time.Since(began) > heldFor {
			attempt = 0
		}
		if !w.backOff(ctx, attempt, w.retries, fault.From(err)) {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
}

// blockForResult keeps a tasks/result request open, since a legacy server sends its questions through it. Polling goes
// on beside it, to show the state and reset the timeout, and a failed poll doesn't end the wait.
func (w *taskWait) blockForResult(ctx context.Context, task rawjson.Value) (rawjson.Value, error) {
	polling, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for polling.Err() == nil && !hasEnded(task) {
			if state, err := w.next(polling, task); err == nil {
				task = state
			}
		}
	}()
	request := TaskRequest("tasks/result", w.id)
	request.Ask = w.attendant.Ask
	result, err := w.fetch(ctx, request)
	if RPCCode(err) != 0 {
		if last, _, _ := w.send(ctx, TaskRequest("tasks/get", w.id)); rawjson.GetString(last, "status") == "cancelled" {
			return nil, taskFailure(last)
		}
	}
	return result, err
}

func (w *taskWait) pollForResult(ctx context.Context, task rawjson.Value) (_ rawjson.Value, err error) {
	answered := map[string]bool{}
	for fetched := false; ; fetched = true {
		// What created the task need not hold its result or error.
		if result := rawjson.Get(task, "result"); result != nil && rawjson.GetString(task, "status") == "completed" {
			return result, nil
		} else if hasEnded(task) && fetched {
			return nil, taskFailure(task)
		}
		if err := w.answer(ctx, task, answered); err != nil {
			return nil, err
		}
		if task, err = w.next(ctx, task); err != nil {
			return nil, err
		}
	}
}

// answer sends what the task waits for. A question stays listed for a while after it has been answered.
func (w *taskWait) answer(ctx context.Context, task rawjson.Value, answered map[string]bool) error {
	var open []rawjson.Field
	for key, question := range rawjson.Members(rawjson.Get(task, "inputRequests")) {
		if name := rawjson.String(key); !answered[name] {
			answered[name], open = true, append(open, rawjson.Field{Name: name, Value: question})
		}
	}
	if len(open) == 0 {
		return nil
	}
	update := TaskRequest("tasks/update", w.id)
	questions := rawjson.Object(rawjson.Field{Name: "inputRequests", Value: rawjson.Object(open...)})
	var err error
	if update.Params, err = w.withAnswers(ctx, &w.attendant, w.limit, update.Params, questions, 0); err == nil {
		_, _, err = w.send(ctx, update)
	}
	return err
}

// next shows a task's state, waits as long as the server asks, and fetches the state again.
func (w *taskWait) next(ctx context.Context, task rawjson.Value) (rawjson.Value, error) {
	const usualPause, shortestPause, longestPause = time.Second, 20 * time.Millisecond, time.Minute
	status := rawjson.GetString(task, "status")
	if state := status + rawjson.GetString(task, "statusMessage"); state != w.shown && w.attendant.OnProgress != nil {
		w.shown = state
		w.attendant.OnProgress(task)
	}
	pause := usualPause
	if ms, err := strconv.ParseFloat(cmp.Or(string(rawjson.Get(task, "pollIntervalMs")), string(rawjson.Get(task, "pollInterval"))), 64); err == nil {
		pause = max(time.Duration(min(ms, float64(longestPause.Milliseconds())))*time.Millisecond, shortestPause)
	}
	if !hasEnded(task) && !backoff.Sleep(ctx, pause) {
		return nil, context.Cause(ctx)
	}
	// Being unlimited, a poll is never taken for the request that a question belongs to.
	poll := TaskRequest("tasks/get", w.id)
	poll.Unlimited = true
	task, err := w.fetch(ctx, poll)
	if err == nil && rawjson.GetString(task, "status") == "" {
		err = fault.New(fault.Unreachable, fault.CodeBadReply, "its answer to tasks/get has no status: %s", w.quote(task))
	}
	if err == nil {
		w.limit.progressed()
	}
	return task, err
}

func hasEnded(task rawjson.Value) bool {
	status := rawjson.GetString(task, "status")
	return status == "completed" || status == "failed" || status == "cancelled"
}

// taskFailure explains a task that ended without a result.
func taskFailure(task rawjson.Value) error {
	if errorObject := rawjson.Get(task, "error"); errorObject.Kind() == '{' {
		return RPCFailure(errorObject)
	}
	failure := fault.New(fault.Negative, "task_failed", "the task ended without a result")
	if rawjson.GetString(task, "status") == "cancelled" {
		failure = fault.New(fault.Negative, "task_cancelled", "the task was cancelled")
	}
	if why := rawjson.GetString(task, "statusMessage"); why != "" {
		failure.Message += ": " + excerpt(why)
	}
	return withDefaultOutcome(failure, fault.Failed)
}
