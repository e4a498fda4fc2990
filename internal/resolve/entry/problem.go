package entry

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"mcpbus/internal/base/document"
)

// The rules that problems are tagged with. They are stable, since findings carry them.
const (
	RuleInvalidEntry   = "invalid-entry"       // a field is missing or wrongly typed
	RuleInvalidType    = "invalid-type"        // type is missing, unknown or not for files
	RuleReservedName   = "reserved-name"       // the host keeps the name for itself
	RuleEmptyURL       = "empty-url"           // listed, but never dialled
	RuleInvalidURL     = "invalid-url"         // loads, and fails on connecting
	RuleIgnoredKey     = "ignored-key"         // its author expected an effect
	RuleDuplicateKey   = "duplicate-key"       // the last one wins
	RuleWhitespace     = "stray-whitespace"    // kept as it is
	RulePathEscape     = "path-escape"         // a backslash in a Windows path began an escape
	RuleUnsplitCommand = "unsplit-command"     // arguments inside command
	RuleVariableSyntax = "unexpanded-variable" // $VAR, ~ and the like stay text
	RuleUnsetVariable  = "unset-variable"      // depends on the environment
	RuleBlanked        = "blanked-credential"  // reads as empty in a URL or header
	RulePluginVariable = "plugin-variable"     // unset outside a plugin
	RuleRelativePath   = "relative-path"       // in a plugin, resolves against the launch folder
	RuleSyntax         = "syntax"              // a file does not parse
	RuleUnreadable     = "unreadable-file"     // a file can't be read
	RuleNoServers      = "no-servers"          // a file has no mcpServers object
	RuleUnreadFile     = "unread-file"         // servers where the host never looks
	RuleSettings       = "invalid-settings"    // a wrongly typed key in a settings file
	RuleProjectKey     = "project-key"         // ~/.claude.json spells one folder in several ways
)

// Problem is something wrong with an entry or a file. Its words hold no secret.
type Problem struct {
	Rule     string
	Fatal    bool // the host skips the entry or the file
	Position document.Position
	Subject  string // the key, variable, package or the like that it is about; see [Subject]
	Message  string
	Fix      string
}

// Subject names what a problem is about. Baselines match on it, so it must tell apart the problems of one rule
// in one entry, and hold only what the file says: no words of ours, and no position.
func Subject(field Field, text string) string { return strings.TrimSpace(field.String() + " " + text) }

// String gives the problem on one line.
func (p Problem) String() string {
	text := p.Message
	if p.Position.File != "" {
		text = p.Position.String() + ": " + text
	}
	if p.Fix != "" {
		text += "; " + p.Fix
	}
	return text
}

// FirstFatal returns the first problem that makes the host skip the entry.
func FirstFatal(problems []Problem) (Problem, bool) {
	for _, problem := range problems {
		if problem.Fatal {
			return problem, true
		}
	}
	return Problem{}, false
}

// Repeats returns a problem for each repeated key of an object, down to depth further levels.
func Repeats(object document.Node, depth int) []Problem {
	var problems []Problem
	for _, repeat := range object.Repeats(depth) {
		problems = append(problems, Repeated(repeat))
	}
	return problems
}

// Repeated returns the problem of one repeated key.
func Repeated(repeat document.Repeat) Problem {
	return Problem{
		Rule: RuleDuplicateKey, Position: repeat.Winner.Key.Position(), Subject: repeat.Winner.Name(), Fix: "remove or rename one of them",
		Message: fmt.Sprintf("the key %q is repeated, so its value on line %d is lost", repeat.Winner.Name(), repeat.Lost.Key.Position().Line),
	}
}

// In returns the field's value in the JSON of an entry, or the entry itself if it is not written there.
func (f Field) In(node document.Node) document.Node {
	found := node.Get(f.Name)
	switch f.Name {
	case "args":
		index, _ := strconv.Atoi(f.Key)
		found = cmp.Or(found.Element(index), found)
	case "env", "headers":
		found = found.Get(f.Key)
	}
	if !found.Exists() {
		return node
	}
	return found
}

// Problems returns a warning for each unset variable of the entry that is written at node.
func (x Expansion) Problems(node document.Node) []Problem {
	var problems []Problem
	for _, use := range x.Unset[:min(len(x.Unset), maxProblems)] {
		problems = append(problems, Problem{
			Rule: RuleUnsetVariable, Position: use.Field.In(node).Position(), Subject: Subject(use.Field, use.Variable),
			Message: fmt.Sprintf("%s needs ${%s}, which is not set", use.Field, use.Variable),
			Fix:     fmt.Sprintf("set it, or write ${%s:-default}", use.Variable),
		})
	}
	return problems
}
