package cmd

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// writeUsage is the part of help that follows the description. It runs in place of the command.
func (a *app) writeUsage(c *cobra.Command) error {
	if c.HasAvailableSubCommands() {
		return new(cobra.Command).UsageFunc()(c)
	}
	sections := []string{"Usage:\n  " + c.UseLine()}
	if len(c.Aliases) > 0 {
		sections = append(sections, "Aliases:\n  "+c.NameAndAliases())
	}
	if c.HasExample() {
		sections = append(sections, "Examples:\n"+c.Example)
	}
	for _, group := range a.groupFlags(c) {
		if group.flags.HasAvailableFlags() {
			sections = append(sections, group.heading+":\n"+strings.TrimRight(group.flags.FlagUsages(), "\n"))
		}
	}
	_, err := io.WriteString(c.OutOrStderr(), strings.Join(sections, "\n\n")+"\n")
	return err
}

type flagGroup struct {
	heading string
	flags   *pflag.FlagSet
}

// groupFlags sorts a command's flags by the function that declares them, so a new flag finds its group by itself.
func (a *app) groupFlags(c *cobra.Command) []flagGroup {
	newGroup := func(heading string) flagGroup { return flagGroup{heading, pflag.NewFlagSet("", pflag.ContinueOnError)} }
	own, output, config := newGroup("Flags"), newGroup("Output Flags"), newGroup("Configuration Flags")
	connection, global := newGroup("Connection Flags"), newGroup("Global Flags")
	isOutput, isConfig := declaredBy(func(c *cobra.Command) { a.addOutputFlags(c); a.addLimitFlag(c) }), declaredBy(a.addConfigFlags)
	isConnection := declaredBy(a.addServerFlags)
	global.flags.AddFlagSet(c.InheritedFlags())
	c.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		group := own
		switch {
		case flag.Name == "help":
			group = global
		case isOutput(flag):
			group = output
		case isConfig(flag):
			group = config
		case isConnection(flag):
			group = connection
		}
		group.flags.AddFlag(flag)
	})
	return []flagGroup{own, output, config, connection, global}
}

// declaredBy tells the flags that declare adds from a command's own flags of the same names.
func declaredBy(declare func(*cobra.Command)) func(*pflag.Flag) bool {
	var sample cobra.Command
	declare(&sample)
	return func(flag *pflag.Flag) bool {
		shared := sample.Flags().Lookup(flag.Name)
		return shared != nil && (shared.Value == flag.Value || shared.Usage == flag.Usage)
	}
}
