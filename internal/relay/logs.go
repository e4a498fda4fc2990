package relay

import (
	"context"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/conn"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/wire"
)

const methodLog = "notifications/message"

// severity orders log levels.
func severity(level string) int {
	return slices.Index(strings.Fields(conn.LogLevels), level)
}

// SetLogLevel says from which severity on the peer wants log messages. Without one it gets none.
func (p *Peer) SetLogLevel(level string) error {
	if severity(level) < 0 {
		return conn.Refusal(mcp.INVALID_PARAMS, "the level must be one of "+conn.LogLevels)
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

// WantLogs has a legacy server log at least from that level on. Its level only ever falls, and each peer's is a filter.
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
