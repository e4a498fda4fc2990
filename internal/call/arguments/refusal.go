package arguments

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const (
	maxShown     = 5
	maxExplained = 100  // of the failures at one place
	maxVisited   = 2000 // of all the failures of a value
	maxListed    = 50   // of the choices of an enum, and the arguments of a tool
)

const codeInvalid = "invalid_arguments"

// problem is one way in which a value fails its schema. No message quotes a value, which may be a secret.
type problem struct {
	message    string
	suggestion string
	wrongTag   bool // the value was meant for another alternative
}

func refusal(problems []problem, schema rawjson.Value) error {
	var messages, hints []string
	for _, p := range problems[:min(len(problems), maxShown)] {
		messages = append(messages, p.message)
		if p.suggestion != "" && !slices.Contains(hints, p.suggestion) {
			hints = append(hints, p.suggestion)
		}
	}
	if len(problems) > maxShown {
		messages = append(messages, "and more")
	}
	hints = append(hints, "the tool takes "+signature(schema, maxListed)+"; --no-validate sends the arguments as they are")
	refused := fault.New(fault.Usage, codeInvalid, "%s", strings.Join(messages, "; ")).WithHint("%s", strings.Join(hints, " "))
	refused.Outcome = fault.NotSent
	return refused
}

// subject is a value that is being judged, and what messages call it and its members.
type subject struct {
	rawjson.Refs
	whole, member string
	visited       int
}

// explainAll returns the problems of a value, whose failure may be nil.
func explainAll(failure *jsonschema.ValidationError, value rawjson.Value, whole, member string, s shape) []problem {
	if failure == nil {
		return nil
	}
	if problems := explain(failure, &subject{Refs: rawjson.Refs{Root: value}, whole: whole, member: member}, s); len(problems) > 0 {
		return problems
	}
	return []problem{{message: whole + " must fit the schema"}}
}

func sorted(problems []problem) []problem {
	slices.SortFunc(problems, func(a, b problem) int { return cmp.Compare(a.message, b.message) })
	return slices.Compact(problems)
}

// explain turns the library's tree of failures into problems, in a stable order.
func explain(failure *jsonschema.ValidationError, root *subject, s shape) (problems []problem) {
	root.visited++
	if root.visited > maxVisited {
		return nil
	}
	switch why := failure.ErrorKind.(type) {
	case *kind.Format:
		problems = placeOf(append(failure.InstanceLocation, why.Err.Error()), root, s).explain(&kind.Enum{})
		problems[0].wrongTag = true
		return problems
	case *kind.AnyOf, *kind.OneOf:
		if len(failure.Causes) > 0 {
			return explainAlternatives(failure, root, s)
		}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes[:min(len(failure.Causes), maxExplained)] {
			problems = append(problems, explain(cause, root, s)...)
		}
		return sorted(problems)
	}
	return placeOf(failure.InstanceLocation, root, s).explain(failure.ErrorKind)
}

// explainAlternatives tells of the alternatives that are of the value's type, or else of the types on offer.
func explainAlternatives(failure *jsonschema.ValidationError, root *subject, s shape) []problem {
	at := placeOf(failure.InstanceLocation, root, s)
	mismatch := at.problem("must be %s, not %s", at.shape.describe(0), kindOf(at.value).names()[0])
	if at.shape.kinds&kindOf(at.value) == 0 {
		return []problem{mismatch}
	}
	if kindOf(at.value) == kindString && !at.shape.anyText && !at.shape.texts()[rawjson.String(at.value)] {
		return at.explain(&kind.Enum{})
	}
	var closest [][]problem
	for _, cause := range failure.Causes[:min(len(failure.Causes), maxExplained)] {
		problems := explain(cause, root, s)
		switch {
		case len(problems) == 0 || slices.Contains(problems, mismatch):
		case len(closest) == 0 || distance(problems) < distance(closest[0]):
			closest = [][]problem{problems}
		case distance(problems) == distance(closest[0]):
			closest = append(closest, problems)
		}
	}
	if len(closest) == 0 {
		return []problem{mismatch}
	}
	var messages []string
	for _, problems := range closest {
		if !slices.Contains(messages, problems[0].message) {
			messages = append(messages, problems[0].message)
		}
	}
	closest[0][0].message, closest[0][0].wrongTag = strings.Join(messages[:min(len(messages), maxShown)], ", or "), false
	return closest[0]
}

