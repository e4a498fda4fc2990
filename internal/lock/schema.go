package lock

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/rawjson"
)

// effect says what a change does to the set of values that a schema accepts.
type effect int

const (
	neutral  effect = 0
	narrows  effect = 1
	widens   effect = 2
	reshapes        = narrows | widens
	rewords  effect = 4
)

// place is a position in a schema.
type place struct {
	pointer string
	subject string // for people: filter.tags[], or "" at the root
	// opaque is set under keywords such as "not", where a narrower part need not make a narrower whole.
	opaque bool
	depth  int
}

func (p place) at(token string) place {
	p.pointer = string(jsontext.Pointer(p.pointer).AppendToken(token))
	p.depth++
	return p
}

func (p place) named(name string) place {
	p = p.at(name)
	p.subject = strings.TrimPrefix(p.subject+"."+name, ".")
	return p
}

// schemaDiff compares two canonical JSON Schemas.
type schemaDiff struct {
	*differ
	noun   string // what a property is to the user
	whole  string // what the schema is to the user
	breaks effect // callers suffer when inputs narrow, and when outputs widen
	// wasRoot and nowRoot are what a $ref points into.
	wasRoot, nowRoot *rawjson.Refs
	followed         map[[2]string]bool
	refersOpaquely   func() bool // on either side
}

func (s *schemaDiff) report(p place, e effect, was, now rawjson.Value, format string, args ...any) {
	impact := Compatible
	switch {
	case e == rewords:
		impact = Text
	case e&s.breaks != 0, p.opaque && e != neutral:
		impact = Breaking
	}
	subject := s.whole
	if p.subject != "" {
		subject = fmt.Sprintf("%s %q", s.noun, p.subject)
	}
	s.add(p.pointer, impact, was, now, subject+": "+fmt.Sprintf(format, args...))
}

func acceptsAll(schema rawjson.Value) bool {
	return len(schema) == 0 || string(schema) == "true" || string(schema) == "{}"
}

// is reports whether each value that is present has that kind.
func is(kind jsontext.Kind, values ...rawjson.Value) bool {
	return !slices.ContainsFunc(values, func(v rawjson.Value) bool { return len(v) > 0 && v.Kind() != kind })
}

func (s *schemaDiff) compare(p place, was, now rawjson.Value) {
	walkable := func(schema rawjson.Value) bool { return acceptsAll(schema) || schema.Kind() == '{' }
	switch {
	case string(was) == string(now), acceptsAll(was) && acceptsAll(now):
	case string(was) == "false":
		s.report(p, widens, was, now, "%s now allowed", jsontext.Pointer(p.pointer).LastToken())
	case string(now) == "false":
		s.report(p, narrows, was, now, "%s no longer allowed", jsontext.Pointer(p.pointer).LastToken())
	case !walkable(was) || !walkable(now) || p.depth > 2*maxDepth:
		s.report(p, reshapes, was, now, "schema replaced")
	case s.followRefs(p, was, now):
	default:
		was, now = asChoiceLike(was, now), asChoiceLike(now, was)
		s.compareProperties(p, was, now)
		for keyword, pair := range pairs(was, now) {
			if keyword != "properties" && keyword != "required" {
				s.compareKeyword(p.at(keyword), keyword, pair.was, pair.now)
			}
		}
	}
}

// asChoiceLike rewrites schema as an anyOf, with a branch for each of its types, if only other has an anyOf.
// Generators spell a nullable value either way.
func asChoiceLike(schema, other rawjson.Value) rawjson.Value {
	if acceptsAll(schema) || rawjson.Get(schema, "anyOf") != nil || rawjson.Get(other, "anyOf") == nil || rawjson.Get(other, "type") != nil {
		return schema
	}
	var outer, moved []rawjson.Field
	for _, name := range []string{"$comment", "$defs", "$schema", "default", "definitions", "deprecated", "description", "examples", "title"} {
		outer = append(outer, rawjson.Field{Name: name, Value: rawjson.Get(schema, name)})
		moved = append(moved, rawjson.Field{Name: name})
	}
	whole := rawjson.With(schema, moved...)
	var branches []rawjson.Value
	for name := range rawjson.Elements(rawjson.Get(whole, "type")) {
		branches = append(branches, rawjson.With(whole, append(foreignKeywords(rawjson.String(name)), rawjson.Field{Name: "type", Value: name})...))
	}
	if branches == nil {
		branches = []rawjson.Value{whole}
	}
	return rawjson.Object(append(outer, rawjson.Field{Name: "anyOf", Value: rawjson.Array(branches)})...)
}

