package lsp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

// Client puts one command's queries to servers: those that are kept alive, or else ones that it starts.
type Client struct {
	Runtime        disk.Dir
	ConnectTimeout time.Duration // zero means each server's own
	Options        func(*Job) Options
	Warn           func(format string, args ...any)
	Report         func(*fault.Error) // is told of the failure of one server among many
	OnExit         func(end func())   // runs end once the answer is printed

	mu     sync.Mutex
	failed []*Job
}

// AskAll asks each job's server at once, and joins their answers.
func (c *Client) AskAll(ctx context.Context, q Query, jobs []*Job) (Answer, error) {
	answers := make([]Answer, len(jobs))
	group, ctx := errgroup.WithContext(ctx)
	for i, job := range jobs {
		group.Go(func() (err error) {
			q := q
			q.Places = job.Places
			answers[i], err = c.ask(ctx, job, q)
			for _, warning := range answers[i].Warnings {
				c.Warn("%s: %s", job.Spec.Name, job.Target.Redact(warning))
			}
			return c.Outcome(job, err)
		})
	}
	err := group.Wait()
	return Join(answers), err
}

func (c *Client) ask(ctx context.Context, job *Job, q Query) (Answer, error) {
	options, keeper := c.Options(job), job.Spec.Process(c.Runtime)
	answer, err := AskKept(ctx, keeper, q, options)
	if !errors.Is(err, daemon.ErrNotRunning) {
		if options.Log != nil {
			var log strings.Builder
			_ = keeper.Log(ctx, &log, false)
			options.Log(log.String())
		}
		return answer, err
	}
	if errors.Is(err, daemon.ErrDied) {
		c.Warn("the process that kept %q alive has ended, so the server is started afresh", job.Spec.Name)
	}
	session, err := Start(ctx, c.StartingSpec(job), options)
	if err != nil {
		return Answer{}, err
	}
	c.OnExit(func() { session.Close(Moment) })
	return session.Ask(ctx, q)
}

// StartingSpec returns what a server that isn't running yet is started with, and warns of what is amiss in it.
func (c *Client) StartingSpec(job *Job) Spec {
	for _, caution := range job.Target.Cautions() {
		c.Warn("%s: %s", job.Spec.Name, caution)
	}
	spec := job.Spec
	spec.Definition.StartupTimeout = cmp.Or(c.ConnectTimeout.Milliseconds(), spec.Definition.StartupTimeout)
	return spec
}

// Outcome returns a job's error, unless the job is one of many. Then it is reported, and counts for Shortfall.
func (c *Client) Outcome(job *Job, err error) error {
	if err == nil || !job.OneOfMany || fault.From(err).Kind == fault.Interrupted {
		return err
	}
	c.Report(fault.From(err))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failed = append(c.failed, job)
	return nil
}

// HasFailed reports whether Outcome has reported the job's failure.
func (c *Client) HasFailed(job *Job) bool { return slices.Contains(c.failed, job) }

// Shortfall is the error of a command that has printed what its other servers said.
func (c *Client) Shortfall() error {
	if len(c.failed) == 0 {
		return nil
	}
	return fault.New(fault.Negative, "servers_failed", "the answer is incomplete: %d of the language servers failed", len(c.failed)).
		WithHint("choose one with --server")
}
