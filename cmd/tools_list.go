package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

func newToolsList(a *app) *cobra.Command {
	var brief bool
	var words string
	c := &cobra.Command{
		Use:   "list [SERVER...] [-- CMD...]",
		Short: "List the tools of servers",
		Long:  `List tools as the servers describe them, each with "server" and "qualifiedName" added.` + listHelp,
		Example: `  mcpbus tools list --brief -o table
  mcpbus tools list --search 'create issue' --brief
  mcpbus tools list github --jq '.[].name'
  mcpbus tools list -- npx -y @modelcontextprotocol/server-everything`,
		RunE: func(c *cobra.Command, args []string) error {
			if c.Flags().Changed("search") && !catalog.HasWords(words) {
				return usageError("--search needs a word to look for")
			}
			view := format.View{Columns: []format.Column{column("SERVER", "server"), column("NAME", "name"), toolDescriptionColumn()}}
			if brief {
				view.Columns = []format.Column{column("NAME", "qualifiedName"), column("ARGUMENTS", "signature"), toolDescriptionColumn()}
			}
			return a.printList(c, args, conn.Tools, view, func(tools rawjson.Value) rawjson.Value {
				if words != "" {
					tools = rawjson.Array(catalog.Search(slices.Collect(rawjson.Elements(tools)), words))
				}
				if brief {
					return catalog.Briefs(tools)
				}
				return tools
			})
		},
	}
	c.Flags().BoolVar(&brief, "brief", false, "keep only each tool's qualified name, signature and first sentence")
	c.Flags().StringVar(&words, "search", "", "rank the tools by which of the `WORDS` are in their name, server, description or arguments, and drop those with none")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

// toolDescriptionColumn starts with [denied] or [ask] where a permission rule covers the tool.
func toolDescriptionColumn() format.Column {
	return format.Column{Heading: "DESCRIPTION", Cell: func(tool rawjson.Value) string {
		sentence := catalog.FirstSentence(rawjson.GetString(tool, "description"))
		for _, mark := range [...]string{"denied", "ask"} {
			if rawjson.Get(tool, mark) != nil {
				return strings.TrimSpace("[" + mark + "] " + sentence)
			}
		}
		return sentence
	}}
}
