package settings

import (
	"fmt"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
)

// State is what ~/.claude.json says. Its values are absent if the file is missing or empty.
type State struct {
	Root    document.Node
	Project document.Member // this project's entry
	// Problems are the other spellings of the project's folder, which the host takes for other projects.
	Problems []entry.Problem
}

// ReadState reads the host's state file. The host does not start if it is broken, and so that is an error.
func ReadState(places Places) (State, error) {
	if places.StateFile == "" {
		return State{}, nil
	}
	doc, err := readObject(places.StateFile)
	if err != nil {
		return State{}, err
	}
	state := State{Root: doc.Root()}
	state.Project, state.Problems = FindProject(state.Root, filepath.ToSlash(places.Project))
	return state, nil
}

// FindProject returns the member of the state file's projects for a folder. The key must be exact, except
// that on a Windows drive the slashes and the case may differ.
func FindProject(root document.Node, folder string) (found document.Member, problems []entry.Problem) {
	drive := len(folder) > 1 && folder[1] == ':'
	var alike []document.Member
	for _, member := range root.Get("projects").AllMembers() {
		key := rawjson.Text(member.Key.Raw())
		if len(key) != len(folder) && len(key) != len(folder)+1 {
			continue
		}
		same := drive && strings.EqualFold(strings.ReplaceAll(string(key), `\`, "/"), strings.ReplaceAll(folder, `\`, "/"))
		if string(key) == folder || same && !found.Key.Exists() {
			found = member
		}
		if same || string(key) == folder+"/" {
			alike = append(alike, member)
		}
	}
	for _, member := range alike {
		if member.Name() != found.Name() {
			problems = append(problems, entry.Problem{
				Rule: entry.RuleProjectKey, Position: member.Key.Position(),
				Message: fmt.Sprintf("the project %q is another spelling of this folder, and what it holds is not read", member.Name()),
				Fix:     fmt.Sprintf("move its content under %q", folder),
			})
		}
	}
	return found, problems
}

// Trusted reports whether the user has accepted the host's trust dialog for this very project.
func (s State) Trusted() bool { return s.Project.Value.Get("hasTrustDialogAccepted").IsTrue() }

// Disabled returns where each server that is switched off in this project is named.
func (s State) Disabled() map[string]document.Node {
	disabled := map[string]document.Node{}
	for _, name := range s.Project.Value.Get("disabledMcpServers").Elements() {
		if name.Kind() == document.String {
			disabled[name.Text()] = name
		}
	}
	return disabled
}
