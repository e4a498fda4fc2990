package check

import (
	"cmp"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/tooltext"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve/entry"
)

const ruleToolText = lock.RuleToolText

// checkLock reads what the servers of an mcp.lock.json said when they were locked.
func (r *report) checkLock(path string, source []byte) {
	doc, ok := r.parse(path, source)
	if !ok {
		return
	}
	file, err := lock.FromDocument(path, doc)
	if err != nil || !doc.Root().Exists() {
		// Another program may use the name, so this is no error. Nor may it pass as read.
		r.add("", entry.Problem{
			Rule: ruleToolText, Position: cmp.Or(doc.Root().Position(), document.Position{File: path}), Subject: "format",
			Message: "this mcpbus can't read the file as a lock, so its text was not judged", Fix: "run 'mcpbus tools lock --check' to see why",
		})
		return
	}
	for _, w := range file.Warnings() {
		r.add(w.Server, entry.Problem{
			Rule: ruleToolText, Position: file.Position(w.Server, w.Kind, w.Name, w.Match.Path),
			Subject: w.Subject(), Message: w.Message(), Fix: tooltext.Fix,
		})
	}
}
