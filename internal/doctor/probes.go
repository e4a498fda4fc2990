package doctor

import (
	"context"
	"net/url"

	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve/entry"
)

// The probes do what a usual client doesn't, on connections of their own.
const (
	probeOrigin    = "probe.origin"
	probeClients   = "probe.clients"
	probeIsolation = "probe.isolation"
	probeSession   = "probe.session"
	probeMethod    = "probe.method"
	probeTool      = "probe.tool"
	probeCursor    = "probe.cursor"
	probeMalformed = "probe.malformed"
)

// probes lists those that apply to the server's transport.
func (e *exam) probes() []string {
	everywhere := []string{probeMethod, probeTool, probeCursor, probeMalformed}
	switch {
	case e.entry.Type == entry.Stdio:
		return everywhere
	case e.entry.Remote():
		return append([]string{probeOrigin, probeClients, probeIsolation, probeSession}, everywhere...)
	}
	return nil
}

// clause returns the address of the part of the specification that a probe rests on, or "" for another check.
func clause(check string, modern bool) string {
	const site = "https://modelcontextprotocol.io/specification/"
	era, security, clients := site+"2025-11-25/", "basic/transports#security-warning", "basic/transports#streamable-http"
	if modern {
		era, security, clients = site+"2026-07-28/", "basic/transports/streamable-http#security-%26-endpoint", "basic/transports/streamable-http"
	}
	switch check {
	case probeOrigin:
		return era + security
	case probeClients:
		return era + clients
	case probeIsolation, probeSession: // only the legacy era has sessions
		return site + "2025-11-25/basic/transports#session-management"
	case probeMethod, probeMalformed:
		return era + "basic#error-responses"
	case probeTool:
		return era + "server/tools#error-handling"
	case probeCursor:
		return era + "server/utilities/pagination#error-handling"
	}
	return ""
}

// probe runs the probes. The first connection must be closed.
func (e *exam) probe(ctx context.Context) {
	switch {
	case e.probes() == nil, e.failed(protocolHandshake), e.unusable, e.failed(networkLogin):
		return
	case e.entry.Remote() && !e.Probe && !onThisMachine(e.entry.URL):
		for _, name := range e.probes() {
			e.add(name, Skip, "it is not on this machine, and probes can evict a faulty server's other users; --probe runs them")
		}
		return
	case e.entry.Remote():
		e.probeSessions(ctx)
		e.probeOrigin(ctx)
	}
	e.probeSurvival(ctx)
	for _, check := range e.checks {
		if check.Status != Skip {
			check.Spec = clause(check.Check, e.info.Modern)
		}
	}
}

func onThisMachine(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && web.IsLoopback(parsed.Hostname())
}