// distance says how far a value is from the alternative that has those problems with it.
func distance(problems []problem) int {
	if problems[0].wrongTag {
		return maxVisited
	}
	return len(problems)
}

// place is a part of a subject, with what the schema says of it.
type place struct {
	of    *subject
	path  []string
	value rawjson.Value
	shape shape
}

func placeOf(path []string, root *subject, s shape) place {
	value := root.Root
	for _, name := range path {
		if index, err := strconv.Atoi(name); err == nil && value.Kind() == '[' {
			s = s.element(index)
		} else {
			s = s.possibleFor(value).property(name)
		}
		value = root.Part(value, name)
	}
	return place{root, path, value, s}
}

func (at place) key(name string) string { return strings.Join(append(slices.Clip(at.path), name), ".") }

func (at place) problem(format string, args ...any) problem {
	name := at.of.whole
	if len(at.path) > 0 {
		name = fmt.Sprintf("%q", strings.Join(at.path, "."))
	}
	return problem{message: name + " " + fmt.Sprintf(format, args...)}
}

func (at place) explain(failure jsonschema.ErrorKind) (problems []problem) {
	switch failure := failure.(type) {
	case *kind.Required:
		for _, name := range failure.Missing[:min(len(failure.Missing), maxExplained)] {
			problems = append(problems, problem{message: fmt.Sprintf("%q is missing", at.key(name)), suggestion: at.misspelt(name)})
		}
	case *kind.AdditionalProperties:
		for _, name := range failure.Properties[:min(len(failure.Properties), maxExplained)] {
			problems = append(problems, at.undeclared(at.of.member, name))
		}
	case *kind.Enum:
		var spelled, texts []string
		for _, choice := range at.shape.choices() {
			spelled, texts = append(spelled, string(choice)), append(texts, rawjson.String(choice))
		}
		if len(spelled) > maxListed {
			spelled = append(spelled[:maxListed], fmt.Sprintf("and %d more", len(spelled)-maxListed))
		}
		p := at.problem("must be one of %s", strings.Join(spelled, ", "))
		if nearest := fault.Nearest(rawjson.String(at.value), texts); nearest != "" {
			p.suggestion = fmt.Sprintf("did you mean %q?", nearest)
		}
		problems = append(problems, p)
	default:
		problems = append(problems, at.problem("%s", at.rule(failure)))
	}
	return problems
}

// misspelt suggests the missing name, if an undeclared one that was given is close to it.
func (at place) misspelt(missing string) string {
	for quoted := range rawjson.Members(at.value) {
		if name := rawjson.String(quoted); !at.shape.declares(name) && fault.Nearest(name, []string{missing}) != "" {
			return fmt.Sprintf("did you mean %q?", at.key(missing))
		}
	}
	return ""
}

func (at place) rule(failure jsonschema.ErrorKind) string {
	switch failure := failure.(type) {
	case *kind.Type:
		want := at.shape.describe(0)
		if want == "any" {
			want = strings.Join(failure.Want, "|")
		}
		return fmt.Sprintf("must be %s, not %s", want, failure.Got)
	case *kind.Minimum:
		return "must be at least " + decimal(failure.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(failure.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(failure.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(failure.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(failure.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have a length of at least %d, not %d", failure.Want, failure.Got)
	case *kind.MaxLength:
		return fmt.Sprintf("must have a length of at most %d, not %d", failure.Want, failure.Got)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d of its elements, not %d", failure.Want, failure.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d of its elements, not %d", failure.Want, failure.Got)
	case *kind.Pattern:
		return "must match " + failure.Want
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.OneOf:
		return "must fit only one of the schema's alternatives"
	}
	return "cannot be accepted: " + failure.LocalizedString(message.NewPrinter(language.English))
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}
