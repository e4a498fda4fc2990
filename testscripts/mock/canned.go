package mock

import (
	"encoding/json"
	"strings"
)

var canned = flags.String("answers", "", `a file with an object of results, by "METHOD", "METHOD NAME" or, once a question is answered, "METHOD NAME again".`+
	` Under "after METHOD" is a message to send next`)

// replyCanned answers from the file of -answers, if that has a result for the request.
func (r request) replyCanned() bool {
	if *canned == "" {
		return false
	}
	var results map[string]json.RawMessage
	check(json.Unmarshal([]byte(strings.ReplaceAll(readFile(*canned), "\n", " ")), &results))
	keys := []string{r.Method + " " + r.Params.Name + r.Params.URI, r.Method}
	if r.Params.InputResponses != nil {
		keys[0] += " again"
	}
	for _, key := range keys {
		if result := results[key]; result != nil {
			r.reply("%s", result[1:len(result)-1])
			if next := results["after "+r.Method]; next != nil {
				r.send(string(next))
			}
			return true
		}
	}
	return false
}
