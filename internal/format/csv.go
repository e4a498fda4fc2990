package format

import (
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// maxCSVColumns bounds the output for rows that each have other members. It is SQLite's limit.
const maxCSVColumns = 2000

// printCSV prints values as one sheet, in which an array is a row for each element and any other value is one row.
func (p *Printer) printCSV(values []rawjson.Value) error {
	var rows []rawjson.Value
	for _, value := range values {
		if value.Kind() == '[' {
			rows = slices.AppendSeq(rows, rawjson.Elements(value))
		} else {
			rows = append(rows, value)
		}
	}
	var formulas int
	err := p.limited(func(to *Printer) (err error) {
		formulas, err = to.writeCSV(rows)
		return err
	})
	if formulas > 0 {
		p.options.Store.warn("put a ' before %s that a spreadsheet would run as a formula; --raw-cells turns that off", phrase.Count(formulas, "cell"))
	}
	return err
}

// writeCSV writes a heading and the rows, and returns how many cells it kept from being formulas.
func (p *Printer) writeCSV(rows []rawjson.Value) (formulas int, err error) {
	columns := columnsOf(rows, maxCSVColumns)
	if len(columns) > maxCSVColumns {
		return 0, tooManyColumns(maxCSVColumns)
	}
	if len(columns) == 0 {
		return 0, nil
	}
	sheet := csvWriter{rawCells: p.options.RawCells, lineEnd: "\r\n"}
	if p.options.Terminal {
		sheet.lineEnd = "\n"
	}
	cells, places := make([]rawjson.Value, len(columns)), map[string]int{}
	for i, column := range columns {
		cells[i], places[column.Heading] = rawjson.Quote(column.Heading), i
	}
	err = p.writeText(func(w io.Writer) error {
		err := sheet.writeRecord(w, cells)
		for i := 0; i < len(rows) && err == nil; i++ {
			clear(cells)
			if columns[0].Path == nil {
				cells[0] = rows[i]
			} else {
				for name, member := range rawjson.Members(rows[i]) {
					cells[places[string(rawjson.Text(name))]] = member
				}
			}
			err = sheet.writeRecord(w, cells)
		}
		return err
	})
	return sheet.formulas, err
}

func tooManyColumns(limit int) error {
	return fault.New(fault.Usage, "too_many_columns", "the table would have more than %d columns", limit).
		WithHint("pick some with --jq 'map({a, b})', or use -o json")
}

// csvWriter writes the records of RFC 4180. With CRLF, encoding/csv would change the line breaks within a cell.
type csvWriter struct {
	rawCells bool
	lineEnd  string
	formulas int
	line     []byte
}

func (c *csvWriter) writeRecord(w io.Writer, cells []rawjson.Value) error {
	c.line = c.line[:0]
	for i, cell := range cells {
		if i > 0 {
			c.line = append(c.line, ',')
		}
		text := c.textOf(cell)
		// Readers skip an empty line, and some take a semicolon or a tab for the start of another cell.
		if strings.ContainsAny(text, "\",;\t\r\n") || len(cells) == 1 && strings.TrimSpace(text) == "" {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		c.line = append(c.line, text...)
	}
	c.line = append(c.line, c.lineEnd...)
	_, err := w.Write(c.line)
	return err
}

func (c *csvWriter) textOf(cell rawjson.Value) string {
	if cell.Kind() == 'n' {
		return ""
	}
	if cell.Kind() != '"' {
		return string(compacted(cell))
	}
	text := rawjson.String(cell)
	if c.rawCells || !isFormula(text) {
		return text
	}
	c.formulas++
	return "'" + text
}

// isFormula reports whether a spreadsheet might run a text. It doesn't run a negative number, which databases often give as text.
func isFormula(text string) bool {
	if strings.HasPrefix(text, "-") && rawjson.Validate([]byte(text)) == nil {
		return false
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }))
	return strings.ContainsRune("=+-@＝＋－＠", first) || strings.IndexAny(text, "\t\r") == 0
}
