package cmd

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve"
)

// selection is the flags that say which servers there are, and how mcpbus presents itself to them.
// A flag that is declared here also reaches a kept server's process, and the commands in hints.
type selection struct {
	resolve.Selection
	Roots []string
	TLS   web.TLSFiles
}

// declare returns all the flags, from which each command takes its own. It resets their values.
func (s *selection) declare() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVarP(&s.Dir, "directory", "C", "", "work as if started in `DIR`")
	flags.StringVar(&s.TLS.CA, "cacert", "", "also trust the certificate authorities in `FILE` (PEM)")
	flags.StringVar(&s.TLS.Cert, "cert", "", "present the client certificate in `FILE` (PEM)")
	flags.StringVar(&s.TLS.Key, "key", "", "take the key of --cert from `FILE` (PEM)")
	flags.StringArrayVarP(&s.Headers, "header", "H", nil, "send a header, as `'Name: value'` (repeatable)")
	flags.StringArrayVarP(&s.Env, "env", "e", nil, "set a variable for the server's process, as `NAME=VALUE` (repeatable)")
	flags.StringArrayVar(&s.Files, "config", nil, "use only the servers of `FILE`, or the records of an earlier stage with - (repeatable)")
	flags.StringArrayVar(&s.PluginDirs, "plugin-dir", nil, "load the plugin in `DIR`, which need not be installed (repeatable)")
	flags.BoolVar(&s.IDE, "ide", false, "add the editor that has the working folder open, as the server ide")
	flags.StringVar(&s.Connectors, "connectors", "", "add the claude.ai connectors that `FILE` lists")
	flags.StringArrayVar(&s.SDKServers, "sdk-server", nil, "add a server `NAME` that the calling program hosts (repeatable)")
	flags.StringArrayVar(&s.SetEnv, "set-env", nil, "give a plugin an option from a variable, as `KEY=VAR` (repeatable)")
	flags.StringArrayVar(&s.Set, "set", nil, "give a plugin an option, as `KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&s.Policies, "policy", nil, "also apply the allow and deny lists of `FILE`, in JSON or YAML (repeatable)")
	flags.StringArrayVar(&s.Roots, "root", nil, "offer `DIR` to the server as a root (repeatable)")
	flags.BoolVar(&s.ShowSecrets, "show-secrets", false, "turn masking off")
	return flags
}

// addSelectionFlags gives c the named flags of the selection.
func (a *app) addSelectionFlags(c *cobra.Command, names ...string) {
	for _, name := range names {
		c.Flags().AddFlag(a.selectionFlags.Lookup(name))
	}
}

// addConfigFlags gives c the flags that say which servers there are.
func (a *app) addConfigFlags(c *cobra.Command) {
	a.addSelectionFlags(c, "config", "plugin-dir", "ide", "connectors", "sdk-server", "set", "set-env", "policy", "show-secrets")
}

// commandLine returns a command about t for a hint, with the selection flags that it needs to find and reach the
// server. A word that holds a secret is described, in angle brackets: its mask would run, and reach the wrong thing.
func (a *app) commandLine(t *resolve.Target, command string, after ...string) string {
	return a.commandLineWith(t, nil, command, after...)
}

// commandLineWith is commandLine with the server's own command spelled out after "--", unless that is nil.
func (a *app) commandLineWith(t *resolve.Target, serverCommand []string, command string, after ...string) string {
	words := []string{"mcpbus", command}
	isCommand := t.Unnamed() && !t.Entry().Remote()
	switch {
	case isCommand:
	case t.Unnamed() && strings.Contains(t.Name(), secret.Mask):
		words = append(words, "<the same URL, with its secret>")
	default:
		words = append(words, phrase.ShellWord(t.Name()))
	}
	for _, word := range after {
		words = append(words, phrase.ShellWord(word))
	}
	a.selectionFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "root" || command == "server restart" || command == "call" { // some commands lack it
			words = append(words, flagWords(t, flag)...)
		}
	})
	if version := a.connect.protocolVersion; version != "" && (command == "call" || command == "tools list") {
		words = append(words, "--protocol-version", string(version))
	}
	if serverCommand != nil {
		words = append(words, "--")
	} else if isCommand {
		words = append(words, "-- <the same command>")
	}
	for _, word := range serverCommand {
		words = append(words, phrase.ShellWord(word))
	}
	return strings.Join(words, " ")
}

// flagWords repeats a selection flag for a command about t.
func flagWords(t *resolve.Target, flag *pflag.Flag) (words []string) {
	name := "--" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand
	}
	list, isList := flag.Value.(pflag.SliceValue)
	switch {
	case flag.Value.String() == flag.DefValue, name == "--show-secrets": // which finds no server
		return nil
	case flag.NoOptDefVal != "":
		return []string{name}
	case !isList:
		return []string{name, phrase.ShellWord(flag.Value.String())}
	}
	for _, value := range list.GetSlice() {
		if file := t.Record().Origin.File; name == "--config" && value == "-" && file != "" && file != resolve.Stdin {
			value = file // the pipe will be gone
		}
		if name == "-H" || name == "-e" || name == "--set" && t.Redact(value) != value {
			words = append(words, name, "<the same "+t.Redact(value[:max(0, strings.IndexAny(value, ":="))])+">")
		} else {
			words = append(words, name, phrase.ShellWord(value))
		}
	}
	return words
}
