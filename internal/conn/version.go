package conn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/wire"
)

// CheckVersion returns an error unless version can be Options.ProtocolVersion.
func CheckVersion(version string) error {
	if !slices.Contains(mcp.ValidProtocolVersions, version) {
		return fmt.Errorf("give one of %s", strings.Join(mcp.ValidProtocolVersions, ", "))
	}
	return nil
}

// handshakeAs shakes hands as a client of one version does, with no fallback to the other era.
func (l *link) handshakeAs(ctx context.Context, version string) error {
	if !mcp.IsModernProtocol(version) {
		return l.initialize(ctx, version)
	}
	if l.transport.traits().legacyOnly {
		return errVersionNotSpoken("the HTTP+SSE transport has no protocol version %s", version)
	}
	result, err := l.exchange(ctx, &Request{Method: wire.MethodDiscover}, version, nil)
	switch {
	case offersModern(reply{result, err}):
		l.settleModern(result)
		return nil
	case err == nil:
		return errVersionNotSpoken("it does not offer the protocol version %s", version)
	case mayBeOtherEra(err):
		return errVersionNotSpoken("it refuses the protocol version %s: %s", version, err.Error())
	}
	return err
}

// acceptVersion judges the answer to initialize as a client of Options.ProtocolVersion would: it knows no later version.
func (s *Session) acceptVersion(agreed string) error {
	switch asked := s.options.ProtocolVersion; {
	case asked == "" || agreed == asked:
	case agreed > asked || CheckVersion(agreed) != nil: // versions are dates
		return errVersionNotSpoken("it answers with the protocol version %q, which a client of %s doesn't know", excerpt(agreed), asked)
	default:
		s.warnf("older_version", "answered with the protocol version %s, not %s", agreed, asked)
	}
	return nil
}

func errVersionNotSpoken(format string, args ...any) error {
	return fault.New(fault.Unreachable, codeUnsupportedVersion, format, args...).WithHint("leave out --protocol-version to agree on a version that it speaks")
}
