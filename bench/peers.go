package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpbus/internal/base/rawjson"
)

// The peers are measured if they are on PATH; docs/performance.md names them. Like every process of a case,
// they have a home of their own and none of the user's environment.

// peerConfigFile names the server of a case s0, for mcpbus, mcporter, the inspector and mcpx.
const peerConfigFile = "servers.json"

// configurePeers gives each client the server as s0 and no other host's servers, and returns our flag for it.
func configurePeers(b *bench, server ...string) (config string) {
	file := b.write(peerConfigFile, `{"imports":[],"mcpServers":{"s0":`+stdioEntry(server...)+`}}`)
	b.env = append(b.env, "MCP_INSPECTOR_SECRET_STORE=memory") // not the system's keyring
	b.write(filepath.Join(b.home, ".config", "mcpx", "config.toml"), fmt.Sprintf("fallback_sources = [%q]\n", file))
	b.cleanups = append(b.cleanups, b.stopMCPX)
	if installed("mcptocli") {
		b.setup("mcptocli", "add", "s0", strings.Join(server, " "), "--no-expose")
	}
	return "--config=" + file
}

// stopMCPX ends the daemon that any mcpx command starts. No command does that, but the daemon takes a request for it.
func (b *bench) stopMCPX() {
	state := filepath.Join(b.home, ".local", "state", "mcpx")
	socket := filepath.Join(state, "daemon.sock")
	daemon, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer daemon.Close()
	nonce, _ := os.ReadFile(filepath.Join(state, "daemon.state"))
	_, _ = fmt.Fprintf(daemon, `{"type":"shutdown","nonce":%s}`+"\n", rawjson.Quote(strings.TrimSpace(string(nonce))))
	_, _ = io.Copy(io.Discard, daemon)
	for range 200 {
		if _, err := os.Stat(socket); err != nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func inspect(b *bench, args ...string) *contender {
	return b.peer("inspector", append([]string{"mcp-inspector", "--cli", "--config", peerConfigFile, "--server", "s0"}, args...)...)
}

// peerCall is a call of a tool with one argument, whose value the result must hold.
type peerCall struct {
	tool, key, value string
	server           []string
}

func (c peerCall) arguments() string { return fmt.Sprintf("{%q:%q}", c.key, c.value) }

func (c peerCall) byMCPBus(b *bench, config string) *contender {
	return b.mcpbus("call", "s0", c.tool, "--args", c.arguments(), config).prints(c.value)
}

// byPeers adds the peers whose command is the same whether or not they keep the server.
func (c peerCall) byPeers(b *bench) (mcpx, mcporter *contender) {
	b.peer("mcptools", append([]string{"mcptools", "call", c.tool, "--params", c.arguments(), "--format", "json"}, c.server...)...).prints(c.value)
	b.peer("mcptocli", "mcptocli", "s0", c.tool, "--input", c.arguments(), "-o", "json").prints(c.value)
	mcpx = b.peer("mcpx", "mcpx", "s0", c.tool, c.arguments()).prints(c.value)
	mcporter = b.peer("mcporter", "mcporter", "--config", peerConfigFile, "call", "s0."+c.tool, "--args", c.arguments(), "--output", "json").prints(c.value)
	return mcpx, mcporter
}

// raceCold has each client start the server for its call.
func (c peerCall) raceCold(b *bench) (ours *contender) {
	ours = c.byMCPBus(b, configurePeers(b, c.server...))
	mcpx, _ := c.byPeers(b)
	mcpx.after(b.stopMCPX)
	inspect(b, "--method", "tools/call", "--tool-name", c.tool, "--tool-arg", c.key+"="+c.value).prints(c.value)
	b.race()
	return ours
}

// raceKeptAlive has each client keep the server, but for mcptools, which can't. The first call of mcpx and of
// mcporter starts its daemon.
func (c peerCall) raceKeptAlive(b *bench) (ours *contender) {
	config := configurePeers(b, c.server...)
	b.teardown("mcpbus", "server", "stop", "--all")
	b.setup("mcpbus", "server", "start", "s0", config)
	ours = c.byMCPBus(b, config)
	if installed("mcptocli") {
		b.teardown("mcptocli", "s0", "down")
		b.setup("mcptocli", "s0", "up")
	}
	b.env = append(b.env, "MCPORTER_KEEPALIVE=s0")
	b.teardown("mcporter", "--config", peerConfigFile, "daemon", "stop")
	_, mcporter := c.byPeers(b)
	if installed("mcpdo") {
		b.teardown("mcpdo", "daemon", "stop")
		b.setup("mcpdo", "--config", peerConfigFile, "connect", "s0")
		b.peer("inspector's mcpdo", "mcpdo", "--connection", "s0", "--format", "json", "tools/call", c.tool, c.arguments()).prints(c.value)
	}
	b.race()
	if mcporter.time > 0 && !strings.Contains(b.setup("mcporter", "--config", peerConfigFile, "daemon", "status"), "s0: connected") {
		b.must(errors.New("mcporter's daemon did not keep the server"))
	}
	return ours
}

// fastestPeer returns the peer that did the job soonest. If none did, it is one without a time, of which goals say nothing.
func (b *bench) fastestPeer() *contender {
	fastest := &contender{}
	for _, c := range b.contenders {
		if c.isPeer && c.time > 0 && (fastest.time == 0 || c.time < fastest.time) {
			fastest = c
		}
	}
	return fastest
}
