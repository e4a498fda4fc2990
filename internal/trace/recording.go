package trace

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// Recording is what one server did in a trace, arranged by the request that it was reacting to.
type Recording struct {
	opening   []reaction // what it wrote as it started
	exchanges catalog
	modern    bool
	refusal   *fault.Error // why the client could not connect, if it never did
}

// exchange is a request and what followed from it.
type exchange struct {
	method    string
	id        rawjson.Value
	reactions []reaction
	answered  bool
	settled   bool         // answered, cancelled, crashed or failed
	failure   *fault.Error // what the client made of it, if the server gave no reply that says so
	in        *conversation

	crashAfter *exchange     // the last request that was sent before the crash, if that is a later one
	played     chan struct{} // of such a request: closed once a replay has acted it out
}

// reaction is a notification, question or reply, stray output, stderr or an exit.
type reaction struct {
	kind   string // that of its line, or kindReply
	text   []byte
	status int
}

const kindReply = "reply"

// conversation is the state of one process or connection while a trace is read.
type conversation struct {
	opening []reaction
	open    []*exchange          // the last of them is not settled
	byID    map[string]*exchange // shared with the earlier conversations of its stream, whose failures may come late
	byToken map[string]*exchange
	last    *exchange
	stderr  []byte // its end
	spoke   bool   // a message has come in
	closed  bool
}

// keptStderr is more than an error shows of a server's stderr.
const keptStderr = 8 << 10

// Load reads a server's part of a trace. The name may be empty if the trace has only one.
func Load(source Source, server string) (*Recording, error) {
	r := &Recording{exchanges: catalog{byKey: map[string][]*exchange{}}}
	conversations, servers := map[stream]*conversation{}, map[string]bool{}
	var latest *conversation
	connected, language := false, false
	for line, err := range source.lines() {
		if err != nil {
			return nil, err
		}
		servers[line.Server] = true
		if server != "" && line.Server != server {
			continue
		}
		c := conversations[line.stream()]
		if earlier := c; c == nil || line.Kind == KindStart {
			c = &conversation{byID: map[string]*exchange{}, byToken: map[string]*exchange{}}
			if earlier != nil {
				c.byID = earlier.byID
			}
			conversations[line.stream()], latest = c, c
		}
		switch {
		case line.Kind == KindFailure:
			r.addFailure(c, line)
		case line.Direction == Out:
			r.addSent(c, line)
			language = language || ofLanguageServer(line.parsed)
		default:
			c.addReceived(line)
			connected = connected || len(line.parsed.Result) > 0
		}
	}
	switch err := checkServer(source, server, servers); {
	case len(servers) == 0:
		return nil, fault.New(fault.BadFile, "bad_trace", "%s holds nothing to replay", source.Name).WithHint("record a trace with --trace FILE")
	case err != nil:
		return nil, err
	case language:
		return nil, fault.New(fault.BadFile, "bad_trace", "%s is a trace of a language server, and only MCP servers can be replayed", source.Name).
			WithHint("'mcpbus server trace' shows what passed")
	}
	r.opening = latest.opening
	if connected {
		r.refusal = nil
	}
	for key, recorded := range r.exchanges.byKey {
		r.exchanges.byKey[key] = withoutVainTries(recorded)
	}
	return r, nil
}

// checkServer returns an error unless a name, which may be empty, picks one of the servers of a trace.
func checkServer(source Source, server string, servers map[string]bool) error {
	switch names := slices.Sorted(maps.Keys(servers)); {
	case server == "" && len(names) > 1:
		return fault.New(fault.Usage, "usage", "%s has %d servers: %s", source.Name, len(names), strings.Join(names, ", ")).WithHint("choose one with --server")
	case server != "" && !servers[server]:
		return fault.New(fault.Usage, fault.CodeUnknownServer, "%s has no server %q", source.Name, server).
			WithHint("it has %s", strings.Join(names, ", ")).Suggest(server, names)
	}
	return nil
}

func ofLanguageServer(m wire.Message) bool {
	return strings.HasPrefix(m.Method, "textDocument/") || m.Method == "workspace/symbol" ||
		m.Method == wire.MethodInitialize && rawjson.Get(m.Params, "rootUri") != nil
}

// withoutVainTries drops each attempt at a request that was then repeated, as after an expired session or a wrong
// protocol version.
func withoutVainTries(tries []*exchange) []*exchange {
	// If a slow server exits on server/discover, the initialize that was sent meanwhile fails with it.
	if first := slices.IndexFunc(tries, func(e *exchange) bool { return e.answered }); first > 0 && tries[first].method == wire.MethodInitialize {
		tries = tries[first:]
	}
	last := len(tries) - 1
	for last >= 0 && !tries[last].settled {
		last--
	}
	if last < 0 {
		return tries
	}
	later := slices.DeleteFunc(tries[last+1:], func(e *exchange) bool { return e.failure == nil })
	return append(slices.DeleteFunc(tries[:last+1], func(e *exchange) bool { return !e.settled }), later...)
}

