package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/cmd"
)

// sweepRow is a command that is timed in every format that it offers, at its usual size and at ten times that.
type sweepRow struct {
	command string // with any flags that make it another job
	usual   int
	unit    string
	// prepare makes an input of n units, and returns b.with the command's further arguments.
	prepare func(b *bench, n int) *contender
}

var sweepRows = slices.Concat(serverRows, configRows, languageRows)

// notSwept has the commands without a row, and why.
var notSwept = map[string]string{
	"completion":  "prints a fixed text",
	"help":        "prints a fixed text",
	"server keep": "is the background process of server start",
	"lsp keep":    "is the background process of lsp start",
}

func init() {
	for _, row := range sweepRows {
		register("sweep/"+row.command, fmt.Sprint(row.usual, " ", row.unit), row.run)
	}
}

// unswept names each command that has neither a row nor a reason.
func unswept() error {
	root := cmd.Tree()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	covered := map[*cobra.Command]bool{}
	names := slices.Collect(maps.Keys(notSwept))
	for _, row := range sweepRows {
		names = append(names, row.command)
	}
	for _, name := range names {
		command, _, err := root.Find(strings.Fields(name))
		if err != nil || !strings.HasPrefix("mcpbus "+name+" --", command.CommandPath()+" --") {
			return fmt.Errorf("the sweep names %q, which is no command", name)
		}
		covered[command] = true
	}
	var missing error
	for left := slices.Clone(root.Commands()); len(left) > 0; left = left[1:] {
		switch command := left[0]; {
		case covered[command]:
		case command.HasSubCommands():
			left = append(left, command.Commands()...)
		default:
			missing = errors.Join(missing, fmt.Errorf("%s has no row in the sweep: add one, or give the reason in notSwept", command.CommandPath()))
		}
	}
	return missing
}

// formats returns what the command's -o takes, its default first, or one empty name.
func (row sweepRow) formats() []string {
	command, _, _ := cmd.Tree().Find(strings.Fields(row.command))
	flag := command.Flags().Lookup("output")
	if flag == nil {
		return []string{""}
	}
	names, _ := pflag.UnquoteUsage(flag)
	return strings.Split(names, "|")
}

// with returns the pattern of a row's contenders, whose answer is lastWords unless it says otherwise.
func (b *bench) with(args ...string) *contender {
	return &contender{b: b, args: args, answer: lastWords, operations: 1}
}

// run adds --version, then each format at the usual size, then each at ten times that; -check takes only the first there.
func (row sweepRow) run(b *bench) {
	b.rounds, b.budget = 3, b.budget/15
	b.bare()
	race := func(scale int, formats []string) (field []*contender) {
		pattern := row.prepare(b, scale*row.usual)
		for _, format := range formats {
			c, words := *pattern, strings.Fields("mcpbus "+row.command)
			if format != "" {
				words = append(words, "-o", format)
			}
			c.label, c.args = strings.TrimSpace(fmt.Sprint(format, " at ", scale, "×")), append(words, c.args...)
			field = append(field, &c)
		}
		b.contenders = append(b.contenders, field...)
		b.race()
		return field
	}
	formats := row.formats()
	usual := race(1, formats)
	if *check {
		formats = formats[:1]
	}
	b.startAfresh()
	large := race(10, formats)
	worst := 0
	for i := range large {
		if ratio(large[i], usual[i]) > ratio(large[worst], usual[worst]) {
			worst = i
		}
	}
	large[worst].atMostTimes(linear, usual[worst])
}

// awkward is JSON string content with escapes, other scripts, and what YAML, XML and a table must take care of.
const awkward = `Grüße, \"сервер\": C:\\dir\t日本語 🚀 \ud83d\ude00 <a&b> # - yes`

// each repeats a text with commas between. In it, NUM stands for the item's number, NAME for its name,
// TEXT for awkward text and DEEP for a value nested 20 deep.
func each(n int, text string) string { return eachWith(n, ",", text) }

func eachWith(n int, separator, text string) string {
	text = strings.NewReplacer("TEXT", awkward, "DEEP", strings.Repeat(`{"in":[`, 10)+"9007199254740993"+strings.Repeat("]}", 10)).Replace(text)
	return repeated(n, separator, func(i int) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, "NUM", fmt.Sprint(i)), "NAME", itemName(i, n))
	})
}

// itemName returns a name of its own for each of n items, and lastWords for the last.
func itemName(i, n int) string {
	if i == n-1 {
		return lastWords
	}
	return fmt.Sprint("Item", i)
}

func itemNames(n int) []string { return strings.Split(each(n, "NAME"), ",") }
