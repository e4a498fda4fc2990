package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/glob"
	"mcpbus/internal/resolve/entry"
)

// Off is the severity of a rule whose findings are dropped.
const Off finding.Severity = "off"

// File is a policy file. Unlike a settings file it is refused whole for any mistake, since a rule that is quietly
// ignored protects nobody.
type File struct {
	Document   *document.Document
	Severities []Severity
	Exceptions []Exception

	writtenAllow, writtenDeny []rule
	lists                              // their rules come when the file is added to a policy, which has the variables
	transports                []string // nil for any
	grants                    []grant
}

// Severity sets how much the findings of one rule of config check matter.
type Severity struct {
	Rule     string
	Severity finding.Severity
	Position document.Position
}

// ReadFile reads a policy file in JSON or YAML.
func ReadFile(path string) (*File, error) {
	source, err := document.ReadNamed(path)
	if err != nil {
		return nil, err
	}
	doc, err := document.ParseJSONOrYAML(path, source, func(keys []string) bool { return len(keys) > 0 && keys[len(keys)-1] == byCommand })
	if err != nil {
		return nil, err
	}
	return parseFile(doc)
}

// Invalid returns the error for a mistake in a policy file.
func Invalid(at document.Position, format string, args ...any) *fault.Error {
	return fault.New(fault.BadFile, "invalid_policy", "%s: %s", at, fmt.Sprintf(format, args...))
}

