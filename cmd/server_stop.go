package cmd

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/serve/keepalive"
)

// stoppedRecord is the status record of a server that is no longer kept alive.
type stoppedRecord struct {
	keepalive.Info
	Status    string `json:"status"`
	KeptAlive bool   `json:"keptAlive"`
}

func newServerStop(a *app) *cobra.Command {
	var all bool
	c := &cobra.Command{
		Use:   "stop (SERVER... | --all | -- CMD...)",
		Short: "End kept-alive servers",
		Long: `End servers that 'mcpbus server start' keeps alive, wait until they have gone, and print a record for each.

A name reaches every server that was started under it in this folder, also one whose entry has since been
edited, disabled or removed. A configured server that isn't kept alive is no error.
In a session, this reaches that session's servers and no others.`,
		Example: `  mcpbus server stop browser
  mcpbus server stop --all -o table`,
		RunE: func(c *cobra.Command, args []string) (err error) {
			var kept []keepalive.Kept
			switch {
			case all == (len(args) > 0):
				return usageError("name the servers to stop, or give --all")
			case all:
				kept, err = a.keepers().All(c.Context())
				a.keepers().Forget()
			default:
				if kept, err = a.findKept(c, args, func(missing error) error { a.notef("%v", missing); return nil }); err != nil {
					return err
				}
			}
			failures := make([]error, len(kept))
			inParallel(len(kept), func(i int) {
				notice := time.AfterFunc(conn.QuietWait, func() {
					a.notef("server %q has not exited yet; waiting in case it is saving its work", kept[i].Name)
				})
				defer notice.Stop()
				failures[i] = kept[i].Process.Stop(c.Context())
			})
			records := []stoppedRecord{}
			for i, failure := range failures {
				if failure == nil {
					records = append(records, stoppedRecord{Info: kept[i].Info, Status: "stopped"})
				} else {
					err = failure
				}
			}
			slices.SortFunc(records, func(a, b stoppedRecord) int {
				return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Directory, b.Directory))
			})
			return cmp.Or(a.print(records, format.View{Columns: []format.Column{
				column("NAME", "name"), column("SCOPE", "scope"), column("TRANSPORT", "transport"), column("STATUS", "status"), column("DIRECTORY", "directory"),
			}}), err)
		},
	}
	c.Flags().BoolVar(&all, "all", false, "stop every kept-alive server, of every project and version")
	a.addConfigFlags(c)
	a.addOutputFlags(c)
	return c
}
