package cmd

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
)

const (
	// terminalMaxTokens is the limit that Claude Code puts on a result.
	terminalMaxTokens = 25000
	furtherFormatsKey = "formats"
)

type outputFlags struct {
	format    string
	jq        string
	expect    []string
	variables []string
	pretty    bool
	rawCells  bool
	maxTokens int
}

// addOutputFlags gives c the flags of a command that prints a result. The command itself writes any
// further formats: a.output.format names the one that was chosen.
func (a *app) addOutputFlags(c *cobra.Command, furtherFormats ...string) {
	names := format.Names
	for _, name := range furtherFormats {
		names += "|" + name
	}
	c.Flags().StringVarP(&a.output.format, "output", "o", "json", "print as `"+names+"`")
	c.Flags().StringVar(&a.output.jq, "jq", "", "filter the output with a jq `EXPR`; strings print bare")
	c.Flags().StringArrayVar(&a.output.expect, "expect", nil, "exit 1 if the jq `FILTER` gives false, null or nothing (repeatable)")
	c.Flags().StringArrayVar(&a.output.variables, "var", nil, "give filters $NAME, as `NAME=TEXT` or NAME:=JSON (repeatable)")
	c.Flags().BoolVar(&a.output.pretty, "pretty", false, "indent JSON on a pipe too")
	c.Flags().BoolVar(&a.output.rawCells, "raw-cells", false, "with -o csv, put no ' before text that a spreadsheet would run as a formula")
	if furtherFormats != nil {
		_ = c.Flags().SetAnnotation("output", furtherFormatsKey, furtherFormats)
	}
}

// addLimitFlag gives c the limit on the size of a server's result, which a.printer.Print then applies.
func (a *app) addLimitFlag(c *cobra.Command) {
	c.Flags().IntVar(&a.output.maxTokens, "max-output-tokens", 0,
		"save output of more than `N` tokens to a file, and print a preview (default 25000 on a terminal; 0 for no limit)")
}

func (a *app) openPrinter(c *cobra.Command) (err error) {
	if err := a.chooseFormat(c); err != nil {
		return err
	}
	options := format.Options{
		Format: a.output.format, JQ: a.output.jq, Expect: a.output.expect, Pretty: a.output.pretty, RawCells: a.output.rawCells,
		Store: a.store(), Context: c.Context(),
	}
	options.Variables, err = format.ParseVariables(a.output.variables)
	if err != nil {
		return err
	}
	if flag := c.Flags().Lookup("output"); flag != nil {
		options.Further = flag.Annotations[furtherFormatsKey]
	}
	if file, ok := a.Out.(*os.File); ok && isTerminal(file) {
		options.Terminal, options.Color = true, wantsColor()
		options.Width, _, _ = term.GetSize(int(file.Fd()))
	}
	if options.MaxTokens, err = a.outputLimit(c, options.Terminal); err != nil {
		return err
	}
	a.output.maxTokens = options.MaxTokens
	a.printer, err = format.NewPrinter(a.Out, options)
	return err
}

// chooseFormat applies MCPBUS_OUTPUT, which is only for a terminal, so that no script depends on it.
func (a *app) chooseFormat(c *cobra.Command) error {
	flag, preferred := c.Flags().Lookup("output"), os.Getenv("MCPBUS_OUTPUT")
	if flag != nil && !flag.Changed && !a.output.pretty && preferred != "" && isTerminal(a.Out) {
		if !slices.Contains(strings.Split(format.Names, "|"), preferred) {
			return usageError("MCPBUS_OUTPUT takes %s, not %q", format.Names, preferred).WithHint("change it, or give -o")
		}
		a.output.format = preferred
	}
	if a.output.rawCells && a.output.format != "csv" {
		return usageError("--raw-cells needs -o csv")
	}
	return nil
}

// checkStreamFormat refuses an -o that values can't be printed in one by one. MCPBUS_OUTPUT is only a preference, and gives way.
func (a *app) checkStreamFormat(c *cobra.Command, hasText bool) error {
	textless := a.output.format == "text" && !hasText && a.output.jq == ""
	if c.Flags().Changed("output") && (a.printer.Tabular() || textless) {
		return usageError("-o %s cannot print these lines as they come", a.output.format).
			WithHint("use -o jsonl or -o yaml, or make each line with --jq, such as '[.a, .b] | @tsv'")
	}
	return nil
}

// addOutputFileFlag gives c -O, which writes bytes and so goes with no format or filter. It must follow addOutputFlags.
func addOutputFileFlag(c *cobra.Command, path *string, what string) {
	c.Flags().VarP((*pathFlag)(path), "output-file", "O", "write "+what+" to `FILE`, or for - to stdout")
	for _, name := range []string{"output", "jq", "pretty"} {
		c.MarkFlagsMutuallyExclusive("output-file", name)
	}
}

func wantsColor() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

func (a *app) outputLimit(c *cobra.Command, terminal bool) (int, error) {
	flag := c.Flags().Lookup("max-output-tokens")
	source, text := "MCPBUS_MAX_OUTPUT_TOKENS", os.Getenv("MCPBUS_MAX_OUTPUT_TOKENS")
	switch {
	case flag == nil || !flag.Changed && text == "" && !terminal:
		return 0, nil
	case flag.Changed:
		source, text = "--max-output-tokens", flag.Value.String()
	case text == "":
		source, text = "MAX_MCP_OUTPUT_TOKENS", cmp.Or(os.Getenv("MAX_MCP_OUTPUT_TOKENS"), strconv.Itoa(terminalMaxTokens))
	}
	limit, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || limit < 0 {
		return 0, usageError("%s takes a number of tokens, not %q", source, text).WithHint("give a whole number, or 0 for no limit")
	}
	return int(limit), nil
}

// store is where blobs and long output are saved.
func (a *app) store() format.Store { return format.Store{Cache: a.dirs.Cache, Warn: a.warnf} }

// print writes one of our own records, or a slice of them, as the command's result.
func (a *app) print(value any, view format.View) error {
	text, err := rawjson.Marshal(value)
	if err != nil {
		return err
	}
	return a.printer.Print(text, view)
}