// foreignKeywords returns the fields that remove the keywords which say nothing of a type.
func foreignKeywords(kind string) (fields []rawjson.Field) {
	for _, group := range [...]struct{ kinds, keywords string }{
		{"string", "minLength maxLength pattern"},
		{"number integer", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"},
		{"string number integer", "format"},
		{"array", "items prefixItems minItems maxItems uniqueItems"},
		{"object", "properties required additionalProperties minProperties maxProperties"},
	} {
		if !strings.Contains(group.kinds, kind) {
			for keyword := range strings.FieldsSeq(group.keywords) {
				fields = append(fields, rawjson.Field{Name: keyword})
			}
		}
	}
	return fields
}

// compareProperties takes "properties" and "required" together, so that a new required argument is one change.
func (s *schemaDiff) compareProperties(p place, was, now rawjson.Value) {
	wasAll, nowAll := rawjson.Get(was, "properties"), rawjson.Get(now, "properties")
	wasRequired, nowRequired := rawjson.Get(was, "required"), rawjson.Get(now, "required")
	if !is('{', wasAll, nowAll) || !is('[', wasRequired, nowRequired) {
		s.compareConstraint(p.at("properties"), "properties", wasAll, nowAll)
		s.compareConstraint(p.at("required"), "required", wasRequired, nowRequired)
		return
	}
	relaxed, demanded := setDifference(wasRequired, nowRequired)
	required := map[string]bool{}
	for _, name := range demanded {
		required[rawjson.Plain(name)] = true
	}
	reported := map[string]bool{}
	for name, pair := range pairs(wasAll, nowAll) {
		at := p.at("properties").named(name)
		switch {
		case pair.now == nil:
			s.report(at, reshapes, pair.was, nil, "removed")
		case pair.was == nil && required[name]:
			s.report(at, narrows, nil, pair.now, "added, and required")
		case pair.was == nil && p.opaque:
			s.report(at, reshapes, nil, pair.now, "added")
		case pair.was == nil:
			s.report(at, neutral, nil, pair.now, "added")
		default:
			s.compare(at, pair.was, pair.now)
			continue
		}
		reported[name] = pair.now == nil || required[name]
	}
	reportEach := func(names []rawjson.Value, e effect, was, now, message string) {
		for _, name := range names {
			if !reported[rawjson.Plain(name)] {
				s.report(p.at("required").named(rawjson.Plain(name)).pointingAt(p.at("required")), e, rawjson.Value(was), rawjson.Value(now), "%s", message)
			}
		}
	}
	reportEach(demanded, narrows, "false", "true", "now required")
	reportEach(relaxed, widens, "true", "false", "no longer required")
}

func (p place) pointingAt(other place) place {
	p.pointer = other.pointer
	return p
}

func (s *schemaDiff) compareKeyword(p place, keyword string, was, now rawjson.Value) {
	if holdsText(keyword) {
		s.report(p, rewords, was, now, "%s", describeText(keyword, was, now))
		return
	}
	switch keyword {
	case "type", "enum":
		s.compareValues(p, keyword, was, now)
	case "minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties":
		s.compareBound(p, keyword, was, now, 1)
	case "maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties":
		s.compareBound(p, keyword, was, now, -1)
	case "items":
		p.subject += "[]"
		s.compare(p, was, now)
	case "additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems", "propertyNames", "then", "else":
		s.compare(p, was, now)
	case "not", "if", "contains":
		if was == nil || now == nil {
			s.compareConstraint(p, keyword, was, now)
			return
		}
		p.opaque = true
		s.compare(p, was, now)
	case "anyOf", "oneOf", "allOf":
		s.compareBranches(p, keyword, was, now)
	case "$defs", "definitions":
		s.compareDefinitions(p, keyword, was, now)
	case "const", "pattern", "format", "multipleOf", "uniqueItems", "dependentRequired", "dependentSchemas", "dependencies", "maxContains":
		s.compareConstraint(p, keyword, was, now)
	case "$ref", "$dynamicRef", "$recursiveRef", "prefixItems", "patternProperties", "minContains", "nullable":
		s.report(p, reshapes, was, now, "%s", describe(keyword, was, now))
	default:
		s.report(p, neutral, was, now, "%s", describe(keyword, was, now))
	}
}

// compareConstraint judges a keyword whose values have no order: only its coming or going has a direction.
func (s *schemaDiff) compareConstraint(p place, keyword string, was, now rawjson.Value) {
	e := reshapes
	switch {
	case same(was, now):
		return
	case was == nil || keyword == "uniqueItems" && string(was) == "false":
		e = narrows
	case now == nil || keyword == "uniqueItems" && string(now) == "false":
		e = widens
	}
	s.report(p, e, was, now, "%s", describe(keyword, was, now))
}

// compareBound judges a limit. tighter is the order of the new value to the old one that narrows.
func (s *schemaDiff) compareBound(p place, keyword string, was, now rawjson.Value, tighter int) {
	switch order, ok := rawjson.CompareNumbers(now, was); {
	case !ok:
		s.compareConstraint(p, keyword, was, now)
	case order == tighter:
		s.report(p, narrows, was, now, "%s", describe(keyword, was, now))
	default:
		s.report(p, widens, was, now, "%s", describe(keyword, was, now))
	}
}

// compareValues judges "type" and "enum", which list what is allowed in any order.
func (s *schemaDiff) compareValues(p place, keyword string, was, now rawjson.Value) {
	if was == nil || now == nil {
		s.compareConstraint(p, keyword, was, now)
		return
	}
	lost, gained := setDifference(asList(was), asList(now))
	if len(lost)+len(gained) == 0 {
		return
	}
	uncovered := func(values []rawjson.Value, by rawjson.Value) bool {
		return slices.ContainsFunc(values, func(v rawjson.Value) bool {
			return keyword != "type" || string(v) != `"integer"` || !strings.Contains(string(by), `"number"`)
		})
	}
	e := neutral
	var parts []string
	if uncovered(lost, now) {
		e, parts = e|narrows, append(parts, "loses "+brief(rawjson.Array(lost)))
	}
	if uncovered(gained, was) {
		e, parts = e|widens, append(parts, "gains "+brief(rawjson.Array(gained)))
	}
	if keyword == "type" {
		s.report(p, e, was, now, "%s", describe(keyword, was, now))
	} else {
		s.report(p, e, was, now, "enum %s", strings.Join(parts, " and "))
	}
}

// compareBranches pairs the branches that differ by their type, and judges the rest as come or gone.
func (s *schemaDiff) compareBranches(p place, keyword string, was, now rawjson.Value) {
	if was.Kind() != '[' || now.Kind() != '[' {
		s.compareConstraint(p, keyword, was, now)
		return
	}
	p.opaque = p.opaque || keyword == "oneOf" && (mayOverlap(was, s.wasRoot) || mayOverlap(now, s.nowRoot))
	lost, gained := setDifference(was, now)
	onGain, onLoss := widens, narrows
	if keyword == "allOf" {
		onGain, onLoss = narrows, widens
	}
	kind := func(branch rawjson.Value) string {
		if len(lost) == 1 && len(gained) == 1 {
			return ""
		}
		return string(rawjson.Get(branch, "type"))
	}
	unpaired := map[string][]int{}
	for i, branch := range lost {
		unpaired[kind(branch)] = append(unpaired[kind(branch)], i)
	}
	index := map[string]int{}
	for i, branch := range slices.Collect(rawjson.Elements(now)) {
		index[string(branch)] = i
	}
	for _, branch := range gained {
		at := p.at(strconv.Itoa(index[string(branch)]))
		if waiting := unpaired[kind(branch)]; len(waiting) > 0 {
			s.compare(at, lost[waiting[0]], branch)
			lost[waiting[0]], unpaired[kind(branch)] = nil, waiting[1:]
		} else {
			s.report(at, onGain, nil, branch, "%s gains %s", keyword, brief(branch))
		}
	}
	for _, branch := range lost {
		if branch != nil {
			s.report(p, onLoss, branch, nil, "%s loses %s", keyword, brief(branch))
		}
	}
}

func (s *schemaDiff) compareDefinitions(p place, keyword string, was, now rawjson.Value) {
	if !is('{', was, now) {
		s.compareConstraint(p, keyword, was, now)
		return
	}
	p.opaque = p.opaque || s.refersOpaquely()
	for name, pair := range pairs(was, now) {
		if pair.was == nil || pair.now == nil {
			s.report(p.at(name), neutral, pair.was, pair.now, "%s", describeText("definition "+strconv.Quote(name), pair.was, pair.now))
		} else {
			s.compare(p.named(name), pair.was, pair.now)
		}
	}
}
