package keepalive

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// Info is what a keeper tells anyone who lists them. Other versions read it too.
type Info struct {
	Name      string `json:"name"`
	Scope     string `json:"scope"`
	Transport string `json:"transport"`
	Directory string `json:"directory"`
}

// origin is what tells a keeper from others of its name.
type origin struct {
	Key      string `json:"key"`
	Source   string `json:"source"`  // a digest of the entry's file and the server's folder
	Written  string `json:"written"` // a digest of the entry before expansion
	Build    string `json:"build"`
	HasFlags bool   `json:"hasFlags"` // it was started with an Identity
}

func originOf(target *resolve.Target, identity Identity) origin {
	return origin{target.Key(), digest(absolute(target.Record().Source, target.Dir())), digest(target.Written()), version.Build(), identity != Identity{}}
}

// description is the daemon.Service.Info of a keeper.
type description struct {
	Info
	origin
}

func describe(target *resolve.Target, identity Identity, directory string) rawjson.Value {
	info := Info{target.Name(), string(target.Record().Scope), target.Entry().Type, directory}
	return rawjson.MustMarshal(description{info, originOf(target, identity)})
}

// Kept is a server that is kept alive.
type Kept struct {
	daemon.Status
	Info
	origin
}

// Keepers are the background processes of a session's servers, or outside one those of server start.
type Keepers struct {
	Dirs    disk.Dirs
	Session Session
	Moved   bool // -C was given
}

func (k Keepers) group() daemon.Group {
	if k.Session.Exists() {
		return daemon.Owned(k.Session.Folder)
	}
	return daemon.Group{Dir: k.Dirs.Runtime, Kind: kind}
}

// Place returns where the keeper of exactly this server is, or would be.
func (k Keepers) Place(target *resolve.Target, identity Identity) daemon.Process {
	if k.Session.Exists() {
		place, _ := k.sessionPlace(target, identity)
		return place
	}
	name, key := target.Name(), target.Key()
	if target.Unnamed() && !target.Entry().Remote() {
		name += key // two commands that start with npx have nothing in common
	}
	return k.group().Process(name, key)
}

// All returns the session's servers, or else those of every project and version. With an error it returns the others.
func (k Keepers) All(ctx context.Context) ([]Kept, error) {
	if k.Session.Exists() {
		statuses, err := daemon.Statuses(ctx, k.group().Places())
		return keptBy(statuses), err
	}
	statuses, err := daemon.Running(ctx, k.Dirs, kind)
	return keptBy(statuses), err
}

// Forget drops the records of keepers that ended by themselves, so that no later command reports them.
func (k Keepers) Forget() { k.group().Forget() }

// Matching returns the kept servers that a name refers to in a folder. First comes the one for the entry as it is now,
// then any that were started under that name before the entry changed, or in a session with other flags.
func (k Keepers) Matching(all []Kept, place daemon.Process, name, directory string) (meant []Kept) {
	var variants []daemon.Process
	if k.Session.Exists() && (name == "" || resolve.IsURL(name)) {
		variants = place.SameName()
	}
	for _, kept := range all {
		if kept.Process == place {
			meant = slices.Insert(meant, 0, kept)
		} else if kept.Name == name && kept.Directory == directory && !resolve.IsURL(name) || slices.Contains(variants, kept.Process) {
			meant = append(meant, kept)
		}
	}
	return meant
}

// Notef tells the user something.
type Notef func(format string, args ...any)

// Dial returns a stream to the server's keeper, which in a session it starts if need be. If there is none it returns
// nil, and note is told if the user may have expected one.
func (k Keepers) Dial(ctx context.Context, target *resolve.Target, identity Identity, greeting []byte, launch func() daemon.Launch, note Notef) (net.Conn, error) {
	if !k.Session.Exists() && !k.group().Exists() {
		return nil, nil // without the cost of working out the server's key
	}
	place := k.Place(target, identity)
	if k.Session.Exists() && Keepable(target) == nil {
		socket, _, err := k.Start(ctx, place, target, greeting, launch, note)
		return socket, err
	}
	socket, err := place.Dial(ctx, greeting...)
	if !errors.Is(err, daemon.ErrNotRunning) {
		return socket, err
	}
	if loss := lostState(target, err); loss != "" {
		note("%s; 'mcpbus server start' keeps it alive again", loss)
	}
	NoteSameName(ctx, place, note)
	return nil, nil
}

