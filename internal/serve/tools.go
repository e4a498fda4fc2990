package serve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay"
)

// permit returns why a tool is neither listed nor callable, or nil.
func (m *member) permit(it *item) error {
	if err := m.gateway.Filter.permit(m.namesOf(it)...); err != nil {
		return err
	}
	if err := m.caller.Permit(it.own); err != nil {
		return err
	}
	return cmp.Or(it.hidden, it.refusal)
}

// takeRules applies the permission rules of a new reading of the configuration, and reports whether that changes the
// list of tools.
func (m *member) takeRules(target *resolve.Target) bool {
	before := m.caller.SetRules(target)
	tools, _, _ := m.last(conn.Tools, 0)
	return slices.ContainsFunc(tools.items, func(it *item) bool { return (before.ToolDenial(it.own) == "") != (target.ToolDenial(it.own) == "") })
}

func (g *gateway) offerTool(m *member, it *item) rawjson.Value {
	if err := m.permit(it); err != nil {
		if err == it.refusal { //nolint:errorlint // the very value, not its kind
			g.noteOnce("left out: " + err.Error())
		}
		return nil
	}
	fields := []rawjson.Field{{Name: "name", Value: rawjson.Quote(it.offered)}, {Name: "_meta", Value: withoutView(rawjson.Get(it.definition, "_meta"))}}
	if it.tool.TaskSupport == "required" || it.tool.TaskSupport == "optional" {
		fields = append(fields, rawjson.Field{Name: "execution"}) // to the host it is a plain call
	}
	// The stand-in for a large result would fail the schema. A legacy host refuses the whole list for one that isn't an object's.
	if g.MaxTokens > 0 || !m.service.modern && rawjson.GetString(it.definition, "outputSchema", "type") != "object" {
		fields = append(fields, rawjson.Field{Name: "outputSchema"})
	}
	return rawjson.With(it.definition, fields...)
}

// find returns the tool or prompt that the host means. It waits only for servers that could have it, and tries
// one that is down, so that the error is the server's own.
func (g *gateway) find(ctx context.Context, kind conn.ListKind, offered string) (*member, *item, error) {
	var failure error
	var known []string
	for _, maxAge := range [...]time.Duration{anyAge, recent} {
		for _, m := range g.all() {
			if !strings.HasPrefix(offered, m.prefix) {
				continue
			}
			l, err := m.reach(ctx, kind, maxAge)
			if isRestarting(err) {
				return nil, nil, err
			}
			if err != nil {
				failure = err
				if last, _, _ := m.last(kind, 0); last.byOffered[offered] != nil {
					break // it keeps its claim, as in a list, so the call never goes to a namesake
				}
				continue
			}
			if it := l.byOffered[offered]; it != nil {
				return m, it, nil
			}
			for _, it := range l.items {
				if maxAge == recent && it.refusal == nil && (it.tool == nil || m.permit(it) == nil) {
					known = append(known, it.offered)
				}
			}
		}
		if failure != nil {
			return nil, nil, fault.From(failure).WithOutcome(fault.NotSent)
		}
	}
	what := strings.TrimSuffix(kind.Member, "s")
	return nil, nil, fault.New(fault.Usage, "unknown_"+what, "there is no %s %q", what, offered).Suggest(offered, known).WithOutcome(fault.NotSent)
}

// reach lists for a request that needs this very server, and so tries to connect if it is down.
func (m *member) reach(ctx context.Context, kind conn.ListKind, maxAge time.Duration) (l *listing, err error) {
	if !m.edited() {
		l, err = m.reachNow(ctx, kind, maxAge)
	}
	if m.edited() {
		return nil, m.restarting()
	}
	return l, err
}

