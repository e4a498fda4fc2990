package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve/entry"
)

const (
	protocolHandshake    = "protocol.handshake"
	protocolEras         = "protocol.eras"
	protocolCapabilities = "protocol.capabilities"
	protocolPaging       = "protocol.paging"
	protocolReplies      = "protocol.replies"
	protocolLatency      = "protocol.latency"
)

// The codes of protocol violations. The first four come from conn, with a whole sentence as their example.
const (
	violationUnmatched    = "unmatched_reply"
	violationStringID     = "id_as_string"
	violationContentType  = "wrong_content_type"
	violationVersion      = "version_refused"
	violationEnvelope     = "envelope"
	violationBoth         = "result_and_error"
	violationErrorShape   = "error_shape"
	violationNoID         = "no_id"
	violationTwice        = "answered_twice"
	violationNull         = "null_in_list"
	violationModernResult = "modern_result"
)

const (
	fixIDs      = "give each reply the id of its request, with the same value and type"
	fixByTrace  = "record the exchange with --trace FILE, and see the server's log"
	slowRequest = 2 * time.Second
)

// listing is the outcome of reading one catalog.
type listing struct {
	conn.ListKind
	items   []rawjson.Value
	failure *fault.Error
	took    time.Duration
}

// readLists reads the tools, which come first in the result, and whatever else the server declares.
func (e *exam) readLists(ctx context.Context) []listing {
	var lists []listing
	for i, catalog := range []conn.ListKind{conn.Tools, conn.Resources, conn.Templates, conn.Prompts, conn.Skills} {
		if i > 0 && !e.info.Declares(catalog.Capability...) {
			continue
		}
		began := time.Now()
		items, err := e.session.List(ctx, catalog)
		lists = append(lists, listing{catalog, items, e.failure(err), time.Since(began)})
		if err != nil && (fault.From(err).ExitStatus != nil || fault.From(err).Kind == fault.Timeout || refusesCredentials(fault.From(err))) {
			break // the rest would fare no better
		}
	}
	return lists
}

// checkHandshake gets a failure only if no earlier step has reported it.
func (e *exam) checkHandshake(failure *fault.Error, took time.Duration) {
	if failure != nil && e.heard.summary().echoes {
		e.fail(protocolHandshake, "it echoes what it is sent").
			fix("check that the command is an MCP server, and has no terminal between, as docker run -t and ssh -t make")
	} else if failure != nil {
		check := e.failWith(protocolHandshake, failure, fixByTrace).took(took).detail(lastLines(failure.Stderr, tailLines)...)
		if e.entry.Type == entry.Stdio && failure.Kind == fault.Timeout {
			check.Fix = cmp.Or(e.heard.summary().framingFix(), check.Fix)
		}
	}
	if e.info.Result == nil {
		return
	}
	name, version := rawjson.GetString(e.info.ServerInfo, "name"), rawjson.GetString(e.info.ServerInfo, "version")
	e.pass(protocolHandshake, "%s speaks %s", e.clip(cmp.Or(name, "it")+" "+version), e.info.ProtocolVersion).took(took)
	if violation := e.heard.example("unknown_version"); violation != "" {
		e.fail(protocolHandshake, "%s", violation).
			fix("answer with the client's version, or another that was published: hosts hang up on one that they don't know")
	}
	method, required := wire.MethodInitialize, [][]string{{"capabilities"}, {"serverInfo", "name"}, {"serverInfo", "version"}}
	if e.info.Modern {
		method, required = wire.MethodDiscover, required[:1]
	}
	for _, path := range required {
		if rawjson.Get(e.info.Result, path...) == nil {
			e.warn(protocolHandshake, "its reply to %s lacks %s", method, strings.Join(path, ".")).fix("add it: strict clients refuse the reply")
		}
	}
}

// checkEras says how clients of the other era fare. The first connection must be closed.
func (e *exam) checkEras(ctx context.Context) {
	const fix = "answer a method that it doesn't know with the error -32601; updating its SDK usually does that"
	heard := e.heard.summary()
	switch {
	case e.options.ProtocolVersion != "":
		e.omit(protocolEras)
	case e.info.Modern:
		session := conn.New(e.Target, e.options)
		defer session.Close()
		if legacy, err := session.TryLegacy(ctx); err != nil {
			e.warn(protocolEras, "modern only: a client that starts with initialize can't connect").detail(e.failure(err).Message).
				fix("serve initialize too, until every host that matters speaks %s", e.info.ProtocolVersion)
		} else {
			e.legacyVersion = legacy.ProtocolVersion
			e.pass(protocolEras, "both: %s, and %s for clients that start with initialize", e.info.ProtocolVersion, legacy.ProtocolVersion)
		}
	case heard.starts > 1:
		e.warn(protocolEras, "legacy, and it exits when it meets %s, so a modern client must start it twice", wire.MethodDiscover).fix(fix)
	case heard.probed && !heard.probeAnswered && e.info.Transport != entry.HTTP && e.info.Transport != entry.SSE:
		e.warn(protocolEras, "legacy, and it never answers %s, so a modern client waits before it tries initialize", wire.MethodDiscover).fix(fix)
	case len(heard.probeError) > 0:
		e.pass(protocolEras, "legacy: it refuses %s with error %d, and modern clients fall back to initialize", wire.MethodDiscover, wire.ErrorCode(heard.probeError))
	default:
		e.pass(protocolEras, "legacy: modern clients fall back to initialize")
	}
}

