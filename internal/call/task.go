package call

import (
	"bytes"
	"context"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve/entry"
)

// awaitTask returns the result of a task, or cancels the task if the wait is given up.
func awaitTask(ctx context.Context, session *conn.Session, task rawjson.Value, request conn.Request) (rawjson.Value, error) {
	id := rawjson.GetString(task, "taskId")
	result, err := session.AwaitTask(ctx, task, request)
	if err == nil {
		return result, nil
	}
	switch failure := fault.From(err); {
	case ctx.Err() != nil || failure.Kind == fault.Timeout || failure.Kind == fault.NeedsInput:
		const patience = time.Second
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer stop()
		if _, err := session.Do(ctx, conn.TaskRequest("tasks/cancel", id)); err == nil {
			failure.Message += "; its task was cancelled"
		} else if session.Target().Entry().Remote() {
			failure.Hints = []string{"the task may go on; to stop it, run: " + session.Command("task cancel", id)}
		}
		return nil, failure
	case failure.Kind == fault.Unreachable && session.Target().Entry().Remote():
		return nil, failure.WithHint("the task may go on; to see, run: %s", session.Command("task get", id))
	}
	return nil, err
}

// WaitForTask returns the result of a task that an earlier command started. However the wait ends, the task goes on.
func WaitForTask(ctx context.Context, session *conn.Session, id string, attendant conn.Request) (rawjson.Value, error) {
	task, err := GetTask(ctx, session, id)
	if err != nil {
		return nil, err
	}
	result, err := session.AwaitTask(ctx, task, attendant)
	if fault.HasCode(err, fault.CodeTimeout) {
		return nil, fault.From(err).WithHint("the task goes on; to wait again, run: %s", session.Command("task wait", id))
	}
	return result, err
}

// detach calls a tool and returns its task without waiting. A modern server may return the result instead.
func detach(ctx context.Context, session *conn.Session, tool *Tool, request conn.Request) (result, task rawjson.Value, err error) {
	info, err := session.Info(ctx)
	if err != nil {
		return nil, nil, err
	}
	name := session.Target().Name()
	var refusal *fault.Error
	switch {
	case !info.Attached && info.Transport != entry.HTTP && info.Transport != entry.ClaudeAIProxy:
		refusal = fault.New(fault.Usage, "cannot_detach", "--detach: server %q is reached over %s, so its task would end with this command", name, info.Transport).
			WithHint("keep the connection with 'mcpbus server start' first, or leave out --detach")
	case info.Modern && !info.Declares("extensions", conn.TasksExtension),
		!info.Modern && (!takesTasks(info) || tool.TaskSupport != "optional" && tool.TaskSupport != "required"):
		refusal = fault.New(fault.Usage, "cannot_detach", "--detach: server %q doesn't run %q as a task", name, tool.Name).
			WithHint("leave out --detach")
	default:
		return start(ctx, session, request, true, session.Do)
	}
	refusal.Server, refusal.Outcome = name, fault.NotSent
	return nil, nil, refusal
}

func takesTasks(info conn.Info) bool { return info.Declares("tasks", "requests", "tools", "call") }

// start sends a call. In the legacy era the client asks for a task; in the modern one the server decides.
func start(ctx context.Context, session *conn.Session, request conn.Request, ask bool, send conn.Sender) (result, task rawjson.Value, err error) {
	if ask {
		info, err := session.Info(ctx)
		if err != nil {
			return nil, nil, err
		}
		ask = !info.Modern && takesTasks(info)
		if ask {
			send = session.Do
			request.Params = rawjson.With(request.Params, rawjson.Field{Name: "task", Value: rawjson.Value("{}")})
		}
	}
	result, err = send(ctx, request)
	switch {
	case !bytes.Contains(result, []byte(`"taskId"`)):
	case ask && rawjson.GetString(result, "task", "taskId") != "":
		return nil, rawjson.Get(result, "task"), nil
	case conn.ResultType(result) == "task":
		return nil, result, nil
	}
	return result, nil, err
}

// GetTask returns a task's state.
func GetTask(ctx context.Context, session *conn.Session, id string) (rawjson.Value, error) {
	return send(ctx, session, "tasks/get", id)
}

// CancelTask asks the server to stop a task, and returns its state afterwards.
func CancelTask(ctx context.Context, session *conn.Session, id string) (rawjson.Value, error) {
	acknowledgement, err := send(ctx, session, "tasks/cancel", id)
	if err != nil || rawjson.Get(acknowledgement, "status") != nil {
		return acknowledgement, err
	}
	task, err := GetTask(ctx, session, id)
	if conn.RPCCode(err) != 0 { // a server may forget a cancelled task at once
		return rawjson.With(acknowledgement, rawjson.Field{Name: "taskId", Value: rawjson.Quote(id)}), nil
	}
	return task, err
}

func send(ctx context.Context, session *conn.Session, method, id string) (rawjson.Value, error) {
	result, err := session.Do(ctx, conn.TaskRequest(method, id))
	if conn.RPCCode(err) != 0 && method == "tasks/get" || fault.HasCode(err, fault.CodeSessionExpired) {
		return nil, fault.From(err).WithHint("check the ID; a server forgets a task when it restarts, or once the task's time to live is over")
	}
	return result, err
}