func parseFile(doc *document.Document) (*File, error) {
	f := &File{Document: doc}
	root := doc.Root()
	if !root.Exists() {
		return nil, Invalid(document.Position{File: doc.Path}, "the policy is empty").WithHint("write {} for one that allows everything")
	}
	for _, key := range [...]string{byName, byCommand, byURL, byPackage} {
		if stray := root.Member(key).Key; stray.Exists() {
			return nil, Invalid(stray.Position(), "the policy has the unknown key %q", key).
				WithHint(`it is a rule of %s or %s, as in {"%[1]s": [%[3]s]}`, AllowKey, DenyKey, sampleRule(key))
		}
	}
	err := checkKeys(root, "the policy", AllowKey, DenyKey, LockKey, variablesKey, "allowedTransports", "permissions", "severities", "exceptions", "$schema")
	if err != nil {
		return nil, err
	}
	if repeats := entry.Repeats(root, 2); repeats != nil {
		return nil, Invalid(repeats[0].Position, "%s", repeats[0].Message).WithHint("%s", repeats[0].Fix)
	}
	for _, member := range root.Members() {
		switch key, value := member.Name(), member.Value; key {
		case AllowKey:
			f.allowFiles = []string{doc.Path}
			f.writtenAllow, err = strictList(key, value)
		case DenyKey:
			f.writtenDeny, err = strictList(key, value)
		case LockKey:
			err = checkKind(value, key, document.Bool)
		case variablesKey:
			err = f.readGrants(value)
		case "allowedTransports":
			err = f.readTransports(value)
		case "permissions":
			err = checkPermissions(value)
		case "severities":
			err = f.readSeverities(value)
		case "exceptions":
			err = f.readExceptions(value)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func sampleRule(key string) string {
	value := map[string]string{byName: `"name"`, byCommand: `["program", "argument"]`, byURL: `"https://host/*"`, byPackage: `"npm:name@1.*"`}[key]
	return fmt.Sprintf("{%q: %s}", key, value)
}

func checkKind(node document.Node, what string, want document.Kind) error {
	if node.Kind() == want {
		return nil
	}
	return Invalid(node.Position(), "%s is %s, not %s", what, node.Kind(), want).WithHint("make it %s", want)
}

func checkKeys(object document.Node, what string, known ...string) error {
	for _, member := range object.Members() {
		if key := member.Name(); !slices.Contains(known, key) {
			return Invalid(member.Key.Position(), "%s has the unknown key %q", what, key).
				WithHint("the keys are %s", strings.Join(known, ", ")).Suggest(key, known)
		}
	}
	return checkKind(object, what, document.Object)
}

func checkStrings(array document.Node, what string) error {
	for i, element := range array.Elements() {
		if err := checkKind(element, fmt.Sprintf("%s[%d]", what, i), document.String); err != nil {
			return err
		}
	}
	return checkKind(array, what, document.Array)
}

func strictList(key string, list document.Node) (rules []rule, err error) {
	for index, node := range list.Elements() {
		r, flaw := parseRule(key, index, node, true)
		if version := node.Member("version").Key; version.Exists() && r.kind == byPackage {
			return nil, Invalid(version.Position(), `%s has the unknown key "version"`, r.label()).WithHint("put it after the name, as in %s", sampleRule(byPackage))
		}
		if err := checkKeys(node, r.label(), byName, byCommand, byURL, byPackage, "reason"); err != nil && node.Kind() == document.Object {
			return nil, err
		}
		if reason := node.Get("reason"); reason.Exists() && reason.Kind() != document.String {
			return nil, checkKind(reason, r.label()+".reason", document.String)
		}
		if flaw == "" && r.written[0] == "" {
			flaw = r.kind + " is empty"
		}
		if flaw != "" {
			return nil, Invalid(node.Position(), "%s is malformed: %s", r.label(), flaw).WithHint("%s, or %s", ruleShapes, sampleRule(byPackage))
		}
		rules = append(rules, r)
	}
	return rules, checkKind(list, key, document.Array)
}

func (f *File) readTransports(list document.Node) error {
	if err := checkStrings(list, "allowedTransports"); err != nil {
		return err
	}
	known := []string{entry.Stdio, entry.HTTP, entry.SSE, entry.WS, entry.SSEIDE, entry.WSIDE, entry.SDK, entry.ClaudeAIProxy}
	f.transports = []string{}
	for _, element := range list.Elements() {
		name := element.Text()
		if name == "streamable-http" {
			name = entry.HTTP
		}
		if !slices.Contains(known, name) {
			return Invalid(element.Position(), "%q is not a transport", name).WithHint("the transports are %s", strings.Join(known, ", "))
		}
		f.transports = append(f.transports, name)
	}
	return nil
}

func checkPermissions(permissions document.Node) error {
	if err := checkKeys(permissions, "permissions", "deny"); err != nil || !permissions.Get("deny").Exists() {
		return err
	}
	for _, element := range permissions.Get("deny").Elements() {
		text := element.Text()
		if !entry.PlainName(strings.ReplaceAll(text, "*", "_")) || !strings.HasPrefix(text, "mcp__") && !strings.Contains(text, "*") {
			return Invalid(element.Position(), "this rule of permissions.deny can cover no server's tool").
				WithHint("write mcp__SERVER or mcp__SERVER__TOOL, with * for any text and _ for each character outside [A-Za-z0-9_-]")
		}
	}
	return checkKind(permissions.Get("deny"), "permissions.deny", document.Array)
}

func (f *File) readSeverities(object document.Node) error {
	for _, member := range object.Members() {
		severity := finding.Severity(member.Value.Text())
		if severity.Rank() == 0 && severity != Off {
			return Invalid(member.Value.Position(), "the severity of %q is not valid", member.Name()).WithHint("write error, warning, note or off")
		}
		f.Severities = append(f.Severities, Severity{member.Name(), severity, member.Key.Position()})
	}
	if err := checkKind(object, "severities", document.Object); err != nil {
		return fault.From(err).WithHint(`map each rule to its severity, as in {"unpinned-package": "error"}`)
	}
	return nil
}

func (f *File) readExceptions(list document.Node) error {
	const shape = `write a list of {"rule": "plain-http", "reason": "why"}, each with a "file" and a "server" if it is to be narrower`
	if err := checkKind(list, "exceptions", document.Array); err != nil {
		return fault.From(err).WithHint(shape)
	}
	for i, node := range list.Elements() {
		what := fmt.Sprintf("exceptions[%d]", i)
		if err := checkKind(node, what, document.Object); err != nil {
			return fault.From(err).WithHint(shape)
		}
		if err := checkKeys(node, what, "rule", "file", "server", "reason", "expires"); err != nil {
			return err
		}
		for _, member := range node.Members() {
			if err := checkKind(member.Value, what+"."+member.Name(), document.String); err != nil {
				return err
			}
		}
		for _, key := range [...]string{"rule", "reason"} {
			if strings.TrimSpace(node.Get(key).Text()) == "" {
				return Invalid(node.Position(), "%s has no %s", what, key).WithHint(shape)
			}
		}
		exception := Exception{Rule: node.Get("rule").Text(), Reason: node.Get("reason").Text(), Label: what, Position: node.Get("rule").Position()}
		if expires := node.Get("expires"); expires.Exists() {
			var err error
			exception.Expires, err = time.Parse(time.DateOnly, expires.Text())
			if err != nil {
				return Invalid(expires.Position(), "%s.expires is not a date", what).WithHint("write it as YYYY-MM-DD")
			}
		}
		if file := node.Get("file"); file.Exists() {
			// As in .gitignore, **/ may be no folder at all.
			pattern := strings.TrimPrefix(file.Text(), "./")
			exception.files = []glob.Pattern{glob.New(pattern), glob.New(strings.ReplaceAll(pattern, "**/", ""))}
		}
		if server := node.Get("server"); server.Exists() {
			exception.server = glob.New(server.Text())
		}
		f.Exceptions = append(f.Exceptions, exception)
	}
	return nil
}
