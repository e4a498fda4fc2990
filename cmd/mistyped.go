package cmd

import (
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/fault"
)

// unknownCommand points to what a word that is none of the group's commands may have meant.
func unknownCommand(group *cobra.Command, word string) *fault.Error {
	failure := usageError("unknown command %q for %q", word, group.CommandPath())
	switch elsewhere := pathsOf(Tree(), word); {
	case word == "version":
		return failure.WithHint("did you mean 'mcpbus --version'?")
	case (word == "list" || word == "ls") && slices.Contains([]string{"mcpbus", "config", "server"}, group.Name()):
		return failure.WithHint("'mcpbus config resolve' lists the servers, and 'mcpbus tools list' their tools")
	case len(elsewhere) == 1, len(elsewhere) > 1 && !group.HasParent():
		return failure.WithHint("did you mean '%s'?", strings.Join(elsewhere, "' or '"))
	}
	var names []string
	for _, sub := range group.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return failure.Suggest(word, names)
}

// pathsOf returns the commands of that name under c, in full.
func pathsOf(c *cobra.Command, name string) (paths []string) {
	for _, sub := range c.Commands() {
		if sub.Name() == name && !sub.Hidden {
			paths = append(paths, sub.CommandPath())
		}
		paths = append(paths, pathsOf(sub, name)...)
	}
	return paths
}

// unparsed is the failure of a command line that cobra refused.
func unparsed(c *cobra.Command, err error) *fault.Error {
	failure := usageError("%w", err)
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return failure
	}
	// The tool isn't known yet, so the hint can't tell whether it has an argument of the flag's name.
	if strings.Contains(c.Use, "KEY=VALUE") {
		return failure.WithHint("'%s --help' lists the flags; the arguments that the server declares are written KEY=VALUE", c.CommandPath())
	}
	return failure
}

// meantUnnamed adds to the hint for an unknown server, if the word looks like an address or a program.
func meantUnnamed(word string, err error) error {
	if !fault.HasCode(err, "unknown_server") {
		return err
	}
	failure := fault.From(err)
	if _, missing := exec.LookPath(word); missing == nil {
		return failure.WithHint("to run that program as the server, put it last, after --; %s", failure.Hint)
	}
	if host, _, hasPath := strings.Cut(word, "/"); hasPath && strings.ContainsAny(strings.Trim(host, "."), ".:") {
		return failure.WithHint("a URL starts with http:// or https://; %s", failure.Hint)
	}
	return err
}
