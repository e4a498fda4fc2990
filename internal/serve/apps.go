package serve

import (
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// The gateway does not offer MCP Apps (io.modelcontextprotocol/ui). A view may call only its own server's tools, by
// their own names. To a host, all our servers are one, and a view's call doesn't say where it comes from.
//
// Many servers describe their views to any client. Their tools are offered as to a host without that extension.

// withoutView returns a tool's _meta less the members that name a view, or nil if it has no others.
func withoutView(meta rawjson.Value) rawjson.Value {
	if meta.Kind() != '{' {
		return meta
	}
	meta = rawjson.With(meta, rawjson.Field{Name: "ui"}, rawjson.Field{Name: "ui/resourceUri"}, rawjson.Field{Name: "openai/outputTemplate"})
	if len(meta) == len("{}") {
		return nil
	}
	return meta
}

// checkVisibility refuses a tool that its server keeps from models.
func checkVisibility(it *item) error {
	visibility := rawjson.Get(it.definition, "_meta", "ui", "visibility")
	if visibility.Kind() != '[' {
		return nil
	}
	for audience := range rawjson.Elements(visibility) {
		if rawjson.String(audience) == "model" {
			return nil
		}
	}
	return fault.New(fault.Blocked, "tool_denied", "tool %q is only for its server's own view, and the gateway does not offer MCP Apps", it.offered).
		WithHint("to use that view, give the server to the host directly").WithOutcome(fault.NotSent)
}