func (m *member) reachNow(ctx context.Context, kind conn.ListKind, maxAge time.Duration) (*listing, error) {
	if l, _, good := m.last(kind, maxAge); good {
		return l, nil
	}
	hadTried := isClosed(m.tried)
	down := m.down(ctx)
	if down != nil && (!hadTried || isRecursion(down)) {
		return nil, down
	}
	before, _, _ := m.last(conn.Tools, 0)
	l, err := m.listing(ctx, kind, maxAge)
	if err == nil && (down != nil || l.connection != before.connection) {
		m.retryNow()
	}
	return l, err
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func (g *gateway) callTool(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	if err := g.rulesUnknown.Load(); err != nil {
		return nil, err
	}
	name := rawjson.GetString(call.Params, "name")
	if name == listBridge || name == readBridge {
		return g.callBridge(ctx, call, name)
	}
	m, it, err := g.find(ctx, conn.Tools, name)
	if err == nil {
		err = m.permit(it)
	}
	if err != nil {
		return nil, err
	}
	release, err := m.hold()
	if err != nil {
		return nil, err
	}
	defer release()
	call.ReadOnly = it.tool.ReadOnly
	m.prepare(call, rawjson.Field{Name: "name", Value: rawjson.Quote(it.own)}, rawjson.Field{Name: "task"})
	result, err := m.upstream.ForwardBy(ctx, call, func(ctx context.Context, request conn.Request, usual conn.Sender) (rawjson.Value, error) {
		result, err := m.caller.Forward(ctx, it.tool, request, usual)
		return call.Complete(result), err
	})
	if err != nil {
		return nil, err
	}
	if !call.Modern && conn.ResultType(result) != "" {
		result = withStructureAsText(result)
	}
	return g.limit(call, result), nil
}

// withStructureAsText makes a modern result fit for a legacy host, whose structuredContent must be an object.
func withStructureAsText(result rawjson.Value) rawjson.Value {
	structure := rawjson.Get(result, "structuredContent")
	if structure == nil || structure.Kind() == '{' {
		return result
	}
	content := slices.AppendSeq(slices.Collect(rawjson.Elements(rawjson.Get(result, "content"))), rawjson.Elements(rawjson.Get(textResult(string(structure)), "content")))
	return rawjson.With(result, rawjson.Field{Name: "structuredContent"}, rawjson.Field{Name: "content", Value: rawjson.Array(content)})
}

// limit returns a tool's result, or if it is too large, saves it and returns one that says where.
func (g *gateway) limit(call *relay.Call, result rawjson.Value) rawjson.Value {
	if g.MaxTokens == 0 || conn.NeedsInput(result) {
		return result
	}
	standIn, saved := g.Store.Limit(result, g.MaxTokens)
	if !saved {
		return result
	}
	return call.Complete(rawjson.With(textResult(string(standIn)), rawjson.Field{Name: "isError", Value: rawjson.Get(result, "isError")}))
}

func textResult(text string) rawjson.Value {
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(text))
}

func (g *gateway) findPrompt(ctx context.Context, offered string) (*member, *item, error) {
	m, it, err := g.find(ctx, conn.Prompts, offered)
	if err == nil {
		err = it.refusal
	}
	return m, it, err
}

func (g *gateway) getPrompt(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	m, it, err := g.findPrompt(ctx, rawjson.GetString(call.Params, "name"))
	if err != nil {
		return nil, err
	}
	return m.forward(ctx, call, rawjson.Field{Name: "name", Value: rawjson.Quote(it.own)})
}

// complete asks the server whose prompt or template is being filled in.
func (g *gateway) complete(ctx context.Context, call *relay.Call) (result rawjson.Value, err error) {
	ref := rawjson.Get(call.Params, "ref")
	var m *member
	key, own := "uri", ""
	if rawjson.GetString(ref, "type") == "ref/prompt" {
		var it *item
		if m, it, err = g.findPrompt(ctx, rawjson.GetString(ref, "name")); err == nil {
			key, own = "name", it.own
		}
	} else {
		m, own, err = g.route(ctx, call, rawjson.GetString(ref, "uri"))
		if err == nil {
			err = m.permitURI(ctx, own)
		}
	}
	if err != nil {
		return nil, err
	}
	if info, err := m.upstream.Session.Info(ctx); err == nil && !info.Declares("completions") {
		return call.Complete(rawjson.Value(`{"completion":{"values":[]}}`)), nil
	}
	return m.forward(ctx, call, rawjson.Field{Name: "ref", Value: rawjson.With(ref, rawjson.Field{Name: key, Value: rawjson.Quote(own)})})
}
