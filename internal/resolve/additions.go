package resolve

import (
	"cmp"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

// The kinds of origin that are neither an entry in a file nor a plugin's.
const (
	fromIDE       = "ide"
	fromSDK       = "sdk"
	fromConnector = "connector"
)

// withAdditions ranks the servers that flags and plugins add among those of files. The caller's own
// outrank all but an administrator's; plugins and then connectors come last.
func (r *resolver) withAdditions(servers []*server) ([]*server, error) {
	var own []*server
	for _, name := range r.in.SDKServers {
		own = append(own, sdkServer(name))
	}
	if r.in.IDE {
		editor, err := r.findEditor()
		if err != nil {
			return nil, err
		}
		own = append(own, editor)
	}
	provided, err := r.pluginServers(r.in.PluginDirs, len(r.in.Configs) == 0)
	if err != nil {
		return nil, err
	}
	var connectors []*server
	if r.in.Connectors != nil {
		if connectors, err = readConnectors(*r.in.Connectors); err != nil {
			return nil, err
		}
	}
	for _, s := range slices.Concat(own, connectors) {
		r.refuseSideload(s)
	}
	at := 0
	for at < len(servers) && (servers[at].scope == Enterprise || servers[at].scope == Managed) {
		at++
	}
	return slices.Concat(servers[:at], own, servers[at:], provided, connectors), nil
}

func literalServer(name string, scope Scope, at document.Position, e entry.Entry) *server {
	return &server{name: name, scope: scope, position: at, written: e, expansion: entry.Expansion{Entry: e}}
}

func sdkServer(name string) *server {
	s := literalServer(name, Dynamic, document.Position{File: commandLine}, entry.Entry{Type: entry.SDK})
	s.origin = Origin{Kind: fromSDK, Key: name}
	return s
}

const connectorPrefix = "claude.ai "

// readConnectors reads a list of {name, url, id}, or an object of {url, id} by name, bare or under one key.
func readConnectors(config Config) ([]*server, error) {
	doc, err := document.Parse(config.Path, config.Source, document.Strict)
	if err != nil {
		return nil, err
	}
	list := doc.Root()
	for _, key := range [...]string{"connectors", "mcpServers", "data"} {
		if inner := doc.Root().Get(key); inner.Exists() && inner.Get("url").Kind() != document.String {
			list = inner
		}
	}
	if list.Kind() != document.Array && list.Kind() != document.Object {
		return nil, fault.New(fault.BadFile, "invalid_file", "%s holds %s, not a list of connectors", config.Path, list.Kind()).WithHint(connectorShape)
	}
	var servers []*server
	for _, node := range list.Elements() {
		servers = append(servers, connector(cmp.Or(node.Get("name").Text(), node.Get("display_name").Text(), node.Get("id").Text()), node))
	}
	for _, member := range list.Members() {
		servers = append(servers, connector(member.Name(), member.Value))
	}
	return servers, nil
}

const connectorShape = `write each as {"name": "Slack", "url": "https://…", "id": "…"}`

func connector(name string, node document.Node) *server {
	e := entry.Entry{Type: entry.ClaudeAIProxy, URL: node.Get("url").Text(), ID: node.Get("id").Text()}
	s := literalServer(connectorPrefix+strings.TrimPrefix(name, connectorPrefix), ClaudeAI, node.Position(), e)
	s.origin = Origin{Kind: fromConnector, File: s.position.File, Key: s.name}
	if name == "" || e.URL == "" {
		s.note([]entry.Problem{{Rule: entry.RuleInvalidEntry, Fatal: true, Position: s.position, Message: "a connector needs a name and a url", Fix: connectorShape}})
	}
	return s
}
