package lsp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

const pullMethod = "textDocument/diagnostic"

type diagnostic struct {
	Range    span          `json:"range"`
	Severity int           `json:"severity"`
	Code     rawjson.Value `json:"code"`
	Source   string        `json:"source"`
	Message  string        `json:"message"`
	Related  []struct {
		Location location `json:"location"`
		Message  string   `json:"message"`
	} `json:"relatedInformation"`
}

// diagnose pulls where the server allows, and otherwise waits for what it pushes.
func (s *Session) diagnose(ctx context.Context, q Query) ([]Diagnostic, error) {
	files := make([]*openFile, len(q.Places))
	for i, p := range q.Places {
		files[i] = s.open[p.File]
	}
	s.mu.Lock()
	pulls := s.pulls(q)
	s.mu.Unlock()
	var err error
	if s.manner().compiles(pulls) {
		err = s.awaitCompiler(ctx, q, files)
	} else if !pulls {
		// A server may register for pulls at any time, and then never pushes.
		err = s.awaitPushes(ctx, q, files, func() bool {
			pulls = s.pulls(q)
			return pulls
		})
	}
	reports := make([]rawjson.Value, len(files))
	if err == nil && pulls {
		err = s.pull(ctx, q, files, reports)
		if fault.HasCode(err, codeUnsupported) {
			pulls, err = false, s.awaitPushes(ctx, q, files, func() bool { return false })
		}
	}
	if err != nil {
		return nil, err
	}
	return s.collect(files, reports, pulls)
}

// compiles reports whether what a server pushes may be what a compiler tells it, as cargo check tells rust-analyzer.
func (m manner) compiles(pulls bool) bool { return m == byStatus || m == bySilence && pulls }

// awaitCompiler waits for one that runs some time after a save. Its errors are pushed for any file, open or not,
// and only when they change: a file that is never spoken of has none.
func (s *Session) awaitCompiler(ctx context.Context, q Query, files []*openFile) error {
	for _, f := range files {
		if f.saved != s.generation {
			s.save(f)
		}
	}
	return s.await(ctx, forPushes, q.Settle, nil)
}

// awaitPushes returns once the server has published its final diagnostics for each file, or needless returns true. That
// runs under the lock.
func (s *Session) awaitPushes(ctx context.Context, q Query, files []*openFile, needless func() bool) error {
	for _, f := range files {
		// What was pushed before another file changed may no longer hold.
		if f.generation != s.generation {
			s.resend(f)
		}
	}
	if slices.ContainsFunc(files, func(f *openFile) bool { return f.id.Version > 1 }) {
		if err := s.reopenUnheard(ctx, q, files); err != nil {
			return err
		}
	}
	var done bool
	err := s.await(ctx, forAnswers, q.Settle, func() string {
		done = needless()
		if done {
			return ""
		}
		return unheardOf(files)
	})
	if err != nil || done {
		return err
	}
	return s.await(ctx, forPushes, q.Settle, nil)
}

// reopenUnheard closes and opens files that got no new diagnostics. Some servers stay silent when a change leaves the
// diagnostics as they were, but all report on a file that is opened.
func (s *Session) reopenUnheard(ctx context.Context, q Query, files []*openFile) error {
	if err := s.await(ctx, forPushes, q.Settle, nil); err != nil {
		return err
	}
	var unheard []int
	s.update(func() {
		for i, f := range files {
			if f.pushed == nil && f.id.Version > 1 {
				unheard = append(unheard, i)
				s.activity.touch()
			}
		}
	})
	for _, i := range unheard {
		s.close(q.Places[i].File)
	}
	// The empty list with which a server clears a closed file must not be taken for its verdict.
	if err := s.await(ctx, forPushes, q.Settle, nil); err != nil {
		return err
	}
	for _, i := range unheard {
		path := q.Places[i].File
		s.show(path, files[i].text)
		files[i] = s.open[path]
	}
	return nil
}

// pulls reports whether the query's diagnostics can be asked for. gopls answers for Go files without
// saying that it does. The caller holds the lock.
func (s *Session) pulls(q Query) bool {
	notGo := func(p Place) bool { return !strings.HasSuffix(p.File, ".go") }
	return s.providers() != nil || s.activity.manner == byBlocking && !slices.ContainsFunc(q.Places, notGo)
}

// providers returns the identifier of each source of pulled diagnostics. The caller holds the lock.
func (s *Session) providers() (identifiers []string) {
	all := s.registrations(pullMethod)
	if static := rawjson.Get(s.capabilities, "diagnosticProvider"); offered(static) {
		all = append(all, static)
	}
	for _, options := range all {
		identifiers = append(identifiers, rawjson.GetString(options, "identifier"))
	}
	slices.Sort(identifiers)
	return slices.Compact(identifiers)
}

func unheardOf(files []*openFile) string {
	for _, f := range files {
		if f.pushed == nil {
			return "it has published no diagnostics for " + pathOf(f.id.URI) + ", not even an empty list"
		}
	}
	return ""
}