func (r *Recording) addSent(c *conversation, line *Line) {
	switch m := line.parsed; {
	case line.Kind == KindClose:
		c.closed = true
	case m.IsRequest():
		e := &exchange{method: m.Method, id: m.ID.Clone(), in: c}
		r.exchanges.add(matchKey(m), e)
		c.open, c.last, c.byID[idKey(m.ID)] = append(c.open, e), e, e
		if token := progressToken(m); token != nil {
			c.byToken[string(token)] = e
		}
		r.modern = r.modern || m.Method != wire.MethodDiscover && rawjson.Get(m.Params, "_meta", mcp.MetaKeyProtocolVersion) != nil
	case m.Method == wire.MethodCancelled:
		if e := c.byID[idKey(rawjson.Get(m.Params, "requestId"))]; e != nil {
			e.settled = true
		}
	}
}

func (r *Recording) addFailure(c *conversation, line *Line) {
	failure, e := fault.Decode(line.Failure), c.byID[idKey(line.Request)]
	switch {
	case failure == nil:
	case line.Request == nil && failure.ExitStatus == nil:
		r.refusal = failure
	case line.Request != nil && e != nil:
		if failure.Stderr == "" {
			failure.Stderr = string(e.in.stderr)
		}
		// The client repeats these by itself. Whether it repeats any other depends on --retry.
		again := e.prepares() || failure.Outcome == fault.NotSent && failure.HTTPStatus != http.StatusTooManyRequests
		e.failure, e.settled = failure, failure.ExitStatus != nil || !again
	}
}

// prepares reports whether the request is a handshake or a listing, which the client sends without being asked to.
func (e *exchange) prepares() bool {
	return e.method == wire.MethodInitialize || e.method == wire.MethodDiscover || strings.HasSuffix(e.method, "/list")
}

func (e *exchange) awaited() bool { return !e.settled && e.failure == nil }

func (c *conversation) addReceived(line *Line) {
	if line.Kind == KindStderr {
		c.stderr = append(c.stderr, line.Text...)
		c.stderr = c.stderr[max(0, len(c.stderr)-keptStderr):]
	}
	if c.closed && line.Kind != KindMessage || line.Kind == KindHTTP || line.Kind == KindExit && line.ExitStatus == nil {
		return
	}
	did, m := reaction{kind: line.Kind, text: line.Message}, line.parsed
	if line.Kind == KindExit {
		did.status = *line.ExitStatus
	} else if line.Kind != KindMessage {
		did.text = []byte(line.Text)
	}
	// What comes before the first message belongs to the start, whichever handshake the client then tries.
	c.spoke = c.spoke || line.Kind == KindMessage
	if !c.spoke || c.last == nil {
		c.opening = append(c.opening, did)
		return
	}
	for len(c.open) > 0 && !c.open[len(c.open)-1].awaited() {
		c.open = c.open[:len(c.open)-1]
	}
	cause := c.last
	if len(c.open) > 0 {
		cause = c.open[len(c.open)-1]
	}
	switch {
	case line.Kind == KindExit:
		c.crashed(did, cause)
	case line.Kind == KindMessage && m.IsReply():
		if m.HasID() {
			cause, did.kind = c.byID[idKey(m.ID)], kindReply
			if cause == nil || !cause.awaited() {
				return // it came after its request was cancelled
			}
		}
		cause.answered, cause.settled = true, true
	case m.Method == wire.MethodProgress:
		if e := c.byToken[string(rawjson.Get(m.Params, "progressToken"))]; e != nil && e.awaited() {
			cause = e
		}
	}
	cause.reactions = append(cause.reactions, did)
}

// crashed records the exit for each open request other than the one that caused it, and closes them all.
func (c *conversation) crashed(exit reaction, cause *exchange) {
	c.last.played = make(chan struct{})
	for _, e := range slices.DeleteFunc(c.open, func(e *exchange) bool { return !e.awaited() }) {
		if e != cause && e.method != wire.MethodDiscover {
			e.reactions = append(e.reactions, exit)
		}
		e.settled = true
		if e != c.last {
			e.crashAfter = c.last
		}
	}
	c.open = nil
}

func progressToken(request wire.Message) rawjson.Value {
	return rawjson.Get(request.Params, "_meta", "progressToken")
}
