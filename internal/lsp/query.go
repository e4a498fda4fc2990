package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Ask answers a query for the files as they are on disk now.
func (s *Session) Ask(ctx context.Context, q Query) (Answer, error) {
	texts, err := readTexts(q.Places)
	if err == nil {
		err = s.sync(texts)
	}
	if err != nil {
		return Answer{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, q.Timeout, errTimedOut)
	defer cancel()
	if len(s.open) == 0 && s.manner() == bySilence {
		// Nobody knows which files are its own. Until it sees one, clangd finds nothing and tsserver has no project.
		for _, path := range sampleOfEachLanguage(s.spec.Root) {
			s.showFile(path)
		}
	}
	s.doubtful = map[string]bool{}
	a, err := s.dispatch(ctx, q)
	if err == nil && len(s.doubtful) > 0 {
		for path := range s.doubtful {
			s.showFile(path)
		}
		a, err = s.dispatch(ctx, q)
	}
	if s.unloaded(ctx, q, a, err) {
		err = cmp.Or(s.workspaceError(ctx, q), err)
	}
	if errors.Is(err, errTimedOut) {
		err = s.timedOut(q, err)
	}
	s.update(func() { a.Warnings, s.warnings = s.warnings, nil })
	return a, err
}

func (s *Session) dispatch(ctx context.Context, q Query) (a Answer, err error) {
	switch q.Kind {
	case Definition, References, Implementation:
		a.Places, err = s.locate(ctx, q)
	case Hover:
		a.Hover, err = s.hover(ctx, q)
	case FileSymbols, Search:
		a.Symbols, err = s.symbols(ctx, q)
	case Diagnostics:
		a.Diagnostics, err = s.diagnose(ctx, q)
	case Ready:
		err = s.warmUp(ctx, q)
	}
	return a, err
}

// request asks for a method, if the server has the capability, until it answers while at rest.
func (s *Session) request(ctx context.Context, q Query, capability, method string, params rawjson.Value) (rawjson.Value, error) {
	s.mu.Lock()
	registered := s.registrations(method) != nil
	s.mu.Unlock()
	if !registered && !offered(rawjson.Get(s.capabilities, capability)) {
		return nil, s.unsupported(method)
	}
	return s.ask(ctx, q.Settle, func() (rawjson.Value, error) { return s.call(ctx, method, s.withToken(params)) })
}

func (s *Session) withToken(params rawjson.Value) rawjson.Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.activity.requests++
	return rawjson.With(params, rawjson.Field{Name: "workDoneToken", Value: rawjson.Quote(fmt.Sprint(ourToken, s.activity.requests))})
}

// at returns the parameters that name a place.
func (s *Session) at(p Place) rawjson.Value {
	where := s.open[p.File].text.position(p, s.encoding)
	return rawjson.With(about(documentID{URI: disk.FileURI(p.File)}), rawjson.Field{Name: "position", Value: rawjson.MustMarshal(where)})
}

// decode reads a result that may be null, one thing, or an array of them.
func decode[T any](s *Session, result rawjson.Value) (items []T, err error) {
	if result.Kind() == '{' {
		result = rawjson.Array([]rawjson.Value{result})
	}
	if err := rawjson.Unmarshal(result, &items); err != nil {
		return nil, s.malformed(err)
	}
	return items, nil
}

func (s *Session) malformed(cause error) error {
	return s.named(fault.New(fault.Unreachable, "protocol_error", "language server %q gave a malformed answer: %w", s.spec.Name, cause).
		WithHint("-vv shows its messages"))
}

// locate returns the places that the server gives for any of the query's.
func (s *Session) locate(ctx context.Context, q Query) ([]Place, error) {
	type link struct {
		location `json:",inline"`
		Target   string `json:"targetUri"`
		Name     span   `json:"targetSelectionRange"`
	}
	var places []Place
	locator := s.newLocator()
	for _, asked := range q.Places {
		params := s.at(asked)
		if q.Kind == References {
			params = rawjson.With(params, rawjson.Field{Name: "context", Value: rawjson.Value(fmt.Sprintf(`{"includeDeclaration":%t}`, !q.UsesOnly))})
		}
		result, err := s.request(ctx, q, string(q.Kind)+"Provider", "textDocument/"+string(q.Kind), params)
		if err != nil {
			return nil, err
		}
		links, err := decode[link](s, result)
		if err != nil {
			return nil, err
		}
		for _, l := range links {
			if l.Target != "" {
				l.location = location{l.Target, l.Name}
			}
			if l.URI == "" {
				return nil, s.malformed(errors.New("a location has no uri"))
			}
			if p := locator.place(l.location); !locator.gone(p.File) {
				places = append(places, p)
			}
		}
	}
	return places, nil
}

func (s *Session) hover(ctx context.Context, q Query) (*HoverText, error) {
	asked := q.Places[0]
	result, err := s.request(ctx, q, "hoverProvider", "textDocument/hover", s.at(asked))
	if err != nil {
		return nil, err
	}
	h := hoverOf(result)
	h.Place = Place{asked.File, Span{asked.Line, asked.Column, asked.Line, asked.Column}}
	var where span
	if written := rawjson.Get(result, "range"); written.Kind() == '{' && rawjson.Unmarshal(written, &where) == nil {
		h.Span = s.open[asked.File].text.span(where, s.encoding)
	}
	return &h, nil
}

// hoverOf reads the contents in any of their forms: markup, a string, a piece of code, or an array of the last two.
func hoverOf(result rawjson.Value) HoverText {
	contents := rawjson.Get(result, "contents")
	if kind := rawjson.GetString(contents, "kind"); kind != "" {
		return HoverText{Kind: kind, Contents: rawjson.GetString(contents, "value")}
	}
	parts := []rawjson.Value{contents}
	if contents.Kind() == '[' {
		parts = slices.Collect(rawjson.Elements(contents))
	}
	var texts []string
	for _, part := range parts {
		if code := rawjson.GetString(part, "value"); code != "" {
			texts = append(texts, "```"+rawjson.GetString(part, "language")+"\n"+code+"\n```")
		} else if prose := rawjson.String(part); prose != "" {
			texts = append(texts, prose)
		}
	}
	return HoverText{Kind: "markdown", Contents: strings.Join(texts, "\n\n")}
}

// warmUp waits until the workspace is loaded. A server that blocks has to be asked something for that.
func (s *Session) warmUp(ctx context.Context, q Query) error {
	if s.manner() == byBlocking {
		q.Kind, q.Text = Search, "mcpbus"
		_, err := s.symbols(ctx, q)
		return err
	}
	return s.await(ctx, forAnswers, q.Settle, nil)
}
