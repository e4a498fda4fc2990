package testscripts

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/rawjson"
)

func init() { programs["faulty"] = serveFaulty }

// serveFaulty runs a legacy server whose tools each have one fault: faulty [limited]
// With limited it is on HTTP, and answers its third call with 429.
func serveFaulty() {
	if len(os.Args) > 1 {
		var calls atomic.Int32
		fmt.Println(httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			request, _ := bufio.NewReader(r.Body).ReadBytes('\n')
			if rawjson.GetString(request, "method") == "tools/call" && calls.Add(1) == 3 {
				w.WriteHeader(http.StatusTooManyRequests)
			} else if reply := faultyReply(request); reply == "" {
				w.WriteHeader(http.StatusAccepted)
			} else {
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w, reply)
			}
		})).URL)
		select {}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if reply := faultyReply(lines.Bytes()); reply != "" {
			fmt.Println(reply)
		}
	}
}

func faultyReply(request []byte) string {
	id, member := rawjson.Get(request, "id"), `"error":{"code":-32601,"message":"no"}`
	switch rawjson.GetString(request, "method") {
	case "initialize":
		member = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"faulty","version":"1"}}`
	case "tools/list":
		var tools []string
		for name := range strings.FieldsSeq("honest crash throw trusting internal output stray garble swallow malformed hang write late busy") {
			tools = append(tools, fmt.Sprintf(`{"name":%q,"annotations":{"readOnlyHint":%t},"outputSchema":{"type":"object","required":["n"]},`+
				`"inputSchema":{"type":"object","required":["text"],"properties":{"text":{"type":"string"},"n":{"type":"integer","minimum":0,"maximum":9},`+
				`"filter":{"type":"object","properties":{"tag":{"type":"string"}}}}}}`, name, !strings.Contains("write hang late busy", name)))
		}
		member = `"result":{"tools":[` + strings.Join(tools, ",") + `]}`
	case "tools/call":
		if rawjson.GetString(request, "params", "name") == "busy" {
			return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1}}`, id)
		}
		member = faultyCall(rawjson.GetString(request, "params", "name"), rawjson.Get(request, "params", "arguments"))
	}
	if id == nil || member == "" {
		return ""
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, id, member)
}

func faultyCall(tool string, args rawjson.Value) string {
	const failed = `"result":{"isError":true,"content":[{"type":"text","text":%q}]}`
	text, n, filter := rawjson.Get(args, "text"), string(rawjson.Get(args, "n")), rawjson.Get(args, "filter")
	switch {
	case tool == "write":
		_ = os.WriteFile("written", nil, 0o600)
	case tool == "honest" && string(text) == `""`:
		return fmt.Sprintf(failed, "text must not be empty")
	case tool == "crash" && n == "9":
		panic("too far")
	case tool == "throw" && filter.Kind() == '{' && rawjson.Get(filter, "tag") == nil, tool == "trusting" && text == nil:
		return fmt.Sprintf(failed, "Cannot read properties of undefined (reading 'trim')")
	case tool == "internal" && strings.Contains(string(text), "😀"):
		return `"error":{"code":-32603,"message":"the index broke"}`
	case tool == "output" && n == "0":
		return `"result":{"content":[],"structuredContent":{}}`
	case tool == "stray" && n != "" && filter != nil:
		fmt.Println("debug")
	case tool == "garble" && text == nil:
		return `"result":{"content":[{"type":"text","text":"Hello, undefined"}],"structuredContent":{"n":1}}`
	case tool == "garble" && n == "9":
		return `"result":{"content":[{"type":"text","text":"Hello, [object Promise]"}],"structuredContent":{"n":1}}`
	case tool == "honest" && n == "0":
		return `"result":{"content":[{"type":"text","text":"Error: 0, Warning: 2"}],"structuredContent":{"n":1}}`
	case tool == "late":
		time.AfterFunc(150*time.Millisecond, func() { os.Exit(3) })
	case tool == "swallow" && n == "0":
		return `"result":{"content":[{"type":"text","text":"Error: division by zero"}],"structuredContent":{"n":1}}`
	case tool == "swallow" && n == "9":
		return `"result":{"content":[{"type":"text","text":"Error saving the note: it is locked"}],"structuredContent":{"n":1}}`
	case tool == "honest" && n == "9":
		return `"result":{"content":[{"type":"text","text":"Error rate: 0%"}],"structuredContent":{"n":1}}`
	case tool == "malformed" && n == "0":
		return `"error":{"code":-32602,"message":"MCP error -32602: Invalid tools/call result: []"}`
	case tool == "hang" && n == "0":
		return ""
	}
	return `"result":{"content":[],"structuredContent":{"n":1}}`
}
