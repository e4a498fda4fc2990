package serve

import (
	"context"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/serve/relay"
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

// bridgeTools returns those that the host is offered now.
func (g *gateway) bridgeTools(ctx context.Context) (tools []rawjson.Value) {
	for _, definition := range [...]rawjson.Value{rawjson.Value(listDefinition), rawjson.Value(readDefinition)} {
		if name := rawjson.GetString(definition, "name"); g.Filter.permit(name) == nil {
			tools = append(tools, definition)
		}
	}
	if tools == nil {
		return nil
	}
	bridged := g.hasResources(ctx)
	g.bridged.Store(&bridged)
	if !bridged {
		return nil
	}
	return tools
}

// resourcesTime is how long a list of tools waits to learn whether there are resources.
const resourcesTime = time.Second

// hasResources reports whether some server lists a resource or a template. Many declare the capability and have none.
// One that is slow to list them is taken to have some.
func (g *gateway) hasResources(ctx context.Context) bool {
	ctx, stop := context.WithTimeout(ctx, resourcesTime)
	defer stop()
	for _, kind := range [...]conn.ListKind{conn.Resources, conn.Templates} {
		all, err := g.survey(ctx, kind, recent)
		if err != nil || slices.ContainsFunc(all, func(one surveyed) bool { return len(one.offered()) > 0 }) {
			return true
		}
	}
	return false
}

// followResources tells the host that its tools have changed, when the first resource comes or the last one goes.
func (g *gateway) followResources() {
	for backoff.Sleep(g.life, recent) {
		select {
		case <-g.life.Done():
			return
		case <-g.resourcesChanged:
		}
		if bridged := g.bridged.Load(); bridged != nil && *bridged != g.hasResources(g.life) && g.life.Err() == nil {
			g.bridged.Store(new(!*bridged))
			g.announce("tools")
		}
	}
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
	// A copy of the call is sent as resources/read, while the host still sees a tool call.
	answered := relay.Call{Modern: call.Modern, Method: call.Method}
	value, err := run(ctx, call, rawjson.Get(call.Params, "arguments"))
	if isRestarting(err) {
		return nil, err
	}
	result := textResult(string(value))
	if err != nil {
		failure := fault.From(err)
		result = rawjson.With(textResult(failure.WithHints()), rawjson.Field{Name: "isError", Value: rawjson.Value("true")})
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
		names = append(names, m.name)
		if entry.Normalize(m.name) == name {
			return m, nil
		}
	}
	return nil, fault.New(fault.Usage, fault.CodeUnknownServer, "there is no server %q", name).WithHint("the servers are: %s", strings.Join(names, ", "))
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
		listing := catalog.Listing{Target: one.caller.Rules(), Kind: conn.Resources}
		for _, it := range one.offered() {
			if it.refusal == nil {
				listing.Items = append(listing.Items, it.definition)
			}
		}
		if isRestarting(one.err) && one.connection == nil {
			return nil, one.err // what it has was never known
		}
		if len(listing.Items) > 0 {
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
	uri = strings.TrimPrefix(uri, m.aliasPrefix())
	if err := m.permitURI(ctx, uri); err != nil {
		return nil, err
	}
	release, err := m.hold()
	if err != nil {
		return nil, err
	}
	defer release()
	call.Method = "resources/read"
	m.prepare(call, rawjson.Field{Name: "name"}, rawjson.Field{Name: "arguments"}, rawjson.Field{Name: "uri", Value: rawjson.Quote(uri)})
	var contents rawjson.Value
	_, err = m.upstream.ForwardBy(ctx, call, func(ctx context.Context, request conn.Request, _ conn.Sender) (rawjson.Value, error) {
		result, err := m.upstream.Session.Do(ctx, request)
		contents = g.Store.SaveBlobs(result)
		return nil, err
	})
	return contents, err
}
