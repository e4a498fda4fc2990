package resolve

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/settings"
)

const enterpriseFileName = "managed-mcp.json"

// ServersOf returns the object of servers in a .mcp.json, and the problems of the file rather than of one entry.
func ServersOf(doc *document.Document) (document.Node, []entry.Problem) {
	return serversOf(doc, ", so the file is skipped")
}

// serversOf is ServersOf with the words that end the message of a fatal problem.
func serversOf(doc *document.Document, consequence string) (document.Node, []entry.Problem) {
	root := doc.Root()
	servers := root.Get("mcpServers")
	if !root.Exists() {
		return servers, nil
	}
	if servers.Kind() == document.Object {
		return servers, append(entry.Repeats(root, 0), entry.Repeats(servers, 0)...)
	}
	problem := entry.Problem{
		Rule: entry.RuleNoServers, Fatal: true, Position: root.Position(),
		Message: `there is no "mcpServers" object` + consequence, Fix: `write {"mcpServers": {"NAME": {…}}}`,
	}
	if other := root.Member("servers").Key; servers.Exists() {
		problem.Position, problem.Message = servers.Position(), fmt.Sprintf(`"mcpServers" is %s, not an object`, servers.Kind())+consequence
	} else if other.Exists() {
		problem.Position, problem.Fix = other.Position(), `rename "servers", which is VS Code's key, to "mcpServers"`
	}
	return document.Node{}, []entry.Problem{problem}
}

// configured returns the servers of the host's own files, highest rank first. Those of plugins are not among them.
func (r *resolver) configured() []*server {
	var servers []*server
	if r.enterpriseFile != "" {
		servers = r.serversInFile(Enterprise, r.enterpriseFile)
	}
	servers = append(servers, r.managedServers()...)
	for _, s := range r.serversInState(Local, r.state.Project.Value) {
		s.origin.Project = r.state.Project.Name()
		servers = append(servers, s)
	}
	for folder := range disk.Ancestors(r.places.WorkDir) {
		servers = append(servers, r.serversInFile(Project, filepath.Join(folder, ".mcp.json"))...)
	}
	return append(servers, r.serversInState(User, r.state.Root)...)
}

func (r *resolver) serversInFile(scope Scope, path string) []*server {
	doc, err := document.Read(path, document.Strict)
	if err != nil {
		if !document.IsMissing(err) || disk.NameExists(path) { // a link that leads nowhere
			r.problems = append(r.problems, settings.Skipped(path, err))
		}
		return nil
	}
	object, problems := ServersOf(doc)
	if doc.BOM {
		problems = append(problems, entry.Problem{
			Rule: entry.RuleSyntax, Position: doc.PositionAt(0),
			Message: "the file starts with a byte-order mark, which Claude Code tolerates here but not in a plugin", Fix: "save it as plain UTF-8",
		})
	}
	r.problems = append(r.problems, problems...)
	return r.serversIn(scope, object)
}

func (r *resolver) serversInState(scope Scope, parent document.Node) []*server {
	object := parent.Get("mcpServers")
	if object.Exists() && object.Kind() != document.Object {
		r.problems = append(r.problems, entry.Problem{
			Rule: entry.RuleNoServers, Fatal: true, Position: object.Position(),
			Message: fmt.Sprintf(`"mcpServers" is %s, not an object, so there are no %s servers`, object.Kind(), scope), Fix: "make it an object",
		})
	}
	r.problems = append(r.problems, entry.Repeats(object, 0)...)
	return r.serversIn(scope, object)
}

func (g *Gate) serversIn(scope Scope, object document.Node) []*server {
	members := object.Members()
	servers := make([]*server, len(members))
	repeated := map[string][]entry.Problem{}
	for _, repeat := range object.Repeats(0) {
		name := repeat.Winner.Name()
		repeated[name] = append(repeated[name], entry.Repeated(repeat))
	}
	for i, member := range members {
		written, problems := entry.ParseMember(member, entry.Options{})
		s := newServer(scope, member, written, problems)
		s.needsApproval = scope == Project
		g.expand(s, written, member.Value)
		s.note(repeated[s.name])
		servers[i] = s
	}
	return servers
}

// managedServers returns those of managedMcpServers, the last drop-in's first. They are never expanded.
func (g *Gate) managedServers() []*server {
	var servers []*server
	for _, file := range slices.Backward(g.files.Of(settings.Managed)) {
		for _, member := range file.Root().Get("managedMcpServers").Members() {
			written, problems := entry.ParseMember(member, entry.Options{})
			if need := managedNeed(member.Name(), written); need != "" {
				problems = append(problems, entry.Problem{
					Rule: entry.RuleInvalidEntry, Fatal: true, Position: member.Key.Position(),
					Message: "an entry of managedMcpServers needs " + need, Fix: "correct it, or use managed-mcp.json",
				})
			}
			servers = append(servers, newServer(Managed, member, written, problems))
		}
	}
	return servers
}

func managedNeed(name string, written entry.Entry) string {
	switch {
	case !entry.PlainName(name):
		return "a name of letters, digits, _ and -"
	case written.Type != entry.HTTP && written.Type != entry.SSE:
		return "the type http or sse"
	case namesVariable(written):
		return "literal text, with no ${VARIABLE}"
	case !strings.HasPrefix(strings.ToLower(written.URL), "https://"):
		return "an https:// URL"
	case written.HeadersHelper != "":
		return "to do without headersHelper"
	}
	return ""
}

// Misplaced returns the places where servers are written but the host never looks.
func (g *Gate) Misplaced() []entry.Problem {
	var problems []entry.Problem
	projectFile := filepath.Join(g.places.WorkDir, ".mcp.json")
	report := func(root document.Node, rightFile string) {
		if servers := root.Member("mcpServers"); len(servers.Value.AllMembers()) > 0 {
			problems = append(problems, entry.Problem{
				Rule: entry.RuleUnreadFile, Position: servers.Key.Position(), Message: "mcpServers is never read from this file", Fix: "move it to " + rightFile,
			})
		}
	}
	for _, file := range g.files {
		switch file.Level {
		case settings.Managed:
			report(file.Root(), filepath.Join(g.places.ManagedDir, enterpriseFileName))
		case settings.Project:
			report(file.Root(), projectFile)
		default:
			report(file.Root(), cmp.Or(g.places.StateFile, projectFile))
		}
	}
	reportFolder := func(folder, rightFile string) {
		for _, name := range [...]string{".mcp.json", "mcp.json"} {
			// From within such a folder, its .mcp.json is a project's like any other.
			if name == "mcp.json" || !disk.Contains(folder, g.places.WorkDir) {
				doc, _ := document.Read(filepath.Join(folder, name), document.Comments) // a file that is never read can't be broken
				report(doc.Root(), rightFile)
			}
		}
	}
	if g.places.ConfigDir != "" {
		reportFolder(g.places.ConfigDir, g.places.StateFile)
	}
	if folder := filepath.Join(g.places.WorkDir, ".claude"); folder != g.places.ConfigDir {
		reportFolder(folder, projectFile)
	}
	return append(problems, g.state.Problems...)
}
