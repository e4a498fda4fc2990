package conn

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"time"

	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
	"mcpbus/internal/state"
	"mcpbus/internal/wire"
)

// The limits that hold unless the user sets others.
const (
	DefaultConnectTimeout = resolve.DefaultStartupTimeout
	defaultSilence        = 5 * time.Minute // without progress
	defaultLongest        = 24 * time.Hour  // with it
)

// Options shape a session. The zero value is usable, but for Session.Command. Callbacks may run on any goroutine, and at once.
type Options struct {
	ConnectTimeout  time.Duration // zero means the target's StartupTimeout
	Timeout         time.Duration // for each request; zero means what the configuration says, or else the default limits
	Retries         int           // for what provably didn't run
	MaxMessageBytes int
	Cache           state.Dir // where each server's era is remembered
	Reprobe         bool      // ignore what is remembered
	// Interrupt, if not nil, ends when the user will no longer wait for a server to exit.
	Interrupt context.Context

	Capabilities rawjson.Value // the client's
	LogLevel     string        // the least severe log message to ask for; none if empty
	Listen       bool          // open the GET stream of a legacy HTTP server, on which it may ask or announce

	// Ask answers a server's questions, in either era, unless the request in flight has an Ask of its own.
	Ask Asker
	// OnNotification gets what no request claims. Replies wait while it runs.
	OnNotification func(wire.Message)
	// OnListening is called each time the GET stream opens. What was announced before that may be lost.
	OnListening func()
	// Warn tells of a server's slip that the session survived, once for each code.
	Warn func(code, message string)
	// Command spells, for a hint, an mcpbus command such as "task get" for this server, with the words that follow its name.
	Command func(command string, words ...string) string
	// Observe sees everything that passes, not yet masked.
	Observe func(Event)

	TLS *tls.Config
	// WrapHTTP adds to each HTTP exchange: a login, a trace.
	WrapHTTP func(base http.RoundTripper) http.RoundTripper
	// LoginExtension names the extension, if any, that the present login rests on. It is declared with any capabilities.
	LoginExtension func() string
	// Control reaches the servers that the parent program hosts.
	Control *Control
	// Resume, if set, is the session to go on with, in place of a handshake.
	Resume *Parked
	// Attach may return a stream to the process that keeps the server alive, on which it has sent the greeting.
	Attach func(ctx context.Context, greeting []byte) (io.ReadWriteCloser, error)
	// Identity is who the greeting says that this command is.
	Identity rawjson.Value
	// FreshLists has that process ask the server for each list. A lock needs it, since a change may go unannounced.
	FreshLists bool
}

// declared returns the capabilities to send: those given, and the login's extension.
func (o *Options) declared(capabilities rawjson.Value) rawjson.Value {
	if o.LoginExtension == nil {
		return capabilities
	}
	name := o.LoginExtension()
	if name == "" {
		return capabilities
	}
	extensions := rawjson.With(rawjson.Get(capabilities, "extensions"), rawjson.Field{Name: name, Value: rawjson.Object()})
	return rawjson.With(capabilities, rawjson.Field{Name: "extensions", Value: extensions})
}

// Question is a server's request to its client, such as elicitation/create.
type Question struct {
	Method string
	Params rawjson.Value
	// Unnamed is set if nothing says which request it is about. A request whose Ask gets it is only the likely one.
	Unnamed bool
}

// Asker returns the result for a question. An error from Refusal goes to the server, which may carry on;
// any other also ends the request that was asking. Time spent here doesn't count against a timeout.
type Asker func(context.Context, Question) (rawjson.Value, error)

// EventKind says what an Event holds.
type EventKind string

// The kinds of event.
const (
	Started  EventKind = "started"  // a child, with PID
	Sent     EventKind = "sent"     // a message
	Received EventKind = "received" // a message
	Stray    EventKind = "stray"    // output that is no message
	Stderr   EventKind = "stderr"   // a line, with its ending
	Closed   EventKind = "closed"   // a child's stdin, while it still ran
	Exited   EventKind = "exited"   // a child, with ExitStatus
	Failed   EventKind = "failed"   // the request whose id is Text, or with none the connection, with Failure
)

// Event is something that passed between us and a server. Text is only valid during the callback.
type Event struct {
	Kind       EventKind
	Text       []byte
	PID        int
	ExitStatus int
	Failure    *fault.Error // not yet masked
}

// Info is what a server said of itself when the connection opened.
type Info struct {
	Transport       string
	ProtocolVersion string
	Modern          bool // 2026-07-28 or later
	ServerInfo      rawjson.Value
	Capabilities    rawjson.Value
	Instructions    rawjson.Value
	Attached        bool          // reached through Options.Attach
	Result          rawjson.Value // the whole reply to initialize or server/discover
}

// Declares reports whether the server has a capability, such as "resources", "subscribe".
func (i Info) Declares(path ...string) bool {
	value := string(rawjson.Get(i.Capabilities, path...))
	return value != "" && value != "null" && value != "false"
}
