// Package disk is the file system as mcpbus needs it: its own folders, questions about paths, and writes that a kill,
// a full disk or a second writer cannot damage.
package disk

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"mcpbus/internal/base/fault"
)

// Dir is a folder of ours, which may not exist yet. It is empty when there is no home to put it in.
type Dir string

// Dirs are the folders for each kind of file.
type Dirs struct {
	Data    Dir // what must not be lost: approvals, tokens
	Cache   Dir // what can be made again: eras, listings, unpacked bundles, saved results
	Runtime Dir // sockets and locks; not in the cache, whose removal would strand running servers
	// FormerRuntime is where the first release has its sockets, if that differs, so that its servers can be stopped.
	FormerRuntime Dir
}

// LocateDirs returns the user's standard folders, or folders under MCPBUS_HOME when that is set.
func LocateDirs() Dirs {
	if home := os.Getenv("MCPBUS_HOME"); home != "" {
		if absolute, err := filepath.Abs(home); err == nil {
			home = absolute
		}
		return Dirs{Data: Dir(home), Cache: Dir(filepath.Join(home, "cache")), Runtime: Dir(filepath.Join(home, "run"))}
	}
	dirs := Dirs{Data: under(userStateDir()), Cache: under(os.UserCacheDir())}
	// XDG_RUNTIME_DIR is unset under cron and some SSH logins, which must find the same sockets.
	dirs.Runtime = Dir(filepath.Join(os.TempDir(), "mcpbus-"+strconv.Itoa(os.Getuid())))
	if dirs.Data != "" {
		dirs.Runtime = Dir(filepath.Join(string(dirs.Data), "run"))
	}
	if dirs.Cache != "" && dirs.Cache != dirs.Data {
		dirs.FormerRuntime = Dir(filepath.Join(string(dirs.Cache), "run"))
	}
	return dirs
}

// Path returns the path of a file in d, or an error if there is no such folder.
func (d Dir) Path(names ...string) (string, error) {
	if d == "" {
		return "", fault.New(fault.BadFile, "no_home", "there is no home folder to keep mcpbus's files in").
			WithHint("set HOME or MCPBUS_HOME")
	}
	return filepath.Join(append([]string{string(d)}, names...)...), nil
}

func userStateDir() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

func under(parent string, err error) Dir {
	if err != nil {
		return ""
	}
	return Dir(filepath.Join(parent, "mcpbus"))
}
