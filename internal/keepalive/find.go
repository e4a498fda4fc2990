package keepalive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"mcpbus/internal/background"
	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/state"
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
	background.Status
	Info
}

// Keepers are the background processes of all kept-alive servers.
type Keepers struct{ Dirs state.Dirs }

func groupIn(runtime state.Dir) background.Group {
	return background.Group{Dir: runtime, Kind: "servers"}
}

func (k Keepers) group() background.Group { return groupIn(k.Dirs.Runtime) }

// Place returns where the keeper of exactly this server is, or would be.
func (k Keepers) Place(target *resolve.Target) background.Process {
	name, key := target.Name(), target.Key()
	if target.Unnamed() && !target.Entry().Remote() {
		name += key // two commands that start with npx have nothing in common
	}
	return k.group().Process(name, key)
}

// All returns the servers that are kept alive, in every project and version. With an error it returns the others.
func (k Keepers) All(ctx context.Context) ([]Kept, error) {
	return ask(ctx, append(k.group().All(), groupIn(k.Dirs.FormerRuntime).All()...))
}

// Forget spares later commands the news of keepers that have left unasked.
func (k Keepers) Forget() { k.group().Forget() }

// Meant returns those of all that a name stands for in a folder: first the one at the place of the server as it is
// configured now, then others that were started under that name, whose entry may have changed since.
func Meant(all []Kept, place background.Process, name, directory string) (meant []Kept) {
	for _, kept := range all {
		if kept.Process == place {
			meant = slices.Insert(meant, 0, kept)
		} else if kept.Name == name && kept.Directory == directory && !resolve.IsURL(name) {
			meant = append(meant, kept)
		}
	}
	return meant
}

func ask(ctx context.Context, places []background.Process) (all []Kept, failure error) {
	for _, place := range places {
		status, err := place.Status(ctx)
		kept := Kept{Status: status}
		if err == nil {
			_ = rawjson.Unmarshal(status.Info, &kept.Info) // what another version leaves out stays empty
			all = append(all, kept)
		} else if !errors.Is(err, background.ErrNotRunning) {
			failure = err
		}
	}
	return all, failure
}

// Dial returns a stream to the server's keeper, or nil if it has none. In that case, note is told if the user
// may have expected one.
func (k Keepers) Dial(ctx context.Context, target *resolve.Target, greeting []byte, note func(format string, args ...any)) (io.ReadWriteCloser, error) {
	if !k.group().Begun() {
		return nil, nil // without the cost of working out the server's key
	}
	place := k.Place(target)
	socket, err := place.Dial(ctx, greeting...)
	if !errors.Is(err, background.ErrNotRunning) {
		return socket, err
	}
	if loss := lostState(target, err); loss != "" {
		note("%s; 'mcpbus server start' keeps it alive again", loss)
	}
	NoteNamesakes(ctx, place, note)
	return nil, nil
}

// lostState words the error of a dial that is the first to find a keeper gone. For any other it returns "".
func lostState(target *resolve.Target, err error) string {
	switch {
	case errors.Is(err, background.ErrDied):
		return fmt.Sprintf("the process that kept server %q alive was killed, and the server's state is gone", target.Name())
	case errors.Is(err, background.ErrIdled):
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
func (k Keepers) Start(ctx context.Context, target *resolve.Target, launch background.Launch, greeting []byte, note func(format string, args ...any)) (_ io.ReadWriteCloser, started bool, err error) {
	place := k.Place(target)
	NoteNamesakes(ctx, place, note)
	launch.Idle = max(launch.Idle, shortestIdle)
	for { // one that Start finds may be on its way out
		socket, err := place.Dial(ctx, greeting...)
		if !errors.Is(err, background.ErrNotRunning) {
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

// NoteNamesakes tells of a server of the same name that is kept alive under another key.
func NoteNamesakes(ctx context.Context, place background.Process, note func(format string, args ...any)) {
	ctx, stop := context.WithTimeout(ctx, namesakeTime)
	defer stop()
	if others, _ := ask(ctx, place.Namesakes()); len(others) > 0 {
		note("server %q is kept alive for another entry, folder or version (in %s, by mcpbus %s), and that one is not used here",
			others[0].Name, others[0].Directory, others[0].Version)
	}
}

// namesakeTime keeps another project's process from holding this command up.
const namesakeTime = 250 * time.Millisecond
