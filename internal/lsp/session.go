package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/version"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/trace"
)

// Options say how a session is run.
type Options struct {
	// Watch makes each query look for files that have changed since the one before.
	Watch bool
	// Log gets the server's stderr and its log messages, a line at a time.
	Log func(line string)
	// Trace gets each message.
	Trace func(sent bool, message rawjson.Value)
	// Record gets each message too, and the server's start, stderr and end.
	Record *trace.Channel
}

// pass hands a message to whoever wants it.
func (o Options) pass(sent bool, message rawjson.Value) {
	if o.Trace != nil {
		o.Trace(sent, message)
	}
	if o.Record != nil && sent {
		o.Record.Message(trace.Out, message)
	} else if o.Record != nil {
		o.Record.Message(trace.In, message)
	}
}

func (o Options) traces() bool { return o.Trace != nil || o.Record != nil }

// Session is a running server. It answers one query at a time. Its errors may quote the server, unmasked.
type Session struct {
	spec    Spec
	options Options
	child   *proc.Child
	stream  *stream
	calls   sync.Map      // the channel that takes the reply to each request in flight, by id
	ended   chan struct{} // closed once nothing more is read
	readErr error         // why, unless the server's output just ended

	capabilities rawjson.Value
	encoding     encoding
	syncs        syncOptions
	files        *watchlist // nil unless watching
	generation   int        // counts the times that files have been seen to change
	// doubtful are the files with a byte-order mark that an answer has pointed into the first line of. Servers differ
	// in whether they count the mark of a file that they read themselves.
	doubtful  map[string]bool
	queries   int
	dismissed bool            // it has been told to exit
	languages map[string]bool // of the files that it has been asked about

	mu             sync.Mutex
	changed        chan struct{} // closed and replaced whenever anything below changes
	activity       activity
	registered     map[string]registration  // by id
	open           map[string]*openFile     // by path; only a query adds or removes one
	standingPushes map[string]rawjson.Value // by path: the last diagnostics of each file that has any, open or not
	warnings       []string
}

// defaultStartupTimeout bounds the handshake of a server whose definition sets no limit.
const defaultStartupTimeout = 30 * time.Second

// Start starts a server and shakes hands with it. The caller must Close the session.
func Start(ctx context.Context, spec Spec, options Options) (*Session, error) {
	s := &Session{
		spec: spec, options: options, changed: make(chan struct{}), ended: make(chan struct{}), languages: map[string]bool{},
		activity: activity{progress: map[string]string{}, troubles: map[string]string{}}, registered: map[string]registration{}, open: map[string]*openFile{},
		standingPushes: map[string]rawjson.Value{},
	}
	var err error
	if options.Watch {
		if s.files, err = newWatchlist(spec.Root); err != nil {
			return nil, err
		}
	}
	child := proc.Spec{Command: spec.Definition.Command, Args: spec.Definition.Args, Dir: spec.Dir, Environ: spec.Environ}
	child.Secrets = secret.NewRedactor(append(entry.Expansion{Entry: spec.Definition.Entry()}.Secrets(), secret.InEnviron(spec.Environ)...)...)
	child.OnStderr = func(line []byte) {
		if options.Log != nil {
			options.Log(string(line))
		}
		if options.Record != nil {
			options.Record.Stderr(line)
		}
	}
	if s.child, err = proc.Start(child); err != nil {
		return nil, s.named(fault.From(err))
	}
	s.stream = newStream(s.child.Stdout, s.child.Stdin)
	if options.traces() {
		s.stream.trace = options.pass
	}
	if options.Record != nil {
		options.Record.Start(s.child.PID(), spec.Definition.Entry().Argv(), spec.Dir, spec.Environ)
	}
	go s.receive()
	if err := s.initialize(ctx); err != nil {
		s.end(proc.Moment)
		return nil, err
	}
	return s, nil
}

