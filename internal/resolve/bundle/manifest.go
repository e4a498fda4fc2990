package bundle

import (
	"fmt"
	"slices"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// Manifest is what a bundle says of itself. Keys that it doesn't know are ignored.
type Manifest struct {
	Document                   *document.Document
	Name, Version, Description string
	Type                       string // node, python, binary or uv
	EntryPoint                 string
	Options                    []entry.Option
	Platforms                  []string
	Warnings                   []entry.Problem

	config document.Node // absent only for type uv
}

// ManifestError is why a manifest can't be used.
type ManifestError struct {
	Position document.Position
	Cause    string
}

func (e *ManifestError) Error() string { return e.Position.String() + ": " + e.Cause }

// RuleManifest tags the problems of a bundle's archive and manifest.
const RuleManifest = "bundle-invalid"

// ParseManifest reads the text of a manifest, which errors call path.
func ParseManifest(path string, text []byte) (*Manifest, error) {
	doc, err := document.Parse(path, text, document.Strict)
	if err != nil {
		return nil, err
	}
	root := doc.Root()
	server := root.Get("server")
	m := &Manifest{
		Document: doc, Name: root.Get("name").Text(), Version: root.Get("version").Text(), Description: root.Get("description").Text(),
		Type: server.Get("type").Text(), EntryPoint: server.Get("entry_point").Text(), config: server.Get("mcp_config"),
	}
	m.Platforms, _ = root.Get("compatibility", "platforms").Strings()
	for _, member := range root.Get("user_config").Members() {
		m.Options = append(m.Options, entry.DeclareOption(member.Name(), member.Value.Raw()))
	}
	if at, cause := m.validate(root); cause != "" {
		position := at.Position()
		position.File = path
		return nil, fault.New(fault.BadFile, fault.CodeBadBundle, "%w", &ManifestError{position, cause}).
			WithHint("correct the manifest ('mcpb validate' checks one) and pack the bundle again")
	}
	return m, nil
}

func (m *Manifest) validate(root document.Node) (at document.Node, cause string) {
	if root.Kind() != document.Object {
		return root, fmt.Sprintf("the manifest is %s, not an object", root.Kind())
	}
	version := root.Get("manifest_version")
	if !version.Exists() {
		version = root.Get("dxt_version")
	}
	if version.Text() == "" {
		return root, `the manifest needs a "manifest_version" that is a string, such as "0.3"`
	}
	if !slices.Contains([]string{"0.1", "0.2", "0.3", "0.4"}, version.Text()) {
		m.Warnings = append(m.Warnings, entry.Problem{
			Rule: RuleManifest, Position: version.Position(), Fix: "update mcpbus if the server misbehaves",
			Message: fmt.Sprintf("manifest version %q is not one of 0.1 to 0.4, and is read as 0.4", secret.Redact(version.Text())),
		})
	}
	for _, name := range [...]string{"name", "version", "description"} {
		if value := root.Get(name); value.Kind() != document.String || name == "name" && m.Name == "" {
			return root, fmt.Sprintf("the manifest needs a %q that is a string", name)
		}
	}
	if root.Get("author", "name").Kind() != document.String {
		return root, `the manifest needs an "author" with a "name"`
	}
	server := root.Get("server")
	switch {
	case server.Kind() != document.Object:
		return root, `the manifest needs a "server" object`
	case !m.config.Exists() && m.Type == "uv" && m.EntryPoint != "":
		return document.Node{}, ""
	case m.config.Get("command").Text() == "":
		return server, `"server" needs an "mcp_config" with a "command"`
	}
	for _, override := range m.config.Get("platform_overrides").Members() {
		if at, cause := validateConfig(override.Value); cause != "" {
			return at, cause
		}
	}
	return validateConfig(m.config)
}

func validateConfig(config document.Node) (at document.Node, cause string) {
	if command := config.Get("command"); command.Exists() && command.Text() == "" {
		return command, `"command" must be a string that is not empty`
	}
	args := config.Get("args")
	if _, pure := args.Strings(); args.Exists() && !pure {
		return args, `"args" must be an array of strings`
	}
	env := config.Get("env")
	notText := func(m document.Member) bool { return m.Value.Kind() != document.String }
	if env.Exists() && env.Kind() != document.Object || slices.ContainsFunc(env.Members(), notText) {
		return env, `"env" must be an object of strings`
	}
	return document.Node{}, ""
}
