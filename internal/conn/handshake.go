package conn

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

const (
	probePatience     = 750 * time.Millisecond
	slowProbePatience = 10 * time.Second // for a server known to answer late
)

func isHandshake(method string) bool {
	return method == wire.MethodDiscover || method == wire.MethodInitialize
}

// handshake negotiates the protocol version. What it learned is valid with an error too, and tells the next link what
// to try.
func (l *link) handshake(ctx context.Context, known protocolCache) (learned protocolCache, err error) {
	if version := l.session.options.ProtocolVersion; version != "" {
		return protocolCache{}, l.handshakeAs(ctx, version)
	}
	legacy := protocolCache{Legacy: true}
	if known.Legacy || l.transport.traits().legacyOnly {
		return legacy, l.initialize(ctx, mcp.LATEST_LEGACY_PROTOCOL_VERSION)
	}
	probeCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	probed := make(chan reply, 1)
	go func() {
		result, err := l.exchange(probeCtx, &Request{Method: wire.MethodDiscover}, mcp.LATEST_PROTOCOL_VERSION, nil)
		probed <- reply{result, err}
	}()
	patience := probePatience
	if known.Slow {
		patience = slowProbePatience
	}
	select {
	case probe := <-probed:
		learned, err = l.followProbe(ctx, probe)
		learned.Slow = known.Slow && !learned.Legacy
		return learned, err
	case <-time.After(patience):
	}

	// The server ignores the probe, or is still starting. It has both requests to read then, in order.
	err = l.initialize(ctx, mcp.LATEST_LEGACY_PROTOCOL_VERSION)
	lateModern := protocolCache{Modern: mcp.LATEST_PROTOCOL_VERSION, Slow: true}
	if err != nil && !mayBeOtherEra(err) {
		return legacy, err
	}
	wait := time.Duration(0)
	if err != nil {
		wait = slowProbePatience
	}
	if probe, ok := receiveWithin(probed, wait); !ok || !offersModern(probe) {
		return legacy, err
	} else if err != nil {
		l.settleModern(probe.result)
	}
	return lateModern, nil
}

func receiveWithin(replies <-chan reply, wait time.Duration) (reply, bool) {
	if len(replies) > 0 {
		return <-replies, true
	}
	select {
	case r := <-replies:
		return r, true
	case <-time.After(wait):
		return reply{}, false
	}
}

// followProbe goes on from the server's reaction to server/discover.
func (l *link) followProbe(ctx context.Context, probe reply) (protocolCache, error) {
	if offersModern(probe) {
		l.settleModern(probe.result)
		return protocolCache{Modern: mcp.LATEST_PROTOCOL_VERSION}, nil
	}
	offered := rawjson.Get(probe.result, "supportedVersions")
	switch code := RPCCode(probe.err); {
	case code == mcp.UNSUPPORTED_PROTOCOL_VERSION:
		offered = rawjson.Get(fault.From(probe.err).RPC, "data", "supported")
		if lists(offered, mcp.LATEST_PROTOCOL_VERSION) {
			// It refuses a version that it offers: the spec says to send that one.
			probe.result, probe.err = l.exchange(ctx, &Request{Method: wire.MethodDiscover}, mcp.LATEST_PROTOCOL_VERSION, nil)
			if offersModern(probe) {
				return l.followProbe(ctx, probe)
			}
		}
	case code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY || code == mcp.HEADER_MISMATCH:
		return protocolCache{}, probe.err
	case probe.err != nil && !mayBeOtherEra(probe.err):
		return protocolCache{Legacy: true}, probe.err
	}
	for _, version := range mcp.ValidProtocolVersions {
		if !mcp.IsModernProtocol(version) && (offered.Kind() != '[' || lists(offered, version)) {
			return protocolCache{Legacy: true}, l.initialize(ctx, version)
		}
	}
	return protocolCache{}, noCommonVersion(offered)
}

func noCommonVersion(offered rawjson.Value) *fault.Error {
	return fault.New(fault.Unreachable, codeUnsupportedVersion, "it speaks only the protocol versions %s", excerpt(string(offered))).
		WithHint("mcpbus speaks %v; update whichever is older", mcp.ValidProtocolVersions)
}

