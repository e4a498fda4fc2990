package cmd

import (
	"os"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
)

// addManagedDirFlag is only for commands that start nothing, since it would let a user escape the policy.
func (a *app) addManagedDirFlag(c *cobra.Command) {
	c.Flags().Var((*managedDirFlag)(&a.loader.ManagedDir), "managed-dir", "read managed files from `DIR`")
}

// managedDirFlag has no default to show, since that differs from system to system.
type managedDirFlag string

func (f *managedDirFlag) Set(dir string) error { *f = managedDirFlag(dir); return nil }

func (*managedDirFlag) String() string { return "" }

func (*managedDirFlag) Type() string { return "string" }

// checkManagedDir refuses a --managed-dir that isn't there, which would read as "no policy".
func (a *app) checkManagedDir(c *cobra.Command) error {
	if !c.Flags().Changed("managed-dir") {
		return nil
	}
	if info, err := os.Stat(a.loader.ManagedDir); document.IsMissing(err) || err == nil && !info.IsDir() {
		return fault.New(fault.BadFile, "unreadable_file", "--managed-dir: %s is not a folder", a.loader.ManagedDir).
			WithHint("name the folder that holds managed-settings.json or managed-mcp.json")
	}
	return nil
}
