package keepalive

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/policy"
)

// The variables by which a command finds its session.
const (
	sessionVariable = "MCPBUS_SESSION"
	originVariable  = "MCPBUS_SESSION_DIR"
)

// Session is a run of mcpbus session, whose servers are kept from their first use until it ends.
// Outside one, it is the zero value.
type Session struct {
	Folder string // of its keepers' sockets
	Origin string // the folder in which it began
}

// BeginSession returns a new session, and what ends it and waits for its servers. They also end if this process dies.
func BeginSession(dirs disk.Dirs) (_ Session, end func(), err error) {
	origin, err := resolve.WorkingFolder()
	if err != nil {
		return Session{}, nil, err
	}
	folder, err := dirs.Runtime.Path("sessions")
	if err != nil {
		return Session{}, nil, err
	}
	owner, err := daemon.Own(disk.Dir(folder))
	if err != nil {
		return Session{}, nil, err
	}
	return Session{owner.Folder, origin}, owner.Release, nil
}

// CurrentSession returns the session that this process is in.
func CurrentSession() Session {
	if folder := os.Getenv(sessionVariable); folder != "" {
		return Session{folder, os.Getenv(originVariable)}
	}
	return Session{}
}

// LeaveSession keeps this process's children out of its session. A kept server that is mcpbus would wait for itself.
func LeaveSession() {
	_ = os.Unsetenv(sessionVariable)
	_ = os.Unsetenv(originVariable)
}

// Exists reports whether there is a session.
func (s Session) Exists() bool { return s.Folder != "" }

// Variables returns the settings of the environment that put a command in the session.
func (s Session) Variables() []string {
	return []string{sessionVariable + "=" + s.Folder, originVariable + "=" + s.Origin}
}

// sessionKey returns what tells a server from the session's others, whatever its flags.
func (k Keepers) sessionKey(target *resolve.Target) string {
	e := target.Entry()
	if !target.Unnamed() || e.Remote() || k.Moved {
		return target.Key()
	}
	words := append([]string{e.Command}, e.Args...)
	key := digest(words)
	if slices.ContainsFunc(slices.AppendSeq(words, maps.Values(e.Env)), holdsRelativePath) {
		key = target.Key()
	}
	// The first answer for a folder stands, since a server may make or remove a file that its command names.
	first := filepath.Join(k.Session.Folder, target.Key()+".key")
	if text, err := os.ReadFile(first); err == nil {
		return string(text)
	}
	if !k.group().Process(target.Name(), key).Orphaned() {
		_ = disk.WriteCache(first, []byte(key)) // where this fails, no keeper can start either
	}
	return key
}

// sessionPlace gives a server a keeper for each identity, all of one name. As outside a session, a command may leave
// out the flags of server start, and inherited says that it did.
func (k Keepers) sessionPlace(target *resolve.Target, identity Identity) (_ daemon.Process, inherited bool) {
	name, key := target.Name(), k.sessionKey(target)
	if target.Unnamed() {
		name += key
	}
	var started Identity
	if text, err := os.ReadFile(k.startedFile(target, key)); err == nil && rawjson.Unmarshal(text, &started) == nil && started.admit(name, identity) == nil {
		if place := k.group().Process(name, key+digest(started)); place.Held() {
			return place, started != identity
		}
	}
	return k.group().Process(name, key+digest(identity)), false
}

// startedFile holds the identity of a server's last server start in the session.
func (k Keepers) startedFile(target *resolve.Target, key string) string {
	return filepath.Join(k.Session.Folder, digest(target.Name()+key)+".started")
}

// NoteStarted lets the session's later commands leave out the flags with which server start has started a server.
func (k Keepers) NoteStarted(target *resolve.Target, identity Identity) error {
	if !k.Session.Exists() || identity == (Identity{}) {
		return nil
	}
	return disk.Write(k.startedFile(target, k.sessionKey(target)), rawjson.MustMarshal(identity), 0o600)
}

// holdsRelativePath reports whether an argument names a file from the working folder: as a whole, as the value in
// --flag=value, or within a script or an address such as sqlite:///./app.db.
func holdsRelativePath(argument string) bool {
	return slices.ContainsFunc(append(policy.ShellWords(argument), argument), func(word string) bool {
		word = word[strings.IndexByte(word, '=')+1:]
		switch head, rest, found := strings.Cut(word, ":"); {
		case !found, len(head) == 1 && head != ".": // a Windows drive
			return isRelativePath(word)
		case head == "file":
			return !strings.HasPrefix(rest, "/")
		case strings.HasPrefix(head, "sqlite"), head == "duckdb":
			// Databases disagree on whether the slash after :// starts an absolute path.
			path, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(rest, "//"), "/"), "?")
			return path != ":memory:" && !filepath.IsAbs(path) && (filepath.Dir(path) == "." || !disk.IsDir("/"+filepath.Dir(path)))
		default:
			return strings.HasPrefix(head, ".") // a container's volume
		}
	})
}

// isRelativePath also knows a file that the server has yet to make by its looks, and a Python module by its file.
func isRelativePath(word string) bool {
	if word == "" || filepath.IsAbs(word) || strings.Contains(word, " ") && !disk.Exists(word) {
		return false
	}
	dataFiles := []string{".db", ".sqlite", ".sqlite3", ".duckdb", ".json", ".jsonl", ".csv"}
	return disk.Exists(word) || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") ||
		slices.Contains(dataFiles, filepath.Ext(word)) || disk.Exists(strings.ReplaceAll(word, ".", "/")+".py")
}

func errSessionEnded() error {
	return fault.New(fault.Unreachable, codeStateLost, "the session that this command is in has ended, and its servers with it").
		WithHint("have the session wait for its background jobs, or unset %s", sessionVariable)
}

const codeStateLost = "state_lost"

// errStateLost is completed by the command's own end of the socket, which knows its flags.
func errStateLost(server, why string) error {
	return fault.New(fault.Unreachable, codeStateLost, "has lost its state, so nothing was sent: %s", why).About(server).WithOutcome(fault.NotSent)
}
