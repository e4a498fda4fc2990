package plugin

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
)

// definition is a server as one of a plugin's files writes it.
type definition struct {
	key      string
	file     string
	node     document.Node
	written  entry.Entry
	problems []entry.Problem
	bundle   *bundle.Bundle
	pending  string
}

// readDefinitions reads .mcp.json and then what the manifest holds or names.
func (p *Plugin) readDefinitions() {
	if p.Root != "" {
		p.readServers(filepath.Join(p.Root, ".mcp.json"), document.Node{})
	}
	for _, part := range partsOf(p.manifest.Get("mcpServers")) {
		switch written := part.Text(); {
		case part.Kind() == document.Object:
			p.readInline(part)
		case isRemoteBundle(written):
			p.readRemoteBundle(written, part)
		case bundle.IsBundle(written):
			if path := p.pathOf(part); path != "" {
				p.readBundle(path, part)
			}
		default:
			if path := p.pathOf(part); path != "" {
				p.readServers(path, part)
			}
		}
	}
	p.definitions = overlay(p.definitions)
	// A manifest may name .mcp.json, which is then read twice.
	p.Problems = distinct(p.Problems, func(problem entry.Problem) entry.Problem { return problem })
}

// overlay lets a later definition take the place of an earlier one with its key. One that the host
// skips takes no place, and comes after the others.
func overlay(all []definition) []definition {
	var kept, skipped []definition
	places := map[string]int{}
	for _, d := range all {
		_, fatal := entry.FirstFatal(d.problems)
		switch place, taken := places[d.key]; {
		case fatal || d.pending != "":
			skipped = append(skipped, d)
		case taken:
			kept[place] = d
		default:
			places[d.key] = len(kept)
			kept = append(kept, d)
		}
	}
	return append(kept, distinct(skipped, func(d definition) document.Position { return d.node.Position() })...)
}

// distinct keeps the first of the items that have one key.
func distinct[T any, K comparable](items []T, keyOf func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		key := keyOf(item)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// pathOf returns the file that the manifest names, or "" if it is not to be read.
func (p *Plugin) pathOf(written document.Node) string {
	if !strings.HasPrefix(written.Text(), "./") || p.Root == "" {
		return ""
	}
	if !filepath.IsLocal(written.Text()) {
		p.skip(RulePath, written, "", "the path leaves the plugin's folder, so it is not read", "put the file inside the plugin")
		return ""
	}
	return filepath.Join(p.Root, written.Text())
}

func (p *Plugin) skip(rule string, at document.Node, subject, message, fix string) {
	p.Problems = append(p.Problems, entry.Problem{Rule: rule, Fatal: true, Position: at.Position(), Subject: subject, Message: message, Fix: fix})
}

// unusable notes why a file can't be used. One that the manifest doesn't name need not exist.
func (p *Plugin) unusable(path string, named document.Node, err error) {
	switch {
	case !document.IsMissing(err):
		p.Problems = append(p.Problems, ProblemOf(path, err))
		p.fail(err)
	case named.Exists():
		p.skip(RulePath, named, named.Text(), fmt.Sprintf("there is no file %q in the plugin", named.Text()), "correct the path, or add the file")
	}
}

// readServerMap returns the servers of a file, in which the wrapper around them is optional.
func readServerMap(path, wrapper string) (servers document.Node, err error) {
	doc, err := document.Read(path, document.Strict)
	if err != nil {
		return document.Node{}, err
	}
	servers = doc.Root()
	if servers.Get(wrapper).Exists() {
		servers = servers.Get(wrapper)
	}
	start := document.Position{File: path, Line: 1, Column: 1}
	switch {
	case doc.BOM:
		err = (&document.SyntaxError{Position: start, Cause: causeByteOrderMark, Fix: "save it as UTF-8 without one"}).Fault()
	case servers.Exists() && servers.Kind() != document.Object:
		err = (&document.SyntaxError{Position: servers.Position(), Cause: fmt.Sprintf("the servers are %s, not an object", servers.Kind()), Fix: `write {"NAME": {…}}`}).Fault()
	}
	return servers, err
}

func (p *Plugin) readServers(path string, named document.Node) {
	servers, err := readServerMap(path, "mcpServers")
	if err != nil {
		p.unusable(path, named, err)
		return
	}
	if !servers.Exists() {
		return
	}
	if !slices.ContainsFunc(p.Documents, func(doc *document.Document) bool { return doc.Path == path }) {
		p.Documents = append(p.Documents, servers.Document())
	}
	p.Problems = append(p.Problems, entry.Repeats(servers, 0)...)
	for _, member := range servers.Members() {
		p.define(member)
	}
}

func (p *Plugin) readInline(servers document.Node) {
	for _, member := range servers.Members() {
		d := p.define(member)
		if problem, fatal := entry.FirstFatal(d.problems); fatal {
			p.voidAt(problem.Position, strings.TrimSpace(d.key+" "+problem.Subject), fmt.Sprintf("in the manifest's server %q, %s", d.key, problem.Message), problem.Fix)
		}
	}
}

func (p *Plugin) define(member document.Member) definition {
	d := definition{key: member.Name(), file: member.Value.Document().Path, node: member.Value}
	d.written, d.problems = entry.ParseMember(member, entry.Options{Plugin: true})
	p.definitions = append(p.definitions, d)
	return d
}

func (p *Plugin) readBundle(path string, named document.Node) {
	cache := p.host.Cache
	if p.State != Enabled {
		cache = ""
	}
	b, err := bundle.Open(path, cache)
	if err != nil {
		p.unusable(path, named, err)
		return
	}
	p.defineBundle(path, b)
}

func (p *Plugin) defineBundle(path string, b *bundle.Bundle) {
	d := definition{key: b.Manifest.Name, file: path, bundle: b, problems: b.Manifest.Warnings}
	if err := b.Damage(); err != nil {
		d.problems = append(slices.Clip(d.problems), ProblemOf(path, err))
	}
	d.written, d.node = b.Manifest.Config(bundle.Platform())
	p.Bundles, p.Documents = append(p.Bundles, b), append(p.Documents, b.Manifest.Document)
	p.definitions = append(p.definitions, d)
}

// readRemoteBundle reads the downloaded copy. Until there is one, the file's name stands in for the server's.
func (p *Plugin) readRemoteBundle(address string, named document.Node) {
	p.Downloads = append(p.Downloads, address)
	if stored, ok := bundle.Downloaded(p.host.Cache, address); ok {
		p.readBundle(stored, named)
		return
	}
	parsed, _ := url.Parse(address)
	file, label := path.Base(parsed.Path), parsed.Scheme+"://"+parsed.Host+parsed.EscapedPath()
	p.definitions = append(p.definitions, definition{
		key: strings.TrimSuffix(file, path.Ext(file)), file: named.Position().File, node: named,
		pending: fmt.Sprintf("the bundle %s has not been downloaded, which 'mcpbus plugin expand --fetch' does", label),
	})
	if named.Exists() {
		p.Problems = append(p.Problems, entry.Problem{
			Rule: RuleRemoteBundle, Position: named.Position(), Subject: label,
			Message: fmt.Sprintf("the bundle %s is fetched when the plugin loads, so its files don't say what it runs", label),
			Fix:     "put the bundle in the plugin, or trust its publisher",
		})
	}
}
