package cmd

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
)

// lockFlags say which lock, and which of its entries: --lockfile and --name.
type lockFlags struct {
	command        *cobra.Command
	lockfile, name string
}

func (f *lockFlags) declare(c *cobra.Command) {
	f.command = c
	c.Flags().StringVar(&f.lockfile, "lockfile", "", "use `FILE` in place of the project's mcp.lock.json")
	c.Flags().StringVar(&f.name, "name", "", "the lock's `KEY` for the server after -- (default the program's name)")
}

func (f *lockFlags) open(read func(path string) (*lock.File, error)) (*lock.File, error) {
	if f.name != "" && f.command.ArgsLenAtDash() < 0 {
		return nil, usageError("--name is only for a server given as -- CMD").WithHint("leave it out: any other server is locked under its own name")
	}
	file, err := read(lockPath(f.lockfile))
	if err == nil {
		file.Key = f.name
	}
	return file, err
}

// lockedFlags are lockFlags and --locked.
type lockedFlags struct {
	lockFlags
	on bool
}

func (f *lockedFlags) declare(c *cobra.Command) {
	c.Flags().BoolVar(&f.on, "locked", false, "refuse a tool (in serve, also any other item or instructions) that is not just as mcp.lock.json has it")
	f.lockFlags.declare(c)
}

func lockPath(lockfile string) string {
	path, _ := filepath.Abs(lockfile) // resolution has found the working folder
	if lockfile == "" {
		return lock.Locate(path)
	}
	return path
}

// asked reports whether tools must match the lock. --lockfile and --name imply --locked.
func (f *lockedFlags) asked() bool { return f.on || f.lockfile != "" || f.name != "" }

// adjust has a session's lists come from the server itself, if they are to be compared with the lock.
func (f *lockedFlags) adjust(options *conn.Options) { options.FreshLists = f.asked() }

// read returns the lock, or nil if none was asked for.
func (f *lockedFlags) read() (*lock.File, error) {
	if !f.asked() {
		return nil, nil
	}
	return f.open(lock.ReadExisting)
}
