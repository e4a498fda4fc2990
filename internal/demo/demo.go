// Package demo is a small real MCP server, so that every command can be tried with nothing else installed.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/version"
)

// Path is where ServeHTTP answers.
const Path = "/mcp"

const maxMessageBytes = 64 << 20

const about = `This is the sample server of mcpbus. Try:

  mcpbus tools list --brief -- mcpbus demo
  mcpbus call add a=0.1 b=0.2 --data -- mcpbus demo
  mcpbus prompt get review code='x = 1' -o text -- mcpbus demo
`

// ServeStdio serves one client until its input ends or ctx is done.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	stdio := server.NewStdioServer(newServer())
	// The library turns away a call that finds its queue full. These are the most that it allows.
	server.WithQueueSize(10_000)(stdio)
	server.WithWorkerPoolSize(100)(stdio)
	return stdio.Listen(ctx, &shortLines{input: in}, out)
}

// shortLines fails at a line past the limit, which the library would read until memory ran out.
type shortLines struct {
	input io.Reader
	open  int // bytes since the last line ended
}

func (r *shortLines) Read(dst []byte) (int, error) {
	if r.open > maxMessageBytes {
		return 0, fault.New(fault.Usage, "bad_line", "a message is over the sample server's limit of %d MiB", maxMessageBytes>>20).
			WithHint("send one JSON-RPC message on each line")
	}
	n, err := r.input.Read(dst)
	r.open += n
	if bytes.IndexByte(dst[:n], '\n') >= 0 {
		r.open = n - bytes.LastIndexByte(dst[:n], '\n') - 1
	}
	return n, err
}

// ServeHTTP serves Streamable HTTP on the listener until ctx is done.
func ServeHTTP(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.Handle(Path, http.NewCrossOriginProtection().Handler(server.NewStreamableHTTPServer(newServer(), server.WithStateful(true))))
	web := &http.Server{Handler: http.MaxBytesHandler(mux, maxMessageBytes), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

func newServer() *server.MCPServer {
	s := server.NewMCPServer("mcpbus-demo", version.Number(),
		server.WithInstructions("A sample server for trying mcpbus. It touches no file and no network."),
		server.WithInputSchemaValidation())
	s.AddTools(tools()...)
	s.AddResource(mcp.NewResource("demo://about", "about",
		mcp.WithResourceDescription("What this server is, and commands to try."), mcp.WithMIMEType("text/plain")),
		func(_ context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			return plainText(request, about), nil
		})
	s.AddResourceTemplate(mcp.NewResourceTemplate("demo://greeting/{name}", "greeting",
		mcp.WithTemplateDescription("A greeting for anyone."), mcp.WithTemplateMIMEType("text/plain")), greet)
	s.AddPrompt(mcp.NewPrompt("review", mcp.WithPromptDescription("Ask for a review of some code."),
		mcp.WithArgument("code", mcp.ArgumentDescription("The code to review."), mcp.RequiredArgument()),
		mcp.WithArgument("focus", mcp.ArgumentDescription("What to look for; bugs by default."))), review)
	return s
}

func plainText(request mcp.ReadResourceRequest, text string) []mcp.ResourceContents {
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, MIMEType: "text/plain", Text: text}}
}

func greet(_ context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	names, _ := request.Params.Arguments["name"].([]string)
	if len(names) == 0 || names[0] == "" {
		return nil, errors.New("the URI names nobody; try demo://greeting/Ada")
	}
	return plainText(request, fmt.Sprintf("Hello, %s!", names[0])), nil
}

func review(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	code, focus := request.Params.Arguments["code"], request.Params.Arguments["focus"]
	if code == "" {
		return nil, errors.New(`the argument "code" is required`)
	}
	if focus == "" {
		focus = "bugs"
	}
	text := fmt.Sprintf("Review this code for %s:\n\n%s", focus, code)
	return mcp.NewGetPromptResult("A code review", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
}
