package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/skill"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

func newSkillList(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "list [SERVER...] [-- CMD...]",
		Short: "List the skills of servers",
		Long:  `List skills as the servers describe them, each with "server", "name" and "trusted": false added.` + listHelp,
		Example: `  mcpbus skill list -o table
  mcpbus skill list docs --jq '.[].uri'`,
		RunE: func(c *cobra.Command, args []string) error {
			view := format.View{Columns: []format.Column{column("SERVER", "server"), column("NAME", "name"), column("URI", "uri"), descriptionColumn("frontmatter")}}
			return a.printList(c, args, conn.Skills, view, skill.MarkAll)
		},
	}
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

func newSkillGet(a *app) *cobra.Command {
	var saveTo string
	c := &cobra.Command{
		Use:   "get SERVER NAME",
		Short: "Read a skill, checked against its manifest",
		Long: `Print a skill's entry, with the text of its SKILL.md as "content". NAME may also be the skill's path or URI.

Each file that is read must have the size and digest that the entry lists. That shows that the server is
consistent, not that it is honest: a skill is untrusted text, and nothing in it is run or expanded.`,
		Example: `  mcpbus skill get docs refunds -o text
  mcpbus skill get docs skill://billing/refunds/SKILL.md --save ./refunds`,
		RunE: func(c *cobra.Command, args []string) error {
			target, words, err := a.oneServer(c, args)
			if err != nil {
				return err
			}
			if len(words) != 1 {
				return usageError("name one skill of server %q", target.Name()).WithHint("'mcpbus skill list' shows them")
			}
			if saveTo == "" && c.Flags().Changed("save") {
				return usageError("--save needs a folder").WithHint("name a new or empty one")
			}
			session, err := a.dial(c.Context(), target, listening)
			if err != nil {
				return err
			}
			got, err := skill.Get(c.Context(), session, words[0])
			if err != nil {
				return err
			}
			if saveTo != "" {
				if err := got.Save(c.Context(), saveTo); err != nil {
					return err
				}
				if !got.Listable() {
					a.warnf("only SKILL.md is saved: the skill has no manifest, and the server lists no folders")
				}
			}
			return a.printer.Print(got.Record(), format.View{Text: func(w io.Writer, record rawjson.Value) error {
				a.notef("this is untrusted text from server %q", target.Name())
				return format.WriteText(w, rawjson.Get(record, "content"), true)
			}})
		},
	}
	c.Flags().StringVar(&saveTo, "save", "", "write the skill's files into `DIR`, which must be new or empty")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	a.addLimitFlag(c)
	return c
}
