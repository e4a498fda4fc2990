package serve

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay/relaytest"
	"mcpbus/internal/watch"
)

var id = relaytest.ID

const (
	callA = `{"name":"mcp__a__t"}`
	// noticeTime is how long after its start a gateway has seen an edit.
	noticeTime = 1500 * time.Millisecond
)

// bench is a gateway with the servers a and b, which each have the tool t.
type bench struct {
	t    *testing.T
	a, b *relaytest.Server
	host *relaytest.End

	mu         sync.Mutex
	configured []watch.Server
	broken     error // of the settings
	refusal    error // of the options of a server that joins
}

func withBench(t *testing.T, test func(t *testing.T, b *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, a: relaytest.NewServer(t), b: relaytest.NewServer(t)}
		b.a.Answer("tools/list", `{"tools":[{"name":"t"}]}`)
		b.b.Answer("tools/list", `{"tools":[{"name":"t"}]}`)
		b.configure(1)
		test(t, b)
	})
}

// configure gives a that edition of its entry, or with 0 none.
func (b *bench) configure(edition int) {
	servers := []watch.Server{{Name: "b", Target: relaytest.Target(b.t, "b", 1)}}
	if edition > 0 {
		servers = append(servers, watch.Server{Name: "a", Target: relaytest.Target(b.t, "a", edition)})
	}
	b.change(func() { b.configured = servers })
}

func (b *bench) change(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

// start serves a legacy host, until the test ends.
func (b *bench) start() {
	host, pipe := relaytest.NewEnd(b.t)
	b.host = host.Listen(nil)
	config := Config{
		Servers: b.configured, MaxMessageBytes: wire.DefaultMaxMessageBytes, Note: func(string, ...any) {}, Report: func(error) {},
		Reread: func() ([]watch.Server, error) {
			b.mu.Lock()
			defer b.mu.Unlock()
			return b.configured, b.broken
		},
		CheckRules: func() error {
			b.mu.Lock()
			defer b.mu.Unlock()
			return b.broken
		},
		Options: func(target *resolve.Target) (conn.Options, error) {
			b.mu.Lock()
			defer b.mu.Unlock()
			return map[string]*relaytest.Server{"a": b.a, "b": b.b}[target.Name()].Options(), b.refusal
		},
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- Gateway(ctx, config, pipe, pipe) }()
	b.host.Ask(0, "initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}}}`)
	b.t.Cleanup(func() {
		stop()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			b.t.Error(err)
		}
	})
}

func holds(t *testing.T, text string, want bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != want {
			t.Errorf("holds %s: %t, want %t, in %s", part, !want, want, text)
		}
	}
}

func TestRequestsWaitAtEachStageOfARestart(t *testing.T) {
	const exitTime, startTime = 4 * time.Second, 4 * time.Second
	for _, after := range []time.Duration{0, exitTime} {
		withBench(t, func(t *testing.T, b *bench) {
			const resources = `{"resources":[{"uri":"x://same"}]}`
			b.b.Answer("resources/list", resources).Answer("tools/call", `{"from":"b"}`).Answer("resources/read", `{"from":"b"}`)
			b.a.Answer("resources/list", resources).Answer("resources/subscribe", `{}`).Slow(0, exitTime)
			b.start()
			b.host.Ask(1, "tools/list", `{}`)
			old := b.a.End()
			b.a.Slow(startTime, 0).Answer("tools/call", `{"from":"a"}`).Answer("resources/read", `{"from":"a"}`)
			b.configure(2)
			time.Sleep(noticeTime + after)

			b.host.Request(2, "tools/call", callA)
			b.host.Request(3, "resources/read", `{"uri":"x://same"}`)
			b.host.Request(4, "tools/call", `{"name":"ReadMcpResourceTool","arguments":{"server":"a","uri":"x://same"}}`)
			b.host.Request(5, "resources/subscribe", `{"uri":"x://same"}`)
			holds(t, b.host.Ask(6, "tools/list", `{}`), true, "mcp__a__t", "mcp__b__t")
			holds(t, b.host.Ask(7, "tools/call", `{"name":"mcp__b__t"}`), true, `"from":"b"`)
			b.host.None()

			time.Sleep(exitTime + startTime)
			b.host.Take(id(2), `"from":"a"`)
			b.host.Take(id(3), `"from":"a"`)
			b.host.Take(id(4), `\"from\":\"a\"`)
			b.host.Take(id(5), `"result"`)
			b.host.Take("tools/list_changed")
			old.None()
		})
	}
}