// pull fills in a report for each file.
func (s *Session) pull(ctx context.Context, q Query, files []*openFile, reports []rawjson.Value) error {
	refusals := make([]error, len(files))
	_, err := s.ask(ctx, q.Settle, func() (rawjson.Value, error) {
		s.mu.Lock()
		providers := s.providers()
		s.mu.Unlock()
		if providers == nil {
			providers = []string{""}
		}
		var group errgroup.Group
		group.SetLimit(8)
		for i, f := range files {
			group.Go(func() error {
				reports[i], refusals[i] = s.pullFile(ctx, f, providers)
				if fault.HasCode(refusals[i], codeRefused) && s.manner() == byBlocking {
					return nil
				}
				return refusals[i]
			})
		}
		err := group.Wait()
		return rawjson.Array(reports), err
	})
	for i := 0; i < len(files) && err == nil; i++ {
		if refusals[i] != nil {
			reports[i], err = s.excuse(ctx, q, files[i], refusals[i])
		}
	}
	return err
}

// excuse returns what gopls pushes about a file that it refuses to check, such as one that build tags leave out.
func (s *Session) excuse(ctx context.Context, q Query, f *openFile, refusal error) (rawjson.Value, error) {
	if err := s.workspaceError(ctx, q); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for range rawjson.Elements(f.pushed) {
		return f.pushed, nil
	}
	return nil, refusal
}

func (s *Session) pullFile(ctx context.Context, f *openFile, providers []string) (rawjson.Value, error) {
	var items []rawjson.Value
	for _, identifier := range providers {
		params := about(documentID{URI: f.id.URI})
		if identifier != "" {
			params = rawjson.With(params, rawjson.Field{Name: "identifier", Value: rawjson.Quote(identifier)})
		}
		report, err := s.call(ctx, pullMethod, s.withToken(params))
		if err != nil {
			if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Code == codeRefused {
				failure.Message += " (for " + pathOf(f.id.URI) + ")"
			}
			return nil, err
		}
		if report.Kind() != '{' || rawjson.GetString(report, "kind") == "unchanged" {
			return nil, s.named(fault.New(fault.Unreachable, "protocol_error", "language server %q gave no report for %s", s.spec.Name, pathOf(f.id.URI)).
				WithHint("-vv shows its messages"))
		}
		items = slices.AppendSeq(items, rawjson.Elements(rawjson.Get(report, "items")))
	}
	return rawjson.Array(items), nil
}

// collect joins what was pulled with what a compiler found. What gopls pushes only repeats what is pulled, and lags behind it.
func (s *Session) collect(files []*openFile, reports []rawjson.Value, pulled bool) ([]Diagnostic, error) {
	var all []Diagnostic
	locator := s.newLocator()
	for i, f := range files {
		items := slices.Collect(rawjson.Elements(reports[i]))
		s.mu.Lock()
		if s.activity.manner.compiles(pulled) {
			items = slices.AppendSeq(items, rawjson.Elements(s.standingPushes[pathOf(f.id.URI)]))
		} else if !pulled {
			items = slices.AppendSeq(items, rawjson.Elements(f.pushed))
		}
		s.mu.Unlock()
		written, err := decode[diagnostic](s, rawjson.Array(items))
		if err != nil {
			return nil, err
		}
		for _, d := range written {
			all = append(all, locator.diagnostic(f.id.URI, d))
		}
	}
	return all, nil
}

func (l *locator) diagnostic(uri string, d diagnostic) Diagnostic {
	found := Diagnostic{
		Place: l.place(location{uri, d.Range}), Severity: finding.Note, Message: d.Message,
		Code: rawjson.String(d.Code), Source: d.Source, Server: l.session.spec.Name,
	}
	if d.Code.Kind() == '0' {
		found.Code = string(d.Code)
	}
	switch d.Severity {
	case 0, 1: // the protocol advises taking no severity for an error
		found.Severity = finding.Error
	case 2:
		found.Severity = finding.Warning
	}
	for _, related := range d.Related {
		found.Related = append(found.Related, Related{l.place(related.Location), related.Message})
	}
	return found
}

// sortDiagnostics orders diagnostics by place, and drops repeats.
func sortDiagnostics(all []Diagnostic) []Diagnostic {
	compare := func(a, b Diagnostic) int {
		return cmp.Or(a.Compare(b.Place), b.Severity.Rank()-a.Severity.Rank(), strings.Compare(a.Message, b.Message))
	}
	slices.SortStableFunc(all, compare)
	return slices.CompactFunc(all, func(a, b Diagnostic) bool { return compare(a, b) == 0 })
}

// Report returns diagnostics as findings, for the formats that CI systems read.
func Report(all []Diagnostic) finding.Report {
	report := finding.Report{Name: "mcpbus lsp diagnostics"}
	for _, d := range all {
		report.Findings = append(report.Findings, finding.Finding{
			Rule: cmp.Or(d.Code, d.Source, d.Server), Severity: d.Severity, File: d.File, Line: d.Line, Column: d.Column,
			Message: phrase.OneLine(d.Message),
		})
	}
	var path string
	var t *text
	report.Excerpt = func(f finding.Finding) (finding.Excerpt, bool) {
		if f.File != path {
			path = f.File
			t, _ = readText(path)
		}
		if t == nil || t.check(Place{Span: Span{Line: f.Line, Column: f.Column}}) != nil {
			return finding.Excerpt{}, false
		}
		before, after := t.split(f.Line, f.Column)
		return finding.Excerpt{Before: before, After: after}, true
	}
	return report
}
