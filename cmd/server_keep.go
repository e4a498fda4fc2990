package cmd

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/keepalive"
)

func newServerKeep(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "keep",
		Short:  "Be the background process of server start",
		Hidden: true,
		RunE: func(c *cobra.Command, _ []string) error {
			return daemon.Run(c.Context(), a.In, a.Out, a.openKeeper)
		},
	}
}

func (a *app) openKeeper(_ context.Context, text []byte, log io.Writer) (service daemon.Service, err error) {
	a.Err = log
	var spec keeperSpec
	if err := rawjson.Unmarshal(text, &spec); err != nil {
		return service, err
	}
	keepalive.LeaveSession()
	config := keepalive.Config{Log: log, GuardState: a.session.Exists(), Login: func() string { return "" }}
	if config.Target, err = a.admitSpec(spec); err != nil {
		return service, err
	}
	if config.Options, err = a.sessionOptions(config.Target); err != nil {
		return service, err
	}
	config.Options.Attach = nil // or it would attach to itself
	if config.Target.Entry().TakesLogin() {
		config.Login = a.account(config.Target, nil).LoginID
	}
	config.Identity = a.identity(config.Target)
	config.Directory, _ = a.selection.Folder()
	return keepalive.Open(config), nil
}

// keeperSpec is the command line that starts a keeper, with what its pipes gave. The background process reads the
// configuration for itself, so the spec grants nothing that those flags wouldn't.
type keeperSpec struct {
	Name, Key       string   // of the server to keep
	Words, Command  []string // before and after "--"
	Selection       selection
	MaxMessageBytes int
	ProtocolVersion protocolVersion
}

// launch returns how to start the target's keeper, which is worked out only if one is needed.
func (a *app) launch(target *resolve.Target, idle time.Duration) func() daemon.Launch {
	return func() daemon.Launch {
		return daemon.Launch{Args: []string{"server", "keep"}, Idle: idle, Spec: rawjson.MustMarshal(a.newKeeperSpec(target))}
	}
}

func (a *app) newKeeperSpec(target *resolve.Target) keeperSpec {
	words, command := a.loader.Naming(target)
	spec := keeperSpec{target.Name(), target.Key(), words, command, a.selection, int(a.connect.maxMessageSize), a.connect.protocolVersion}
	if a.session.Exists() { // one command's lower limit is not for those that follow
		spec.MaxMessageBytes = max(spec.MaxMessageBytes, wire.DefaultMaxMessageBytes)
	}
	// A policy from a pipe can't be read again. It has been applied already, and later commands apply their own.
	spec.Selection.Policies = slices.DeleteFunc(slices.Clone(a.selection.Policies), func(path string) bool { return !disk.IsRegular(path) })
	return spec
}

// admitSpec takes on a spec's flags, and passes the gate.
func (a *app) admitSpec(spec keeperSpec) (*resolve.Target, error) {
	a.selection, a.connect.maxMessageSize = spec.Selection, byteCount(spec.MaxMessageBytes)
	a.connect.protocolVersion = spec.ProtocolVersion
	return a.loader.Again(spec.Name, spec.Key, spec.Words, spec.Command)
}
