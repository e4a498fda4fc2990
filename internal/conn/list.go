package conn

import (
	"context"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
)

// ListKind is a kind of thing that servers list.
type ListKind struct {
	Method     string
	Member     string   // of the result, which holds the items
	Key        string   // of an item, which identifies it
	Capability []string // the path of the capability that announces it
}

// The catalogs.
var (
	Tools     = ListKind{"tools/list", "tools", "name", []string{"tools"}}
	Prompts   = ListKind{"prompts/list", "prompts", "name", []string{"prompts"}}
	Resources = ListKind{"resources/list", "resources", "uri", []string{"resources"}}
	Templates = ListKind{"resources/templates/list", "resourceTemplates", "uriTemplate", []string{"resources"}}
	Skills    = ListKind{"skills/list", "skills", "uri", []string{"extensions", "io.modelcontextprotocol/skills"}}
)

// ListKinds returns every kind of thing that servers list.
func ListKinds() [5]ListKind { return [...]ListKind{Tools, Prompts, Resources, Templates, Skills} }

const (
	maxPages = 20_000
)

// List returns every item of a catalog, from all pages, as the server wrote them.
// A server that doesn't offer the catalog has none.
func (s *Session) List(ctx context.Context, catalog ListKind) ([]rawjson.Value, error) {
	// Tools are listed without checking the capability first, which saves a known server the handshake.
	l, err := s.link(ctx, catalog.Method == Tools.Method)
	if err != nil {
		return nil, err
	}
	// A server that declares nothing at all may still have something.
	declared := l.info.Declares(catalog.Capability...)
	if !declared && !isEmptyObject(l.info.Capabilities) && (catalog.Method != Tools.Method || l.info.Modern) {
		return nil, nil
	}
	items, err := s.readPages(ctx, catalog, nil, l.info.Modern)
	if code := RPCCode(err); code != 0 && len(items) == 0 {
		if l.info.Result == nil {
			info, _ := s.Info(ctx)
			declared = info.Declares(catalog.Capability...)
		}
		if !declared && !isEmptyObject(l.info.Capabilities) || code == mcp.METHOD_NOT_FOUND && (!declared || catalog.Method == Templates.Method) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	l = s.usableLink(true)
	if catalog.Method == Tools.Method && l != nil && l.info.Modern && (l.mirrorsHeaders() || l.info.Attached && l.info.Transport == entry.HTTP) {
		items = s.noteHeaderSchemas(items)
	}
	return items, nil
}

// ListFolder returns the resources directly inside one, on a server whose skills extension has directoryRead.
func (s *Session) ListFolder(ctx context.Context, uri string) ([]rawjson.Value, error) {
	folder := ListKind{Method: "resources/directory/read", Member: "resources"}
	return s.readPages(ctx, folder, rawjson.Object(rawjson.Field{Name: "uri", Value: rawjson.Quote(uri)}), true)
}

func isEmptyObject(value rawjson.Value) bool {
	for range rawjson.Members(value) {
		return false
	}
	return true
}

// readPages follows the cursors. With an error it also returns the items so far.
func (s *Session) readPages(ctx context.Context, catalog ListKind, params rawjson.Value, modern bool) ([]rawjson.Value, error) {
	var items []rawjson.Value
	cursors, earlier, size := map[string]bool{}, map[string]bool{}, 0
	for pages := 1; ; pages++ {
		result, err := s.Do(ctx, Request{Method: catalog.Method, Params: params})
		if err != nil {
			return items, err
		}
		page, cursor, ok := splitPage(result, catalog.Member)
		if !ok {
			return nil, s.completeError(nil, fault.New(fault.Unreachable, fault.CodeBadReply,
				"its result has no array %q: %s", catalog.Member, s.quote(result)), catalog.Method, fault.Failed)
		}
		// An empty cursor is valid in the modern era, but older servers mean "no more" by it.
		last := len(cursor) == 0 || string(cursor) == "null" || string(cursor) == `""` && (!modern || cursors[`""`])
		if pages == 1 && last {
			return page, nil
		}
		page = slices.DeleteFunc(page, func(item rawjson.Value) bool { return earlier[string(item)] })
		for _, item := range page {
			earlier[string(item)] = true
		}
		items = append(items, page...)
		switch size += len(result); {
		case last:
			return items, nil
		case cursors[string(cursor)]:
			s.warnf("repeated_cursor:"+catalog.Member, "repeated the cursor %s in %s, so the list ends there", excerpt(string(cursor)), catalog.Method)
			return items, nil
		case pages == maxPages || size > s.options.MaxMessageBytes:
			return nil, s.completeError(nil, fault.New(fault.Unreachable, "list_too_long",
				"the list goes on past mcpbus's limit of %d pages or %s", maxPages, byteSize(s.options.MaxMessageBytes)).
				WithHint("check that the server leaves out nextCursor on its last page"), catalog.Method, fault.Failed)
		}
		cursors[string(cursor)] = true
		params = rawjson.With(params, rawjson.Field{Name: "cursor", Value: cursor})
	}
}

// splitPage returns a page's items and its next cursor. Go servers write an empty list as null.
func splitPage(result rawjson.Value, member string) (items []rawjson.Value, cursor rawjson.Value, ok bool) {
	for name, value := range rawjson.Members(result) {
		switch string(rawjson.Text(name)) {
		case member:
			items, ok = slices.Collect(rawjson.Elements(value)), value.Kind() == '[' || value.Kind() == 'n'
		case "nextCursor":
			cursor = value
		}
	}
	return items, cursor, ok
}
