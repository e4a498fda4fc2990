package skill

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"gopkg.in/yaml.v3"

	"mcpbus/internal/base/rawjson"
)

const maxFrontmatter = 64 << 10

// compareFrontmatter says how the frontmatter of a SKILL.md differs from what its entry claims, or "".
func compareFrontmatter(content []byte, claimed rawjson.Value) string {
	text, found := frontmatterOf(content)
	if !found {
		return "has no frontmatter between two lines of ---"
	}
	if max(len(text), len(claimed)) > maxFrontmatter {
		return fmt.Sprintf("has more than %d KiB of frontmatter", maxFrontmatter>>10)
	}
	var fields map[string]yaml.Node
	if err := yaml.Unmarshal(text, &fields); err != nil {
		return fmt.Sprintf("has unreadable frontmatter: %v", err)
	}
	if name, differs := difference(fields, claimed); differs {
		return fmt.Sprintf("and its entry differ in the frontmatter field %q", name)
	}
	return ""
}

// frontmatterOf keeps the opening line, so that errors give the file's own line numbers.
func frontmatterOf(content []byte) (text []byte, found bool) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	end := 0
	for line := range bytes.Lines(content) {
		isFence := string(bytes.TrimRight(line, " \t\r\n")) == "---"
		if isFence == (end > 0) {
			return content[:end], isFence
		}
		end += len(line)
	}
	return nil, false
}

// difference returns the name of a field that is not the same in both.
func difference(fields map[string]yaml.Node, object rawjson.Value) (name string, differs bool) {
	for quoted, value := range rawjson.Members(object) {
		name := rawjson.String(quoted)
		if node, present := fields[name]; !present || !same(&node, value) {
			return name, true
		}
		delete(fields, name)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		return name, true
	}
	return "", false
}

// same allows for each way in which YAML libraries read a scalar: yes may be true, and a date a timestamp.
func same(node *yaml.Node, value rawjson.Value) bool {
	if node.Alias != nil {
		node = node.Alias
	}
	switch value.Kind() {
	case '{':
		var fields map[string]yaml.Node
		if node.Kind != yaml.MappingNode || node.Decode(&fields) != nil {
			return false
		}
		_, differs := difference(fields, value)
		return !differs
	case '[':
		return node.Kind == yaml.SequenceNode && slices.EqualFunc(node.Content, slices.Collect(rawjson.Elements(value)), same)
	case 'n':
		return node.ShortTag() == "!!null"
	case 't', 'f':
		var truth bool
		return node.ShortTag() != "!!null" && node.Decode(&truth) == nil && truth == rawjson.IsTrue(value)
	case '"':
		var written time.Time
		claimed, err := time.Parse(time.RFC3339, rawjson.String(value))
		return node.Kind == yaml.ScalarNode && (node.Value == rawjson.String(value) || err == nil && node.Decode(&written) == nil && written.Equal(claimed))
	}
	var written float64
	claimed, _ := strconv.ParseFloat(string(value), 64)
	return node.ShortTag() != "!!null" && node.Decode(&written) == nil && written == claimed
}
