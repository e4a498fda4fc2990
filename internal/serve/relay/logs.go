package relay

import (
	"context"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

// severity orders log levels.
func severity(level string) int {
	return slices.Index(strings.Fields(conn.LogLevels), level)
}

// SetLogLevel says from which severity on the peer wants log messages. Without one it gets none.
func (p *Peer) SetLogLevel(level string) error {
	if severity(level) < 0 {
		return conn.RPCError(mcp.INVALID_PARAMS, "the level must be one of "+conn.LogLevels)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.logLevel = level
	return nil
}

func wantsLog(level string, m wire.Message) bool {
	said := severity(rawjson.GetString(m.Params, "level"))
	return level != "" && (said < 0 || said >= severity(level))
}

// logLevelOf returns a peer's own level, or else that of a call of its in flight. The caller holds u.mu.
func (u *Upstream) logLevelOf(p *Peer) string {
	p.mu.Lock()
	level := p.logLevel
	p.mu.Unlock()
	for call := range u.inFlight {
		if level == "" && call.Peer == p {
			level = call.logLevel
		}
	}
	return level
}

// WantLogs asks a legacy server to log from that level up. The server's level is only ever lowered, and each peer's own
// level filters what it gets.
func (u *Upstream) WantLogs(ctx context.Context, level string) {
	u.mu.Lock()
	enough := u.logLevelFor != nil && u.logLevelFor.Err() == nil && severity(u.logLevel) <= severity(level)
	u.mu.Unlock()
	if enough {
		return
	}
	if connection := u.Session.AskForLogs(ctx, level); connection != nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.logLevel, u.logLevelFor = level, connection
	}
}
