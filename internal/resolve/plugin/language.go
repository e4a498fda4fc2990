package plugin

import (
	"path/filepath"
	"slices"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/language"
)

// LanguageServer is one of a plugin's language servers. Server has what it runs.
type LanguageServer struct {
	Server
	Definition language.Definition // as written
	Workspace  string              // its workspaceFolder, with the plugin's variables filled in
}

// LanguageServers reads .lsp.json, the catalog's entry and the manifest, each over the one before. A project's
// plugin gives them in a folder that the host doesn't trust too, since they wait for our own approval.
func (p *Plugin) LanguageServers() ([]LanguageServer, []entry.Problem) {
	if p.standalone || !p.loads() && !p.untrusted {
		return nil, nil
	}
	reader := *p // so that the problems of these files are kept apart from the others
	reader.Problems = nil
	var members []document.Member
	read := func(path string, named document.Node) {
		servers, err := readServerMap(path, "lspServers")
		if err != nil {
			reader.unusable(path, named, err)
			return
		}
		members = append(members, servers.Members()...)
	}
	read(filepath.Join(p.Root, ".lsp.json"), document.Node{})
	for _, part := range slices.Concat(partsOf(p.catalogEntry.Get("lspServers")), partsOf(p.manifest.Get("lspServers"))) {
		if path := reader.pathOf(part); path != "" {
			read(path, part)
		}
		members = append(members, part.Members()...)
	}
	var servers []LanguageServer
	places := map[string]int{}
	for _, member := range members {
		s := p.languageServer(member)
		if place, taken := places[s.Key]; taken {
			servers[place] = s
		} else {
			places[s.Key], servers = len(servers), append(servers, s)
		}
	}
	return servers, distinct(reader.Problems, func(problem entry.Problem) entry.Problem { return problem })
}

func (p *Plugin) languageServer(member document.Member) LanguageServer {
	s := LanguageServer{Server: p.newServer(member.Name(), member.Value.Document().Path, member.Value)}
	s.Definition, s.Problems = language.Parse(member.Value)
	s.Written = s.Definition.Entry()
	f := p.newFiller(&s.Server, nil)
	s.Entry = s.Written.Map(f.fill)
	s.Workspace = f.fill(entry.Field{Name: "workspaceFolder"}, s.Definition.WorkspaceFolder)
	f.finish()
	return s
}
