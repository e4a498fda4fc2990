package live

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
)

// task asks the question in a file, if any, and ends once the file until exists. If that holds an error, it fails with it.
type task struct {
	id, session     string
	question, until string
	answer          string
	cancelled       bool
}

var (
	tasksMu sync.Mutex
	tasks   = map[string]*task{}
)

func (r *request) startTask() {
	if !*modern && r.Params.Task == nil || *modern && r.Params.Name == "maybe" {
		r.reply(textResult("no task"))
		return
	}
	t := &task{id: nextID("task"), session: r.session, question: readJSON(r.Params.Arguments.File), until: r.Params.Arguments.Until}
	tasksMu.Lock()
	defer tasksMu.Unlock()
	tasks[t.id] = t
	if *modern {
		r.reply(`"resultType":"task",` + t.members("working"))
	} else {
		r.reply(`"task":{` + t.members("working") + `}`)
	}
}

func (t *task) status() string {
	switch {
	case t.cancelled:
		return "cancelled"
	case t.question != "" && t.answer == "":
		return "input_required"
	case t.until != "" && !exists(t.until):
		return "working"
	case readJSON(t.until) != "":
		return "failed"
	}
	return "completed"
}

func (t *task) members(status string) string {
	members := fmt.Sprintf(`"taskId":%q,"status":%q,"statusMessage":"step one"`, t.id, status)
	if !*modern {
		return members + `,"pollInterval":20`
	}
	return members + `,"pollIntervalMs":20` + map[string]string{
		"working":        map[bool]string{true: `,"inputRequests":{"q":` + t.question + `}`}[t.answer != ""], // not yet caught up
		"input_required": `,"inputRequests":{"q":` + t.question + `}`,
		"failed":         `,"error":` + readJSON(t.until),
		"completed":      `,"result":{` + t.result() + `}`,
	}[status]
}

func (t *task) result() string { return textResult(strings.TrimSpace("done " + t.answer)) }

func (r *request) serveTask() {
	tasksMu.Lock()
	defer tasksMu.Unlock()
	t := tasks[r.Params.TaskID]
	switch {
	case t == nil || t.session != r.session:
		r.fail(`{"code":-32602,"message":"Task not found"}`)
	case r.Method == "tasks/get":
		r.reply(t.members(t.status()))
	case r.Method == "tasks/update":
		t.answer += string(r.Params.InputResponses["q"])
		r.reply("")
	case r.Method == "tasks/cancel":
		t.cancelled = true
		r.reply(map[bool]string{false: t.members(t.status())}[*modern])
	default:
		r.blockForResult(t)
	}
}

// blockForResult runs with tasksMu held, and lets go of it while it waits.
func (r *request) blockForResult(t *task) {
	for status := t.status(); status == "working" || status == "input_required"; status = t.status() {
		tasksMu.Unlock()
		answer := ""
		time.Sleep(10 * time.Millisecond)
		if status == "input_required" {
			answer, _ = r.ask(t.question)
		}
		tasksMu.Lock()
		t.answer += answer
	}
	if t.status() == "completed" {
		r.reply(t.result())
	} else {
		r.fail(cmp.Or(readJSON(t.until), `{"code":-32603,"message":"No result"}`))
	}
}
