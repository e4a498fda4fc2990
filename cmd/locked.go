package cmd

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
)

// lockedFlags are --locked and --lockfile.
type lockedFlags struct {
	on       bool
	lockfile string
}

func (f *lockedFlags) declare(c *cobra.Command) {
	c.Flags().BoolVar(&f.on, "locked", false, "refuse a tool (in serve, also a prompt or instructions) that is not just as mcp.lock.json has it")
	addLockfileFlag(c, &f.lockfile)
}

func addLockfileFlag(c *cobra.Command, path *string) {
	c.Flags().StringVar(path, "lockfile", "", "use `FILE` in place of the project's mcp.lock.json")
}

func lockPath(lockfile string) string {
	path, _ := filepath.Abs(lockfile) // resolution has found the working folder
	if lockfile == "" {
		return lock.Locate(path)
	}
	return path
}

// asked reports whether tools must match the lock. --lockfile implies --locked.
func (f *lockedFlags) asked() bool { return f.on || f.lockfile != "" }

// adjust has a session's lists come from the server itself, if they are to be compared with the lock.
func (f *lockedFlags) adjust(options *conn.Options) { options.FreshLists = f.asked() }

// read returns the lock, or nil if none was asked for.
func (f *lockedFlags) read() (*lock.File, error) {
	if !f.asked() {
		return nil, nil
	}
	return lock.ReadExisting(lockPath(f.lockfile))
}
