package document

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Limits on YAML and TOML, whose parsers hold a whole tree in memory, at up to 200 times the size of its text.
const (
	maxConvertedSize  = 2 << 20
	maxConvertedDepth = 200
	maxAliasGrowth    = 8 << 20 // what aliases may add, in bytes, with each value counting nodeCost more
	nodeCost          = 16
)

func checkConvertedSize(path, language string, source []byte) error {
	if len(source) <= maxConvertedSize {
		return nil
	}
	return fault.New(fault.BadFile, "file_too_large", "%s is larger than mcpbus's limit of %d MiB for %s", path, maxConvertedSize>>20, language).
		WithHint("check that it is a configuration file, or write it as JSON")
}

func tooDeep(at Position) error {
	return (&SyntaxError{at, "values are nested deeper than the limit of 200 levels", "check that it is a configuration file"}).Fault()
}

// ParseYAML is Parse for one YAML document. Aliases and merge keys are resolved. A number keeps its digits,
// and one that JSON can't spell (007, 0x1F, 1_000) is text. So is any number or boolean in a container for
// whose path of keys holdsText, which may be nil, is true.
func ParseYAML(path string, source []byte, holdsText func(keys []string) bool) (*Document, error) {
	if err := checkConvertedSize(path, "YAML", source); err != nil {
		return nil, err
	}
	c := yamlConverter{path: path, holdsText: holdsText, loneBangs: loneBangs(path, source)}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(source)); ; {
		var next yaml.Node
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, yamlSyntaxError(path, source, err)
		}
		if content := next.Content[0]; content.Tag != "!!null" || content.Value != "" {
			if root != nil {
				return nil, c.fail(&next, "a second YAML document starts here", "merge the documents, or put each in its own file")
			}
			root = content
		}
	}
	if root != nil {
		if err := c.value(root, 0); err != nil {
			return nil, err
		}
	}
	return c.Document(path, source)
}

// ParseJSONOrYAML is Parse for a file whose name ends in .json, and ParseYAML for any other.
func ParseJSONOrYAML(path string, source []byte, holdsText func(keys []string) bool) (*Document, error) {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return Parse(path, source, Strict)
	}
	return ParseYAML(path, source, holdsText)
}

// loneBangs returns the position, as the library counts it, of each ! before a space. At the start of a value that
// is an empty tag, which the library drops without a trace, so that "! .ok" would be read as ".ok".
func loneBangs(path string, source []byte) map[Position]bool {
	if !bytes.Contains(source, []byte("! ")) {
		return nil
	}
	text := strings.ReplaceAll(strings.TrimPrefix(string(source), "\uFEFF"), "\r\n", "\n")
	found, at := map[Position]bool{}, Position{path, 1, 1}
	for i, r := range text {
		if strings.HasPrefix(text[i:], "! ") {
			found[at] = true
		}
		at.Column++
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", r) {
			at.Line, at.Column = at.Line+1, 1
		}
	}
	return found
}

type yamlConverter struct {
	Builder
	path      string
	holdsText func(keys []string) bool
	loneBangs map[Position]bool
	keys      []string
	alias     *yaml.Node // the outermost one being expanded
	growth    int
}

func (c *yamlConverter) at(n *yaml.Node) Position { return Position{c.path, n.Line, n.Column} }

func (c *yamlConverter) fail(n *yaml.Node, cause, fix string) error {
	return (&SyntaxError{c.at(n), cause, fix}).Fault()
}

// visit charges for a node and hands it, or what it is an alias of, to use.
func (c *yamlConverter) visit(n *yaml.Node, depth int, use func(*yaml.Node) error) error {
	if n.Kind == yaml.AliasNode {
		if c.alias == nil {
			c.alias = n
			defer func() { c.alias = nil }()
		}
		n = n.Alias
	}
	if c.alias != nil {
		c.growth += nodeCost + len(n.Value)
		if c.growth > maxAliasGrowth || depth > maxConvertedDepth {
			return c.fail(c.alias, "aliases refer to themselves, or expand past the limit of 8 MiB", "write the values out")
		}
	}
	if depth > maxConvertedDepth {
		return tooDeep(c.at(n))
	}
	standard := []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!merge"}
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains(standard, n.Tag) || c.loneBangs[c.at(n)] {
		return c.fail(n, "a value has a tag (!…), and tags are not read", "remove the tag, or put the value in quotes")
	}
	// Text from a web page may have such a space, which makes the whole file one string.
	if depth == 0 && strings.Contains(n.Value, ":\u00a0") {
		return c.fail(n, "a no-break space follows a colon", "replace it with a plain space")
	}
	return use(n)
}

func (c *yamlConverter) value(n *yaml.Node, depth int) error {
	return c.visit(n, depth, func(n *yaml.Node) error {
		switch n.Kind {
		case yaml.MappingNode:
			c.Open(c.at(n), '{')
			defer c.Close('}')
			return c.members(n, depth, nil)
		case yaml.SequenceNode:
			c.Open(c.at(n), '[')
			defer c.Close(']')
			for _, element := range n.Content {
				if err := c.value(element, depth+1); err != nil {
					return err
				}
			}
		default:
			c.scalar(n)
		}
		return nil
	})
}

