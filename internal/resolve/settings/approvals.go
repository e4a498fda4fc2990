package settings

import (
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Approvals are the host's decisions on project servers. They go by name alone.
type Approvals struct {
	all      document.Node
	approved map[string]document.Node
	rejected map[string]document.Node
	unheeded *Approvals
}

// NewApprovals merges the lists of the settings files and the legacy ones of the state file.
func NewApprovals(places Places, files Files, state State) *Approvals {
	every, heeded := newApprovals(), newApprovals()
	add := func(level Level, root document.Node) {
		every.add(root, true)
		if level == User || level == Managed || level == Local && places.atHome(places.WorkDir) {
			heeded.add(root, false)
		}
	}
	for _, file := range files.Of(User, Project) {
		add(file.Level, file.Root())
	}
	add(Local, state.Project.Value)
	for _, file := range files.Of(Local, Managed) {
		add(file.Level, file.Root())
	}
	if state.Trusted() {
		return every
	}
	heeded.rejected, heeded.unheeded = every.rejected, every
	return heeded
}

func newApprovals() *Approvals {
	return &Approvals{approved: map[string]document.Node{}, rejected: map[string]document.Node{}}
}

// add lays a file over the others. Only if it overrides can its false undo their true.
func (a *Approvals) add(root document.Node, overrides bool) {
	if all := root.Get("enableAllProjectMcpServers"); all.IsTrue() {
		a.all = all
	} else if overrides && all.Kind() == document.Bool {
		a.all = document.Node{}
	}
	for _, name := range Typed(root, "enabledMcpjsonServers").Elements() {
		a.approved[name.Text()] = name
	}
	rejected := Typed(root, "disabledMcpjsonServers")
	for _, name := range append(rejected.Elements(), rejected) {
		if name.Kind() == document.String {
			a.rejected[entry.Normalize(name.Text())] = name
		}
	}
}

// Rejection returns the setting that rejects a server, or "".
func (a *Approvals) Rejection(name string) string {
	if len(a.rejected) == 0 {
		return ""
	}
	return Cite("disabledMcpjsonServers", a.rejected[entry.Normalize(name)])
}

// Approval returns the setting that approves a server, or "".
func (a *Approvals) Approval(name string) string {
	if named, ok := a.approved[name]; ok {
		return Cite("enabledMcpjsonServers", named)
	}
	return Cite("enableAllProjectMcpServers", a.all)
}

// Unheeded returns the setting that would approve a server if the folder were trusted, or "".
func (a *Approvals) Unheeded(name string) string {
	if a.unheeded == nil {
		return ""
	}
	return a.unheeded.Approval(name)
}
