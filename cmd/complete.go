package cmd

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/fspath"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/recall"
	"mcpbus/internal/resolve"
)

// remember keeps a listing for completion, while the command goes on.
func (a *app) remember(target *resolve.Target, kind conn.Catalog, items []rawjson.Value) {
	record := target.Record()
	if !recall.Completes(record, kind) {
		return
	}
	done, items := make(chan struct{}), slices.Clone(items)
	go func() {
		defer close(done)
		recall.Keep(a.dirs.Cache, record, kind, items)
	}()
	a.onExit(func() { <-done })
}

// attachCompletion teaches the command that a shell asks about what its words are, by reading its usage line.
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
	switch first := strings.TrimSuffix(operands[0], "..."); {
	case first == "SERVER", first == "NAME" && c.Name() != "add":
		c.ValidArgsFunction = (&completer{app: a, operands: operands}).complete
	}
}

// completer answers from the configuration and the last listings. It starts nothing and dials nothing.
type completer struct {
	*app
	recall.Offers
	operands []string
}

func (p *completer) complete(c *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	p.Offers = recall.Offers{Cache: p.dirs.Cache, Word: word}
	directive := cobra.ShellCompDirectiveNoFileComp
	resolution := p.resolveOffline()
	kind, listed := p.listedKind(c)
	switch {
	case resolution == nil:
	case len(args) == 0 && listed && kind.Method == conn.Tools.Method && strings.HasPrefix(word, "mcp__"):
		for _, record := range resolution.Winners() {
			p.Names(record, kind, func(name string) string { return resolve.QualifiedName(record.Name, name) })
		}
	case len(args) == 0, strings.HasSuffix(p.operands[0], "..."):
		p.offerServers(c, resolution, args)
	case listed:
		if p.offerAfterServer(resolution, kind, args) {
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
	if p.workDir != "" && os.Chdir(p.workDir) != nil {
		return nil
	}
	for _, path := range slices.Concat(p.config.files, p.config.policies, []string{p.config.connectors}) {
		if path == "-" || path != "" && !fspath.IsRegular(path) {
			return nil
		}
	}
	resolution, _ := p.resolution()
	return resolution
}

// listedKind returns what the word after the server names, if listings hold those.
func (p *completer) listedKind(c *cobra.Command) (conn.Catalog, bool) {
	if len(p.operands) > 1 && c.Parent().Name() == "prompt" && p.operands[1] == "NAME" {
		return conn.Prompts, true
	}
	return conn.Tools, len(p.operands) > 1 && p.operands[1] == "TOOL"
}

func (p *completer) offerServers(c *cobra.Command, resolution *resolve.Resolution, given []string) {
	for _, record := range resolution.Winners() {
		fits := true
		switch c.Name() {
		case "enable":
			fits = record.State == resolve.Disabled
		case "disable":
			fits = record.State != resolve.Disabled
		case "approve":
			fits = record.State == resolve.Pending || record.State == resolve.Rejected
		case "remove":
			fits = record.Scope.Editable()
		}
		if fits && !slices.Contains(given, record.Name) {
			p.Add(record.Name, string(record.Scope)+", "+string(record.State))
		}
	}
}

// offerAfterServer completes a tool or prompt, or its arguments. It reports whether the words are keys, which go on.
func (p *completer) offerAfterServer(resolution *resolve.Resolution, kind conn.Catalog, args []string) (keys bool) {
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
	if !slices.Contains(p.operands, "KEY=VALUE...") {
		return false
	}
	p.Arguments(server, kind, args[1], args[2:])
	return !strings.Contains(p.Word, "=")
}
