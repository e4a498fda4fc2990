package doctor

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve/bundle"
)

const (
	processCommand   = "process.command"
	processStart     = "process.start"
	processStdout    = "process.stdout"
	processStderr    = "process.stderr"
	processExit      = "process.exit"
	processLeftovers = "process.leftovers"
)

// pipeSize is what a pipe usually holds. A process that writes more waits for a reader.
const pipeSize = 64 << 10

// pythonUnbuffered makes a print show at once, and not when a buffer fills in the middle of some later reply.
const pythonUnbuffered = "PYTHONUNBUFFERED=1"

// checkCommand reports whether there is a program to start.
func (e *exam) checkCommand() bool {
	find := func(command string) (string, error) { return proc.Find(command, e.Target.Dir(), e.Target.Environ()) }
	path, err := find(e.entry.Command)
	if err != nil {
		e.failWith(processCommand, e.failure(err), "")
		return false
	}
	interpreter := proc.Interpreter(path)
	platform, runsHere := bundle.BuiltFor(path)
	switch name := interpreterOnPath(interpreter); {
	case runtime.GOOS != "windows" && strings.HasSuffix(interpreter, "\r"):
		e.fail(processCommand, "the #! line of %s ends in a carriage return", path).fix("save it with LF line endings")
		return false
	case runtime.GOOS != "windows" && name != "":
		found, err := find(name)
		if err != nil {
			e.failWith(processCommand, e.failure(err), "").Message = path + " is a script for " + name + ", but " + err.Error()
			return false
		}
		e.pass(processCommand, "%s, a script for %s", path, found)
	case interpreter != "":
		e.pass(processCommand, "%s, a script for %s", path, interpreter)
	case !runsHere: // an emulator may run it all the same
		e.warn(processCommand, "%s is a program for %s, and this machine is %s/%s", path, platform, runtime.GOOS, runtime.GOARCH).
			fix("install the build for this machine")
	case platform != "":
		e.pass(processCommand, "%s, a program for %s", path, platform)
	default:
		e.pass(processCommand, "%s", path)
	}
	return true
}

// interpreterOnPath returns the program that a #! line has env look for, or "".
func interpreterOnPath(line string) string {
	words := strings.Fields(line)
	if len(words) < 2 || filepath.Base(words[0]) != "env" {
		return ""
	}
	for _, word := range words[1:] {
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			if len(words) > 2 && words[1] != "-S" || strings.Contains(line, " -u") {
				return "" // an option's value could be taken for it
			}
			return word
		}
	}
	return ""
}

// checkStart judges the way to the child's first message. It returns a failure that came after that.
func (e *exam) checkStart(failure *fault.Error) *fault.Error {
	heard, limit := e.heard.summary(), e.Target.StartupTimeout()
	raise := "start it once by hand, or install it, so that it need not download; or raise MCP_TIMEOUT (ms) where the host starts: " +
		`the entry's "timeout" doesn't cover starting`
	switch {
	case failure != nil && (!heard.answered || failure.ExitStatus != nil):
		check := e.failWith(processStart, failure, "").took(time.Since(heard.startedAt))
		if heard.starts == 0 {
			check.took(0)
			return nil
		}
		if failure.Kind == fault.Timeout {
			check.Message = "it runs, but gave " + failure.Message + "; Claude Code waits " + span(limit)
		}
		check.detail(lastLines(failure.Stderr, tailLines)...).fix("%s", e.startFix(failure, heard, raise))
		return nil
	case heard.startTime > limit:
		e.fail(processStart, "it answered after %s, and Claude Code gives up after %s (MCP_TIMEOUT)", span(heard.startTime), span(limit)).
			fix("%s", raise).took(heard.startTime)
	case heard.startTime > limit/2:
		e.warn(processStart, "it took more than half of the %s that Claude Code waits (MCP_TIMEOUT)", span(limit)).
			fix("%s", raise).took(heard.startTime)
	default:
		e.pass(processStart, "it answered well within the %s that Claude Code waits", span(limit)).took(heard.startTime)
	}
	return failure
}