// clientCapabilities offer nothing that edits.
const clientCapabilities = `{
"general":{"positionEncodings":["utf-16","utf-32","utf-8"]},
"window":{"workDoneProgress":true},
"workspace":{"applyEdit":false,"configuration":true,"workspaceFolders":true,
 "didChangeConfiguration":{},"didChangeWatchedFiles":{"dynamicRegistration":true,"relativePatternSupport":true},
 "symbol":{"symbolKind":` + symbolKindSet + `},"diagnostics":{"refreshSupport":true}},
"textDocument":{"synchronization":{"didSave":true},
 "definition":{"linkSupport":true},"implementation":{"linkSupport":true},"references":{},
 "hover":{"contentFormat":["markdown","plaintext"]},
 "documentSymbol":{"hierarchicalDocumentSymbolSupport":true,"symbolKind":` + symbolKindSet + `},
 "publishDiagnostics":{"versionSupport":true,"relatedInformation":true},
 "diagnostic":{"dynamicRegistration":true,"relatedInformation":true}},
"experimental":{"serverStatusNotification":true}}`

type workspaceFolder struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
}

func (s *Session) workspaceFolders() []workspaceFolder {
	return []workspaceFolder{{disk.FileURI(s.spec.Root), filepath.Base(s.spec.Root)}}
}

