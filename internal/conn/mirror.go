package conn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// mirrorsHeaders reports whether requests repeat parts of their body in headers, as modern HTTP has it.
func (l *link) mirrorsHeaders() bool {
	return l.transport.traits().requestEach && l.info.Modern
}

func (s *Session) addMirrorHeaders(header http.Header, version string, request *Request) {
	name := rawjson.Field{Name: "name", Value: rawjson.Get(request.Params, "name")}
	uri := rawjson.Field{Name: "uri", Value: rawjson.Get(request.Params, "uri")}
	for key, value := range mcp.StandardHeaders(version, mcp.MCPMethod(request.Method), []byte(rawjson.Object(name, uri))) {
		header.Set(key, value)
	}
	if task := rawjson.GetString(request.Params, "taskId"); task != "" && strings.HasPrefix(request.Method, "tasks/") {
		value, _ := mcp.EncodeHeaderValue(task)
		header.Set(mcp.HeaderName, value)
	}
	s.mu.Lock()
	schema := s.headerSchemas[rawjson.String(name.Value)]
	s.mu.Unlock()
	if request.Method == wire.MethodCallTool && schema != nil {
		for key, value := range mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: []byte(schema)}, []byte(request.Params)) {
			header.Set(key, value)
		}
	}
}

// noteHeaderSchemas keeps the schemas that ask for arguments in headers. It returns the tools without those
// whose x-mcp-header is invalid, which the protocol says to leave out.
func (s *Session) noteHeaderSchemas(tools []rawjson.Value) []rawjson.Value {
	schemas, kept := map[string]rawjson.Value{}, tools[:0]
	for _, tool := range tools {
		if bytes.Contains(tool, []byte(headerKeyword)) {
			name, schema := rawjson.GetString(tool, "name"), rawjson.Get(tool, "inputSchema")
			if err := cmp.Or(misplacedHeader(schema), mcp.ValidateParamHeaderAnnotations(&mcp.Tool{Name: name, RawInputSchema: []byte(schema)})); err != nil {
				s.warnf("invalid_header_tool:"+name, "has a tool %q that cannot be called over HTTP and is left out: %v", name, err)
				continue
			}
			schemas[name] = schema.Clone()
		}
		kept = append(kept, tool)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.headerSchemas = schemas
	return kept
}

const headerKeyword = "x-mcp-header"

// misplacedHeader finds an annotation that is not reached through properties alone, which mcp-go overlooks.
func misplacedHeader(schema rawjson.Value) error {
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(schema), rawjson.Lenient); ; {
		token, err := tokens.ReadToken()
		if err != nil {
			return nil
		}
		kind, length := tokens.StackIndex(tokens.StackDepth())
		if kind == '{' && length%2 == 1 && token.Kind() == '"' && token.String() == headerKeyword {
			if pointer := tokens.StackPointer(); isMisplaced(slices.Collect(pointer.Parent().Tokens())) {
				return fmt.Errorf("%s is not on a property that is reached through properties alone", excerpt(string(pointer)))
			}
		}
	}
}

// isMisplaced reports whether a path leads to a schema, and to one that may have no annotation.
func isMisplaced(path []string) bool {
	misplaced := len(path) == 0
	for i := 0; i < len(path); i++ {
		switch path[i] {
		case "properties":
			i++
		case "$defs", "definitions", "patternProperties", "dependentSchemas", "oneOf", "anyOf", "allOf", "prefixItems":
			i, misplaced = i+1, true
		case "items", "contains", "additionalProperties", "unevaluatedItems", "unevaluatedProperties", "propertyNames", "not", "if", "then", "else":
			misplaced = true
		default:
			return false // data, such as a default
		}
		if i == len(path) {
			return false // the keyword is a name there
		}
	}
	return misplaced
}

func (s *Session) learnHeaderSchemas(ctx context.Context) error {
	s.mu.Lock()
	known := s.headerSchemas != nil
	s.mu.Unlock()
	if known {
		return nil
	}
	_, err := s.List(ctx, Tools)
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	if failure.Kind == fault.RPC {
		s.noteHeaderSchemas(nil) // a server that won't list may still take the call
		return nil
	}
	return failure.WithOutcome(fault.NotSent)
}

func (s *Session) forgetHeaderSchemas() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.headerSchemas = nil
}
