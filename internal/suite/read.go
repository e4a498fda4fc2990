package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
)

// Stdin is the path of a file that came from standard input.
const Stdin = "stdin"

// Parse reads a test file, and the snapshots beside it. It refuses whatever would let a test pass without checking
// what its author meant. The variables are those that every filter may use.
func Parse(path string, source []byte, variables format.Variables) (*File, error) {
	parsed, err := document.ParseJSONOrYAML(path, source, nil)
	if err != nil {
		return nil, err
	}
	root, r := parsed.Root(), &reader{path: path}
	r.refuseRepeats(root)
	if root.Exists() {
		r.mapping(root, "the file", "tests", "$schema")
	}
	file, names := &File{path: path}, map[string]bool{}
	for _, node := range r.list(root, "tests") {
		test := r.test(node, variables)
		if names[test.Name] {
			r.refuse(node, "give each test its own name", "an earlier test is named %q too", test.Name)
		}
		names[test.Name] = true
		file.Tests = append(file.Tests, test)
	}
	if r.err != nil {
		return nil, r.err
	}
	file.snapshots, err = readSnapshots(path + ".snap")
	return file, err
}

// reader keeps the first fault of a file, so that reading needs no check after each member.
type reader struct {
	path string
	err  error
}

func (r *reader) refuse(node document.Node, hint, message string, args ...any) {
	at := cmp.Or(node.Position(), document.Position{File: r.path, Line: 1, Column: 1})
	if r.err == nil {
		r.err = (&document.SyntaxError{Position: at, Cause: fmt.Sprintf(message, args...), Fix: hint}).Fault()
	}
}

func (r *reader) refuseRepeats(root document.Node) {
	const anyDepth = 200
	for _, repeat := range root.Repeats(anyDepth) {
		r.refuse(repeat.Winner.Key, "keep one, or start the next item with a dash", "the key %q is given twice", repeat.Winner.Name())
	}
}

// mapping requires a mapping, and if any keys are given, no others in it.
func (r *reader) mapping(node document.Node, what string, keys ...string) {
	hint := "its keys are " + strings.Join(keys, ", ")
	if keys == nil {
		hint = "write {KEY: VALUE}"
	}
	if node.Kind() != document.Object {
		r.refuse(node, hint, "%s must be a mapping, not %s", what, node.Kind())
	}
	for _, member := range node.Members() {
		if keys == nil || slices.Contains(keys, member.Name()) {
			continue
		}
		if nearest := fault.Nearest(member.Name(), keys); nearest != "" {
			hint = fmt.Sprintf("did you mean %q?", nearest)
		}
		r.refuse(member.Key, hint, "%s has the unknown key %q", what, member.Name())
	}
}

// list returns the items under a key, of which there must be some.
func (r *reader) list(parent document.Node, key string) []document.Node {
	items := parent.Get(key).Elements()
	if len(items) == 0 {
		r.refuse(parent, "list at least one under "+key+":, each after a dash", "there are no %s", key)
	}
	return items
}

// text returns a string that isn't blank, or "" for an absent value.
func (r *reader) text(node document.Node, what string) string {
	if node.Exists() && node.Kind() != document.String {
		r.refuse(node, "put it in single quotes", "%s must be text, not %s", what, node.Kind())
	} else if node.Exists() && strings.TrimSpace(node.Text()) == "" {
		r.refuse(node, "fill it in", "%s is empty", what)
	}
	return node.Text()
}

// time returns a duration as it is written, or "" for an absent one.
func (r *reader) time(node document.Node, what string) string {
	text := rawjson.Plain(node.Raw())
	if node.Exists() && duration(text) <= 0 {
		r.refuse(node, "give one such as 500ms, 30s or 2m", "%s must be a time above zero", what)
	}
	return text
}

// object returns the JSON of a mapping, or nil for an absent one.
func (r *reader) object(node document.Node, what string) rawjson.Value {
	if !node.Exists() {
		return nil
	}
	r.mapping(node, what)
	return node.Raw()
}

