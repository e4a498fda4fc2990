package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
)

const maxJudged = 64 << 10 // bytes of a result's text

// unawaitedText is what Python and JavaScript print for a call that lacks its await.
const unawaitedText = `<coroutine object [\w.<>]+ at 0x|\[object Promise\]`

var (
	digits    = lazyRegexp(`\d+`)
	errorLine = lazyRegexp(`(?m)^(?:[\w.]*(?:Error|Exception)\b|panic:|fatal error:|FATAL ERROR).*`)
	// failureLine is a whole text such as "Error: …" or "Error reading x: …". Several lines may be a log that was asked for.
	failureLine = lazyRegexp(`^Error(?: [a-z]+ing\b[^:\n]*)?: (?:\D|\d+[^\d,\n]).*\n?$`)
	unawaited   = lazyRegexp(unawaitedText)
)

func (o *outcome) addCrash(failure *fault.Error) {
	message, identity := failure.Brief(), ""
	if failure.ExitStatus != nil {
		message = fmt.Sprintf("it exited with status %d", *failure.ExitStatus)
		identity = message
	}
	if lines := errorLine().FindAllString(failure.Stderr, -1); lines != nil {
		last := lines[len(lines)-1]
		message, identity = message+": "+last, identity+cmp.Or(uncaught(last, nil), gist(last))
	}
	o.add(Crash, identity, message)
}

func (o *outcome) judgeResult(ctx context.Context, tool *call.Tool, args, result rawjson.Value) error {
	var texts []string
	for item := range rawjson.Elements(rawjson.Get(result, "content")) {
		texts = append(texts, rawjson.GetString(item, "text"))
	}
	message := strings.Join(texts, "\n")
	message = message[:min(len(message), maxJudged)]
	if !call.IsError(result) {
		o.succeeded, o.text = true, message
		if problem, _ := tool.OutputProblem(ctx, result); problem != "" {
			o.add(BadOutput, gist(problem), "the result breaks the outputSchema: "+problem)
		}
		if found := unawaited().FindString(message); found != "" {
			o.add(Unawaited, found, message)
		}
		if failureLine().MatchString(message) && !asksForErrors(tool, args) {
			o.add(Unmarked, uncaught(message, args), "a result without isError says: "+message)
		}
		return nil
	}
	internal := strings.HasPrefix(message, fmt.Sprint("MCP error ", mcp.INTERNAL_ERROR)) // from the TypeScript SDK
	return o.judgeError(tool, args, message, internal)
}

// asksForErrors reports whether the text of an error may be the very thing that a call is for.
func asksForErrors(tool *call.Tool, args rawjson.Value) bool {
	return nameHas(tool.Name, "error", "log") || nameHas(string(args), "error")
}

// judgeError judges the message of an isError result or of a JSON-RPC error.
func (o *outcome) judgeError(tool *call.Tool, args rawjson.Value, message string, internal bool) error {
	switch words := uncaught(message, args); {
	case refusedOutput(message, tool.Definition):
		o.add(BadOutput, gist(unwrapped(message)), message)
	case strings.HasPrefix(unwrapped(message), "Invalid tools/call result"): // from the TypeScript SDK
		o.add(BadReply, "", message)
	case words != "" && internal:
		o.add(InternalError, gist(words), message)
	case words != "":
		o.add(Exception, digits().ReplaceAllString(words, ""), message)
	case rateLimit().MatchString(message):
		return fault.New(fault.Unreachable, "rate_limited", "tool %q is rate limited: %s", tool.Name, phrase.Clip(message, maxMessage)).
			WithHint("fuzz a local copy of the server, or try later with fewer --runs")
	case internal && !refusal().MatchString(message):
		o.add(InternalError, gist(message), message)
	}
	return nil
}

func (f *Fuzzer) judgeFailure(o *outcome, tool *call.Tool, args rawjson.Value, failure *fault.Error) error {
	switch {
	case failure.HTTPStatus == http.StatusTooManyRequests:
		return failure.WithHint("fuzz a local copy of the server, or try later with fewer --runs")
	case failure.Kind == fault.RPC:
		return o.judgeError(tool, args, rawjson.GetString(failure.RPC, "message"), conn.RPCCode(failure) == mcp.INTERNAL_ERROR)
	case failure.Code == fault.CodeTimeout:
		o.timedOut = true
		f.restart()
	case failure.Code == fault.CodeServerExited, failure.Code == fault.CodeConnectionLost:
		o.addCrash(failure)
		f.restart()
	case failure.Code == fault.CodeBadReply:
		o.symptoms = nil // the reply itself was the stray line
		o.add(BadReply, "", failure.Brief())
	case failure.HTTPStatus >= http.StatusInternalServerError:
		o.add(InternalError, fmt.Sprint(failure.HTTPStatus), failure.Brief())
	case failure.Kind == fault.NeedsInput, failure.HTTPStatus == http.StatusBadRequest,
		failure.HTTPStatus == http.StatusRequestEntityTooLarge, failure.HTTPStatus == http.StatusUnprocessableEntity:
	case failure.Code == "message_too_large": // the arguments asked for that much
		f.restart()
	default:
		return failure
	}
	return nil
}