func (e *exam) checkLists(lists []listing) {
	var served, paged []string
	found := flaws{&e.report, map[flaw]*Check{}}
	for _, list := range lists {
		declared, capability := e.info.Declares(list.Capability...), list.Capability[len(list.Capability)-1]
		switch failure := list.failure; {
		case failure == nil && declared:
			served = append(served, phrase.Count(len(list.items), strings.TrimSuffix(strings.Replace(list.Member, "resourceT", "t", 1), "s")))
		case failure == nil && len(list.items) > 0:
			e.fail(protocolCapabilities, "it serves %s, but doesn't declare the capability, so hosts never ask", list.Method).
				fix(`add "%s": {} to its capabilities`, capability)
		case failure == nil, refusesCredentials(failure) && e.entry.Remote():
		case failure.Code == "list_too_long":
			e.failWith(protocolPaging, failure, "").Message = list.Method + ": " + failure.Message
		case conn.RPCCode(failure) == mcp.METHOD_NOT_FOUND:
			e.fail(protocolCapabilities, "it declares %s, but has no method %s", capability, list.Method).fix("serve it, or stop declaring %s", capability)
		default:
			e.failWith(protocolCapabilities, failure, fixByTrace).took(list.took).
				detail(lastLines(failure.Stderr, tailLines)...).Message = list.Method + " failed: " + failure.Message
		}
		if list.failure != nil && e.failed(protocolCapabilities) && (list.failure.Kind != fault.RPC || list.Method == conn.Tools.Method) {
			e.unusable = true
		}
		e.checkItems(found, list)
		if violation := e.heard.example("repeated_cursor:" + list.Member); violation != "" {
			e.fail(protocolPaging, "%s", violation).
				fix("leave out nextCursor on the last page: a client that follows it never finishes")
		} else if pages := e.heard.requests(list.Method); pages > 1 && list.failure == nil {
			paged = append(paged, fmt.Sprintf("%s ends after %d pages", list.Method, pages))
		}
	}
	if lists[len(lists)-1].failure != nil && len(served) == 0 {
		return
	}
	e.passUnlessNoted(protocolCapabilities, "it serves what it declares: %s", cmp.Or(strings.Join(served, ", "), "no list"))
	e.passUnlessNoted(protocolPaging, "%s", cmp.Or(strings.Join(paged, "; "), "each list is one page"))
}

// checkItems looks for what each resource, template and prompt must have. Tools have checks of their own.
func (e *exam) checkItems(found flaws, list listing) {
	if list.Method == conn.Tools.Method || list.Method == conn.Skills.Method {
		return
	}
	for i, item := range list.items {
		for _, member := range slices.Compact([]string{list.Key, "name"}) {
			if rawjson.Get(item, member).Kind() != '"' {
				found.note(flaw{protocolReplies, Warn, "an item lacks a member that the protocol requires, for which strict clients refuse its whole list",
					"give it that member, as a string"}, "%s: item %d: %s", list.Method, i+1, member)
			}
		}
	}
}

func (e *exam) checkLatency(ctx context.Context) {
	if e.unusable || e.failed(networkLogin) {
		return
	}
	if !e.info.Modern { // which has no ping
		limited, stop := within(ctx, sidePatience)
		defer stop()
		_, err := e.session.Do(limited, conn.Request{Method: "ping"})
		e.answersPing = err == nil
		if err != nil {
			e.warn(protocolLatency, "ping failed: %s", e.failure(err).Message).fix("answer ping with {}: some hosts take a server that doesn't for dead")
		}
	}
	switch heard := e.heard.summary(); {
	case heard.slowest > slowRequest:
		e.warn(protocolLatency, "%s is slow", heard.slowestMethod).took(heard.slowest).fix("build the list once: a host asks for it at every start")
	case heard.slowest > 0:
		e.pass(protocolLatency, "the slowest request").took(heard.slowest)
	default:
		e.omit(protocolLatency)
	}
}

func (e *exam) checkReplies() {
	heard := e.heard.summary()
	for _, kind := range [...]struct {
		code         string
		status       Status
		message, fix string
	}{
		{violationUnmatched, Warn, "", fixIDs},
		{violationStringID, Warn, "", fixIDs},
		{violationContentType, Fail, "", "label JSON as application/json, and events as text/event-stream: hosts go by the label"},
		{violationVersion, Warn, "", "answer initialize with a version that the server speaks, not with an error: hosts don't try again"},
		{violationEnvelope, Fail, `a message lacks "jsonrpc": "2.0"`, "add it to every message: hosts drop one without it"},
		{violationBoth, Fail, "a reply has both a result and an error", "leave out the one that doesn't apply, even as null: hosts drop such a reply"},
		{violationErrorShape, Warn, "an error lacks a numeric code or a message", `write errors as {"code": -32603, "message": "…"}`},
		{violationNoID, Warn, "it sent a reply without an id", "never answer a notification"},
		{violationTwice, Warn, "it answered a request twice", "send one reply to each request"},
		{violationNull, Warn, "a list has null for a member, for which strict clients refuse it", "write [] for no items, and leave out nextCursor on the last page"},
		{violationModernResult, Warn, "a result lacks a member that the modern era requires, or has a wrong value for it",
			`give each list "resultType": "complete", a "ttlMs" of 0 or more, and a "cacheScope" of "public" or "private"`},
	} {
		example := e.heard.example(kind.code)
		if example != "" && kind.message == "" {
			e.add(protocolReplies, kind.status, "%s", example).fix("%s", kind.fix)
		} else if example != "" {
			e.add(protocolReplies, kind.status, "%s", kind.message).detail(e.clip(example)).fix("%s", kind.fix)
		}
	}
	if heard.strays > 0 && e.entry.Type != entry.Stdio {
		e.warn(protocolReplies, "it sent something that is not JSON-RPC: %q", e.clip(heard.firstStray)).fix("send only JSON-RPC; an event stream has comments for the rest")
	}
	if e.info.Result != nil {
		e.passUnlessNoted(protocolReplies, "each is well formed, and has the id of its request")
	}
}
