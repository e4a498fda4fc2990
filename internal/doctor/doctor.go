// Package doctor walks the way to one server, from its entry to its tools, and says of each step what is wrong and
// how to mend it. It watches an ordinary session and reuses the causes that conn and auth name. It calls none of the server's tools.
package doctor

import (
	"cmp"
	"context"
	"time"

	"mcpbus/internal/auth"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// Subject is a server, and the means to reach it.
type Subject struct {
	Records    []resolve.Record   // those of its name, the winner first
	Definition resolve.Definition // empty for a URL or a command
	Target     *resolve.Target    // nil if the gate refused it
	Refusal    error

	// Options returns the settings of a session. A zero ConnectTimeout or Timeout is for the doctor to choose.
	Options func(*resolve.Target) (conn.Options, error)
	Account *auth.Account // nil if the server takes no login

	Environ []string // the user's own
	Flags   []string // the flags that were given, such as --cacert
	AsHost  bool
	Probe   bool // run the probes also on a server that is not on this machine
	// Waiting is told once when the server is slow to answer, and how long it is given.
	Waiting func(limit time.Duration)
}

const (
	requestPatience = 30 * time.Second // for a list, unless the user or the entry sets a limit
	sidePatience    = 3 * time.Second  // for what a server need not answer
)

// exam is one run of the doctor.
type exam struct {
	Subject
	report
	entry   entry.Entry
	options conn.Options // without the watchers

	session *conn.Session
	info    conn.Info
	heard   *transcript
	network *networkLog

	connectTime   time.Duration
	answersPing   bool
	unusable      bool   // a list failed in such a way that further requests would tell nothing
	legacyVersion string // that a modern server speaks too
}

// Examine returns the checks in the order of the pipeline. An error means that none could be made.
func Examine(ctx context.Context, subject Subject) ([]Check, error) {
	e := &exam{Subject: subject, entry: subject.Records[0].Config}
	if e.Target != nil {
		var err error
		e.entry = e.Target.Entry()
		if e.options, err = e.optionsFor(e.Target); err != nil {
			return nil, err
		}
	}
	e.checkConfig()
	e.checkHost()
	if e.Target != nil && (e.entry.Type != entry.Stdio || e.checkCommand()) && e.checkServer(ctx) {
		e.checkEras(ctx)
		if e.AsHost {
			e.checkAsHost(ctx)
		}
		e.probe(ctx) // last, since the server may not survive it
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return e.finish(e.Records[0].Name, e.plan(), e.redact), nil
}

// optionsFor returns the settings for a connection of its own, which neither uses nor changes what is remembered.
func (e *exam) optionsFor(target *resolve.Target) (conn.Options, error) {
	options, err := e.Options(target)
	options.Attach, options.Cache, options.Warn = nil, "", nil
	// Waiting past the host's limit tells a slow server from one that never answers.
	options.ConnectTimeout = cmp.Or(options.ConnectTimeout, max(2*target.StartupTimeout(), conn.DefaultConnectTimeout))
	if target.Entry().RequestTimeout() == 0 {
		options.Timeout = cmp.Or(options.Timeout, requestPatience)
	}
	return options, err
}

// checkServer connects, reads the lists and hangs up. It reports whether the handshake succeeded.
func (e *exam) checkServer(ctx context.Context) bool {
	connecting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	options := e.options
	options.Listen, options.Environ = true, []string{pythonUnbuffered}
	e.heard, e.network = listenTo(&options, giveUp), watchNetwork(&options, e.entry.URL)
	e.session = conn.New(e.Target, options)
	defer e.session.Close()

	began := time.Now()
	slow := time.AfterFunc(sidePatience, func() { e.Waiting(options.ConnectTimeout) })
	info, err := e.session.Info(connecting)
	slow.Stop()
	took := time.Since(began)
	e.info, e.connectTime = info, took

	var lists []listing
	if err == nil {
		lists = e.readLists(ctx)
	}
	failure := e.failure(err)
	switch {
	case e.entry.Type == entry.Stdio:
		failure = e.checkStart(failure)
	case e.entry.Remote():
		failure = e.checkNetwork(ctx, failure, lists)
	}
	e.checkHandshake(failure, took)
	if err == nil {
		e.checkLists(lists)
		e.checkLatency(ctx)
		e.checkTools(ctx, lists[0])
		e.checkText(lists)
	}
	if e.entry.Type == entry.Stdio {
		e.checkStreams(e.checkExit())
	}
	e.checkReplies()
	return err == nil
}

// tryOut connects to a variant of the server and hangs up.
func (e *exam) tryOut(ctx context.Context, target *resolve.Target, limit time.Duration) (conn.Info, error) {
	options, err := e.optionsFor(target)
	if err != nil {
		return conn.Info{}, err
	}
	options.ConnectTimeout, options.Retries = min(options.ConnectTimeout, limit), 0
	if target.Entry().Remote() {
		options.Observe = nil // these run side by side, and their ids would clash in a trace
	}
	session := conn.New(target, options)
	defer session.Close()
	return session.Info(ctx)
}

// failure words err for a report about this one server, or returns nil for nil.
func (e *exam) failure(err error) *fault.Error {
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	failure.Message, failure.Form, failure.DoctorHint = failure.Brief(), fault.Whole, ""
	return failure
}

// plan lists the checks that apply to the server, in the order in which they are shown.
func (e *exam) plan() []string {
	plan := []string{configSource, configGate, configVariables, configFindings, hostState, hostSettings, hostPaths, hostLogin}
	if e.AsHost {
		plan = append(plan, hostEnvironment)
	}
	switch {
	case e.entry.Type == entry.Stdio:
		plan = append(plan, processCommand, processStart, processStdout, processStderr, processExit, processLeftovers)
	case e.entry.Remote():
		plan = append(plan, networkHelper, networkProxy, networkDNS, networkTCP, networkTLS, networkRedirects, networkHTTP,
			networkStream, networkLogin, networkOAuth)
	}
	plan = append(plan, protocolHandshake, protocolEras, protocolCapabilities, protocolPaging, protocolReplies, protocolLatency,
		toolsList, toolsSchemas, toolsNames, toolsDescriptions, toolsHints, toolsText, toolsTokens)
	return append(plan, e.probes()...)
}

func (e *exam) redact(text string) string {
	if e.Target == nil {
		return text // only the records have spoken, and they are masked
	}
	return e.Target.Redact(text)
}
