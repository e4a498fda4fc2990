package document

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"mcpbus/internal/base/rawjson"
)

// ParseTOML is Parse for TOML. Dates, inf and nan are text.
func ParseTOML(path string, source []byte) (*Document, error) {
	if err := checkConvertedSize(path, "TOML", source); err != nil {
		return nil, err
	}
	text := bytes.TrimPrefix(source, []byte(byteOrderMark))
	c := tomlConverter{lines: &Document{Path: path, Source: text}}
	root := &tomlValue{kind: unstable.Table}
	var parser unstable.Parser
	parser.Reset(text)
	for table := root; parser.NextExpression(); {
		var err error
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			err = c.assign(table, expression)
		} else {
			table, err = c.header(root, expression)
		}
		if err != nil {
			return nil, err
		}
	}
	if failure, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		at := len(text)
		if len(failure.Highlight) > 0 {
			at = int(parser.Range(failure.Highlight).Offset)
		}
		switch rest := text[at:]; {
		case strings.Contains(failure.Message, "nested more than"):
			return nil, tooDeep(c.lines.PositionAt(at))
		case bytes.IndexByte(text[:min(4, len(text))], 0) >= 0:
			return nil, c.fail(0, notText, "save it as UTF-8")
		case bytes.HasPrefix(rest, []byte("\u00a0")):
			return nil, c.fail(at, "a no-break space stands outside a string", "replace it with a plain space")
		case bytes.HasPrefix(rest, []byte("\r")) && !bytes.Contains(text, []byte("\n")):
			return nil, c.fail(at, "lines end in a bare carriage return, which TOML forbids", "save it with LF or CRLF line endings")
		}
		return nil, c.fail(at, "this is not valid TOML: "+failure.Message, `correct the text at that position; text needs quotes, and single ones if it holds a backslash`)
	}
	c.write(root)
	return c.Document(path, source)
}

// tomlValue is a node of the tree that the file's headers and keys add up to. The library's decoder gives
// neither order nor positions.
type tomlValue struct {
	kind          unstable.Kind
	name, text    string
	keyAt, at     int
	depth         int
	implied       bool // only passed through by a header, so it may have a header of its own yet
	parts         []*tomlValue
	membersByName map[string]*tomlValue
}

type tomlConverter struct {
	Builder
	lines *Document
}

func (c *tomlConverter) fail(at int, cause, fix string) error {
	return (&SyntaxError{c.lines.PositionAt(at), cause, fix}).Fault()
}

func (c *tomlConverter) repeated(key *unstable.Node) error {
	return c.fail(int(key.Raw.Offset), "a key or table is defined twice, which TOML forbids", "remove or rename one of them")
}

// add gives parent a new part, which is a member if there is a key.
func (c *tomlConverter) add(parent *tomlValue, key *unstable.Node, kind unstable.Kind) (*tomlValue, error) {
	part := &tomlValue{kind: kind, at: parent.at, depth: parent.depth + 1}
	if key != nil {
		part.name, part.keyAt, part.at = string(key.Data), int(key.Raw.Offset), int(key.Raw.Offset)
		if parent.membersByName[part.name] != nil {
			return nil, c.repeated(key)
		}
		if parent.membersByName == nil {
			parent.membersByName = map[string]*tomlValue{}
		}
		parent.membersByName[part.name] = part
	}
	if part.depth > maxConvertedDepth {
		return nil, tooDeep(c.lines.PositionAt(part.at))
	}
	parent.parts = append(parent.parts, part)
	return part, nil
}

// descend returns the table that holds the last part of an expression's dotted key, and that part.
func (c *tomlConverter) descend(table *tomlValue, expression *unstable.Node) (_ *tomlValue, key *unstable.Node, err error) {
	for keys := expression.Key(); keys.Next(); {
		key = keys.Node()
		if keys.IsLast() {
			break
		}
		switch next := table.membersByName[string(key.Data)]; {
		case next == nil:
			if table, err = c.add(table, key, unstable.Table); err != nil {
				return nil, nil, err
			}
			table.implied = expression.Kind != unstable.KeyValue
		case next.kind == unstable.Table:
			table = next
		case next.kind == unstable.ArrayTable:
			table = next.parts[len(next.parts)-1]
		default:
			return nil, nil, c.repeated(key)
		}
	}
	return table, key, nil
}

// header returns the table that a [header] or [[header]] opens.
func (c *tomlConverter) header(root *tomlValue, expression *unstable.Node) (*tomlValue, error) {
	parent, key, err := c.descend(root, expression)
	if err != nil {
		return nil, err
	}
	table := parent.membersByName[string(key.Data)]
	if table == nil || table.kind != expression.Kind || table.kind == unstable.Table && !table.implied {
		if table, err = c.add(parent, key, expression.Kind); err != nil {
			return nil, err
		}
	}
	table.implied = false
	if table.kind == unstable.ArrayTable {
		return c.add(table, nil, unstable.Table)
	}
	return table, nil
}

func (c *tomlConverter) assign(table *tomlValue, expression *unstable.Node) error {
	parent, key, err := c.descend(table, expression)
	if err != nil {
		return err
	}
	return c.value(parent, key, expression.Value())
}

func (c *tomlConverter) value(parent *tomlValue, key, node *unstable.Node) error {
	value, err := c.add(parent, key, node.Kind)
	if err != nil {
		return err
	}
	value.text = string(node.Data)
	if node.Raw.Length > 0 {
		value.at = int(node.Raw.Offset)
	}
	for children := node.Children(); err == nil && children.Next(); {
		if node.Kind == unstable.InlineTable {
			err = c.assign(value, children.Node())
		} else {
			err = c.value(value, nil, children.Node())
		}
	}
	return err
}

func (c *tomlConverter) write(value *tomlValue) {
	at := c.lines.PositionAt(value.at)
	switch value.kind {
	case unstable.Table, unstable.InlineTable:
		c.Open(at, '{')
		for _, member := range value.parts {
			c.Key(c.lines.PositionAt(member.keyAt), member.name)
			c.write(member)
		}
		c.Close('}')
	case unstable.Array, unstable.ArrayTable:
		c.Open(at, '[')
		for _, element := range value.parts {
			c.write(element)
		}
		c.Close(']')
	case unstable.Bool, unstable.Integer, unstable.Float:
		literal := strings.TrimPrefix(strings.ReplaceAll(value.text, "_", ""), "+")
		if whole, err := strconv.ParseInt(literal, 0, 64); err == nil {
			literal = strconv.FormatInt(whole, 10)
		}
		if rawjson.Validate([]byte(literal)) == nil {
			c.Raw(at, literal)
			return
		}
		fallthrough
	default:
		c.Text(at, value.text)
	}
}
