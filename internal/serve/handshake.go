package serve

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay"
	"mcpbus/internal/watch"
)

// The servers come and go, so the gateway declares whatever any of them may have.
const declared = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},` +
	`"completions":{},"logging":{},"extensions":{"` + skillsExtension + `":{}}}`

func discovery(instructions rawjson.Value) rawjson.Value {
	return rawjson.Object(
		rawjson.Field{Name: "supportedVersions", Value: rawjson.MustMarshal(mcp.ValidProtocolVersions)},
		rawjson.Field{Name: "capabilities", Value: rawjson.Value(declared)},
		rawjson.Field{Name: "instructions", Value: instructions},
		rawjson.Field{Name: "_meta", Value: rawjson.Object(rawjson.Field{Name: mcp.MetaKeyServerInfo, Value: conn.Implementation()})})
}

func initialization(call *relay.Call, instructions rawjson.Value) rawjson.Value {
	agreed := rawjson.GetString(call.Params, "protocolVersion")
	if !slices.Contains(mcp.ValidProtocolVersions, agreed) || mcp.IsModernProtocol(agreed) {
		agreed = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	}
	return rawjson.Object(
		rawjson.Field{Name: "protocolVersion", Value: rawjson.Quote(agreed)},
		rawjson.Field{Name: "capabilities", Value: rawjson.Value(declared)},
		rawjson.Field{Name: "serverInfo", Value: conn.Implementation()},
		rawjson.Field{Name: "instructions", Value: instructions})
}

// instructionsTime is how long the handshake waits for the servers. Some hosts give the gateway 10 s in all.
const instructionsTime = 5 * time.Second

// instructions joins those of the servers, each under its name.
func (g *gateway) instructions(ctx context.Context) rawjson.Value {
	waiting, stop := context.WithTimeout(ctx, instructionsTime)
	defer stop()
	var sections []string
	for _, m := range g.all() {
		select {
		case <-m.met:
		case <-waiting.Done():
		}
		if !isClosed(m.met) && ctx.Err() == nil {
			g.Note("server %q has not connected within %s, so the host does without any instructions of it; 'mcpbus server start' has it ready", m.name, instructionsTime)
		}
		m.mu.Lock()
		text := m.instructions
		m.mu.Unlock()
		if text == "" {
			continue
		}
		if g.Lock != nil {
			if err := g.Lock.CheckInstructions(m.name, text, lock.MachineOf(m.upstream.Session)); err != nil {
				g.noteOnce("left out: " + err.Error())
				continue
			}
		}
		sections = append(sections, fmt.Sprintf("# Server %q, whose tools and prompts are named %sNAME\n\n%s", m.name, m.prefix, text))
	}
	if sections == nil {
		return nil
	}
	return rawjson.Quote(strings.Join(sections, "\n\n"))
}

func refusalWith(code int, message string, data ...rawjson.Field) error {
	return conn.RPCFailure(rawjson.With(wire.ErrorObject(code, message), rawjson.Field{Name: "data", Value: rawjson.Object(data...)}))
}

// admit refuses a request that is malformed, in a version that we don't speak, or from a gateway that would start
// itself again.
func (g *gateway) admit(call *relay.Call) error {
	if call.Modern && call.Version != mcp.LATEST_PROTOCOL_VERSION {
		return refusalWith(mcp.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version",
			rawjson.Field{Name: "supported", Value: rawjson.MustMarshal(mcp.ValidProtocolVersions)},
			rawjson.Field{Name: "requested", Value: rawjson.Quote(call.Version)})
	}
	if call.Modern && call.Capabilities.Kind() != '{' {
		return conn.RPCError(mcp.INVALID_PARAMS, "_meta lacks the object "+mcp.MetaKeyClientCapabilities)
	}
	route := routeIn(call.Capabilities)
	if len(route) > maxGateways || len(route) > 0 && slices.ContainsFunc(g.Servers, func(server watch.Server) bool {
		return server.Target != nil && slices.Contains(route, markOf(server.Target))
	}) {
		return refusalWith(mcp.INVALID_REQUEST, "this is the gateway itself, which does not serve itself", rawjson.Field{Name: "code", Value: rawjson.Quote(codeRecursion)})
	}
	return nil
}

// A gateway tells each server that it starts which entries the request came through, as an experimental client
// capability. Unlike a variable, that passes through wrappers and kept-alive connections. A gateway that finds one of
// those entries among its own servers would start itself again, so it refuses before starting anything.
const (
	routeCapability = "mcpbus/gateway"
	codeRecursion   = "gateway_recursion"
	maxGateways     = 8
)

func markOf(target *resolve.Target) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(target.Record().Source+"\x00"+target.Name())))
}

func routeIn(capabilities rawjson.Value) (route []string) {
	if !bytes.Contains(capabilities, []byte(routeCapability)) {
		return nil
	}
	for mark := range rawjson.Elements(rawjson.Get(capabilities, "experimental", routeCapability, "route")) {
		route = append(route, rawjson.String(mark))
	}
	return route
}

func isRecursion(err error) bool {
	return conn.RPCCode(err) != 0 && rawjson.GetString(fault.From(err).RPC, "data", "code") == codeRecursion
}

const skillsExtension = "io.modelcontextprotocol/skills"

// declare returns the capabilities that a server is told of. Of the host's, it gets only those whose messages the
// gateway routes. Tasks are ours to follow.
func (m *member) declare(target *resolve.Target, host rawjson.Value) rawjson.Value {
	var fields []rawjson.Field
	for name, value := range rawjson.Members(host) {
		if name := rawjson.String(name); name == "roots" || name == "sampling" || name == "elicitation" {
			fields = append(fields, rawjson.Field{Name: name, Value: value})
		}
	}
	if !target.Entry().Remote() {
		route := rawjson.Object(rawjson.Field{Name: "route", Value: rawjson.MustMarshal(append(routeIn(host), markOf(target)))})
		fields = append(fields, rawjson.Field{Name: "experimental", Value: rawjson.Object(rawjson.Field{Name: routeCapability, Value: route})})
	}
	fields = append(fields, rawjson.Field{Name: "extensions", Value: rawjson.With(m.extensions,
		rawjson.Field{Name: conn.TasksExtension, Value: rawjson.Value("{}")},
		rawjson.Field{Name: skillsExtension, Value: rawjson.Get(host, "extensions", skillsExtension)})})
	return rawjson.With(rawjson.Object(fields...), m.own...)
}
