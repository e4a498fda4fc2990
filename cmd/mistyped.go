package cmd

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/base/fault"
)

// unknownCommand returns the error for a mistyped subcommand, with a suggestion.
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
	// Cobra has no type for this error.
	if _, flags, found := strings.Cut(err.Error(), "none of the others can be; ["); found {
		flags, _, _ = strings.Cut(flags, "]")
		return usageError("--%s can't be used together", strings.ReplaceAll(flags, " ", " and --"))
	}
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
