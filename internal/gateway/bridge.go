package gateway

import (
	"context"
	"strings"

	"mcpbus/internal/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/relay"
	"mcpbus/internal/resolve/entry"
)

// The bridge tools give resources to a host that only knows tools.
const (
	listBridge = "ListMcpResourcesTool"
	readBridge = "ReadMcpResourceTool"

	listDefinition = `{"name":"` + listBridge + `","description":"List the resources of every connected MCP server, or of one. Each names its server.",` +
		`"inputSchema":{"type":"object","properties":{"server":{"type":"string","description":"List only this server's resources."}}},` +
		`"annotations":{"readOnlyHint":true}}`
	readDefinition = `{"name":"` + readBridge + `","description":"Read a resource from an MCP server. Binary content is saved to the file that blobSavedTo names.",` +
		`"inputSchema":{"type":"object","properties":{"server":{"type":"string","description":"The server that has the resource."},` +
		`"uri":{"type":"string","description":"The resource's URI."}},"required":["server","uri"]},"annotations":{"readOnlyHint":true}}`
)

func (g *gateway) bridgeTools() (tools []rawjson.Value) {
	for _, definition := range [...]rawjson.Value{rawjson.Value(listDefinition), rawjson.Value(readDefinition)} {
		if name := rawjson.GetString(definition, "name"); g.Filter.permit(name) == nil {
			tools = append(tools, definition)
		}
	}
	return tools
}

// callBridge runs a bridge tool. What goes wrong in it is a result, which a model gets to read.
func (g *gateway) callBridge(ctx context.Context, call *relay.Call, name string) (rawjson.Value, error) {
	if err := g.Filter.permit(name); err != nil {
		return nil, err
	}
	run := g.listForBridge
	if name == readBridge {
		run = g.readForBridge
	}
	// Reading turns the call into another, which it is not to the host.
	answered := relay.Call{Modern: call.Modern, Method: call.Method}
	value, err := run(ctx, call, rawjson.Get(call.Params, "arguments"))
	result := textResult(string(value))
	if err != nil {
		failure := fault.From(err)
		result = rawjson.With(textResult(strings.TrimSuffix(failure.Message+"; "+failure.Hint, "; ")), rawjson.Field{Name: "isError", Value: rawjson.Value("true")})
	}
	return g.limit(&answered, answered.Complete(result)), nil
}

// namedMember takes a server's name as it is configured, or as it stands in its tools' names.
func (g *gateway) namedMember(name string) (*member, error) {
	if m := g.member(name); m != nil {
		return m, nil
	}
	var names []string
	for _, m := range g.all() {
		if names = append(names, m.name); entry.Normalize(m.name) == name {
			return m, nil
		}
	}
	return nil, fault.New(fault.Usage, "unknown_server", "there is no server %q", name).WithHint("the servers are: %s", strings.Join(names, ", "))
}

func (g *gateway) listForBridge(ctx context.Context, _ *relay.Call, args rawjson.Value) (rawjson.Value, error) {
	var all survey
	var err error
	if name := rawjson.GetString(args, "server"); name == "" {
		all, err = g.survey(ctx, conn.Resources, recent)
	} else {
		all = make(survey, 1)
		if all[0].member, err = g.namedMember(name); err == nil {
			all[0].listing, err = all[0].reach(ctx, conn.Resources, recent)
		}
	}
	if err != nil {
		return nil, err
	}
	var listings []catalog.Listing
	for _, one := range all {
		listing := catalog.Listing{Target: one.rules.Load(), Kind: conn.Resources}
		for _, it := range one.items {
			listing.Items = append(listing.Items, it.definition)
		}
		if one.err == nil {
			listings = append(listings, listing)
		}
	}
	return catalog.Array(listings), nil
}

func (g *gateway) readForBridge(ctx context.Context, call *relay.Call, args rawjson.Value) (rawjson.Value, error) {
	name, uri := rawjson.GetString(args, "server"), rawjson.GetString(args, "uri")
	if name == "" || uri == "" {
		return nil, fault.New(fault.Usage, "usage", `give "server" and "uri", both as strings`).WithHint("%s shows them", listBridge)
	}
	m, err := g.namedMember(name)
	if err != nil {
		return nil, err
	}
	call.Method = "resources/read"
	m.prepare(call, rawjson.Field{Name: "name"}, rawjson.Field{Name: "arguments"}, rawjson.Field{Name: "uri", Value: rawjson.Quote(strings.TrimPrefix(uri, m.aliasPrefix()))})
	var contents rawjson.Value
	_, err = m.upstream.ForwardBy(ctx, call, func(ctx context.Context, request conn.Request, _ relay.Sender) (rawjson.Value, error) {
		result, err := m.upstream.Session.Do(ctx, request)
		contents = g.Store.SaveBlobs(result)
		return nil, err
	})
	return contents, err
}
