package cmd

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/call"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

// toolHelpFlag is --help for call. Once a tool is named it reads as false, so that cobra runs the command, which
// can connect and fail as cobra's own help cannot.
type toolHelpFlag struct {
	c     *cobra.Command
	asked bool
}

func (f *toolHelpFlag) Type() string { return "bool" }

func (f *toolHelpFlag) IsBoolFlag() bool { return true }

func (f *toolHelpFlag) Set(text string) (err error) {
	f.asked, err = strconv.ParseBool(text)
	return err
}

func (f *toolHelpFlag) String() string {
	words, dash := f.c.Flags().Args(), f.c.ArgsLenAtDash()
	namesTool := dash > 0 || dash < 0 && (len(words) > 1 || len(words) == 1 && strings.HasPrefix(words[0], "mcp__"))
	return strconv.FormatBool(f.asked && !namesTool)
}

// newCallWithHelp is call, whose --help after a tool describes that tool and calls nothing.
func newCallWithHelp(a *app) *cobra.Command {
	c := newCall(a)
	help, run := &toolHelpFlag{c: c}, c.RunE
	c.Flags().VarPF(help, "help", "h", "help for call, or after SERVER TOOL for that tool").NoOptDefVal = "true"
	c.RunE = func(c *cobra.Command, args []string) error {
		if help.asked {
			return a.writeToolHelp(c, args)
		}
		return run(c, args)
	}
	return c
}

func (a *app) writeToolHelp(c *cobra.Command, args []string) error {
	if slices.ContainsFunc([]string{"output", "jq", "expect"}, c.Flags().Changed) {
		return usageError("--help prints only text").WithHint("'mcpbus tools show' prints the tool in any format")
	}
	target, words, err := a.serverAndTool(c, args)
	if err != nil {
		return err
	}
	tool, err := a.lookUpTool(c.Context(), target, words[0])
	if err != nil {
		return err
	}
	var text strings.Builder
	_ = catalog.WriteTool(&text, catalog.Listing{Target: target, Kind: conn.Tools}.Label(tool.Definition)) // a Builder takes every write
	_, command, _ := splitCommand(c, args)
	fmt.Fprintf(&text, "\nUsage:\n  %s\n\n'mcpbus call --help' lists the flags.\n", a.sampleCall(target, tool, command))
	_, err = io.WriteString(a.Out, format.Neutralize(text.String()))
	return err
}

// sampleCall returns a command line to copy. The server's command is spelled out, unless it holds a secret.
func (a *app) sampleCall(target *resolve.Target, tool *call.Tool, command []string) string {
	if joined := strings.Join(command, " "); target.Redact(joined) != joined {
		command = nil
	}
	return a.commandLineWith(target, command, "call", append([]string{tool.Name}, catalog.SampleArguments(tool.Schema)...)...)
}
