package elicit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

const maxRetries = 3 // after error -32042

// Root is a folder that servers are told of.
type Root struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
}

// NewRoot returns the root for a folder that exists.
func NewRoot(dir string) (Root, error) {
	path, _ := filepath.Abs(dir)
	if _, err := os.Stat(path); err != nil {
		return Root{}, fault.New(fault.Usage, "usage", "--root: %w", err).WithHint("name a folder that exists")
	}
	return Root{URI: disk.FileURI(path), Name: filepath.Base(path)}, nil
}

// Configure declares the client's capabilities in options, and sets the handler of the server's questions.
func (a *Asker) Configure(server string, options *conn.Options) {
	notified := options.OnNotification
	options.Capabilities = a.capabilities()
	// These are the questions that belong to no request, so no request fails with the reason.
	options.Ask = func(ctx context.Context, asked conn.ServerRequest) (rawjson.Value, error) {
		answer, err := a.answerer(server)(ctx, asked)
		if err != nil && ctx.Err() == nil && conn.RPCCode(err) == 0 {
			a.Warn("%v", err)
		}
		return answer, err
	}
	options.OnNotification = func(m wire.Message) {
		if m.Method == "notifications/elicitation/complete" {
			a.completed(server, m.Params)
		} else if notified != nil {
			notified(m)
		}
	}
}

// capabilities returns what the client declares. Elicitation is there even with nobody to ask, so that a
// script sees the same tools as a person, and learns what the question was.
func (a *Asker) capabilities() rawjson.Value {
	declared := `{"elicitation":{"form":{},"url":{}},"extensions":{"` + conn.TasksExtension + `":{}}`
	if len(a.Roots) > 0 {
		declared += `,"roots":{}`
	}
	return rawjson.Value(declared + "}")
}

// answerer returns what answers each request that a server may send to its client.
func (a *Asker) answerer(server string) conn.RequestHandler {
	return func(ctx context.Context, asked conn.ServerRequest) (rawjson.Value, error) {
		switch asked.Method {
		case "elicitation/create":
			return a.Answer(ctx, server, asked.Params)
		case "roots/list":
			return rawjson.Object(rawjson.Field{Name: "roots", Value: rawjson.MustMarshal(a.Roots)}), nil
		case "sampling/createMessage":
			if !a.warnedOfSampling.Swap(true) {
				a.Warn("server %q asked for sampling and was refused: mcpbus has no model", server)
			}
			return nil, conn.RPCError(mcp.METHOD_NOT_FOUND, "mcpbus does not offer sampling: it has no model")
		}
		return nil, conn.RPCError(mcp.METHOD_NOT_FOUND, "mcpbus does not offer "+asked.Method)
	}
}

// WithHandler returns request with a handler for the questions that the server asks about it.
func (a *Asker) WithHandler(server string, request conn.Request) conn.Request {
	var questions atomic.Int32
	request.Ask = func(ctx context.Context, asked conn.ServerRequest) (rawjson.Value, error) {
		if questions.Add(1) > conn.MaxQuestions {
			return nil, question{server, asked.Params}.failure(fault.NeedsInput, "too_many_questions", "still asks after %d answers", conn.MaxQuestions).
				WithHint("it may not accept them; -v shows its logs")
		}
		return a.answerer(server)(ctx, asked)
	}
	return request
}

// Send sends a request with do, and answers the server's questions about it. Error -32042 means that the request did
// not run and the user must first visit some pages; after that, the request is sent again.
func (a *Asker) Send(ctx context.Context, server string, request conn.Request, do func(context.Context, conn.Request) (rawjson.Value, error)) (rawjson.Value, error) {
	request = a.WithHandler(server, request)
	for retries := 0; ; retries++ {
		result, err := do(ctx, request)
		code := conn.RPCCode(err)
		if code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY {
			return nil, explainMissing(fault.From(err))
		} else if code != mcp.URL_ELICITATION_REQUIRED {
			return result, err
		}
		refusal := fault.From(err)
		pages := slices.Collect(rawjson.Elements(rawjson.Get(refusal.RPC, "data", "elicitations")))
		if len(pages) == 0 {
			return nil, err
		}
		if err := a.visitAll(ctx, server, pages, retries == maxRetries); err != nil {
			failure := fault.From(err)
			failure.Phase, failure.RPC, failure.Outcome = refusal.Phase, refusal.RPC, refusal.Outcome
			return nil, failure
		}
	}
}

func explainMissing(refusal *fault.Error) error {
	switch needed := rawjson.Get(refusal.RPC, "data", "requiredCapabilities"); {
	case rawjson.Get(needed, "sampling") != nil:
		return refusal.WithHint("it needs sampling, which mcpbus does not offer: it has no model")
	case rawjson.Get(needed, "roots") != nil:
		return refusal.WithHint("it needs roots; offer one with --root DIR")
	}
	return refusal
}