func (s *Session) initialize(ctx context.Context) error {
	definition := s.spec.Definition
	limit := cmp.Or(time.Duration(definition.StartupTimeout)*time.Millisecond, defaultStartupTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
	defer cancel()
	type clientInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	result, err := s.call(ctx, "initialize", struct {
		ProcessID        int               `json:"processId"`
		ClientInfo       clientInfo        `json:"clientInfo"`
		RootPath         string            `json:"rootPath"`
		RootURI          string            `json:"rootUri"`
		WorkspaceFolders []workspaceFolder `json:"workspaceFolders"`
		Options          rawjson.Value     `json:"initializationOptions,omitzero"`
		Capabilities     rawjson.Value     `json:"capabilities"`
	}{os.Getpid(), clientInfo{"mcpbus", version.Number()}, s.spec.Root, disk.FileURI(s.spec.Root), s.workspaceFolders(),
		definition.InitializationOptions, rawjson.Value(clientCapabilities)})
	if errors.Is(err, errTimedOut) {
		failure := fault.New(fault.Timeout, fault.CodeConnectTimeout, "language server %q did not answer initialize within %s", s.spec.Name, limit).
			WithHint("raise --connect-timeout, or check that its arguments make it speak over stdio (often --stdio)")
		failure.Stderr = s.child.Stderr()
		return s.named(failure)
	}
	if err != nil {
		return err
	}
	s.capabilities = rawjson.Get(result, "capabilities")
	s.syncs = syncOptionsOf(rawjson.Get(s.capabilities, "textDocumentSync"))
	// offsetEncoding is clangd's older name for it.
	s.encoding = encoding(cmp.Or(rawjson.GetString(s.capabilities, "positionEncoding"), rawjson.GetString(result, "offsetEncoding"), string(utf16Units)))
	s.update(func() {
		s.activity.recognise(rawjson.GetString(result, "serverInfo", "name"))
		s.activity.touch()
	})
	s.notify("initialized", rawjson.Object())
	if definition.Settings != nil {
		s.notify("workspace/didChangeConfiguration", rawjson.Object(rawjson.Field{Name: "settings", Value: definition.Settings}))
	}
	return nil
}

var errTimedOut = errors.New("timed out")

// call sends a request. If ctx ends first, the request is cancelled and the error is the context's cause.
func (s *Session) call(ctx context.Context, method string, params any) (rawjson.Value, error) {
	s.mu.Lock()
	s.activity.requests++
	id := wire.Number(s.activity.requests)
	s.mu.Unlock()
	var encoded rawjson.Value
	if params != nil {
		encoded = rawjson.MustMarshal(params)
	}
	replies := make(chan wire.Message, 1)
	s.calls.Store(string(id), replies)
	defer s.calls.Delete(string(id))
	s.stream.write(wire.Request(id, method, encoded))
	var reply wire.Message
	select {
	case reply = <-replies:
	case <-ctx.Done():
		s.notify("$/cancelRequest", rawjson.Object(rawjson.Field{Name: "id", Value: id}))
		return nil, context.Cause(ctx)
	case <-s.ended:
		if len(replies) == 0 {
			return nil, s.lost()
		}
		reply = <-replies
	}
	if reply.Error.Kind() == '{' {
		return nil, s.refused(method, reply.Error)
	}
	return reply.Result, nil
}

// notify sends a notification. A closed connection is for the next request or wait to report.
func (s *Session) notify(method string, params rawjson.Value) {
	s.stream.write(wire.Notification(method, params))
}

func (s *Session) refused(method string, rpcError rawjson.Value) error {
	code := wire.ErrorCode(rpcError)
	if code == mcp.METHOD_NOT_FOUND {
		return s.unsupported(method)
	}
	failure := fault.New(fault.RPC, codeRefused, "language server %q answered %s with error %d: %s",
		s.spec.Name, method, code, rawjson.GetString(rpcError, "message")).
		WithHint("check the file and the position; -v shows the server's log")
	failure.RPC = rpcError
	return s.named(failure)
}

const codeRefused, codeUnsupported = fault.CodeRPCError, "unsupported_method"

func (s *Session) unsupported(method string) error {
	return s.named(fault.New(fault.RPC, codeUnsupported, "language server %q does not support %s", s.spec.Name, method).
		WithHint("ask it something else, or use another server for these files"))
}

// lost says why the connection has ended.
func (s *Session) lost() error {
	failure := fault.New(fault.Unreachable, fault.CodeConnectionLost, "language server %q closed its output", s.spec.Name).WithHint("-v shows its log")
	if cause := s.readErr; cause != nil {
		failure = fault.New(fault.Unreachable, "protocol_error", "language server %q broke the protocol: %w", s.spec.Name, cause).
			WithHint("stdout is only for messages: check that it is a language server, and that its arguments make it speak over stdio")
	} else if status, exited := s.child.Wait(time.Second); exited {
		failure = fault.New(fault.Unreachable, fault.CodeServerExited, "language server %q exited with status %d", s.spec.Name, status.Code).
			WithHint("run its command by hand, and check that its arguments make it speak over stdio (often --stdio)")
		if status.Signal != "" {
			failure.Message = fmt.Sprintf("language server %q was ended by a signal (%s)", s.spec.Name, status.Signal)
		}
		if s.capabilities != nil {
			failure.Hints = []string{"it crashed after starting; -v shows its log"}
		}
		failure.ExitStatus = &status.Code
	}
	failure.Stderr = s.child.Stderr()
	return s.named(failure)
}

func (s *Session) named(failure *fault.Error) error {
	failure.Server = s.spec.Name
	return failure
}

// alive reports whether the server can still be asked.
func (s *Session) alive() bool {
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

// Moment is how long a server that was started for one query may take to leave. It has nothing of ours to save.
const Moment = 100 * time.Millisecond

// Close asks the server to leave, and ends it if it hasn't within grace.
func (s *Session) Close(grace time.Duration) {
	deadline := time.Now().Add(grace)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	if s.alive() {
		if _, err := s.call(ctx, "shutdown", nil); err == nil {
			s.notify("exit", nil)
			s.dismissed = true
			s.child.Wait(time.Until(deadline))
		}
	}
	s.end(proc.Moment)
}

func (s *Session) end(grace time.Duration) {
	record := s.options.Record
	if _, exited := s.child.Wait(0); record != nil && (s.dismissed || !exited) {
		record.Close()
	}
	s.child.Stop(grace)
	if status, exited := s.child.Wait(0); record != nil && exited {
		record.Exit(status.Code)
	}
}
