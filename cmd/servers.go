package cmd

import (
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/resolve"
)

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
	var chosen resolve.Candidate
	switch {
	case err != nil:
	case command != nil:
		chosen, err = a.loader.Command(command)
	case len(rest) == 0:
		err = usageError("name a server, give its URL, or end with -- COMMAND")
	default:
		chosen, err = a.loader.Named(rest[0])
		rest = rest[1:]
	}
	if err != nil {
		return nil, nil, err
	}
	return chosen.Target, rest, chosen.Err
}

// serverAndTool is oneServer for a command whose first word may be mcp__SERVER__TOOL. The words start at the tool.
func (a *app) serverAndTool(c *cobra.Command, args []string) (*resolve.Target, []string, error) {
	if len(args) == 0 || c.ArgsLenAtDash() >= 0 || !strings.HasPrefix(args[0], "mcp__") {
		return a.oneServer(c, args)
	}
	target, tool, err := a.loader.ServerOfTool(args[0])
	return target, append([]string{tool}, args[1:]...), err
}

// candidates returns the servers that args name, or with none each name's winner.
func (a *app) candidates(c *cobra.Command, args []string) (all []resolve.Candidate, named bool, err error) {
	names, command, err := splitCommand(c, args)
	if err != nil {
		return nil, false, err
	}
	return a.loader.Candidates(names, command)
}

// cover returns the servers that args name, all of which must pass the gate, or else every active one.
func (a *app) cover(c *cobra.Command, args []string) (*resolve.Coverage, error) {
	names, command, err := splitCommand(c, args)
	if err != nil {
		return nil, err
	}
	return a.loader.Cover(names, command)
}
