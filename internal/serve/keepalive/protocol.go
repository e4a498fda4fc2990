package keepalive

import (
	"bytes"
	"fmt"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// A command and its keeper exchange these notifications between the server's messages. Both ends are of one build,
// and no trace shows them.
const (
	methodHello    = "mcpbus/hello"    // the command's first line
	methodWelcome  = "mcpbus/welcome"  // the answer, in place of a handshake
	methodLost     = "mcpbus/lost"     // why there is no connection, or no longer
	methodStderr   = "mcpbus/stderr"   // a line of the server's, not yet masked
	methodWarning  = "mcpbus/warning"  // a fault that the session survived
	methodLarge    = "mcpbus/large"    // the size of the next line, which is a result
	methodWantTail = "mcpbus/wantTail" // asks for methodTail
	methodTail     = "mcpbus/tail"     // the end of the server's stderr, after every line so far
)

// failureMember holds, in an error reply to a command, the whole failure.
const failureMember = "mcpbusFailure"

// hello says who a command is, and what it wants besides replies.
type hello struct {
	Identity           Identity
	ConnectNanos       int64
	LogLevel           string
	Stderr, FreshLists bool
	Orders             Orders `json:",omitzero"`
}

// Orders is what a command has the keeper do before it is welcomed.
type Orders struct {
	Restart bool
	Watch   []string // absolute paths, in place of any earlier ones
}

// welcome is what a kept-alive server said when it connected.
type welcome struct {
	Transport, Version string
	Modern             bool
	Result             rawjson.Value `json:",omitzero"`
	ServerInfo         rawjson.Value `json:",omitzero"`
	Secrets            []string
	Identity           Identity // that the server was started with, which may be more than the command gave
}

// notice is the params of a notification about stderr.
type notice struct{ Text string }

// controlLine encodes a notification. Its method comes first, where no message of a server has one of these,
// since the keeper encodes those anew.
func controlLine(method string, params any) []byte {
	return fmt.Appendf(nil, `{"method":%q,"jsonrpc":"2.0","params":%s}`, method, rawjson.MustMarshal(params))
}

// parseControl returns the method and params of a line that controlLine made, or "".
func parseControl(line []byte) (method string, params rawjson.Value) {
	if !bytes.HasPrefix(line, []byte(`{"method":"mcpbus/`)) {
		return "", nil
	}
	m, _, _ := wire.Parse(line)
	return m.Method, m.Params
}
