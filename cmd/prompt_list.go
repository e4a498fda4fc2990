package cmd

import (
	"github.com/spf13/cobra"

	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

func newPromptList(a *app) *cobra.Command {
	return a.newListCommand(&cobra.Command{
		Use:   "list [SERVER...] [-- CMD...]",
		Short: "List the prompts of servers",
		Long:  `List prompts as the servers describe them, each with "server" and "qualifiedName" added.`,
		Example: `  mcpbus prompt list -o table
  mcpbus prompt list --jq '.[].name' -- mcpbus demo`,
	}, conn.Prompts, column("SERVER", "server"), column("NAME", "name"),
		format.Column{Heading: "ARGUMENTS", Path: []string{"arguments"}, Cell: catalog.PromptSignature}, descriptionColumn())
}
