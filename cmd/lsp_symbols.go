package cmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"mcpbus/internal/format"
	"mcpbus/internal/lsp"
)

func newLSPSymbols(a *app) *cobra.Command {
	q := lsp.Query{Kind: lsp.FileSymbols}
	c := &cobra.Command{
		Use:   "symbols (FILE... | --query TEXT) [-- CMD...]",
		Short: "List the symbols of a file, or search the workspace for some",
		Long: `Print the functions, types and other symbols that files declare, each after the one that contains it.
A symbol's place is that of its name, so it can be piped into the other lsp commands; extent is the whole
declaration.

--query searches the workspace instead, with each server that has files there. A FILE or --server beside
it chooses one. How the text is matched is up to the server.`,
		Example: `  mcpbus lsp symbols main.go -o text
  mcpbus lsp symbols --query ParseConfig --jq '.[0]' | mcpbus lsp references -`,
	}
	newLanguageQuery(a, c, func(ctx context.Context, l *languageCommand, files []string) (err error) {
		if c.Flags().Changed("query") {
			q.Kind = lsp.Search
		}
		var answer lsp.Answer
		switch {
		case len(files) > 0:
			answer, err = l.askAbout(ctx, q, lsp.Files(files))
		case q.Kind == lsp.Search:
			answer, err = l.search(ctx, q)
		default:
			err = usageError("name a file, or search with --query TEXT")
		}
		if err != nil {
			return err
		}
		err = a.print(answer.Symbols, format.View{Text: described(describePlace), Columns: placeColumns(
			column("KIND", "kind"), column("NAME", "name"),
			column("CONTAINER", "container"))})
		return cmp.Or(err, l.client.Shortfall())
	}).StringVar(&q.Text, "query", "", "search the workspace for symbols that match `TEXT`")
	a.addOutputFlags(c)
	return c
}

func (l *languageCommand) search(ctx context.Context, q lsp.Query) (lsp.Answer, error) {
	if err := l.load(); err != nil {
		return lsp.Answer{}, err
	}
	jobs, err := l.planner.ForWorkspace()
	if err != nil {
		return lsp.Answer{}, err
	}
	return l.askAll(ctx, q, jobs)
}
