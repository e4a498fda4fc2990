package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
)

type toolArguments struct {
	File string `json:"file"`
	Name string `json:"name"`
	N    int    `json:"n"`
}

func toolList() string {
	list := `[{"name":"look","description":"Changes nothing. Really.","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"},"x-vendor":9007199254740993},` +
		`{"name":"echo","inputSchema":{"type":"object","properties":{"pin":{"type":"string"},"n":{"type":"integer"},"region":{"type":"string","x-mcp-header":"Region"}}}}`
	for name := range strings.FieldsSeq("raw big count sleep log env ask asks_forever fail refuse garble hang crash drop") {
		list += `,{"name":"` + name + `","inputSchema":{"type":"object","properties":{"file":{"type":"string"},"name":{"type":"string"},"n":{"type":"integer"}}}}`
	}
	return list + "]"
}

var count atomic.Int64

func (r request) text(text string) { r.reply(`"content":[{"type":"text","text":%q}]`, text) }

func (r request) callTool() {
	var args toolArguments
	_ = json.Unmarshal(r.Params.Arguments, &args) // echo takes anything
	switch r.Params.Name {
	case "raw": // the result in a file
		r.respond(`"result":` + readFile(args.File))
	case "big": // n bytes of text
		r.reply(`"content":[{"type":"text","text":"%s"}]`, strings.Repeat("x", args.N))
	case "count":
		r.text(fmt.Sprint(count.Add(1)))
	case "sleep": // for n milliseconds, with progress
		r.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1,"total":2,"message":"half way"}}`, r.Params.Meta.ProgressToken))
		sleep(args.N)
		r.text(fmt.Sprint("slept ", args.N))
	case "log":
		r.send(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"from the log"}}`)
		r.text("logged")
	case "env": // a variable, and the working folder
		dir, _ := os.Getwd()
		r.text(os.Getenv(args.Name) + " in " + dir)
	case "ask":
		r.askForRoots()
	case "asks_forever":
		r.reply(`"resultType":"input_required","inputRequests":{"where":{"method":"roots/list"}}`)
	case "fail":
		r.reply(`"content":[{"type":"text","text":"no such row"}],"isError":true`)
	case "refuse": // with the code n
		r.fail(cmp.Or(args.N, -32050), "quota used up", `{"account":9007199254740993}`)
	case "garble":
		r.reply(`"structuredContent":{"mean":NaN}`)
	case "hang":
		fmt.Fprintln(os.Stderr, "waiting for a lock")
		select {}
	case "crash": // with n, half way through its reply
		if args.N > 0 {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"con`, r.ID)
		}
		fmt.Fprintln(os.Stderr, "out of memory with", os.Getenv("API_TOKEN"))
		os.Exit(7)
	case "blab":
		r.blab(args.Name)
	case "drop":
		r.drop()
	default: // the arguments, as they came
		r.reply(`"content":[],"structuredContent":%s`, r.Params.Arguments)
	}
}

// askForRoots answers with the client's roots, which it asks for as the era has it.
func (r request) askForRoots() {
	switch {
	case !r.modern:
		r.send(`{"jsonrpc":"2.0","id":"p","method":"ping"}`)
		<-answers
		r.send(`{"jsonrpc":"2.0","id":9007199254740993,"method":"roots/list"}`)
		answer := <-answers
		r.text(fmt.Sprintf("%s %s%s", answer.ID, answer.Result, answer.Error))
	case r.Params.RequestState == "":
		r.reply(`"resultType":"input_required","inputRequests":{"where":{"method":"roots/list"}},"requestState":"asked"`)
	default:
		r.text(string(r.Params.InputResponses))
	}
}
