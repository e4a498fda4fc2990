package cmd

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

// remember keeps a listing for completion, while the command goes on.
func (a *app) remember(target *resolve.Target, kind conn.ListKind, items []rawjson.Value) {
	record := target.Record()
	if !catalog.Completes(record, kind) {
		return
	}
	done, items := make(chan struct{}), slices.Clone(items)
	go func() {
		defer close(done)
		catalog.Remember(a.dirs.Cache, record, kind, items)
	}()
	a.onExit(func() { <-done })
}

// attachCompletion sets up completion for the command that is being typed. Unless the command has its own, the
// placeholders in its usage line decide: SERVER, TOOL, URI and KEY=VALUE.
func (a *app) attachCompletion(root *cobra.Command, line []string) {
	typed := line[:len(line)-1]
	c, _, err := root.Find(typed)
	// After "--" comes a server's own command line.
	if err != nil || slices.Contains(typed, "--") {
		return
	}
	c.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := completeFlag(flag); complete != nil {
			_ = c.RegisterFlagCompletionFunc(flag.Name, complete)
		}
	})
	operands := strings.Fields(strings.NewReplacer("[", "", "]", "", "(", "").Replace(c.Use))[1:]
	if len(operands) == 0 || c.ValidArgsFunction != nil {
		return
	}
	if strings.TrimSuffix(operands[0], "...") == "SERVER" {
		completer := &completer{app: a, many: strings.HasSuffix(operands[0], "..."), keys: slices.Contains(operands, "KEY=VALUE...")}
		if slices.Contains(operands, "TOOL") {
			completer.kind = &conn.Tools
		} else if slices.Contains(operands, "URI") && c.Parent().Name() == "resource" {
			completer.kind = &conn.Resources
		}
		c.ValidArgsFunction = completer.complete
	}
}

// completeFlag goes by a flag's usage: a|b lists its values, and @FILE or KEY=PATH take a file after a prefix.
// It returns nil for any other flag, whose value the shell completes as a file.
func completeFlag(flag *pflag.Flag) cobra.CompletionFunc {
	placeholder, usage := pflag.UnquoteUsage(flag)
	switch {
	case strings.Contains(placeholder, "|") && placeholder == strings.ToLower(placeholder):
		return cobra.FixedCompletions(strings.Split(placeholder, "|"), cobra.ShellCompDirectiveNoFileComp)
	case strings.Contains(usage, "@FILE"):
		return completeFileAfter("@")
	case strings.Contains(placeholder, "="):
		return completeFileAfter("=")
	}
	return nil
}

func completeFileAfter(mark string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
		offers := catalog.Offers{Word: word}
		if before, _, found := strings.Cut(word, mark); found {
			offers.Files(before + mark)
		}
		return completions(offers)
	}
}

func completions(offers catalog.Offers) (offered []string, directive cobra.ShellCompDirective) {
	for _, offer := range offers.Found {
		offered = append(offered, cobra.CompletionWithDesc(offer.Word, format.Neutralize(offer.Description)))
	}
	if offers.Open {
		directive = cobra.ShellCompDirectiveNoSpace
	}
	if !offers.Path {
		directive |= cobra.ShellCompDirectiveNoFileComp
	}
	return offered, directive
}

// completeNames completes any number of configured servers, of those that fit. fits may be nil.
func (a *app) completeNames(fits func(resolve.Record) bool) cobra.CompletionFunc {
	return (&completer{app: a, many: true, fits: fits}).complete
}

// completer answers from the configuration and the last listings. It starts nothing and dials nothing.
type completer struct {
	*app
	catalog.Offers
	many bool                      // every word is a server
	fits func(resolve.Record) bool // which servers to offer; nil for all
	kind *conn.ListKind            // what the word after the server names, if anything
	keys bool                      // that word is followed by KEY=VALUE
}

func (p *completer) complete(_ *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	p.Offers = catalog.Offers{Cache: p.dirs.Cache, Word: word}
	resolution := p.resolveOffline()
	switch {
	case resolution == nil:
	case len(args) == 0 && p.kind == &conn.Tools && strings.HasPrefix(word, "mcp__"):
		for _, record := range resolution.Winners() {
			p.Names(record, conn.Tools, func(name string) string { return resolve.QualifiedName(record.Name, name) })
		}
	case len(args) == 0, p.many:
		p.offerServers(resolution, args)
	case p.kind != nil:
		p.offerAfterServer(resolution, *p.kind, args)
	case strings.HasPrefix(word, "@"): // the PARAMS of server request
		p.Files("@")
	}
	return completions(p.Offers)
}

// resolveOffline returns nil where resolving would fail, or would wait on a pipe.
func (p *completer) resolveOffline() *resolve.Resolution {
	if p.selection.Dir != "" && os.Chdir(p.selection.Dir) != nil {
		return nil
	}
	for _, path := range slices.Concat(p.selection.Files, p.selection.Policies, []string{p.selection.Connectors}) {
		if path == "-" || path != "" && !disk.IsRegular(path) {
			return nil
		}
	}
	resolution, _ := p.loader.Resolution()
	return resolution
}

func (p *completer) offerServers(resolution *resolve.Resolution, given []string) {
	for _, record := range resolution.Winners() {
		if (p.fits == nil || p.fits(record)) && !slices.Contains(given, record.Name) {
			p.Add(record.Name, string(record.Scope)+", "+string(record.State))
		}
	}
}

// offerAfterServer completes a tool, prompt or resource, or its arguments.
func (p *completer) offerAfterServer(resolution *resolve.Resolution, kind conn.ListKind, args []string) {
	if name, item, err := resolution.SplitQualified(args[0]); err == nil && strings.HasPrefix(args[0], "mcp__") {
		args = append([]string{name, item}, args[1:]...)
	}
	var server resolve.Record
	if resolve.IsURL(args[0]) {
		_, server, _ = resolution.AdmitURL(args[0])
	} else if records, err := resolution.Named(args[0]); err == nil {
		server = records[0]
	}
	switch {
	case len(args) == 1 && kind.Method == conn.Resources.Method:
		p.URIs(server)
	case len(args) == 1:
		p.Names(server, kind, func(name string) string { return name })
	case p.keys:
		p.Arguments(server, kind, args[1], args[2:])
	}
}
