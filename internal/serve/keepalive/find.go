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

func describe(target *resolve.Target, directory string) rawjson.Value {
	return rawjson.MustMarshal(Info{target.Name(), string(target.Record().Scope), target.Entry().Type, directory})
}

// Kept is a server that is kept alive.
type Kept struct {
	daemon.Status
	Info
}

// Keepers are the background processes of all kept-alive servers.
type Keepers struct{ Dirs disk.Dirs }

func (k Keepers) group() daemon.Group { return daemon.Group{Dir: k.Dirs.Runtime, Kind: kind} }

// Place returns where the keeper of exactly this server is, or would be.
func (k Keepers) Place(target *resolve.Target) daemon.Process {
	name, key := target.Name(), target.Key()
	if target.Unnamed() && !target.Entry().Remote() {
		name += key // two commands that start with npx have nothing in common
	}
	return k.group().Process(name, key)
}

// All returns the servers that are kept alive, in every project and version. With an error it returns the others.
func (k Keepers) All(ctx context.Context) ([]Kept, error) {
	statuses, err := daemon.Running(ctx, k.Dirs, kind)
	return keptBy(statuses), err
}

// Forget drops the records of keepers that ended by themselves, so that no later command reports them.
func (k Keepers) Forget() { k.group().Forget() }

// Matching returns the kept servers that a name refers to in a folder. First comes the one for the entry as it is now,
// then any that were started under that name before the entry changed.
func Matching(all []Kept, place daemon.Process, name, directory string) (meant []Kept) {
	for _, kept := range all {
		if kept.Process == place {
			meant = slices.Insert(meant, 0, kept)
		} else if kept.Name == name && kept.Directory == directory && !resolve.IsURL(name) {
			meant = append(meant, kept)
		}
	}
	return meant
}

// Dial returns a stream to the server's keeper, or nil if it has none. In that case, note is told if the user
// may have expected one.
func (k Keepers) Dial(ctx context.Context, target *resolve.Target, greeting []byte, note func(format string, args ...any)) (net.Conn, error) {
	if !k.group().Exists() {
		return nil, nil // without the cost of working out the server's key
	}
	place := k.Place(target)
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

// Start is Dial that starts a keeper if there is none, and reports whether it did.
func (k Keepers) Start(ctx context.Context, target *resolve.Target, launch daemon.Launch, greeting []byte, note func(format string, args ...any)) (_ net.Conn, started bool, err error) {
	place := k.Place(target)
	NoteSameName(ctx, place, note)
	launch.Idle = max(launch.Idle, shortestIdle)
	for { // one that Start finds may be on its way out
		socket, err := place.Dial(ctx, greeting...)
		if !errors.Is(err, daemon.ErrNotRunning) {
			return socket, started, err
		}
		if loss := lostState(target, err); loss != "" {
			note("%s", loss)
		}
		if started, err = place.Start(ctx, launch); err != nil {
			return nil, false, err
		}
	}
}

// NoteSameName tells of a server of the same name that is kept alive under another key.
func NoteSameName(ctx context.Context, place daemon.Process, note func(format string, args ...any)) {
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
		all[i].Status = status
		_ = rawjson.Unmarshal(status.Info, &all[i].Info) // what another version leaves out stays empty
	}
	return all
}
