package doctor

import (
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/check"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

const (
	configSource    = "config.source"
	configGate      = "config.gate"
	configVariables = "config.variables"
	configFindings  = "config.findings"
)

// configured is false for a URL or a command, of which no file says anything.
func (e *exam) configured() bool {
	return e.Definition.Entry.Type != "" || e.Records[0].State == resolve.Invalid
}

func (e *exam) checkConfig() {
	record := e.Records[0]
	if e.configured() {
		e.pass(configSource, "%s scope, %s", record.Scope, record.Place())
	} else {
		e.pass(configSource, "the command line")
		e.omit(configVariables, configFindings)
	}
	for _, loser := range e.Records[1:] {
		e.warn(configSource, "the entry in %s (%s scope) is not used: it is %s", loser.Place(), loser.Scope, loser.State).
			detail(loser.Reason).fix("if that is the one you mean, rename it or remove the other; entries are never merged")
	}
	if e.Refusal != nil {
		e.failWith(configGate, e.failure(e.Refusal), "'mcpbus config resolve -o text' shows each server's source and state")
	} else {
		e.pass(configGate, "active: %s", record.Reason)
	}
	if !e.configured() || record.State == resolve.Invalid {
		return
	}
	e.checkVariables()
	e.checkFindings()
}

func (e *exam) checkVariables() {
	for _, problem := range e.Definition.Problems {
		if problem.Rule == entry.RuleUnsetVariable {
			e.warn(configVariables, "%s", problem.Message).fix("%s", problem.Fix)
		}
	}
	if !e.noted(configVariables) {
		for _, use := range e.Definition.Unset {
			e.warn(configVariables, "${%s} in %s is not set", use.Variable, use.Field).fix("set %s in the environment", use.Variable)
		}
	}
	if names := e.variables(); len(names) > 0 {
		e.passUnlessNoted(configVariables, "each has a value: %s", strings.Join(names, ", "))
	}
	e.passUnlessNoted(configVariables, "it uses none")
}

// variables returns the names that the entry refers to.
func (e *exam) variables() []string {
	var names []string
	for _, text := range e.Definition.Entry.Texts() {
		for reference := range entry.References(text) {
			names = append(names, reference.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkFindings only warns: what keeps the server from working fails the step where it does.
func (e *exam) checkFindings() {
	definition, record := e.Definition, e.Records[0]
	note := func(rule string, at document.Position, message, fix string) {
		if at.Line > 0 {
			message += " (line " + strconv.Itoa(at.Line) + ")"
		}
		e.warn(configFindings, "%s [%s]", message, rule).fix("%s", fix)
	}
	ruled := map[string]bool{}
	for _, problem := range definition.Problems {
		ruled[problem.String()] = true
		if problem.Rule != entry.RuleUnsetVariable && problem.Rule != entry.RuleBlanked && problem.Rule != entry.RuleRelativePath {
			note(problem.Rule, problem.Position, problem.Message, problem.Fix)
		}
	}
	for _, warning := range record.Warnings {
		if !ruled[warning] {
			message, fix, _ := strings.Cut(warning, "; ")
			e.warn(configFindings, "%s", message).fix("%s", fix)
		}
	}
	if definition.Node.Exists() {
		for _, found := range check.Entry(record.Name, definition.Entry, definition.Node) {
			// A user's own file is the place for their secrets.
			private := record.Scope == resolve.User || record.Scope == resolve.Local
			if found.Severity != finding.Note && (!private || found.Rule != "literal-secret") {
				note(found.Rule, document.Position{Line: found.Line}, found.Message, found.Fix)
			}
		}
	}
	e.passUnlessNoted(configFindings, "none")
}
