package resolve

import (
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/settings"
)

// DefaultStartupTimeout is how long Claude Code gives a server to start, unless MCP_TIMEOUT is set.
const DefaultStartupTimeout = 30 * time.Second

// timeouts are what MCP_TIMEOUT and MCP_TOOL_TIMEOUT say. Zero stands for unset.
type timeouts struct{ startup, tool time.Duration }

// readTimeouts takes the variables from the environment and the settings. A project's count once it is trusted.
func (g *Gate) readTimeouts() timeouts {
	env := g.env
	if g.state.Trusted() {
		env = env.With(g.files.Of(settings.Project, settings.Local, settings.Managed).Env())
	}
	return timeouts{parseMilliseconds(env.Get("MCP_TIMEOUT")), parseMilliseconds(env.Get("MCP_TOOL_TIMEOUT"))}
}

// parseMilliseconds reads a number as the host does, such as 2000, 2e3 or 2_000. Any other text gives zero.
func parseMilliseconds(text string) time.Duration {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err == nil && number >= 1 {
		return entry.Milliseconds(number)
	}
	return 0
}

// StartupTimeout returns how long the server has to start: MCP_TIMEOUT, or else the default.
func (t *Target) StartupTimeout() time.Duration {
	if limit := t.gate.timeouts.startup; limit > 0 {
		return limit
	}
	return DefaultStartupTimeout
}

// ToolTimeout returns MCP_TOOL_TIMEOUT, or zero if that is unset. The host raises it to a second, and
// puts the entry's own timeout before it.
func (t *Target) ToolTimeout() time.Duration {
	if limit := t.gate.timeouts.tool; limit > 0 {
		return max(limit, time.Second)
	}
	return 0
}