func TestRestartWaitsForACallInFlight(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.start()
		b.host.Request(1, "tools/call", callA)
		old := b.a.End()
		request := old.Take("tools/call")
		b.configure(2)
		time.Sleep(noticeTime)
		b.host.Request(2, "tools/call", callA)
		old.None()
		if b.a.Dials() != 1 {
			t.Error("the server was restarted under a call")
		}
		old.Reply(request, `{}`)
		b.host.Take(id(1), `"result"`)
		b.a.End().Take("tools/call")
	})
}

func TestRestartGivesUpOnAHungCall(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.start()
		b.host.Request(1, "tools/call", callA)
		b.a.End().Take("tools/call")
		b.configure(2)
		time.Sleep(noticeTime + drainTime)
		b.host.Take(id(1), `"outcome":"unknown"`)
		b.a.End().None("tools/call")
		if b.a.Dials() != 2 {
			t.Error("the server was not restarted")
		}
	})
}

func TestCallThatWaitsForARestart(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*bench)
		want      string
	}{
		"is cancelled":          {func(b *bench) { b.host.Cancel(1) }, ""},
		"meets another edit":    {func(b *bench) { b.a.Slow(5*time.Second, 0); b.configure(3) }, `"result"`},
		"finds its entry gone":  {func(b *bench) { b.configure(0) }, "unknown_tool"},
		"finds its tool gone":   {func(b *bench) { b.a.Answer("tools/list", `{"tools":[]}`) }, "unknown_tool"},
		"finds its server down": {func(b *bench) { b.a.Refuse(errors.New("no such port")) }, "no such port"},
		"finds it left out":     {func(b *bench) { b.change(func() { b.refusal = errors.New("not in the lock") }) }, "unknown_tool"},
	} {
		t.Run(name, func(t *testing.T) {
			withBench(t, func(_ *testing.T, b *bench) {
				b.a.Slow(0, 4*time.Second)
				b.start()
				b.configure(2)
				time.Sleep(noticeTime)
				b.host.Request(1, "tools/call", callA)
				b.host.None()
				b.a.Slow(0, 0)
				c.meanwhile(b)
				time.Sleep(time.Minute)
				if c.want == `"result"` {
					b.a.End().Reply(b.a.End().Take("tools/call"), `{}`)
				}
				if c.want != "" {
					b.host.Take(id(1), c.want)
				}
				b.host.None(id(1))
				b.a.End().None("tools/call")
			})
		})
	}
}

func TestRemovedServerIsNotWaitedFor(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.a.Slow(0, 4*time.Second)
		b.start()
		b.configure(0)
		time.Sleep(noticeTime)
		b.host.Take("tools/list_changed")
		holds(t, b.host.Ask(1, "tools/call", callA), true, "unknown_tool")
	})
}

func TestLostServerIsSubscribedToAgainButNotCalledAgain(t *testing.T) {
	withBench(t, func(_ *testing.T, b *bench) {
		b.a.Answer("resources/list", `{"resources":[{"uri":"x://r"}]}`)
		b.start()
		b.host.Request(1, "resources/subscribe", `{"uri":"x://r"}`)
		b.a.End().Reply(b.a.End().Take("resources/subscribe"), `{}`)
		b.host.Request(2, "tools/call", callA)
		b.a.End().Take("tools/call")
		b.a.End().Close()
		b.host.Take(id(2), `"outcome":"unknown"`)
		time.Sleep(2 * renewEvery)
		b.a.End().Reply(b.a.End().Take("resources/subscribe"), `{}`)
		b.host.Take("resources/updated", "x://r")
		b.a.End().None()
	})
}

func TestQuestionsOfTwoServersWithOneIDGetTheirOwnAnswers(t *testing.T) {
	withBench(t, func(_ *testing.T, b *bench) {
		b.start()
		b.a.End().Request(9, "elicitation/create", `{"message":"of a"}`)
		b.b.End().Request(9, "elicitation/create", `{"message":"of b"}`)
		b.host.Reply(b.host.Take("of b"), `{"action":"decline"}`)
		b.b.End().Take(id(9), "decline")
		b.host.Reply(b.host.Take("of a"), `{"action":"accept"}`)
		b.a.End().Take(id(9), "accept")
	})
}

