package relay

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

// withModernCode replaces the two error codes that must not be sent to a modern peer.
func withModernCode(err error) error {
	var code int64
	switch conn.RPCCode(err) {
	case mcp.RESOURCE_NOT_FOUND:
		code = mcp.INVALID_PARAMS
	case mcp.URL_ELICITATION_REQUIRED:
		code = mcp.INTERNAL_ERROR
	default:
		return err
	}
	return conn.RPCFailure(rawjson.With(fault.From(err).RPC, rawjson.Field{Name: "code", Value: wire.Number(code)}))
}

// maxPageTries bounds how often a request is sent again after error -32042.
const maxPageTries = 3

// visitedPages puts the pages that error -32042 names to a modern peer as questions, and reports whether it
// accepted them all. That error says that the request did not run, so it can then be sent again.
func (c *Call) visitedPages(ctx context.Context, err error) (accepted bool) {
	if conn.RPCCode(err) != mcp.URL_ELICITATION_REQUIRED || !c.mayAsk() || rawjson.Get(c.Capabilities, "elicitation", "url") == nil {
		return false
	}
	for page := range rawjson.Elements(rawjson.Get(fault.From(err).RPC, "data", "elicitations")) {
		answer, _ := c.ask(ctx, conn.ServerRequest{Method: "elicitation/create", Params: page})
		accepted = rawjson.GetString(answer, "action") == "accept"
		if !accepted {
			break
		}
	}
	return accepted
}
