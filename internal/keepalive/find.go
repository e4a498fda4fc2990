package keepalive

import (
	"context"
	"errors"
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
type Keepers struct{ Runtime state.Dir }

func (k Keepers) group() background.Group { return background.Group{Dir: k.Runtime, Kind: "servers"} }

// Place returns where the keeper of exactly this server is, or would be.
func (k Keepers) Place(target *resolve.Target) background.Process {
	name, key := target.Name(), target.Key()
	if target.Unnamed() && !target.Entry().Remote() {
		name += key // two commands that start with npx have nothing in common
	}
	return k.group().Process(name, key)
}

// All returns the servers that are kept alive, in every project and version. With an error it returns the others.
func (k Keepers) All(ctx context.Context) ([]Kept, error) { return ask(ctx, k.group().All()) }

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
	switch {
	case err == nil:
		return socket, nil
	case errors.Is(err, background.ErrDied):
		note("the process that kept server %q alive was killed, and the server's state is gone; 'mcpbus server start' keeps it alive again", target.Name())
	case !errors.Is(err, background.ErrNotRunning):
		return nil, err
	}
	NoteNamesakes(ctx, place, note)
	return nil, nil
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
	for {
		if started, err = place.Start(ctx, launch); err != nil {
			return nil, false, err
		}
		// One that was found may have been on its way out.
		if socket, err := place.Dial(ctx, greeting...); !errors.Is(err, background.ErrNotRunning) {
			return socket, started, err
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
