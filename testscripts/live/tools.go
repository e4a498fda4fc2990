package live

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

var (
	toolsFile = flags.String("tools", "", "a file with the array of tools to list")
	newsFile  = flags.String("news", "", "whenever this file appears, remove it and act on each line: TOPIC PARAMS notifies, flood does so 100,000 times, exit exits, unsubscribe ends the subscription")

	answers = make(chan string, 16) // the client's replies to our requests
	lastID  atomic.Int64
	refused atomic.Int64

	announcer atomic.Pointer[request] // the latest subscription, which alone takes the news
)

const floodSize = 100_000

func nextID(prefix string) string { return fmt.Sprint(prefix, lastID.Add(1)) }

func (r *request) listTools() {
	var tools []string
	for name, support := range map[string]string{"ask": "forbidden", "nag": "forbidden", "retract": "forbidden", "page": "forbidden", "flood": "forbidden", "work": "required", "maybe": "optional"} {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"execution":{"taskSupport":%q},"inputSchema":{"additionalProperties":true,"properties":{"n":{"type":"integer"}}}}`, name, support))
	}
	r.reply(`"tools":` + cmp.Or(readJSON(*toolsFile), "["+strings.Join(tools, ",")+"]"))
}

func textResult(text string) string { return `"content":[{"type":"text","text":` + asJSON(text) + `}]` }

func (r *request) callTool() {
	args := r.Params.Arguments
	switch r.Params.Name {
	case "ask": // the request in a file, if need be once another exists, and give the answer back
		if args.Until != "" {
			awaitFile(args.Until)
		}
		if answer, done := r.ask(readJSON(args.File)); done {
			r.reply(textResult(answer))
		}
	case "retract": // ask it, withdraw it once a file exists, and ask it anew
		r.send(`{"jsonrpc":"2.0","id":"first",` + readJSON(args.File)[1:])
		r.notifyWhen(args.Until, "cancelled", `{"requestId":"first"}`)
		answer, _ := r.ask(readJSON(args.File))
		r.reply(textResult(answer))
	case "nag": // ask it for ever
		r.Params.InputResponses = nil
		for answer, done := "", true; done && !strings.Contains(answer, `"code"`); {
			answer, done = r.ask(readJSON(args.File))
		}
	case "page": // refuse n times, with the error in a file
		if int(refused.Add(1)) <= args.N {
			r.fail(readJSON(args.File))
			r.notifyWhen(args.Until, "elicitation/complete", `{"elicitationId":"e1"}`)
		} else {
			r.reply(textResult("let in"))
		}
	case "flood":
		for i := range floodSize {
			r.notify("progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d,"total":%d,"message":"\u001b]0;owned\u0007"}`, r.Params.Meta.ProgressToken, i, floodSize))
		}
		r.reply(textResult("\x1b[2Jflooded"))
	default:
		r.startTask()
	}
}

// ask puts a request to the client as the era has it. If it isn't done, the call will come again with the answer.
func (r *request) ask(question string) (answer string, done bool) {
	if !*modern {
		r.send(`{"jsonrpc":"2.0","id":"` + nextID("q") + `",` + question[1:])
		return <-answers, true
	}
	if answer := r.Params.InputResponses["q"]; answer != nil {
		return string(answer), true
	}
	r.reply(`"resultType":"input_required","inputRequests":{"q":` + question + `}`)
	return "", false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func awaitFile(path string) {
	for !exists(path) {
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *request) notifyWhen(path, topic, params string) {
	if path != "" {
		awaitFile(path)
		r.notify(topic, params)
	}
}

func (r *request) announce() {
	for *newsFile != "" {
		awaitFile(*newsFile)
		if latest := announcer.Load(); latest != nil && latest != r {
			return
		}
		news, err := os.ReadFile(*newsFile)
		check(err)
		check(os.Remove(*newsFile))
		for line := range strings.Lines(string(news)) {
			switch topic, params, _ := strings.Cut(strings.TrimSpace(line), " "); topic {
			case "exit":
				fmt.Fprintln(os.Stderr, "going down")
				os.Exit(3)
			case "unsubscribe":
				r.notify("cancelled", `{"requestId":`+string(r.ID)+`}`)
				return
			case "flood":
				for range floodSize {
					r.notify(params, `{"level":"debug","data":"noise"}`)
				}
			default:
				r.notify(topic, cmp.Or(params, "{}"))
			}
		}
	}
}
