package keepalive

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// Restartable returns the places that server restart means, and lets a keeper start at those that have lost theirs.
// It stops the outdated ones. Outside a session, a server that isn't kept has no place.
func (k Keepers) Restartable(ctx context.Context, target *resolve.Target, identity Identity, note Notef) ([]daemon.Process, error) {
	place := k.Place(target, identity)
	replaced, err := k.stopOutdated(ctx, place, target, identity)
	if err != nil {
		return nil, err
	}
	if k.Session.Exists() {
		return k.restartableInSession(ctx, target, identity)
	}
	if _, err := place.Status(ctx); err == nil {
		return []daemon.Process{place}, nil
	} else if !errors.Is(err, daemon.ErrNotRunning) {
		return nil, err
	}
	if ended := place.Forget(); !ended && !replaced {
		NoteSameName(ctx, place, note)
		return nil, nil
	}
	note("server %q gets a new background process, with this command's environment and flags, and no --watch or --idle", target.Name())
	return []daemon.Process{place}, nil
}

// stopOutdated stops the target's outdated keepers, and reports whether there were any.
func (k Keepers) stopOutdated(ctx context.Context, place daemon.Process, target *resolve.Target, identity Identity) (bool, error) {
	old := outdated(ctx, place, target)
	if len(old) > 0 && identity == (Identity{}) && !slices.ContainsFunc(old, func(kept Kept) bool { return !kept.HasFlags }) {
		return false, errFlagsLost("its entry or the version of mcpbus has changed, and the flags that it had don't carry over")
	}
	for _, kept := range old {
		if err := kept.Process.Stop(ctx); err != nil {
			return false, err
		}
		if k.Session.Exists() && disk.Exists(k.startedFile(target, kept.Key)) {
			if err := k.NoteStarted(target, identity); err != nil {
				return false, err
			}
		}
	}
	return len(old) > 0, nil
}

// restartableInSession takes a command with no flags to mean the servers that were given some, unless there is one that wasn't.
func (k Keepers) restartableInSession(ctx context.Context, target *resolve.Target, identity Identity) ([]daemon.Process, error) {
	place, inherited := k.sessionPlace(target, identity)
	_, absent := place.Status(ctx)
	if absent != nil && inherited {
		return nil, errFlagsLost("the process that kept it alive was killed, and the flags of server start went with it")
	}
	if absent == nil || place.Forgive() || identity != (Identity{}) {
		return []daemon.Process{place}, nil
	}
	place.ForgiveSameName()
	var others []daemon.Process
	statuses, _ := daemon.Statuses(ctx, place.SameName())
	for _, kept := range keptBy(statuses) {
		if target.Unnamed() || kept.Key == target.Key() { // or else it only has the same name
			others = append(others, kept.Process)
		}
	}
	if others == nil {
		others = append(others, place)
	}
	return others, nil
}

func errFlagsLost(why string) error {
	return fault.New(fault.Unreachable, codeStateLost, "%s", why).WithHint("give 'mcpbus server restart' the same -H, -e, --root or --cert")
}

// guardState stands before each attempt to connect, those that the session makes by itself included.
func (k *keeper) guardState(usual func(context.Context, conn.Receiver) (*conn.Attachment, error)) func(context.Context, conn.Receiver) (*conn.Attachment, error) {
	return func(ctx context.Context, session conn.Receiver) (*conn.Attachment, error) {
		if guarded := k.stateful.Load(); guarded != nil {
			return nil, errStateLost(k.Target.Name(), k.upstream.Session.Redact(fault.From(context.Cause(*guarded)).Reason()))
		}
		if usual == nil {
			return nil, nil
		}
		return usual(ctx, session)
	}
}

// disconnect ends the connection on purpose, so that the next one is allowed. It returns when the server has gone,
// since the next may need its port or its files. Calls in flight get until patience ends. The caller holds connecting.
func (k *keeper) disconnect(patience context.Context) {
	k.stateful.Store(nil)
	child := k.upstream.Session.Child()
	k.upstream.Session.Disconnect()
	if child == nil {
		return
	}
	for k.inFlight.Load() > 0 && backoff.Sleep(patience, landingTime) {
	}
	child.Wait(closingTime)
	child.Stop(proc.FlushTime) // waits for the session, if that is ending it already
}

const (
	landingTime = 10 * time.Millisecond  // between looks at the calls in flight
	closingTime = 100 * time.Millisecond // for the session to begin ending its server
	restartTime = 2 * time.Second        // for calls in flight at server restart, which may be meant for a hung server
)

// watch has the server restarted whenever the files at paths change. The caller holds connecting.
func (k *keeper) watch(paths []string) {
	if k.sources == nil {
		k.watching.Go(k.pollSources)
	}
	k.sources = watchSources(paths)
}

// pollSources restarts the server for callers that stay connected. Each new caller looks for itself.
func (k *keeper) pollSources() {
	for backoff.Sleep(k.life, pollTime) && k.lockConnecting(k.life) == nil {
		if k.disconnectIfEdited(k.life) {
			if _, _, err := k.connect(k.life, k.Target.StartupTimeout()); err != nil {
				k.logf("%v", err) // the next caller tries again, and gets the error
			}
		}
		<-k.connecting
	}
}

// disconnectIfEdited reports whether the source has changed. The caller holds connecting.
func (k *keeper) disconnectIfEdited(ctx context.Context) bool {
	if k.sources == nil {
		return false
	}
	path := k.sources.changed(ctx)
	if path == "" {
		return false
	}
	k.lost = "its source has changed (" + filepath.Base(path) + ")"
	k.logf("the server's source has changed: %s", path)
	k.disconnect(k.life)
	k.sources.look() // the next server reads what was saved meanwhile too
	return true
}
