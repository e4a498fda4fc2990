package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/fault"
	"mcpbus/internal/resolve"
)

// candidate is a server that a command was asked about.
type candidate struct {
	record resolve.Record
	target *resolve.Target
	err    error // why the gate refused it
}

// splitCommand returns the words before "--" and the command after it, which is nil if there is no "--".
func splitCommand(c *cobra.Command, args []string) (words, command []string, err error) {
	dash := c.ArgsLenAtDash()
	switch {
	case dash < 0:
		return args, nil, nil
	case dash >= len(args) || args[dash] == "":
		return nil, nil, usageError("no command follows --")
	}
	return args[:dash:dash], args[dash:], nil
}

// oneServer returns the server that the first word or the command after "--" names, and the other words.
func (a *app) oneServer(c *cobra.Command, args []string) (target *resolve.Target, rest []string, err error) {
	rest, command, err := splitCommand(c, args)
	var chosen candidate
	switch {
	case err != nil:
	case command != nil:
		chosen, err = a.commandServer(command)
	case len(rest) == 0:
		err = usageError("name a server, give its URL, or end with -- COMMAND")
	default:
		chosen, err = a.namedServer(rest[0])
		rest = rest[1:]
	}
	if err != nil {
		return nil, nil, err
	}
	return chosen.target, rest, chosen.err
}

// serverOfTool returns the configured server and the tool that mcp__server__tool stands for.
func (a *app) serverOfTool(qualified string) (*resolve.Target, string, error) {
	resolution, err := a.usableResolution()
	if err != nil {
		return nil, "", err
	}
	name, tool, err := resolution.SplitQualified(qualified)
	if err != nil {
		return nil, "", err
	}
	chosen, err := a.configuredServer(resolution, name)
	if err != nil {
		return nil, "", err
	}
	return chosen.target, tool, chosen.err
}

// candidates returns the servers that args name. With none, it gives each name's winner, whatever its state.
func (a *app) candidates(c *cobra.Command, args []string) (all []candidate, named bool, err error) {
	names, command, err := splitCommand(c, args)
	switch {
	case err != nil:
		return nil, false, err
	case command != nil && len(names) > 0:
		return nil, false, usageError("%q stands before --, but the command after it is the server", names[0])
	case command != nil:
		chosen, err := a.commandServer(command)
		return []candidate{chosen}, true, err
	case len(names) == 0:
		all, err = a.everyServer()
	}
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			continue
		}
		seen[name] = true
		chosen, err := a.namedServer(name)
		if err != nil {
			return nil, true, err
		}
		all = append(all, chosen)
	}
	meant := 0
	for _, one := range all {
		if len(names) > 0 || one.record.State == resolve.Active {
			meant++
		}
	}
	if meant > 1 && len(a.config.headers)+len(a.config.env) > 0 {
		return nil, false, usageError("-H and -e need exactly one server, and there are %d", meant).WithHint("name the one that they are for")
	}
	if misuse := slices.IndexFunc(all, func(one candidate) bool { return one.err != nil && fault.From(one.err).Kind == fault.Usage }); misuse >= 0 {
		return nil, false, all[misuse].err
	}
	return all, len(names) > 0, err
}

func (a *app) everyServer() ([]candidate, error) {
	resolution, err := a.usableResolution()
	if err != nil {
		return nil, err
	}
	names := resolution.Names()
	if len(names) == 0 {
		a.noteAll(resolution)
	}
	all := make([]candidate, len(names))
	for i, name := range names {
		if all[i], err = a.configuredServer(resolution, name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// namedServer returns the server of a configured name or a URL. No file can claim a URL as its name.
func (a *app) namedServer(word string) (candidate, error) {
	if resolve.IsURL(word) {
		return a.unnamedServer(func(gate *resolve.Gate) (*resolve.Target, resolve.Record, error) { return gate.AdmitURL(word) })
	}
	resolution, err := a.usableResolution()
	if err != nil {
		return candidate{}, err
	}
	chosen, err := a.configuredServer(resolution, word)
	return chosen, meantUnnamed(word, err)
}

func (a *app) configuredServer(resolution *resolve.Resolution, name string) (candidate, error) {
	records, err := resolution.Named(name)
	if err != nil {
		a.noteAll(resolution)
		return candidate{}, err
	}
	target, refusal := resolution.Admit(name)
	a.caution(target)
	return candidate{records[0], target, refusal}, nil
}

func (a *app) commandServer(command []string) (candidate, error) {
	return a.unnamedServer(func(gate *resolve.Gate) (*resolve.Target, resolve.Record, error) { return gate.AdmitCommand(command) })
}

func (a *app) unnamedServer(admit func(*resolve.Gate) (*resolve.Target, resolve.Record, error)) (candidate, error) {
	gate, err := a.gate()
	if err != nil {
		return candidate{}, err
	}
	if err := gate.SettingsError(); err != nil {
		return candidate{}, err
	}
	if err := gate.StateError(); err != nil {
		a.warnf("%v, so the variables of its env are not set", err)
	}
	target, record, refusal := admit(gate)
	return candidate{record, target, refusal}, nil
}

func (a *app) caution(target *resolve.Target) {
	if target == nil {
		return
	}
	a.config.mu.Lock()
	defer a.config.mu.Unlock()
	for _, caution := range target.Cautions() {
		a.warnOnce(fmt.Sprintf("server %q: %s", target.Name(), caution))
	}
}

// serverAndTool is oneServer for a command whose first word may be mcp__SERVER__TOOL. The words start at the tool.
func (a *app) serverAndTool(c *cobra.Command, args []string) (*resolve.Target, []string, error) {
	if len(args) == 0 || c.ArgsLenAtDash() >= 0 || !strings.HasPrefix(args[0], "mcp__") {
		return a.oneServer(c, args)
	}
	target, tool, err := a.serverOfTool(args[0])
	return target, append([]string{tool}, args[1:]...), err
}