func TestToolsAreCalledAgainOnceTheSettingsAreMended(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.a.Answer("tools/call", `{}`)
		b.start()
		b.change(func() { b.broken = errors.New("a stray comma") })
		time.Sleep(noticeTime)
		holds(t, b.host.Ask(1, "tools/call", callA), true, "a stray comma", `"outcome":"not_sent"`)
		b.change(func() { b.broken = nil })
		time.Sleep(noticeTime)
		holds(t, b.host.Ask(2, "tools/call", callA), true, `"result"`)
	})
}

func TestBridgeIsListedOnlyWhileThereAreResources(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.start()
		holds(t, b.host.Ask(1, "tools/list", `{}`), false, listBridge, readBridge)
		for _, c := range []struct {
			method, result  string
			bridged, change bool
		}{
			{"resources/list", `{"resources":[{"uri":"x://r"}]}`, true, true},
			{"resources/templates/list", `{"resourceTemplates":[{"uriTemplate":"x://{r}"}]}`, true, false},
			{"resources/list", `{"resources":[]}`, true, false},
			{"resources/templates/list", `{"resourceTemplates":[]}`, false, true},
		} {
			b.b.Answer(c.method, c.result).End().Notify("notifications/resources/list_changed", `{}`)
			time.Sleep(time.Second)
			if told := b.host.TakeAll("tools/list_changed") != nil; told != c.change {
				t.Errorf("after %s the host was told of a change: %t", c.result, told)
			}
			holds(t, b.host.Ask(1, "tools/list", `{}`), c.bridged, listBridge, readBridge)
		}
	})
}

func TestSlowResourcesDoNotHoldUpTheTools(t *testing.T) {
	withBench(t, func(_ *testing.T, b *bench) {
		b.a.Answer("resources/list", "")
		b.start()
		b.host.Request(1, "tools/list", `{}`)
		time.Sleep(resourcesTime)
		b.host.Take(id(1), "mcp__a__t", listBridge)
	})
}

func TestToolsAreOfferedWithoutViews(t *testing.T) {
	withBench(t, func(t *testing.T, b *bench) {
		b.a.Answer("tools/list", `{"tools":[`+
			`{"name":"t","_meta":{"ui":{"resourceUri":"ui://v","visibility":["model","app"]},"ui/resourceUri":"ui://v","x/kept":1}},`+
			`{"name":"refresh","_meta":{"ui":{"resourceUri":"ui://v","visibility":["app"]}}}]}`)
		b.start()
		tools := b.host.Ask(1, "tools/list", `{}`)
		holds(t, tools, true, `{"name":"mcp__a__t","_meta":{"x/kept":1}}`, `{"name":"mcp__b__t"}`)
		holds(t, tools, false, "refresh")
		holds(t, b.host.Ask(2, "tools/call", `{"name":"mcp__a__refresh"}`), true, "tool_denied", "MCP Apps")
		b.a.End().None()
	})
}

func TestServersAreToldOnlyOfWhatIsRouted(t *testing.T) {
	m := &member{extensions: rawjson.Value(`{"x/ours":{}}`)}
	m.caller = call.New(conn.New(relaytest.Target(t, "a", 1), conn.Options{}), call.Options{})
	told := string(m.declare(m.caller.Rules(), rawjson.Value(`{"roots":{"listChanged":true},"sampling":{"tools":{}},"elicitation":{"url":{}},"tasks":{},"novel":{},
		"experimental":{"novel":{}},"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":[]},"x/novel":{}}}`)))
	holds(t, told, true, `"roots":{"listChanged":true},"sampling":{"tools":{}},"elicitation":{"url":{}}`, routeCapability, conn.TasksExtension, "x/ours")
	holds(t, told, false, "novel", "/ui", `"tasks"`)
}

func TestCallPassesWithoutDefaultsAndReturnsAsUTF8(t *testing.T) {
	withBench(t, func(_ *testing.T, b *bench) {
		b.a.Answer("tools/list", `{"tools":[{"name":"t","inputSchema":{"type":"object","required":["n"],"properties":{"n":{"default":1}}}}]}`)
		b.start()
		b.host.Request(1, "tools/call", `{"name":"mcp__a__t","arguments":{}}`)
		b.a.End().Reply(b.a.End().Take(`"arguments":{}`), "{\"text\":\"caf\xe9\"}")
		b.host.Take(id(1), "caf\uFFFD\"")
	})
}
