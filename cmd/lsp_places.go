package cmd

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/lsp"
	"mcpbus/internal/resolve"
)

const placesHelp = `

A place is {file, line, column, endLine, endColumn}, counted from 1 in characters. With - the places to
ask about come from stdin, as another lsp command printed them. The file's extension chooses the server.`

func newLSPDefinition(a *app) *cobra.Command {
	return a.newLocating(&lsp.Query{Kind: lsp.Definition}, &cobra.Command{
		Use:   "definition (FILE:LINE:COL... | -) [-- CMD...]",
		Short: "Show where the name at a place is defined",
		Long:  "Ask a language server where the name at a place is defined, and print those places." + placesHelp,
		Example: `  mcpbus lsp definition main.go:12:5 -- gopls
  mcpbus lsp definition app.py:3:9 | mcpbus lsp references -`,
	})
}

func newLSPReferences(a *app) *cobra.Command {
	q := &lsp.Query{Kind: lsp.References}
	c := a.newLocating(q, &cobra.Command{
		Use:   "references (FILE:LINE:COL... | -) [-- CMD...]",
		Short: "Show where the name at a place is used",
		Long: `Ask a language server for each use of the name at a place, and its declaration. The answer waits until
the server has loaded the workspace: if it hasn't by --timeout, that is an error and not an empty list.` + placesHelp,
		Example: `  mcpbus lsp references server.go:40:6 -o text
  mcpbus lsp references util.py:8:5 --no-declaration --jq length`,
	})
	c.Flags().BoolVar(&q.UsesOnly, "no-declaration", false, "leave the declaration out")
	return c
}

func newLSPImplementation(a *app) *cobra.Command {
	return a.newLocating(&lsp.Query{Kind: lsp.Implementation}, &cobra.Command{
		Use:     "implementation (FILE:LINE:COL... | -) [-- CMD...]",
		Short:   "Show what implements the interface or method at a place",
		Long:    "Ask a language server what implements the interface or method at a place, and print those places." + placesHelp,
		Example: `  mcpbus lsp implementation store.go:9:6 -o text`,
	})
}

func (a *app) newLocating(q *lsp.Query, c *cobra.Command) *cobra.Command {
	newLanguageQuery(a, c, func(ctx context.Context, l *languageCommand, words []string) error {
		places, err := l.places(words)
		if err != nil {
			return err
		}
		answer, err := l.askAbout(ctx, *q, places)
		if err != nil {
			return err
		}
		return a.print(answer.Places, format.View{Columns: placeColumns(), Text: described(describePlace)})
	})
	a.addOutputFlags(c)
	return c
}

func newLSPHover(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "hover (FILE:LINE:COL | -) [-- CMD...]",
		Short: "Show the type and documentation of the name at a place",
		Long: `Print what a language server shows about a place, as {file, line, column, endLine, endColumn, kind,
contents}. contents is empty if it has nothing to say. -o text prints just that.` + placesHelp,
		Example: `  mcpbus lsp hover main.go:12:5 -o text`,
	}
	newLanguageQuery(a, c, func(ctx context.Context, l *languageCommand, words []string) error {
		places, err := l.places(words)
		if err != nil {
			return err
		}
		if len(places) != 1 {
			return usageError("hover takes one place, not %d", len(places))
		}
		answer, err := l.askAbout(ctx, lsp.Query{Kind: lsp.Hover}, places)
		if err != nil {
			return err
		}
		return a.print(answer.Hover, format.View{Text: func(w io.Writer, hover rawjson.Value) error {
			return format.WriteText(w, rawjson.Get(hover, "contents"), true)
		}})
	})
	a.addOutputFlags(c)
	return c
}

// places reads the words that name places, or stdin for "-".
func (l *languageCommand) places(words []string) (places []lsp.Place, err error) {
	switch {
	case len(words) == 0:
		return nil, usageError("name a place as FILE:LINE:COL, or give - to read places from stdin")
	case words[0] == "-" && slices.Contains(l.configs, "-"):
		return nil, usageError("stdin can give the places or --lsp-config, but not both")
	case words[0] == "-" && len(words) == 1:
		input, err := document.ReadAll(resolve.Stdin, l.In)
		if err != nil {
			return nil, err
		}
		return lsp.ReadPlaces(input)
	}
	places = make([]lsp.Place, len(words))
	for i := 0; i < len(words) && err == nil; i++ {
		places[i], err = lsp.ParsePlace(words[i])
	}
	return places, err
}

func placeColumns(more ...format.Column) []format.Column {
	return append([]format.Column{
		column("FILE", "file"), column("LINE", "line"), column("COLUMN", "column"),
	}, more...)
}

// describePlace writes a line for a place or symbol, which starts as editors and the lsp commands take it.
func describePlace(text *describer, p lsp.Symbol) {
	_, _ = fmt.Fprintf(text, "%s:%d:%d", visible(p.File), p.Line, p.Column)
	if p.Kind != "" {
		_, _ = fmt.Fprintf(text, ": %s %s", p.Kind, visible(p.Name))
	}
	if p.Container != "" {
		_, _ = fmt.Fprintf(text, " (in %s)", visible(p.Container))
	}
	text.WriteByte('\n')
}
