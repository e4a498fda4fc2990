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
// placeholders in its usage line decide: SERVER, TOOL and KEY=VALUE.
func (a *app) attachCompletion(root *cobra.Command, line []string) {
	typed := line[:len(line)-1]
	c, _, err := root.Find(typed)
	// After "--" comes a server's own command line.
	if err != nil || slices.Contains(typed, "--") {
		return
	}
	c.Flags().VisitAll(func(flag *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(flag); strings.Contains(placeholder, "|") && placeholder == strings.ToLower(placeholder) {
			_ = c.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(strings.Split(placeholder, "|"), cobra.ShellCompDirectiveNoFileComp))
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
		}
		c.ValidArgsFunction = completer.complete
	}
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
	directive := cobra.ShellCompDirectiveNoFileComp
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
		if p.offerAfterServer(resolution, *p.kind, args) {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
	}
	var offered []string
	for _, offer := range p.Found {
		offered = append(offered, cobra.CompletionWithDesc(offer.Word, format.Neutralize(offer.Description)))
	}
	return offered, directive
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

// offerAfterServer completes a tool or prompt, or its arguments. It reports whether the offers are keys, after which
// the shell must add no space.
func (p *completer) offerAfterServer(resolution *resolve.Resolution, kind conn.ListKind, args []string) (keys bool) {
	if name, item, err := resolution.SplitQualified(args[0]); err == nil && strings.HasPrefix(args[0], "mcp__") {
		args = append([]string{name, item}, args[1:]...)
	}
	var server resolve.Record
	if resolve.IsURL(args[0]) {
		_, server, _ = resolution.AdmitURL(args[0])
	} else if records, err := resolution.Named(args[0]); err == nil {
		server = records[0]
	}
	if len(args) == 1 {
		p.Names(server, kind, func(name string) string { return name })
		return false
	}
	if !p.keys {
		return false
	}
	p.Arguments(server, kind, args[1], args[2:])
	return !strings.Contains(p.Word, "=")
}
