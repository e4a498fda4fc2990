// Command gendocs writes docs/man and completions from the command tree. Run it with `make generate`.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"mcpbus/cmd"
)

// folders hold generated files only.
var folders = []string{"docs/man", "completions"}

func main() {
	log.SetFlags(0)
	if err := write(); err != nil {
		log.Fatal(err)
	}
}

func write() error {
	files, err := generate()
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
			return err
		}
	}
	for path, text := range files {
		if err := os.WriteFile(filepath.FromSlash(path), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each file's text by its path. The text depends on the tree alone, not on the day or the version.
func generate() (map[string][]byte, error) {
	var bash, zsh, fish, powershell bytes.Buffer
	root := cmd.Tree()
	err := errors.Join(
		root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powershell))
	files := map[string][]byte{
		"completions/mcpbus.bash": bash.Bytes(), "completions/_mcpbus": zsh.Bytes(),
		"completions/mcpbus.fish": fish.Bytes(), "completions/mcpbus.ps1": powershell.Bytes(),
	}

	root.InitDefaultVersionFlag()
	all := commands(root)
	escaped := map[*pflag.Flag]bool{}
	for _, c := range all {
		escapeHelp(c, escaped)
	}
	for _, c := range all {
		var page bytes.Buffer
		c.DisableAutoGenTag = true
		err = errors.Join(err, doc.GenMan(c, &doc.GenManHeader{Section: "1", Source: "mcpbus", Manual: "mcpbus manual", Date: new(time.Time)}, &page))
		// cobra can't be told to leave the date out.
		files[manPath(c)] = bytes.Replace(nameValues(c, page.Bytes()), []byte(`"Jan 0001"`), []byte(`""`), 1)
	}
	return files, err
}

// nameValues heads each option as --help does, --config FILE, where cobra writes --config=[].
func nameValues(c *cobra.Command, page []byte) []byte {
	c.Flags().VisitAll(func(flag *pflag.Flag) {
		heading := `\fB--` + flag.Name + `\fP`
		written := regexp.MustCompile(regexp.QuoteMeta(heading) + `\[?=.*`)
		if value, _ := pflag.UnquoteUsage(flag); value != "" && flag.NoOptDefVal == "" {
			heading += ` \fI` + value + `\fP`
		}
		if !slices.Contains([]string{"", "[]", "false", "0", "0s"}, flag.DefValue) {
			heading += " (default " + flag.DefValue + ")"
		}
		page = written.ReplaceAllLiteral(page, []byte(heading))
	})
	return page
}

func manPath(c *cobra.Command) string {
	return "docs/man/" + strings.ReplaceAll(c.CommandPath(), " ", "-") + ".1"
}

// commands returns c and all that help shows below it.
func commands(c *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{c}
	for _, sub := range c.Commands() {
		if sub.IsAvailableCommand() {
			all = append(all, commands(sub)...)
		}
	}
	return all
}

var markdown = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`, "#", `\#`, "`", "\\`", "&", `\&`, "~", `\~`)

// escapeHelp protects help text, which is plain, from cobra, which reads it as Markdown and would turn
// mcp__server__tool into bold. Indented lines keep their layout. Commands share flags, so those that are done
// are noted in escaped.
func escapeHelp(c *cobra.Command, escaped map[*pflag.Flag]bool) {
	c.Use, c.Short = markdown.Replace(c.Use), markdown.Replace(c.Short)
	c.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !escaped[flag] {
			flag.Usage = strings.ReplaceAll(markdown.Replace(flag.Usage), "\\`", "`") // backquotes mark the value's name
		}
		escaped[flag] = true
	})
	var long strings.Builder
	wasIndented := false
	for line := range strings.Lines(c.Long) {
		indented := strings.HasPrefix(line, " ")
		if indented != wasIndented {
			long.WriteString("\n")
		}
		wasIndented = indented
		if indented {
			long.WriteString("    " + line)
		} else {
			long.WriteString(markdown.Replace(line))
		}
	}
	c.Long = long.String()
}
