package format

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// ToolResultView shows the result of tools/call as its bare text. Images and audio are saved in store.
func ToolResultView(store Store) View {
	return View{Bare: true, Text: func(w io.Writer, result rawjson.Value) error {
		hasText := false
		parts := rawjson.Pick(result, "content", "structuredContent")
		for block := range rawjson.Elements(parts[0]) {
			isText, err := store.writeBlock(w, block)
			if err != nil {
				return err
			}
			hasText = hasText || isText
		}
		if data := parts[1]; data != nil && !hasText {
			return writeJSONLine(w, data)
		}
		if parts[0].Kind() != '[' { // a result of some other shape must not pass for an empty one
			return writeJSONLine(w, result)
		}
		return nil
	}}
}

// ResourceView shows the result of resources/read as its bare text, with a line for each blob.
func ResourceView(store Store) View {
	return View{Bare: true, Text: func(w io.Writer, result rawjson.Value) error {
		contents := rawjson.Get(result, "contents")
		if contents.Kind() != '[' {
			return writeJSONLine(w, result)
		}
		for content := range rawjson.Elements(contents) {
			if err := store.writeResource(w, content); err != nil {
				return err
			}
		}
		return nil
	}}
}

// PromptView shows the result of prompts/get as its bare text. Roles are named only if there are several.
func PromptView(store Store) View {
	return View{Bare: true, Text: func(w io.Writer, result rawjson.Value) error {
		messages := rawjson.Get(result, "messages")
		if messages.Kind() != '[' {
			return writeJSONLine(w, result)
		}
		roles := map[string]bool{}
		for message := range rawjson.Elements(messages) {
			roles[rawjson.GetString(message, "role")] = true
		}
		separator := ""
		for message := range rawjson.Elements(messages) {
			if len(roles) > 1 {
				separator += "[" + rawjson.GetString(message, "role") + "]\n"
			}
			if _, err := io.WriteString(w, separator); err != nil {
				return err
			}
			if _, err := store.writeBlock(w, rawjson.Get(message, "content")); err != nil {
				return err
			}
			separator = "\n"
		}
		return nil
	}}
}

func (s Store) writeBlock(w io.Writer, block rawjson.Value) (isText bool, err error) {
	members := rawjson.Pick(block, "type", "text")
	switch kind := rawjson.Text(members[0]); {
	case string(kind) == "text" && members[1].Kind() == '"':
		return true, WriteText(w, members[1], true)
	case string(kind) == "image", string(kind) == "audio":
		return false, s.writeBinary(w, string(kind), block, rawjson.Get(block, "data"))
	case string(kind) == "resource" && rawjson.Get(block, "resource") != nil:
		return false, s.writeResource(w, rawjson.Get(block, "resource"))
	case string(kind) == "resource_link":
		return false, writeLine(w, "[link: "+oneLine(strings.TrimSpace(rawjson.GetString(block, "uri")+" "+rawjson.GetString(block, "name")))+"]")
	}
	return false, writeJSONLine(w, block)
}

func (s Store) writeResource(w io.Writer, content rawjson.Value) error {
	if text := rawjson.Get(content, "text"); text.Kind() == '"' {
		return WriteText(w, text, true)
	}
	if blob := rawjson.Get(content, "blob"); blob != nil {
		return s.writeBinary(w, "blob", content, blob)
	}
	if path := rawjson.GetString(content, "blobSavedTo"); path != "" {
		return writeSaved(w, "blob", content, string(rawjson.Get(content, "size")), path)
	}
	return writeJSONLine(w, content)
}

func (s Store) writeBinary(w io.Writer, kind string, block, encoded rawjson.Value) error {
	if path := rawjson.GetString(block, "blobSavedTo"); encoded == nil && path != "" && s.userDir != "" {
		return writeSaved(w, kind, block, string(rawjson.Get(block, "size")), path)
	}
	if encoded.Kind() != '"' {
		return writeJSONLine(w, block)
	}
	path, size, err := s.saveBlob(encoded, rawjson.GetString(block, "mimeType"))
	if err != nil {
		s.warn("cannot save the %s, so it is printed: %v", kind, err)
		return writeJSONLine(w, block)
	}
	return writeSaved(w, kind, block, fmt.Sprint(size), path)
}

func writeSaved(w io.Writer, kind string, block rawjson.Value, size, path string) error {
	mimeType := cmp.Or(oneLine(rawjson.GetString(block, "mimeType")), "unknown type")
	return writeLine(w, fmt.Sprintf("[%s: %s, %s bytes, saved to %s]", kind, mimeType, size, path))
}

