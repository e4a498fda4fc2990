package format

import (
	"bufio"
	"bytes"
	"slices"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

const (
	maxColumns = 100
	// maxPadding keeps one long cell from widening every row.
	maxPadding = 100
	columnGap  = 2
)

// Column is a column of a table: a heading, and the member names that lead to its value in each row.
type Column struct {
	Heading string
	Path    []string
	// Cell, if set, makes the cell's text from that value.
	Cell func(value rawjson.Value) string
}

// table holds its cells as text, with a tab after each: no cell has one of its own.
type table struct {
	columns int
	cells   strings.Builder
}

// tableOf returns the cells of a value, headings first.
func tableOf(value rawjson.Value, columns []Column) (*table, error) {
	t := &table{}
	t.cells.Grow(len(value))
	rows := []rawjson.Value{value}
	switch {
	case value.Kind() == '[':
		rows = slices.Collect(rawjson.Elements(value))
	case value.Kind() == '{' && columns == nil:
		t.columns = 2
		t.cells.WriteString("KEY\tVALUE\t")
		for name, member := range rawjson.Members(value) {
			t.add(name)
			t.add(member)
		}
		return t, nil
	}
	if columns == nil {
		columns = columnsOf(rows, maxColumns)
		for i := range columns {
			columns[i].Heading = strings.ToUpper(columns[i].Heading)
		}
		if len(columns) > maxColumns {
			return nil, tooManyColumns(maxColumns)
		}
	}
	for _, column := range columns {
		t.addText(column.Heading)
	}
	t.columns = len(columns)
	for _, row := range rows {
		t.addRow(row, columns)
	}
	return t, nil
}

// columnsOf makes a column for each member name, or a single one if some row is no object. It stops one past the limit.
func columnsOf(rows []rawjson.Value, limit int) (columns []Column) {
	seen := map[string]bool{}
	for _, row := range rows {
		if row.Kind() != '{' {
			return []Column{{Heading: "value"}}
		}
		for name := range rawjson.Members(row) {
			if !seen[string(rawjson.Text(name))] && len(columns) <= limit {
				seen[rawjson.String(name)] = true
				columns = append(columns, Column{Heading: rawjson.String(name), Path: []string{rawjson.String(name)}})
			}
		}
	}
	return columns
}

func (t *table) addRow(row rawjson.Value, columns []Column) {
	var room [16]rawjson.Value
	values := append(room[:0], make([]rawjson.Value, len(columns))...)
	for name, member := range rawjson.Members(row) {
		text := rawjson.Text(name)
		for i := range columns {
			if path := columns[i].Path; len(path) > 0 && path[0] == string(text) {
				values[i] = rawjson.Get(member, path[1:]...)
			}
		}
	}
	for i, column := range columns {
		if len(column.Path) == 0 {
			values[i] = row
		}
		if column.Cell != nil {
			t.addText(column.Cell(values[i]))
		} else {
			t.add(values[i])
		}
	}
}

func (t *table) add(value rawjson.Value) {
	switch kind := value.Kind(); {
	case kind == 'n':
	case kind != '"':
		for stretch := range rawjson.Compact(value) {
			t.cells.Write(stretch)
		}
	case bytes.IndexByte(value, '\\') < 0:
		t.cells.Write(rawjson.Text(value))
	default:
		t.cells.WriteString(oneLine(rawjson.String(value)))
	}
	t.cells.WriteByte('\t')
}

func (t *table) addText(text string) { t.cells.WriteString(oneLine(text) + "\t") }

// rowLine returns the cells of one row, with tabs between them.
func rowLine(row rawjson.Value, columns []Column) string {
	var t table
	t.addRow(row, columns)
	return strings.TrimSuffix(t.cells.String(), "\t")
}

func oneLine(text string) string {
	if !strings.ContainsAny(text, "\n\r\t") {
		return text
	}
	return phrase.OneLine(text)
}

// write aligns the cells. Only to fit a terminal does it cut any short.
func (t *table) write(w *bufio.Writer, options Options) {
	if t.columns == 0 {
		return
	}
	cells := t.cells.String()
	if options.Terminal {
		cells = Neutralize(cells)
	}
	next := func(rest *string) (cell string) {
		end := strings.IndexByte(*rest, '\t')
		cell, *rest = (*rest)[:end], (*rest)[end+1:]
		return cell
	}
	widths := make([]int, t.columns)
	for rest := cells; rest != ""; {
		for i := range widths {
			// No text is wider than it is long.
			if cell := next(&rest); len(cell) > widths[i] {
				_, used := phrase.Fit(cell, max(options.Width, maxPadding))
				widths[i] = max(widths[i], used)
			}
		}
	}
	if options.Width > 0 {
		shrink(widths, options.Width-columnGap*(len(widths)-1))
	}
	for colored := options.Color; cells != ""; colored = false {
		if colored {
			_, _ = w.WriteString(colorHeading)
		}
		owed := 0
		for _, width := range widths {
			cell := next(&cells)
			head, used := phrase.Fit(cell, width)
			if len(head) < len(cell) && options.Width > 0 {
				head, used = phrase.Fit(cell, width-1)
				cell, used = head+"…", used+1
			}
			if cell != "" {
				writeSpaces(w, owed)
				_, _ = w.WriteString(cell)
				owed = 0
			}
			owed += width - used + columnGap
		}
		if colored {
			_, _ = w.WriteString(colorReset)
		}
		_ = w.WriteByte('\n')
	}
}

// shrink narrows columns until all fit in room, or none is worth narrowing. The first columns
// say what a row is, so the last give way before them.
func shrink(widths []int, room int) {
	const fairWidth, minWidth = 16, 8
	for _, w := range widths {
		room -= w
	}
	for i := len(widths) - 1; i >= 0 && room < 0; i-- {
		cut := min(-room, max(widths[i]-fairWidth, 0))
		widths[i], room = widths[i]-cut, room+cut
	}
	for ; room < 0 && slices.Max(widths) > minWidth; room++ {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
}