func offersModern(probe reply) bool {
	return lists(rawjson.Get(probe.result, "supportedVersions"), mcp.LATEST_PROTOCOL_VERSION)
}

func lists(versions rawjson.Value, want string) bool {
	for version := range rawjson.Elements(versions) {
		if rawjson.String(version) == want {
			return true
		}
	}
	return false
}

func (l *link) settleModern(result rawjson.Value) {
	l.info.Modern = true
	l.settle(result, mcp.LATEST_PROTOCOL_VERSION, rawjson.Get(result, "_meta", mcp.MetaKeyServerInfo))
}

func (l *link) settle(result rawjson.Value, version string, serverInfo rawjson.Value) {
	if len(serverInfo) == 0 {
		serverInfo = rawjson.Get(result, "serverInfo")
	}
	l.info.Result, l.info.ProtocolVersion, l.info.ServerInfo = result, version, serverInfo
	l.info.Capabilities, l.info.Instructions = rawjson.Get(result, "capabilities"), rawjson.Get(result, "instructions")
	l.transport.settle(l.info)
}

// initialize runs the legacy handshake. If the server refuses the version and names others, it goes on with the
// newest of them that has not been refused yet.
func (l *link) initialize(ctx context.Context, version string, refused ...string) error {
	s := l.session
	result, err := l.exchange(ctx, &Request{Method: wire.MethodInitialize, Params: rawjson.Object(
		rawjson.Field{Name: "protocolVersion", Value: rawjson.Quote(version)},
		rawjson.Field{Name: "capabilities", Value: s.options.declared(s.options.Capabilities)},
		rawjson.Field{Name: "clientInfo", Value: Implementation()})}, "", nil)
	if err != nil {
		refused = append(refused, version)
		if other := s.otherVersion(err, refused); other != "" {
			return l.initialize(ctx, other, refused...)
		}
		offered := rawjson.Get(fault.From(err).RPC, "data", "supported")
		if offered.Kind() == '[' && !slices.ContainsFunc(mcp.ValidProtocolVersions, func(ours string) bool { return lists(offered, ours) }) {
			return noCommonVersion(offered)
		}
		return err
	}
	if len(refused) > 0 {
		s.warnf("version_refused", "refused the protocol version %s; going on with %s", refused[0], version)
	}
	agreed := rawjson.GetString(result, "protocolVersion")
	if err := s.acceptVersion(agreed); err != nil {
		return err
	}
	if slices.Contains(mcp.ValidProtocolVersions, agreed) && !mcp.IsModernProtocol(agreed) {
		version = agreed
	} else {
		s.warnf("unknown_version", "answered initialize with the unknown protocol version %q; going on with %s", excerpt(agreed), version)
	}
	l.settle(result, version, nil)
	if err := l.notify(ctx, "notifications/initialized", nil); err != nil {
		// Some servers agree to any version, and then refuse the header that names it.
		refused = append(refused, version)
		if other := s.otherVersion(err, refused); other != "" {
			return l.initialize(ctx, other, refused...)
		}
		// One that refuses only the notification usually serves all the same.
		if !mayBeOtherEra(err) {
			return err
		}
	}
	l.startListening()
	l.askForLogs(ctx, s.options.LogLevel)
	return nil
}

// otherVersion returns the newest legacy version that a refusal names, apart from those refused, or "".
// Servers list theirs under several names in the error's data, in its message, or in a body of plain text.
func (s *Session) otherVersion(err error, refused []string) string {
	if !mayBeOtherEra(err) || s.options.ProtocolVersion != "" {
		return ""
	}
	said := []byte(fault.From(err).RPC)
	if refusal, ok := errors.AsType[*statusError](err); ok && !isPage(refusal.body) {
		said = refusal.body
	}
	for _, version := range mcp.ValidProtocolVersions {
		if !mcp.IsModernProtocol(version) && !slices.Contains(refused, version) && bytes.Contains(said, []byte(version)) {
			return version
		}
	}
	return ""
}