func textBlocks(result rawjson.Value) (texts []rawjson.Value) {
	for block := range rawjson.Elements(rawjson.Get(result, "content")) {
		if text := rawjson.Get(block, "text"); text.Kind() == '"' {
			texts = append(texts, text)
		}
	}
	return texts
}

// ResultText returns the start of a tool result's text, for a message on stderr.
func ResultText(result rawjson.Value) string {
	const maxLength = 4000
	var text []byte
	for _, quoted := range textBlocks(result) {
		text = append(append(text, unquote(quoted).next()...), '\n')
		if len(text) > maxLength {
			return string(text[:runeStart(text, maxLength)]) + "…"
		}
	}
	return string(bytes.TrimSpace(text))
}

// Payload returns a tool result's data: its structuredContent, or else its text parsed as JSON. Several blocks,
// which is how some servers return a list, give an array, in which one that isn't text stands as it came.
// Beside structuredContent, whose shape scripts rely on, such blocks are saved in a file, and a remark goes to stderr.
func (s Store) Payload(result rawjson.Value) (rawjson.Value, error) {
	values := slices.Collect(rawjson.Elements(rawjson.Get(result, "content")))
	if data := structuredContent(result); data != nil {
		if err := s.keepBlocks(beyond(data, values)); err != nil {
			return nil, noData(result, "the blocks beside the result's structuredContent cannot be saved: %v", err)
		}
		return data, nil
	}
	hasText := false
	for i, block := range values {
		quoted := rawjson.Get(block, "text")
		if quoted.Kind() != '"' {
			continue
		}
		hasText = true
		values[i] = bytes.TrimSpace(bytes.TrimPrefix(rawjson.Text(quoted), []byte("\ufeff")))
		if rawjson.Validate(values[i]) != nil {
			const maxQuoted = 200
			start := string(values[i][:min(len(values[i]), 4*maxQuoted)])
			return nil, noData(result, "the result has no structuredContent, and its text is not JSON: %.*q", maxQuoted, start)
		}
	}
	switch {
	case !hasText:
		return nil, noData(result, "the result has neither structuredContent nor text")
	case len(values) == 1:
		return values[0], nil
	}
	return rawjson.Array(values), nil
}

// beyond returns the blocks that say more than a result's data. Servers repeat the data as a text of JSON,
// or as a text for each of its values, in order.
func beyond(data rawjson.Value, blocks []rawjson.Value) (others []rawjson.Value) {
	const mostSearches = 10 // that fail, each of which reads all the rest
	rest := data
	for _, block := range blocks {
		quoted := rawjson.Get(block, "text")
		if quoted.Kind() == '"' && len(others) < mostSearches {
			text := quoted[1 : len(quoted)-1]
			if isBracketed(text) && string(data) != "{}" {
				continue
			}
			if at := bytes.Index(rest, text); at >= 0 {
				rest = rest[at:]
				continue
			}
		}
		others = append(others, block)
	}
	return others
}

// isBracketed reports whether a text, which is still escaped, starts and ends as an object or an array does.
func isBracketed(text []byte) bool {
	text = bytes.Trim(text, ` \nrt`)
	return len(text) > 1 && (text[0] == '{' && text[len(text)-1] == '}' || text[0] == '[' && text[len(text)-1] == ']')
}

func noData(result rawjson.Value, format string, args ...any) error {
	failure := fault.New(fault.Negative, "no_data", format, args...)
	failure.Result = result
	return failure.WithHint("the call did run; without --data, -o text prints its text and -o json all of it")
}

func structuredContent(result rawjson.Value) rawjson.Value {
	if data := rawjson.Get(result, "structuredContent"); data.Kind() != 'n' {
		return data
	}
	return nil
}

// keepBlocks shows a lone short text on stderr. It saves any other content blocks as an array, and says where.
func (s Store) keepBlocks(blocks []rawjson.Value) error {
	const maxShown = 1000
	if len(blocks) == 0 {
		return nil
	}
	if text := rawjson.Get(blocks[0], "text"); len(blocks) == 1 && text.Kind() == '"' && len(text) <= maxShown {
		s.warn("beside its structuredContent, the result says: %s", rawjson.String(text))
		return nil
	}
	path, err := s.saveJSON("blocks", rawjson.Array(blocks))
	if err != nil {
		return err
	}
	s.Warn("beside its structuredContent, the result has %s, saved in %s", phrase.Count(len(blocks), "other block"), path)
	return nil
}
