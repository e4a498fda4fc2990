package lsp

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
)

const symbolKindSet = `{"valueSet":[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26]}`

var symbolKinds = [...]string{
	"unknown", "file", "module", "namespace", "package", "class", "method", "property", "field", "constructor", "enum", "interface", "function",
	"variable", "constant", "string", "number", "boolean", "array", "object", "key", "null", "enumMember", "struct", "event", "operator", "typeParameter",
}

// symbol is either of the protocol's forms: a tree with the places of the names, or a list with locations.
type symbol struct {
	Name      string    `json:"name"`
	Kind      int       `json:"kind"`
	Detail    string    `json:"detail"`
	Container string    `json:"containerName"`
	Location  *location `json:"location"`
	Range     span      `json:"range"`
	Selection span      `json:"selectionRange"`
	Children  []symbol  `json:"children"`
}

// symbols keeps the server's order, which for a search is by relevance. Children follow their parent.
func (s *Session) symbols(ctx context.Context, q Query) ([]Symbol, error) {
	locator := s.newLocator()
	var all []Symbol
	collect := func(uri string, result rawjson.Value, err error) error {
		if err != nil {
			return err
		}
		symbols, err := decode[symbol](s, result)
		all = locator.appendSymbols(all, uri, "", symbols)
		return err
	}
	if q.Kind == Search {
		params := rawjson.Object(rawjson.Field{Name: "query", Value: rawjson.Quote(q.Text)})
		result, err := s.request(ctx, q, "workspaceSymbolProvider", "workspace/symbol", params)
		err = collect("", result, err)
		return all, err
	}
	for _, p := range q.Places {
		uri := disk.FileURI(p.File)
		result, err := s.request(ctx, q, "documentSymbolProvider", "textDocument/documentSymbol", about(documentID{URI: uri}))
		if err := collect(uri, result, err); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (l *locator) appendSymbols(all []Symbol, uri, container string, symbols []symbol) []Symbol {
	for _, written := range symbols {
		found := Symbol{Name: written.Name, Kind: symbolKinds[0], Container: container, Detail: written.Detail}
		if 0 < written.Kind && written.Kind < len(symbolKinds) {
			found.Kind = symbolKinds[written.Kind]
		}
		var whole Place
		if written.Location == nil {
			whole, found.Place = l.place(location{uri, written.Range}), l.place(location{uri, written.Selection})
		} else {
			whole = l.place(*written.Location)
			found.Container, found.Place = written.Container, Place{whole.File, l.text(whole.File).nameIn(whole.Span, written.Name)}
		}
		if l.gone(whole.File) {
			continue
		}
		if whole != found.Place {
			found.Extent = &whole.Span
		}
		all = l.appendSymbols(append(all, found), uri, written.Name, written.Children)
	}
	return all
}

// nameIn narrows the span of a declaration to its name, if that stands as a word near its start.
func (t *text) nameIn(whole Span, name string) Span {
	const mostLines, mostColumns = 10, 1000
	if t == nil || name == "" || whole.Column > mostColumns {
		return whole
	}
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for line, column := whole.Line, whole.Column; line <= min(whole.EndLine, whole.Line+mostLines); line, column = line+1, 1 {
		_, rest := t.split(line, column)
		rest = rest[:min(len(rest), mostColumns)]
		for from := 0; ; from++ {
			at := strings.Index(rest[from:], name)
			if at < 0 {
				break
			}
			from += at
			before, _ := utf8.DecodeLastRuneInString(rest[:from])
			after, _ := utf8.DecodeRuneInString(rest[from+len(name):])
			start := column + utf8.RuneCountInString(rest[:from])
			end := start + utf8.RuneCountInString(name)
			if !inWord(before) && !inWord(after) && (line < whole.EndLine || end <= whole.EndColumn) {
				return Span{line, start, line, end}
			}
		}
	}
	return whole
}