// lostState returns the message for a keeper that was killed or idled out, or "" for any other error.
func lostState(target *resolve.Target, err error) string {
	switch {
	case errors.Is(err, daemon.ErrDied):
		return fmt.Sprintf("the process that kept server %q alive was killed, and the server's state is gone", target.Name())
	case errors.Is(err, daemon.ErrIdled):
		return fmt.Sprintf("server %q was ended after --idle without a command, and its state is gone", target.Name())
	}
	return ""
}

// Keepable refuses a server that cannot outlive its command.
func Keepable(target *resolve.Target) error {
	if target.Entry().Type != entry.SDK {
		return nil
	}
	return fault.New(fault.Usage, "usage", "server %q is hosted by the calling program, so it cannot outlive this command", target.Name()).
		WithHint("'mcpbus call --batch' makes many calls over one connection")
}

// shortestIdle lets a process stay until its starter has reached it.
const shortestIdle = 100 * time.Millisecond

// Start is Dial for a known place. It starts a keeper if there is none, and reports whether it did.
func (k Keepers) Start(ctx context.Context, place daemon.Process, target *resolve.Target, greeting []byte, launch func() daemon.Launch, note Notef) (_ net.Conn, started bool, err error) {
	inSession := k.Session.Exists()
	if !inSession {
		NoteSameName(ctx, place, note)
	}
	for { // one that Start finds may be on its way out
		socket, err := place.Dial(ctx, greeting...)
		if !errors.Is(err, daemon.ErrNotRunning) {
			return socket, started, err
		}
		if inSession && place.Orphaned() {
			return nil, false, errSessionEnded()
		}
		if inSession && len(outdated(ctx, place, target)) > 0 {
			return nil, false, errStateLost(target.Name(), "its entry or the version of mcpbus has changed since it started")
		}
		if loss := lostState(target, err); loss != "" && !inSession {
			note("%s", loss)
		}
		how := launch()
		how.Idle, how.Owned = max(how.Idle, shortestIdle), inSession
		started, err = place.Start(ctx, how)
		if fault.HasCode(err, daemon.CodeLost) {
			return nil, false, errStateLost(target.Name(), "the process that kept it alive was killed")
		} else if err != nil {
			return nil, false, err
		}
	}
}

// outdated returns the keepers that were started for the target before its entry was edited, or by another version.
func outdated(ctx context.Context, place daemon.Process, target *resolve.Target) []Kept {
	statuses, _ := daemon.Statuses(ctx, place.SameName())
	now, editable := originOf(target, Identity{}), !target.Unnamed() && disk.IsRegular(target.Record().Source) // two pipes are two servers
	return slices.DeleteFunc(keptBy(statuses), func(kept Kept) bool {
		edited := editable && kept.Source == now.Source && kept.Written != now.Written
		upgraded := kept.Key == now.Key && kept.Build != now.Build
		return !edited && !upgraded
	})
}

// NoteSameName tells of a server of the same name that is kept alive under another key.
func NoteSameName(ctx context.Context, place daemon.Process, note Notef) {
	ctx, stop := context.WithTimeout(ctx, sameNameTime)
	defer stop()
	statuses, _ := daemon.Statuses(ctx, place.SameName())
	if others := keptBy(statuses); len(others) > 0 {
		note("server %q is kept alive for another entry, folder or version (in %s, by mcpbus %s), and that one is not used here",
			others[0].Name, others[0].Directory, others[0].Version)
	}
}

// sameNameTime keeps another project's process from holding this command up.
const sameNameTime = 250 * time.Millisecond

const kind = "servers"

func keptBy(statuses []daemon.Status) []Kept {
	all := make([]Kept, len(statuses))
	for i, status := range statuses {
		var told description
		_ = rawjson.Unmarshal(status.Info, &told) // what another version leaves out stays empty
		all[i] = Kept{status, told.Info, told.origin}
	}
	return all
}
