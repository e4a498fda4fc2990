package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

func newTaskGet(a *app) *cobra.Command {
	return a.newTaskCommand(&cobra.Command{
		Use:   "get SERVER ID",
		Short: "Show the state of a task",
		Long: `Print a task that 'mcpbus call --detach' started. Its status is working, input_required, completed,
failed or cancelled. The exit code is 0 whichever it is.`,
		Example: `  id=$(mcpbus call lab train model=small --detach --jq .taskId)
  mcpbus task get lab "$id" --jq .status`,
	}, func(ctx context.Context, session *conn.Session, id string) error {
		state, err := call.GetTask(ctx, session, id)
		if err != nil {
			return err
		}
		return a.printTask(session, state)
	})
}

func newTaskWait(a *app) *cobra.Command {
	r := &caller{app: a}
	c := a.newTaskCommand(&cobra.Command{
		Use:   "wait SERVER ID",
		Short: "Wait for a task and print its result",
		Long: `Wait for a task that 'mcpbus call --detach' started, answer its questions, and print its result as
call would, with the same exit codes.

If the wait is interrupted or times out, the task goes on. 'mcpbus task cancel' stops it.`,
		Example: `  mcpbus task wait lab "$id" --timeout 1h -o text`,
	}, func(ctx context.Context, session *conn.Session, id string) error {
		if err := r.prepareDestination(); err != nil {
			return err
		}
		show, done := a.progress()
		result, err := call.WaitForTask(ctx, session, id, a.questions.asker.WithHandler(session.Target().Name(), conn.Request{OnProgress: show}))
		done()
		if ctx.Err() != nil {
			a.notef("the task goes on; to stop it, run: %s", session.Command("task cancel", id))
		}
		if err != nil {
			return err
		}
		r.session = session
		return r.printResult("task "+string(rawjson.Quote(id)), result)
	}, listening) // the others must not take a question that is for a wait
	r.addResultFlags(c)
	return c
}

func newTaskCancel(a *app) *cobra.Command {
	return a.newTaskCommand(&cobra.Command{
		Use:     "cancel SERVER ID",
		Short:   "Cancel a task",
		Long:    `Ask the server to stop a task, and print its state afterwards. The server may take a while, or finish it all the same.`,
		Example: `  mcpbus task cancel lab "$id"`,
	}, func(ctx context.Context, session *conn.Session, id string) error {
		state, err := call.CancelTask(ctx, session, id)
		if err != nil {
			return err
		}
		return a.printTask(session, state)
	})
}

// newTaskCommand completes a command that works on one task, in the session that started it if that is stored.
func (a *app) newTaskCommand(c *cobra.Command, run func(ctx context.Context, session *conn.Session, id string) error, adjustments ...func(*conn.Options)) *cobra.Command {
	c.RunE = func(c *cobra.Command, args []string) error {
		target, words, err := a.oneServer(c, args)
		if err != nil {
			return err
		}
		if len(words) != 1 {
			return usageError("give the ID of one task").WithHint("'mcpbus call --detach' prints it as taskId")
		}
		parked, err := call.TaskSessions{Data: a.dirs.Data}.Find(target, words[0])
		if err != nil {
			return err
		}
		session, err := a.dial(c.Context(), target, append(adjustments, func(options *conn.Options) { options.Resume = parked })...)
		if err != nil {
			return err
		}
		return run(c.Context(), session, words[0])
	}
	a.addServerFlags(c)
	a.addOutputFlags(c)
	a.addLimitFlag(c)
	return c
}

func (a *app) printTask(session *conn.Session, state rawjson.Value) error {
	view := format.View{Columns: []format.Column{column("SERVER", "server"), column("ID", "taskId"), column("STATUS", "status"), column("MESSAGE", "statusMessage")}}
	return a.printer.Print(rawjson.With(state, rawjson.Field{Name: "server", Value: rawjson.Quote(session.Target().Name())}), view)
}
