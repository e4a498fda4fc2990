package settings

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

// Level is whose a settings file is.
type Level string

// The levels, lowest rank first.
const (
	User    Level = "user"
	Project Level = "project"
	Local   Level = "local"
	Managed Level = "managed"
)

// File is a settings file that parses.
type File struct {
	*document.Document
	Level Level
	Void  bool // a wrongly typed key makes the host ignore all of it
}

// Files are the settings files that exist, lowest rank first.
type Files []File

// Read reads every settings file. A broken managed one is an error, since it may hold policy.
// A problem is Fatal if what the host then passes over may restrict servers or tools.
func Read(places Places) (files Files, problems []entry.Problem, err error) {
	add := func(level Level, path string) {
		doc, err := document.Read(path, document.Strict)
		switch {
		case document.IsMissing(err) && !disk.NameExists(path): // a link that leads nowhere may have held rules
		case err != nil:
			problems = append(problems, Skipped(path, err))
		case doc.Root().Exists():
			problem, void := Voids(doc)
			files = append(files, File{doc, level, void})
			if void {
				problems = append(problems, problem)
			}
		}
	}
	user := filepath.Join(places.ConfigDir, "settings.json")
	if places.ConfigDir != "" {
		add(User, user)
	}
	if project := filepath.Join(places.WorkDir, ".claude", "settings.json"); project != user {
		add(Project, project)
	}
	for _, folder := range places.localFolders() {
		add(Local, filepath.Join(folder, ".claude", "settings.local.json"))
	}
	managed, err := ReadManaged(places.ManagedDir)
	for _, doc := range managed {
		files, problems = append(files, File{Document: doc, Level: Managed}), append(problems, lostKeys(doc)...)
	}
	return files, problems, err
}

// ReadManaged returns the managed settings of a folder and then its drop-ins. Empty files are left out.
func ReadManaged(dir string) ([]*document.Document, error) {
	if dir == "" {
		return nil, nil
	}
	paths := []string{filepath.Join(dir, "managed-settings.json")}
	dropIns := filepath.Join(dir, "managed-settings.d")
	listed, err := os.ReadDir(dropIns)
	if err != nil && !document.IsMissing(err) {
		return nil, unusablePolicy(fault.New(fault.BadFile, "unreadable_file", "cannot read the managed settings: %w", err).WithHint("check its permissions"))
	}
	for _, file := range listed {
		if name := file.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") && !file.IsDir() {
			paths = append(paths, filepath.Join(dropIns, name))
		}
	}
	var docs []*document.Document
	for _, path := range paths {
		doc, err := readObject(path)
		if err != nil {
			return nil, unusablePolicy(err)
		}
		if doc.Root().Exists() {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

func unusablePolicy(err error) error {
	failure := fault.From(err)
	return failure.AppendHint("until the managed settings can be read, no server is started")
}

// readObject reads a file that must be an object, unless it is missing or empty.
func readObject(path string) (*document.Document, error) {
	doc, err := document.Read(path, document.Strict)
	if document.IsMissing(err) {
		return nil, nil
	}
	if root := doc.Root(); root.Exists() && root.Kind() != document.Object {
		return nil, fault.New(fault.BadFile, "invalid_file", "%s: the file holds %s, not an object", root.Position(), root.Kind()).WithHint("make it a JSON object")
	}
	return doc, err
}

// Skipped returns the problem of a file that could not be read or parsed.
func Skipped(path string, err error) entry.Problem {
	if syntax, ok := errors.AsType[*document.SyntaxError](err); ok {
		return entry.Problem{Rule: entry.RuleSyntax, Fatal: true, Position: syntax.Position, Message: syntax.Cause + ", so the file is skipped", Fix: syntax.Fix}
	}
	failure := fault.From(err)
	if failure.Cause != nil {
		failure.Message = fmt.Sprintf("cannot be read (%v)", failure.Cause)
	}
	return entry.Problem{
		Rule: entry.RuleUnreadable, Fatal: true, Position: document.Position{File: path},
		Message: failure.Message + ", so it is skipped", Fix: failure.Hint(),
	}
}

// Of returns the files that the host heeds at any of the levels, or at all levels if none is given.
func (files Files) Of(levels ...Level) Files {
	var chosen Files
	for _, file := range files {
		if !file.Void && (len(levels) == 0 || slices.Contains(levels, file.Level)) {
			chosen = append(chosen, file)
		}
	}
	return chosen
}

// Env returns the files' merged env.
func (files Files) Env() Env {
	env := Env{}
	for _, file := range files {
		maps.Copy(env, EnvOf(file.Root()))
	}
	return env
}

// VariableFiles returns, for each variable of the files' env, the highest-ranking file that sets it.
func (files Files) VariableFiles() map[string]string {
	paths := map[string]string{}
	for _, file := range files {
		for _, variable := range file.Root().Get("env").AllMembers() {
			paths[variable.Name()] = file.Path
		}
	}
	return paths
}

// Switch returns the highest-ranking boolean of a key if that is true, and otherwise an absent value.
func (files Files) Switch(key string) document.Node {
	var highest document.Node
	for _, file := range files {
		if value := file.Root().Get(key); value.Kind() == document.Bool {
			highest = value
		}
	}
	if !highest.IsTrue() {
		return document.Node{}
	}
	return highest
}

// AnyTrue returns a key's value in the first file where it is true, or an absent value.
func (files Files) AnyTrue(key string) document.Node {
	for _, file := range files {
		if value := file.Root().Get(key); value.IsTrue() {
			return value
		}
	}
	return document.Node{}
}

// PluginLock returns the managed setting that leaves MCP servers to plugins alone, or an absent value.
func (files Files) PluginLock() document.Node {
	var lock document.Node
	for _, file := range files.Of(Managed) {
		value := file.Root().Get("strictPluginOnlyCustomization")
		locks := value.IsTrue() || value.Text() == "mcp"
		for _, element := range value.Elements() {
			locks = locks || element.Text() == "mcp"
		}
		switch {
		case locks:
			lock = value
		// Lists add up, and anything else replaces what was there.
		case value.Kind() == document.Bool, value.Kind() == document.Array && lock.Kind() != document.Array:
			lock = document.Node{}
		}
	}
	return lock
}

// SideloadBan returns the managed setting that refuses servers and plugins from the command line, or "".
func (files Files) SideloadBan() string {
	const key = "disableSideloadFlags"
	return Cite(key, files.Of(Managed).Switch(key))
}

// Cite names a setting and its file, or returns "" if the value is absent.
func Cite(key string, value document.Node) string {
	if !value.Exists() {
		return ""
	}
	return key + " in " + value.Document().Path
}
