// Package mock is an MCP server for tests that misbehaves as its flags say, over any transport.
// It shares no protocol code with mcpbus.
package mock

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

var (
	flags = flag.NewFlagSet("mock", flag.ExitOnError)

	serve   = flags.String("serve", "stdio", "stdio, http, sse or ws (which print their URL), or sdk, to host the command that follows")
	logFile = flags.String("log", "", "append each start and each message received to this file")
	era     = flags.String("era", "legacy", "legacy, modern or dual; @FILE reads it from a file at each request")
	version = flags.String("version", "2025-11-25", "the version that initialize gives")
	probe   = flags.String("probe", "error", "a legacy server's reaction to server/discover: error, silent, exit, null, versions or future")
	hangOn  = flags.String("hang", "", "never answer this method")
	ids     = flags.String("ids", "", "give ids back as a string, or wrong")
	tools   = flags.String("tools", "", "a file with the array of tools to list")
	pages   = flags.Int("pages", 0, "list this many pages of one tool each; -1 never ends")
	cursor  = flags.String("last-cursor", "", "the JSON of the last page's nextCursor")
	sloppy  = flags.Bool("sloppy", false, "answer notifications with an error, and put replies in batches")
	only    = flags.String("capabilities", `{"tools":{},"resources":{},"prompts":{},"logging":{}}`, "what it declares")
)

// Main runs the server.
func Main() {
	check(flags.Parse(os.Args[1:]))
	record("start")
	switch *serve {
	case "stdio":
		serveStdio()
	case "sdk":
		host(flags.Args())
	default:
		serveHTTP()
	}
}

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name           string          `json:"name"`
		URI            string          `json:"uri"`
		Cursor         string          `json:"cursor"`
		Arguments      json.RawMessage `json:"arguments"`
		InputResponses json.RawMessage `json:"inputResponses"`
		RequestState   string          `json:"requestState"`
		Meta           struct {
			Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
			ProgressToken json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// peer is the way back to the client.
type peer struct {
	send func(text string)
	drop func() // cuts the connection
}

// request is a message that wants a reply.
type request struct {
	message
	peer
	modern bool
}

// answers takes the client's replies to our requests.
var answers = make(chan message, 16)

func parse(text []byte) (m message) {
	record(string(text))
	if json.Unmarshal(text, &m) != nil {
		return message{Method: "unreadable"} // which gets no reply, as a notification doesn't
	}
	return m
}

func handle(m message, p peer) {
	r := request{m, p, m.Params.Meta.Version != ""}
	speaks := *era
	if file, ok := strings.CutPrefix(speaks, "@"); ok {
		speaks = readFile(file)
	}
	switch {
	case m.Method == "":
		answers <- m
	case m.ID == nil:
		if *sloppy {
			p.send(`{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"what notification?"}}`)
		}
	case m.Method == *hangOn:
		fmt.Fprintln(os.Stderr, "waiting for a lock")
		select {}
	case r.modern && speaks == "legacy":
		r.meetModern()
	case !r.modern && speaks == "modern":
		r.fail(-32022, "Unsupported protocol version", `{"supported":["2026-07-28"]}`)
	case !r.replyCanned():
		r.serve()
	}
}

func (r request) meetModern() {
	switch *probe {
	case "silent":
	case "exit":
		fmt.Fprintln(os.Stderr, "expected initialize")
		os.Exit(1)
	case "null":
		r.ID = json.RawMessage("null")
		r.fail(-32600, "Invalid Request", "")
	case "versions":
		r.fail(-32022, "Unsupported protocol version", `{"supported":["2025-03-26"]}`)
	case "future":
		r.fail(-32022, "Unsupported protocol version", `{"supported":["2031-01-01"]}`)
	default:
		r.fail(-32601, "Method not found", "")
	}
}

func (r request) serve() {
	const info = `{"name":"mock","version":"1.0"}`
	switch r.Method {
	case "initialize":
		r.reply(`"protocolVersion":%q,"capabilities":%s,"serverInfo":%s,"instructions":"Be kind."`, *version, *only, info)
	case "server/discover":
		r.reply(`"supportedVersions":["2026-07-28"],"capabilities":%s,"_meta":{"io.modelcontextprotocol/serverInfo":%s}`, *only, info)
	case "ping", "logging/setLevel":
		r.reply("")
	case "tools/list":
		r.listTools()
	case "tools/call":
		r.callTool()
	case "resources/list":
		r.reply(`"resources":[{"uri":"mock://text","name":"text","x-extra":1},{"uri":"mock://blob","name":"blob"}]`)
	case "resources/read":
		if content := map[string]string{"mock://text": `"text":"some text"`, "mock://blob": `"blob":"Ynl0ZXMK"`}[r.Params.URI]; content != "" {
			r.reply(`"contents":[{"uri":%q,%s}]`, r.Params.URI, content)
		} else {
			r.fail(-32002, "Resource not found", "")
		}
	case "prompts/list":
		r.reply(`"prompts":[{"name":"greet","arguments":[{"name":"who","required":true}]}]`)
	case "prompts/get":
		if r.Params.Name == "greet" && len(r.Params.Arguments) > 2 {
			r.reply(`"messages":[{"role":"user","content":{"type":"text","text":%q}}]`, r.Params.Arguments)
		} else {
			r.fail(-32602, "Invalid params", "")
		}
	default:
		r.fail(-32601, "Method not found", "")
	}
}

func (r request) listTools() {
	page, _ := strconv.Atoi(r.Params.Cursor)
	tool := fmt.Sprintf(`"tools":[{"name":"tool%d","inputSchema":{"type":"object"}}]`, page)
	switch {
	case *tools != "":
		r.reply(`"tools":%s`, strings.ReplaceAll(readFile(*tools), "\n", " "))
	case *pages == 0:
		r.reply(`"tools":%s`, toolList())
	case page+1 != *pages:
		r.reply(`%s,"nextCursor":"%d"`, tool, page+1)
	case *cursor != "":
		r.reply(`%s,"nextCursor":%s`, tool, *cursor)
	default:
		r.reply("%s", tool)
	}
}

// reply sends a result with those members.
func (r request) reply(format string, args ...any) {
	members := fmt.Sprintf(format, args...)
	if r.modern && !strings.HasPrefix(members, `"resultType"`) {
		members = strings.TrimSuffix(`"resultType":"complete",`+members, ",")
	}
	r.respond(`"result":{` + members + `}`)
}

func (r request) fail(code int, text, data string) {
	if data != "" {
		data = `,"data":` + data
	}
	r.respond(fmt.Sprintf(`"error":{"code":%d,"message":%q%s}`, code, text, data))
}

func (r request) respond(member string) {
	id := string(r.ID)
	switch *ids {
	case "string":
		id = strconv.Quote(id)
	case "wrong":
		id += "000"
	}
	text := `{"jsonrpc":"2.0","id":` + id + `,` + member + `}`
	if *sloppy {
		text = "[" + text + "]"
	}
	r.send(text)
}

func record(line string) { AppendLine(*logFile, strings.TrimSpace(line)) }

// AppendLine adds a line to a file in one write. Without a path it does nothing.
func AppendLine(path, line string) {
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	_, err = fmt.Fprintln(file, line)
	check(err)
	check(file.Close())
}

func readFile(path string) string {
	text, err := os.ReadFile(path)
	check(err)
	return strings.TrimSpace(string(text))
}

func sleep(milliseconds int) { time.Sleep(time.Duration(milliseconds) * time.Millisecond) }

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "mock:", err)
		os.Exit(99)
	}
}
