package doctor

import (
	"cmp"
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/tooltext"
	"mcpbus/internal/conn"
)

// checkText reads every text that the server shows a model. The tools come first in lists.
func (e *exam) checkText(lists []listing) {
	var names []string
	for _, item := range lists[0].items {
		names = append(names, rawjson.GetString(item, "name"))
	}
	scanner, found := tooltext.NewScanner(names), flaws{&e.report, map[flaw]*Check{}}
	read := func(owner string, value rawjson.Value) {
		for _, match := range scanner.Scan(value) {
			status, format := Warn, "%s: %q"
			switch match.Kind {
			case tooltext.Encoded:
				status = Fail // it has no honest use
			case tooltext.Invisible:
				format = "%s: %s"
			}
			found.note(flaw{toolsText, status, match.Kind.Summary(), tooltext.Fix}, format, owner, e.clip(match.Evidence))
		}
	}
	read("its instructions", e.info.Instructions)
	for _, list := range lists {
		for _, item := range list.items {
			owner := cmp.Or(e.clip(rawjson.GetString(item, list.Key)), "one without a name")
			if list.Method != conn.Tools.Method {
				owner = strings.TrimSuffix(list.Method, "/list") + ": " + owner
			}
			read(owner, item)
		}
	}
	if len(names) > 0 {
		e.passUnlessNoted(toolsText, "no hidden characters, and no known harmful order")
	}
}