// filter returns an expression that compiles, or "" for an absent one.
func (r *reader) filter(node document.Node, what string, variables format.Variables) string {
	expression := r.text(node, what)
	if expression == "" {
		return ""
	}
	if _, err := format.CompileFilter(what, expression, variables); err != nil {
		r.refuse(node, "it is a jq filter, whose variables come from --var and from the test's earlier steps", "%v", err)
	}
	return expression
}

func (r *reader) test(node document.Node, given format.Variables) Test {
	r.mapping(node, "a test", "name", "steps")
	test := Test{Name: r.text(node.Get("name"), "name"), at: node.Position()}
	if test.Name == "" {
		r.refuse(node, "add name: and what it shows", "a test has no name")
	}
	variables := format.Variables{}
	maps.Copy(variables, given)
	for _, step := range r.list(node, "steps") {
		test.Steps = append(test.Steps, r.step(step, variables))
	}
	return test
}

// step reads a step, and adds the names that it captures to variables.
func (r *reader) step(node document.Node, variables format.Variables) Step {
	r.mapping(node, "a step", "call", "read", "prompt", "request", "arguments", "with", "answers", "timeout", "wait", "fails", "expect", "capture", "snapshot")
	step := Step{
		Call: r.text(node.Get("call"), "call"), Read: r.text(node.Get("read"), "read"),
		Prompt: r.text(node.Get("prompt"), "prompt"), Request: r.text(node.Get("request"), "request"),
		Arguments: r.object(node.Get("arguments"), "arguments"), With: r.filter(node.Get("with"), "with", variables),
		Answers: r.object(node.Get("answers"), "answers"), Fails: node.Get("fails").IsTrue(),
		Snapshot: r.filter(node.Get("snapshot"), "snapshot", variables), node: node,
	}
	if actions := slices.DeleteFunc([]string{step.Call, step.Read, step.Prompt, step.Request}, func(s string) bool { return s == "" }); len(actions) != 1 {
		r.refuse(node, "start each step with a dash", "a step needs just one of call, read, prompt and request")
	}
	if fails := node.Get("fails"); fails.Exists() && fails.Kind() != document.Bool {
		r.refuse(fails, "check the error itself with expect", "fails must be true or false")
	}
	step.Timeout, step.Wait = r.time(node.Get("timeout"), "timeout"), r.time(node.Get("wait"), "wait")
	if step.Snapshot != "" && r.path == Stdin {
		r.refuse(node.Get("snapshot"), "save the tests in a file", "a snapshot needs a file to lie beside")
	}
	for _, expectation := range step.expectNodes() {
		step.Expect = append(step.Expect, r.filter(expectation, "expect", variables))
		if _, err := format.CompileExpectations("expect", []string{expectation.Text()}, variables); err != nil {
			r.refuse(expectation, fault.From(err).Hint(), "%v", err)
		}
	}
	if strings.HasPrefix(step.Request, "notifications/") && (step.Expect != nil || step.Snapshot != "" || node.Get("capture").Exists()) {
		r.refuse(node, "check its effect in a later step", "a notification has no result to check")
	}
	if capture := node.Get("capture"); r.object(capture, "capture") != nil {
		step.Capture = map[string]string{}
		for _, member := range capture.Members() {
			if named, _ := format.ParseVariables([]string{member.Name() + "="}); named[member.Name()] == nil {
				r.refuse(member.Key, "use letters, digits and _, with no digit or $ at the start", "%q cannot be the name of a variable", member.Name())
			}
			step.Capture[member.Name()] = r.filter(member.Value, "capture", variables)
		}
	}
	for name := range step.Capture {
		variables[name] = rawjson.Value("null")
	}
	return step
}

// expectNodes returns the filters of expect, which is one or a list of them.
func (s *Step) expectNodes() []document.Node {
	expect := s.node.Get("expect")
	if nodes := expect.Elements(); len(nodes) > 0 || !expect.Exists() {
		return nodes
	}
	return []document.Node{expect}
}

// duration returns 0 if the text is not a duration.
func duration(text string) time.Duration {
	parsed, _ := phrase.ParseDuration(text)
	return parsed
}