func (c *yamlConverter) scalar(n *yaml.Node) {
	number := (n.Tag == "!!int" || n.Tag == "!!float") && rawjson.Value(n.Value).Kind() == '0' && rawjson.Validate([]byte(n.Value)) == nil
	boolean := n.Tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false"))
	switch {
	case n.Tag == "!!null":
		c.Raw(c.at(n), "null")
	case !number && !boolean, c.holdsText != nil && c.holdsText(c.keys):
		c.Text(c.at(n), n.Value)
	case number:
		c.Raw(c.at(n), n.Value)
	default:
		c.Raw(c.at(n), strings.ToLower(n.Value))
	}
}

// members writes a mapping's own members and then those that it merges, leaving out the keys already taken.
// A repeated key of its own stays repeated, to be reported.
func (c *yamlConverter) members(mapping *yaml.Node, depth int, taken map[string]bool) error {
	var merges []*yaml.Node
	var names []string
	for pair := range slices.Chunk(mapping.Content, 2) {
		err := c.visit(pair[0], depth, func(key *yaml.Node) error {
			switch {
			case key.Kind != yaml.ScalarNode:
				return c.fail(key, "a key is a list or a mapping", "put text that starts with { or [ in quotes")
			case key.Tag == "!!merge":
				merges = append(merges, pair[1])
			case !taken[key.Value]:
				names = append(names, key.Value)
				c.Key(c.at(pair[0]), key.Value)
				return c.memberValue(key.Value, pair[1], depth+1)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if taken == nil && merges == nil {
		return nil
	}
	if taken == nil {
		taken = map[string]bool{}
	}
	for _, name := range names {
		taken[name] = true
	}
	return c.merge(merges, depth+1, taken)
}

// memberValue writes a member's value. Its key joins the path only for what the value contains.
func (c *yamlConverter) memberValue(key string, n *yaml.Node, depth int) error {
	if n.Kind != yaml.ScalarNode && (n.Alias == nil || n.Alias.Kind != yaml.ScalarNode) {
		c.keys = append(c.keys, key)
		defer func() { c.keys = c.keys[:len(c.keys)-1] }()
	}
	return c.value(n, depth)
}

func (c *yamlConverter) merge(sources []*yaml.Node, depth int, taken map[string]bool) error {
	for _, source := range sources {
		err := c.visit(source, depth, func(n *yaml.Node) error {
			switch n.Kind {
			case yaml.MappingNode:
				return c.members(n, depth, taken)
			case yaml.SequenceNode:
				return c.merge(n.Content, depth+1, taken)
			}
			return c.fail(source, "<< merges something that is not a mapping", "give it an alias of a mapping")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// yamlSyntaxError rewords the library's error, which gives a line at best: that of the fault, or of the
// construct that holds it.
func yamlSyntaxError(path string, source []byte, err error) error {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if where, rest, found := strings.Cut(cause, ": "); found && strings.HasPrefix(where, "line ") {
		line, _ = strconv.Atoi(strings.TrimPrefix(where, "line "))
		cause = rest
	}
	at := Position{path, max(line, 1), 1}
	fix := "check the indentation and quotes from this line on"
	switch expected, _ := strings.CutPrefix(cause, "did not find expected "); {
	case strings.Contains(cause, "exceeded max depth"):
		return tooDeep(at)
	case strings.HasPrefix(cause, "unknown anchor '"):
		// The name may be a secret that starts with a star.
		name, _, _ := strings.Cut(strings.TrimPrefix(cause, "unknown anchor '"), "'")
		at = (&Document{Path: path, Source: source}).PositionAt(max(bytes.Index(source, []byte("*"+name)), 0))
		cause, fix = "an alias (*…) names no anchor", "put text that starts with * in quotes"
	case bytes.Contains(source, []byte(":\u00a0")):
		at = (&Document{Path: path, Source: source}).PositionAt(bytes.Index(source, []byte(":\u00a0")) + 1)
		cause, fix = "a no-break space follows a colon", "replace it with a plain space"
	case strings.Contains(cause, "Unicode character escape"):
		fix = `write the character itself, or one escape such as \U0001F600 in place of a pair`
	case strings.Contains(cause, "unknown escape"):
		fix = "put text with a backslash in single quotes"
	case strings.Contains(cause, "UTF-8"):
		fix = "save the file as UTF-8"
	case strings.Contains(cause, "cannot start any token"), strings.Contains(cause, "tab character"):
		fix = "indent with spaces, not tabs, and put text that starts with @, % or ` in quotes"
	case strings.Contains(cause, "alphabetic or numeric"):
		fix = "put text that starts with * or & in quotes"
	case strings.HasPrefix(expected, "',' or"):
		at.Line, fix = line+1, "close the bracket, and put a value that holds ${…} in quotes"
	case slices.Contains([]string{"key", "'-' indicator", "node content", "<document start>"}, expected):
		at.Line = line + 1 // the library counts these from 0
	}
	return (&SyntaxError{at, "this is not valid YAML: " + cause, fix}).Fault()
}
