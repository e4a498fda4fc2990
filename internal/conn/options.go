package conn

import (
	"context"
	"crypto/tls"
	"net/http"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/resolve"
)

// The limits that hold unless the user sets others.
const (
	DefaultConnectTimeout = resolve.DefaultStartupTimeout
	defaultSilence        = 5 * time.Minute // without progress
	defaultLongest        = 24 * time.Hour  // with it
)

// Options configure a session. The zero value is usable, except that Session.Command needs Command. Callbacks may run
// concurrently, on any goroutine.
type Options struct {
	ConnectTimeout  time.Duration // zero means the target's StartupTimeout
	Timeout         time.Duration // for each request; zero means what the configuration says, or else the default limits
	Retries         int           // for what provably didn't run
	MaxMessageBytes int
	Cache           disk.Dir // where each server's era is remembered
	Reprobe         bool     // ignore what is remembered
	// ProtocolVersion, if set, is the only version to ask for. Nothing is then remembered of the server's era.
	ProtocolVersion string
	// Interrupt, if not nil, ends when the user will no longer wait for a server to exit.
	Interrupt context.Context

	Capabilities rawjson.Value // the client's
	LogLevel     string        // the least severe log message to ask for; none if empty
	Listen       bool          // open the GET stream of a legacy HTTP server, on which it may ask or announce

	// Ask answers a server's questions, in either era, unless the request in flight has an Ask of its own.
	Ask RequestHandler
	// OnNotification gets what no request claims. Replies wait while it runs.
	OnNotification func(wire.Message)
	// OnListening is called each time the GET stream opens. What was announced before that may be lost.
	OnListening func()
	// Warn reports a fault of the server's that the session survived, once for each code.
	Warn func(*fault.Error)
	// Command returns, for a hint, an mcpbus command line such as "task get" for this server, with the given words
	// after the server's name.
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
	// Attach may return a connection that is open already. If it returns nil, the session opens its own.
	Attach func(context.Context, Receiver) (*Attachment, error)
	// FreshLists says that no list may come from a cache. A lock needs it, since a change may go unannounced.
	FreshLists bool
	// Environ is added to the environment of a server's process.
	Environ []string
	// DecodeFailure may return the failure that an error reply stands for, in place of the JSON-RPC error.
	// The phase is that of the request.
	DecodeFailure func(reply wire.Message, phase string) *fault.Error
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

// ServerRequest is a server's request to its client, such as elicitation/create.
type ServerRequest struct {
	Method string
	Params rawjson.Value
	// Unnamed is set if the server didn't say which request this is about, so that the request whose Ask gets it is a
	// guess.
	Unnamed bool
}

// RequestHandler returns the result for a question. An error from Refusal goes to the server, which may carry on;
// any other also ends the request that was asking. Time spent here doesn't count against a timeout.
type RequestHandler func(context.Context, ServerRequest) (rawjson.Value, error)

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
