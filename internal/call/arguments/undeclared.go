package arguments

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// CheckKeys refuses the keys of KEY=VALUE and --file that the schema doesn't declare: a server would ignore
// a misspelt one, and do what wasn't meant. Unless what Build made is partial, the refusal also tells what else is wrong.
func (p *Parsed) CheckKeys(ctx context.Context, schema, built rawjson.Value, partial bool) error {
	var problems []problem
	root, given := shapeOf(schema).possibleFor(built), &rawjson.Refs{Root: built}
	for _, a := range p.assignments {
		if at, name, found := root.undeclaredIn(a.path, given); found && len(problems) <= maxShown {
			problems = append(problems, at.undeclared("argument", name))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	if validator, _ := Compile(schema); validator != nil && !partial {
		_, others, _ := validator.root.checkArguments(ctx, built)
		problems = append(problems, others...)
	}
	return refusal(sorted(problems), schema)
}

// CheckNames is CheckKeys for a prompt, which declares only names.
func (p *Parsed) CheckNames(declared []string) *fault.Error {
	for _, a := range p.assignments {
		if !slices.Contains(declared, a.key) {
			return fault.New(fault.Usage, codeInvalid, "there is no argument %q", a.key).WithOutcome(fault.NotSent).Suggest(a.key, declared)
		}
	}
	return nil
}

// undeclaredIn returns the first name of a dotted key that the schema doesn't declare, and its place.
func (s shape) undeclaredIn(path []string, given *rawjson.Refs) (_ place, name string, found bool) {
	for at, value := 0, given.Root; at < len(path); {
		if index, err := strconv.Atoi(path[at]); err == nil && index >= 0 && s.allows(kindArray) {
			s, value, at = s.element(index), given.Part(value, path[at]), at+1
			continue
		}
		if at > 0 {
			s = s.possibleFor(value)
		}
		length := nameLength(path[at:], s)
		name := strings.Join(path[at:at+length], ".")
		if s.lacks(name, at == 0) {
			return place{path: path[:at], shape: s}, name, true
		}
		s, value, at = s.property(name), given.Part(value, name), at+length
	}
	return place{}, "", false
}

// lacks reports whether the schemas list an object's members, without this one and without allowing more.
// Below the root an empty list allows any, since that is how generators write an object of free form.
func (s shape) lacks(name string, root bool) bool {
	if s.declares(name) {
		return false
	}
	lists := false
	for _, n := range s.nodes {
		if n.allowsMore() || slices.Contains(n.required(), name) {
			return false
		}
		lists = lists || n.listsMembers() || root && n.keyword("properties").Kind() == '{'
	}
	return lists && len(s.matching(name)) == 0
}

func (n *node) listsMembers() bool {
	for range rawjson.Members(n.keyword("properties")) {
		return true
	}
	return false
}

func (n *node) allowsMore() bool {
	for _, keyword := range [...]string{"additionalProperties", "unevaluatedProperties"} {
		if more := n.keyword(keyword).Kind(); more == 't' || more == '{' {
			return true
		}
	}
	isAnyObject := func(part *node) bool {
		return len(part.parts) == 0 && part.kinds == kindObject && !part.listsMembers() &&
			part.keyword("required") == nil && part.keyword("additionalProperties") == nil
	}
	return n.unread || slices.ContainsFunc(n.parts[n.binding:n.binding+n.alternatives], isAnyObject)
}

// warnOfStrays adds a warning for each member that the schema lets pass but doesn't declare, and that
// a server is therefore likely to ignore.
func (s shape) warnOfStrays(warnings *[]string, value rawjson.Value, path []string) {
	const maxSearched = 64 << 10 // of one argument, whose every part costs a look at the schema
	isWorthSearching := func(part rawjson.Value) bool {
		return kindOf(part)&(kindObject|kindArray) != 0 && len(part) <= maxSearched && len(s.nodes) > 0 && len(path) < maxSchemaDepth
	}
	for index, element := range elementsOf(value) {
		if isWorthSearching(element) {
			s.element(index).warnOfStrays(warnings, element, append(path, strconv.Itoa(index)))
		}
	}
	if value.Kind() == '{' {
		s = s.possibleFor(value)
	}
	for quoted, member := range rawjson.Members(value) {
		switch name := rawjson.String(quoted); {
		case len(*warnings) == maxShown:
			return
		case s.lacks(name, len(path) == 0):
			at := place{path: path, shape: s}
			warning := fmt.Sprintf("the tool declares no argument %q", at.key(name))
			if suggestion := at.undeclared("argument", name).suggestion; suggestion != "" {
				warning += "; " + strings.TrimSuffix(suggestion, ";")
			}
			*warnings = append(*warnings, warning)
		case isWorthSearching(member):
			s.property(name).warnOfStrays(warnings, member, append(path, name))
		}
	}
}

// undeclared is the problem of a member that the schema of this place doesn't have.
func (at place) undeclared(noun, name string) problem {
	p := problem{message: fmt.Sprintf("there is no %s %q", noun, at.key(name))}
	if at.shape.shape(at.shape.schemas...).declares(name) {
		p.suggestion = fmt.Sprintf("%q belongs to an alternative that these values rule out;", at.key(name))
	} else if nearest := fault.Nearest(name, at.shape.names()); nearest != "" {
		p.suggestion = fmt.Sprintf("did you mean %q?", at.key(nearest))
	}
	return p
}