// startFix picks the next step for a child that never got going, by what it said.
func (e *exam) startFix(failure *fault.Error, heard summary, raise string) string {
	said := strings.ToLower(failure.Stderr + heard.firstStray)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
	}
	program, args := strings.TrimSuffix(filepath.Base(e.entry.Command), ".exe"), e.entry.Args
	keepsStdin := func(arg string) bool {
		return strings.HasPrefix(arg, "--interactive") || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "i")
	}
	switch unset := e.Target.Unset(); {
	case (program == "docker" || program == "podman") && slices.Contains(args, "run") && !slices.ContainsFunc(args, keepsStdin):
		return "add -i after run: without it the container's stdin is closed"
	case says("cannot find module", "err_module_not_found", "no module named", "can't open file", "cannot find package"):
		return "install what it can't find for the very interpreter that runs it, or correct the path in its args"
	case says("e404", "no matching version", "not found in the package registry"):
		return "correct the package's name or version"
	case says("eaddrinuse", "address already in use"):
		return "stop the other copy that holds its port, or give this one another"
	case says("docker daemon"):
		return "start Docker"
	case failure.Kind == fault.Timeout && heard.framingFix() != "":
		return heard.framingFix()
	case failure.Kind == fault.Timeout && says("ok to proceed?", "(y/n)", "[y/n]"):
		return "it is asking a question that no host will answer: give it its option for yes, such as -y"
	case len(unset) > 0:
		return "set " + strings.Join(unset, ", ") + ": it was given the variable's name in place of a value"
	case failure.Kind == fault.Timeout && says("listening on", "running on http", "http://127.0.0.1", "http://localhost", "http://0.0.0.0"):
		return `it seems to serve HTTP: give it its option for stdio, or configure its URL with "type": "http"`
	case failure.Kind == fault.Timeout:
		return "check that it serves MCP on stdio and flushes each reply. If it is only slow, " + raise
	case failure.ExitStatus == nil:
		return cmp.Or(failure.Hint(), "run the command by hand")
	case *failure.ExitStatus == 0:
		return "it ended without serving: check that its args start an MCP server on stdio, which often takes a subcommand"
	case failure.Stderr == "":
		return "it wrote nothing to stderr: run the command by hand in " + e.Target.Dir() + ", and see its own log"
	}
	return "mend what its stderr says; -v shows all of it"
}

// checkExit closes the child's stdin, as a host does, and sees what stays. It returns the end of the child's stderr.
func (e *exam) checkExit() string {
	child := e.session.Child()
	if child == nil {
		return ""
	}
	if _, gone := child.Wait(0); gone {
		return conn.WithoutProbeNoise(child.Stderr())
	}
	if e.options.Observe != nil {
		e.options.Observe(conn.Event{Kind: conn.Closed})
	}
	began := time.Now()
	left := make(chan time.Duration, 1)
	go func() {
		<-child.Exited()
		left <- time.Since(began)
	}()
	departure := child.Dismiss(proc.FlushTime)
	status, gone := child.Wait(0)
	signals := "until it got SIGTERM"
	if departure.Killed {
		signals = "and SIGTERM was not enough"
	}
	switch {
	case departure.Stayed || !gone:
		e.warn(processExit, "it kept running for %s after its stdin was closed, %s", span(proc.FlushTime), signals).
			fix("make it exit at the end of stdin, or each host that crashes leaves a copy running")
	case status.Code != 0:
		e.warn(processExit, "it left with status %d when its stdin was closed", status.Code).took(<-left).
			detail(lastLines(e.redact(conn.WithoutProbeNoise(child.Stderr())), tailLines)...).fix("make it treat the end of stdin as a normal end")
	default:
		e.pass(processExit, "it left when its stdin was closed").took(<-left)
	}
	others := slices.DeleteFunc(departure.Survivors, func(name string) bool { return strings.HasPrefix(name, strconv.Itoa(child.PID())+" ") })
	if len(others) > 0 || departure.Lingered && !departure.Stayed {
		e.warn(processLeftovers, "what it started kept running after its stdin was closed, %s; mcpbus has ended that", signals).detail(others...).
			fix("have the launcher exec the server or end its children: a host may signal only the process that it started")
	}
	e.passUnlessNoted(processLeftovers, "it left no process behind")
	return conn.WithoutProbeNoise(child.Stderr())
}

func (e *exam) checkStreams(stderr string) {
	heard := e.heard.summary()
	if heard.starts == 0 {
		return
	}
	switch {
	case heard.strays > 0:
		e.warn(processStdout, "it wrote %s to stdout that JSON-RPC doesn't allow; the first: %q", phrase.Count(heard.strays, "line"), e.clip(heard.firstStray)).
			fix("%s", cmp.Or(heard.framingFix(),
				"send logs and banners to stderr: mcpbus skips them, but some hosts drop the connection or the reply that they touch"))
	case heard.answered:
		e.pass(processStdout, "only JSON-RPC")
	default:
		e.pass(processStdout, "nothing")
	}
	switch last := lastLines(e.redact(stderr), 1); {
	case heard.stderrBytes > pipeSize:
		e.warn(processStderr, "it wrote %d KiB, more than a pipe holds, so it stalls under a client that doesn't read stderr", heard.stderrBytes>>10).
			fix("lower its log level, or have it log to a file")
	case heard.stderrBytes == 0:
		e.pass(processStderr, "nothing")
	case len(last) == 0:
		e.pass(processStderr, "%s", phrase.Count(heard.stderrBytes, "byte"))
	default:
		e.pass(processStderr, "%s, ending %q", phrase.Count(heard.stderrBytes, "byte"), e.clip(last[0]))
	}
}

// checkFlushing is for a child that answered the first connection, and not the next, which lacked pythonUnbuffered.
func (e *exam) checkFlushing(ctx context.Context) {
	c := e.newClient(e.info.ProtocolVersion, pythonUnbuffered)
	defer c.close()
	if c.open(ctx) != nil {
		return
	}
	e.checks = slices.DeleteFunc(e.checks, func(check *Check) bool { return check.Check == processStdout && check.Status == Pass })
	e.fail(processStdout, "it answers only with %s, which the doctor sets and a host doesn't", pythonUnbuffered).fix("flush stdout after each message")
}
