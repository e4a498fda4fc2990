package suite

import (
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/trace"
)

// FromTrace returns a test for each connection that a trace holds of a server, whose name may be empty if there is
// only one. What the server refused must fail again. What crashed it, hung, gave an internal error or an error that
// isBug knows must succeed, so that the test fails until the bug is fixed.
func FromTrace(source trace.Source, server string, isBug func(message string, args rawjson.Value) bool) (*File, error) {
	connections, err := trace.Requests(source, server)
	if err != nil {
		return nil, err
	}
	file := &File{}
	for _, requests := range connections {
		var steps, listings []Step
		for _, request := range requests {
			switch step := recordedStep(request, isBug); {
			case isUpkeep(request.Method):
			case strings.HasSuffix(request.Method, "/list") && (request.Result != nil || step.Fails):
				listings = append(listings, step)
			default:
				steps = append(steps, step)
			}
		}
		// Clients list without being asked to, so a listing that went well counts only if there was nothing else.
		if steps == nil {
			steps = listings
		}
		if steps == nil {
			continue
		}
		last := steps[len(steps)-1]
		name := fmt.Sprintf("connection %d: %s", len(file.Tests)+1, last.Call+last.Read+last.Prompt+last.Request)
		file.Tests = append(file.Tests, Test{Name: name, Steps: steps})
	}
	if file.Tests == nil {
		return nil, fault.New(fault.BadFile, "bad_trace", "%s holds no request to make a test of", source.Name).WithHint("record a call with --trace FILE")
	}
	if strings.Contains(string(rawjson.MustMarshal(file)), secret.Mask) {
		source.Warn("the trace hid secrets as %s; give them back through with: and --var, or $ENV", secret.Mask)
	}
	return file, nil
}

// isUpkeep reports whether a method belongs to the connection or to an earlier request, and so is no step.
func isUpkeep(method string) bool {
	switch method {
	case wire.MethodInitialize, wire.MethodDiscover, "ping", "logging/setLevel", "subscriptions/listen":
		return true
	}
	return strings.HasPrefix(method, "tasks/")
}

func recordedStep(request *trace.Request, isBug func(message string, args rawjson.Value) bool) Step {
	name, uri, args := rawjson.GetString(request.Params, "name"), rawjson.GetString(request.Params, "uri"), rawjson.Get(request.Params, "arguments")
	step := Step{Answers: request.Answers}
	switch {
	case request.Error != nil:
		step.Fails = wire.ErrorCode(request.Error) != mcp.INTERNAL_ERROR && !isBug(rawjson.GetString(request.Error, "message"), args)
	case call.IsError(request.Result):
		step.Fails = !isBug(format.ResultText(request.Result), args)
	}
	switch {
	case request.Result == nil && request.Error == nil:
		step.Timeout = "30s"
	case step.Fails && request.Error != nil:
		step.Expect = []string{fmt.Sprint(".error.code == ", conn.RPCCode(conn.RPCFailure(request.Error)))}
	case step.Fails:
		step.Expect = []string{".isError"}
	}
	named := name != "" && (args == nil || args.Kind() == '{')
	switch {
	case request.Method == wire.MethodCallTool && named:
		step.Call, step.Arguments = name, args
	case request.Method == methodPrompt && named:
		step.Prompt, step.Arguments = name, args
	case request.Method == methodRead && uri != "":
		step.Read = uri
	default:
		step.Request, step.Arguments = request.Method, rawjson.With(request.Params, rawjson.Field{Name: "_meta"})
	}
	if string(step.Arguments) == "{}" {
		step.Arguments = nil
	}
	return step
}
