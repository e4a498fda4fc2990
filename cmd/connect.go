package cmd

import (
	"context"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/trace"
)

type connectFlags struct {
	timeout, connectTimeout duration
	retries                 int
	maxMessageSize          byteCount
	protocolVersion         protocolVersion
	sdkFD                   int
	verbose                 bool
	network                 networkFlags
	observe                 observeFlags

	shared      *pflag.FlagSet // declared once, for every command that connects
	controlOnce sync.Once
	control     *conn.Control
}

// protocolVersion is a flag that names a published version of the protocol.
type protocolVersion string

func (v *protocolVersion) Type() string { return "version" }

func (v *protocolVersion) String() string { return string(*v) }

func (v *protocolVersion) Set(text string) error {
	*v = protocolVersion(text)
	return conn.CheckVersion(text)
}

// addServerFlags gives c everything that choosing a server and connecting to it takes.
func (a *app) addServerFlags(c *cobra.Command) {
	a.addConfigFlags(c)
	a.addSelectionFlags(c, "header", "env", "root")
	a.addNetworkFlags(c)
	f := &a.connect
	if f.shared == nil {
		f.shared, f.maxMessageSize = pflag.NewFlagSet("", pflag.ContinueOnError), wire.DefaultMaxMessageBytes
		f.shared.SortFlags = false
		f.shared.Var(&f.timeout, "timeout", "give up on a request after `D` (default: the entry's timeout, else MCP_TOOL_TIMEOUT for a tool, else 5m without progress)")
		f.shared.IntVar(&f.retries, "retry", 0, "try again up to `N` times what provably didn't run: a failed connection, a 429")
		f.shared.Var(&f.maxMessageSize, "max-message-size", "refuse a message over `SIZE`")
		f.shared.Var(&f.protocolVersion, "protocol-version", "speak as a client of version `V`, such as 2025-06-18 (default: the newest that the server speaks)")
		f.shared.IntVar(&f.sdkFD, "sdk-fd", 0, "reach the servers of --sdk-server over file descriptor `N`")
		f.shared.BoolVarP(&f.verbose, "verbose", "v", false, "show the server's stderr and logs as they come")
		a.questions.declare(f.shared)
	}
	c.Flags().AddFlagSet(f.shared)
}

// sessionOptions returns what the flags say of a session with the target.
func (a *app) sessionOptions(target *resolve.Target) (conn.Options, error) {
	f := &a.connect
	options := conn.Options{
		ConnectTimeout:  time.Duration(f.connectTimeout),
		Timeout:         time.Duration(f.timeout),
		Retries:         f.retries,
		MaxMessageBytes: int(f.maxMessageSize),
		ProtocolVersion: string(f.protocolVersion),
		Cache:           a.dirs.Cache,
		Interrupt:       a.interrupt,
		Command:         func(command string, words ...string) string { return a.commandLine(target, command, words...) },
		Warn:            func(warning *fault.Error) { a.warnf("%s", warning) },
	}
	if f.sdkFD > 0 {
		f.controlOnce.Do(func() { f.control = conn.NewControl(proc.InheritedFile(f.sdkFD), options.MaxMessageBytes) })
		options.Control = f.control
	}
	for _, shape := range []func(*resolve.Target, *conn.Options) error{a.useNetwork, a.observeSession, a.answerQuestions, a.findKeeper} {
		if err := shape(target, &options); err != nil {
			return options, err
		}
	}
	trace.AcceptRecordedFailures(target, &options)
	return options, nil
}

// dial connects to a server. The session is closed once the command's result or error is printed.
func (a *app) dial(ctx context.Context, target *resolve.Target, adjustments ...func(*conn.Options)) (*conn.Session, error) {
	session, err := a.newSession(target, adjustments...)
	if err != nil {
		return nil, err
	}
	a.onExit(session.Close)
	return session, session.Connect(ctx)
}

// listening is the adjustment for a session in which the server may ask or announce something.
func listening(options *conn.Options) { options.Listen = true }

// newSession returns a session that connects when it is first used, for the caller to close.
func (a *app) newSession(target *resolve.Target, adjustments ...func(*conn.Options)) (*conn.Session, error) {
	options, err := a.sessionOptions(target)
	if err != nil {
		return nil, err
	}
	for _, adjust := range adjustments {
		adjust(&options)
	}
	return conn.New(target, options), nil
}
