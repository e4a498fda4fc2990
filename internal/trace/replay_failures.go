package trace

import (
	"cmp"
	"crypto/rand"
	"os"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// ReplayVariable tells a replay that we started under which member of a reply it may give a recorded failure.
// The name is new each time, so neither another server nor a recorded reply can choose our error.
const ReplayVariable = "MCPBUS_REPLAY"

// AcceptRecordedFailures lets a session fail as the recorded one did, if the target is this program's server replay.
func AcceptRecordedFailures(target *resolve.Target, options *conn.Options) {
	if !isReplay(target) {
		return
	}
	member := "mcpbusFailure" + rand.Text()
	options.Environ = []string{ReplayVariable + "=" + member}
	options.DecodeFailure = func(reply wire.Message, phase string) *fault.Error {
		failure := conn.DecodeFailure(member, reply)
		if failure == nil || !conn.IsTransportFailure(failure) {
			return nil
		}
		if failure.Server == "" {
			failure.Form = fault.InPhase
		}
		if failure.Phase == "" {
			failure.Server, failure.Phase, failure.Outcome = target.Name(), phase, cmp.Or(failure.Outcome, fault.Unknown)
		}
		// Users paste hints, and a trace may be a stranger's.
		failure.Question = nil
		return target.RedactError(failure.WithHint("this is the error that the trace recorded"))
	}
}

func isReplay(target *resolve.Target) bool {
	e := target.Entry()
	if len(e.Args) < 2 || e.Args[0] != "server" || e.Args[1] != "replay" {
		return false
	}
	path, _ := proc.Find(e.Command, target.Dir(), target.Environ())
	self, _ := os.Executable()
	theirs, _ := os.Stat(path)
	ours, _ := os.Stat(self)
	return os.SameFile(theirs, ours) // false after any error
}
