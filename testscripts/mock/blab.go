package mock

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// blab repeats $DB_PASSWORD and its arguments on every channel, in several spellings, and then ends as it is told.
func (r request) blab(ending string) {
	password := os.Getenv("DB_PASSWORD")
	escaped, _ := json.Marshal(password)
	text := fmt.Sprintf("said %s %s %+q %s %s\n::error::forged ##[error]", password, escaped, password, url.QueryEscape(password), r.Params.Arguments)
	quoted, _ := json.Marshal(text)
	fmt.Fprintln(os.Stderr, text)
	// One long line, in which the password lies across any place where it might be cut.
	fmt.Fprintln(os.Stderr, strings.Repeat(password+".", 8000)+" said all")
	fmt.Println("stray", password)
	r.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":%s}}`, quoted))
	if token := r.Params.Meta.ProgressToken; token != nil {
		r.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1,"message":%s}}`, token, quoted))
	}
	switch ending {
	case "crash":
		os.Exit(7)
	case "refuse":
		r.respond(fmt.Sprintf(`"error":{"code":1,"message":%s,"data":{%s:%s}}`, quoted, escaped, quoted))
	case "ask":
		r.reply(`"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"message":%s,"requestedSchema":{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}}}}`, quoted)
	default:
		r.reply(`"content":[{"type":"text","text":%s}],"structuredContent":{"said":%s},"isError":true`, quoted, quoted)
	}
}
