package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

const (
	toolsList         = "tools.list"
	toolsSchemas      = "tools.schemas"
	toolsNames        = "tools.names"
	toolsDescriptions = "tools.descriptions"
	toolsHints        = "tools.hints"
	toolsText         = "tools.text"
	toolsTokens       = "tools.tokens"
)

const (
	hostNameLimit  = 128 // Claude Code withholds a longer name from the model
	modelNameLimit = 64  // of some model APIs
)

type tool struct {
	name  string
	label string // its name, for a message
	value rawjson.Value
}

// flaw is a kind of fault that many tools may share, and so is reported once.
type flaw struct {
	check        string
	status       Status
	message, fix string
}

// flaws gathers the instances of each kind.
type flaws struct {
	*report
	found map[flaw]*Check
}

func (f flaws) note(kind flaw, format string, args ...any) {
	if f.found[kind] == nil {
		f.found[kind] = f.add(kind.check, kind.status, "%s", kind.message).fix("%s", kind.fix)
	}
	f.found[kind].detail(fmt.Sprintf(format, args...))
}

func (e *exam) checkTools(ctx context.Context, list listing) {
	if list.failure != nil {
		return
	}
	tools := make([]tool, len(list.items))
	var denied []string
	for i, item := range list.items {
		name := rawjson.GetString(item, "name")
		tools[i] = tool{name, cmp.Or(e.clip(name), fmt.Sprintf("tool %d", i+1)), item}
		if rule := e.Target.ToolDenial(name); rule != "" {
			denied = append(denied, tools[i].label+": "+rule)
		}
	}
	if len(tools) == 0 && e.info.Declares(list.Capability...) {
		e.warn(toolsList, "it declares tools, and lists none").took(list.took).fix("see whether it needs an option, a key or a scope to offer them")
	} else {
		e.pass(toolsList, "%s", phrase.Count(len(tools), "tool")).took(list.took)
	}
	if len(denied) > 0 {
		e.warn(toolsList, "a permission rule hides %s from the model", phrase.Count(len(denied), "tool")).detail(denied...).fix("remove the rule, if you need them")
	}
	found := flaws{&e.report, map[flaw]*Check{}}
	for _, violation := range e.heard.examples("invalid_header_tool:") {
		found.note(flaw{toolsSchemas, Fail, "clients leave out a tool whose x-mcp-header is not valid", "mend the annotation, or remove it"},
			"%s", violation)
	}
	e.checkTokens(tools)
	if len(tools) == 0 {
		e.omit(toolsSchemas, toolsNames, toolsDescriptions, toolsHints, toolsText)
		return
	}
	drafts := &arguments.Drafts{}
	for _, t := range tools {
		e.checkMembers(found, t)
		e.checkSchemas(ctx, found, drafts, t)
		e.checkPresentation(found, t)
	}
	e.passUnlessNoted(toolsSchemas, "each compiles, in a form that hosts accept")
	e.passUnlessNoted(toolsDescriptions, "each tool has one")
	e.passUnlessNoted(toolsHints, "none contradict each other")
	e.checkNames(found, tools)
}

// checkMembers checks the types of a tool's optional members. The commonest mistake is null for one that is absent.
func (e *exam) checkMembers(found flaws, t tool) {
	for name, value := range rawjson.Members(t.value) {
		var want jsontext.Kind
		switch string(rawjson.Text(name)) {
		case "title", "description":
			want = '"'
		case "annotations", "_meta":
			want = '{'
		case "icons":
			want = '['
		default:
			continue
		}
		if value.Kind() != want {
			found.note(flaw{toolsList, Warn, "a tool has a member of the wrong type, for which strict clients refuse the whole list",
				"correct it, or leave it out if it is null"}, "%s: %s", t.label, rawjson.Text(name))
		}
	}
}

func (e *exam) checkNames(found flaws, tools []tool) {
	server := e.Target.Name()
	if !e.configured() {
		server = "x" // it has yet to be given a name, and can't have a shorter one
	}
	prefix, longest := resolve.QualifiedName(server, ""), 0
	shorten := fmt.Sprintf("shorten the tool's name, or the server's: the prefix %s takes %d characters", prefix, len(prefix))
	owners := make(map[string]tool, len(tools))
	for _, t := range tools {
		full := resolve.QualifiedName(server, t.name)
		other, taken := owners[full]
		switch owners[full], longest = t, max(longest, len(full)); {
		case t.name == "":
			found.note(flaw{toolsNames, Fail, "a tool has no name", "give it one: hosts refuse the whole list"}, "%s", t.label)
		case taken && other.name == t.name:
			found.note(flaw{toolsNames, Fail, "a name is used twice", "rename one: only one can be called, and model APIs refuse the pair"}, "%s", t.label)
		case taken:
			found.note(flaw{toolsNames, Fail, "two names are the same to a host", "rename one: each character outside A-Z, a-z, 0-9, _ and - becomes _"},
				"%s and %s", other.label, t.label)
		case len(full) > hostNameLimit:
			found.note(flaw{toolsNames, Fail, fmt.Sprintf("Claude Code withholds a tool whose full name passes %d characters", hostNameLimit), shorten},
				"%s has %d", e.clip(full), len(full))
		case len(full) > modelNameLimit:
			found.note(flaw{toolsNames, Warn, fmt.Sprintf("some model APIs refuse a full name of more than %d characters", modelNameLimit), shorten},
				"%s has %d", full, len(full))
		case !entry.PlainName(strings.ReplaceAll(t.name, ".", "_")):
			found.note(flaw{toolsNames, Warn, "a name has characters that the protocol advises against, and some hosts refuse",
				"use only A-Z, a-z, 0-9, _, . and -"}, "%s", t.label)
		}
	}
	e.passUnlessNoted(toolsNames, "each is unique, and the longest has %d of %d characters with its prefix", longest, modelNameLimit)
}

// checkPresentation looks at what tells a model when to use a tool, and a host whether to ask first.
func (e *exam) checkPresentation(found flaws, t tool) {
	if strings.TrimSpace(rawjson.GetString(t.value, "description")) == "" {
		found.note(flaw{toolsDescriptions, Warn, "a tool has no description, so a model must guess from its name", "say what it does, and when to use it"}, "%s", t.label)
	}
	hints := rawjson.Get(t.value, "annotations")
	if rawjson.IsTrue(rawjson.Get(hints, "readOnlyHint")) && rawjson.IsTrue(rawjson.Get(hints, "destructiveHint")) {
		found.note(flaw{toolsHints, Warn, "readOnlyHint and destructiveHint contradict each other, and a host may run a read-only tool unasked",
			"set the one that is wrong to false"}, "%s", t.label)
	}
	for _, name := range [...]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} {
		if hint := rawjson.Get(hints, name); hint != nil && hint.Kind() != 't' && hint.Kind() != 'f' {
			found.note(flaw{toolsHints, Warn, "a hint is neither true nor false, for which strict clients refuse the whole list",
				"correct it, or leave it out if it is null"}, "%s: %s", t.label, name)
		}
	}
}
