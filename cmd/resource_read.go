package cmd

import (
	"github.com/spf13/cobra"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

func newResourceRead(a *app) *cobra.Command {
	var inline bool
	var outputFile string
	c := &cobra.Command{
		Use:   "read SERVER URI [KEY=VALUE...]",
		Short: "Read a resource",
		Long: `Print a resource as the server returns it. If URI is a template, KEY=VALUE fills it in.

A blob is saved to a file, and "blobSavedTo" and "size" stand in its place.`,
		Example: `  mcpbus resource read demo://about -o text -- mcpbus demo
  mcpbus resource read 'demo://greeting/{name}' name=Ada -- mcpbus demo
  mcpbus resource read files file:///logo.png -O logo.png`,
		RunE: func(c *cobra.Command, args []string) error {
			target, words, err := a.oneServer(c, args)
			if err != nil {
				return err
			}
			if len(words) == 0 {
				return usageError("name a resource of server %q", target.Name()).WithHint("'mcpbus resource list' shows them")
			}
			uri, err := arguments.ExpandURI(words[0], words[1:])
			if err != nil {
				return err
			}
			session, err := a.dial(c.Context(), target, listening)
			if err != nil {
				return err
			}
			params := rawjson.Object(rawjson.Field{Name: "uri", Value: rawjson.Quote(uri)})
			result, err := a.request(c.Context(), session, conn.Request{Method: "resources/read", Params: params})
			switch {
			case err != nil:
				return err
			case outputFile != "":
				a.printer.Judge(result)
				return a.printer.WriteContent(result, outputFile)
			case !inline:
				result = a.store().SaveBlobs(result)
			}
			return a.printer.Print(result, format.ResourceView(a.store()))
		},
	}
	c.Flags().BoolVar(&inline, "inline", false, "keep a blob in the result, as base64")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	a.addLimitFlag(c)
	addOutputFileFlag(c, &outputFile, "the resource's bytes")
	c.MarkFlagsMutuallyExclusive("output-file", "inline")
	return c
}
