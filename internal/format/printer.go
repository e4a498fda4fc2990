// Package format is the one path from a JSON value to stdout.
//
// Values arrive validated and are written straight from their bytes, so digits and key order survive
// and a large result is never copied.
package format

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Names lists the formats that every command has, for help and completion.
const Names = "json|jsonl|yaml|table|csv|text"

// Options choose how values are printed.
type Options struct {
	Format    string   // one of Names or of Further
	Further   []string // formats that the command writes itself, through PrintText
	JQ        string
	Expect    []string  // filters that each printed value must meet
	Variables Variables // for JQ and Expect
	RawCells  bool      // leave text in CSV that a spreadsheet would run as it is
	Pretty    bool      // indent
	Terminal  bool      // indent, and neutralise control characters
	Color     bool
	Width     int // of the terminal, for tables; 0 for no limit

	MaxTokens int // what Print writes at most, saving longer output in Store; 0 for no limit
	Store     Store
	Context   context.Context // ends a filter that runs on
}

// View says how a command's value looks to people. The zero View suits any value.
type View struct {
	Columns []Column
	// Text writes the value for -o text. On a terminal, what it writes is neutralised.
	Text func(w io.Writer, value rawjson.Value) error
	// Bare says that Text gives a server's own text, whose bytes stay as they are even if they aren't UTF-8.
	Bare bool
}

// Printer writes values in one format. It is not safe for concurrent use.
type Printer struct {
	out       *bufio.Writer
	options   Options
	filter    *Filter
	documents int // YAML documents so far

	expectations Expectations
	judged       bool
	unmet        error

	warnedOfBytes bool
}

// NewPrinter checks the options, so that a bad format or query fails before any work is done.
func NewPrinter(out io.Writer, options Options) (*Printer, error) {
	options.Format = cmp.Or(options.Format, "json")
	if options.Context == nil {
		options.Context = context.Background()
	}
	if known := append(strings.Split(Names, "|"), options.Further...); !slices.Contains(known, options.Format) {
		return nil, fault.New(fault.Usage, "usage", "-o takes %s, not %q", strings.Join(known, ", "), options.Format).Suggest(options.Format, known)
	}
	p := &Printer{out: bufio.NewWriterSize(out, chunkSize), options: options}
	var err error
	p.expectations, err = CompileExpectations("--expect", options.Expect, options.Variables)
	if err != nil || options.JQ == "" {
		return p, err
	}
	if slices.Contains(options.Further, options.Format) {
		return nil, fault.New(fault.Usage, "usage", "--jq cannot filter -o %s", options.Format).WithHint("leave out one of the two")
	}
	p.filter, err = CompileFilter("--jq", options.JQ, options.Variables)
	return p, err
}

// Print writes a command's whole result, which must be valid JSON, and judges it.
func (p *Printer) Print(value rawjson.Value, view View) error {
	defer p.Judge(value)
	value = bytes.TrimSpace(p.printable(value, view))
	if p.filter == nil && p.options.Format == "csv" {
		return p.printCSV([]rawjson.Value{value})
	}
	if p.filter == nil {
		return p.limited(func(p *Printer) error { return p.write(value, view, false) })
	}
	if p.options.MaxTokens == 0 && !p.forPeople() {
		err := p.filter.run(p.options.Context, value, func(o output) error { return p.writeOutput(o, value, false) })
		return cmp.Or(err, p.Flush())
	}
	outputs, err := p.filter.Outputs(p.options.Context, value)
	if p.options.Format == "csv" {
		return cmp.Or(p.printCSV(outputs), err)
	}
	if p.options.Format == "table" && len(outputs) > 1 && !slices.ContainsFunc(outputs, func(v rawjson.Value) bool { return v[0] != '{' }) {
		outputs = []rawjson.Value{rawjson.Array(outputs)}
	}
	if len(outputs) != 1 || !selects(outputs[0], value) {
		view = View{}
	}
	return cmp.Or(p.limited(func(p *Printer) error {
		for _, output := range outputs {
			if err := p.writeFiltered(output, view, false); err != nil {
				return err
			}
		}
		return nil
	}), err)
}

// Judge checks a result against --expect, for Verdict. Only a command that doesn't Print its result needs to call it.
func (p *Printer) Judge(value rawjson.Value) {
	p.judged = true
	if p.unmet == nil {
		p.unmet = p.expectations.Check(p.options.Context, value)
	}
}

// Verdict returns the error of --expect, once the command has ended.
func (p *Printer) Verdict() error {
	if !p.judged && p.expectations != nil {
		return p.expectations.WithoutResult()
	}
	return p.unmet
}

// TakeExpectations hands --expect to a command that judges values itself. The printer then judges none.
func (p *Printer) TakeExpectations() Expectations {
	taken := p.expectations
	p.expectations = nil
	return taken
}

// selects reports whether a filter's output is its input or some of its rows, so that the same view suits it.
func selects(output, input rawjson.Value) bool {
	for first := range rawjson.Elements(output) {
		for row := range rawjson.Elements(input) {
			if bytes.Equal(first, row) || bytes.Equal(first, compacted(row)) {
				return true
			}
		}
		break
	}
	return bytes.Equal(output, input)
}

// PrintsWhole reports whether Print gives a value with all its fields, for a program to read.
func (p *Printer) PrintsWhole() bool { return p.filter == nil && !p.forPeople() }

func (p *Printer) forPeople() bool { return p.options.Format == "text" || p.Tabular() }

// Tabular reports whether the format has columns, which are known only once every row is.
func (p *Printer) Tabular() bool { return p.options.Format == "table" || p.options.Format == "csv" }

// printable returns a value in UTF-8, which JSON must be. Only for a view's bare text do other bytes stay.
func (p *Printer) printable(value rawjson.Value, view View) rawjson.Value {
	if p.options.Format == "text" && view.Bare && p.filter == nil || utf8.Valid(value) {
		return value
	}
	if !p.warnedOfBytes {
		p.warnedOfBytes = true
		p.options.Store.warn("bytes that are not UTF-8 are printed as U+FFFD; -o text passes a result's text on as it came")
	}
	return asUTF8(value)
}

// PrintItem writes one value of a stream: a line of JSON, a YAML document or its text. --jq runs on each.
// It may stay in a buffer until Flush. A stream may have no end, so a value that fails --expect is an error at once.
func (p *Printer) PrintItem(value rawjson.Value, view View) error {
	if err := p.PrintItemContext(p.options.Context, value, view); err != nil {
		return err
	}
	p.Judge(value)
	if p.unmet != nil {
		return cmp.Or(p.Flush(), p.unmet)
	}
	return nil
}

// PrintItemContext is PrintItem with a context of its own to end the filter. It judges nothing.
func (p *Printer) PrintItemContext(ctx context.Context, value rawjson.Value, view View) error {
	value = p.printable(value, view)
	if p.filter == nil {
		return p.write(value, view, true)
	}
	return p.filter.run(ctx, value, func(o output) error {
		if bytes.Equal(o.text, value) {
			return p.write(value, view, true)
		}
		return p.writeOutput(o, value, true)
	})
}

// PrintItemUnfiltered is PrintItem without --jq.
func (p *Printer) PrintItemUnfiltered(value rawjson.Value) error {
	return p.write(p.printable(value, View{}), View{}, true)
}

// PrintText writes whatever render does, neutralised on a terminal.
func (p *Printer) PrintText(render func(w io.Writer) error) error {
	return cmp.Or(p.writeText(render), p.Flush())
}

// Flush writes what is in the buffer, and returns the first error of any write.
func (p *Printer) Flush() error {
	if err := p.out.Flush(); err != nil {
		return Unwritten(err)
	}
	return nil
}

// Unwritten is the failure of a write to stdout.
func Unwritten(err error) *fault.Error {
	return fault.New(fault.BadFile, "write_failed", "cannot write the output: %w", err).WithHint("check the free space where stdout leads")
}

// writeOutput writes an output of --jq on input. Compact JSON is written as it is made, whatever its size.
func (p *Printer) writeOutput(o output, input rawjson.Value, item bool) error {
	if o.text == nil && p.options.Format == "json" && !p.indents() {
		_ = o.encoder.write(p.out, o.container, true)
		return p.checked(p.out.WriteByte('\n'))
	}
	text, err := holderFor(input).hold(o)
	if err != nil {
		return err
	}
	return p.writeFiltered(text, View{}, item)
}

// writeFiltered writes an output of --jq, which is bare if it is a string.
func (p *Printer) writeFiltered(output rawjson.Value, view View, item bool) error {
	if output[0] != '"' {
		return p.write(output, view, item)
	}
	if err := p.writeText(func(w io.Writer) error { return WriteText(w, output, false) }); err != nil {
		return err
	}
	return p.checked(p.out.WriteByte('\n'))
}

func (p *Printer) write(value rawjson.Value, view View, item bool) error {
	switch format := p.options.Format; {
	case format == "json" || format == "jsonl" && (item || value[0] != '['):
		p.writeJSON(value, format == "json" && !item)
	case format == "jsonl":
		for element := range rawjson.Elements(value) {
			p.writeJSON(element, false)
		}
	case format == "yaml":
		p.documents++
		if p.documents > 1 {
			_, _ = p.out.WriteString("---\n")
		}
		writeYAML(p.out, value)
	case format == "csv" && !item:
		_, err := p.writeCSV([]rawjson.Value{value})
		return err
	case view.Text != nil && (format == "text" || item):
		return p.writeText(func(w io.Writer) error { return view.Text(w, value) })
	case value[0] != '{' && value[0] != '[':
		return p.writeText(func(w io.Writer) error { return writeScalar(w, value) })
	case item && view.Columns != nil:
		return p.writeText(func(w io.Writer) error { return writeLine(w, rowLine(value, view.Columns)) })
	case item:
		p.writeJSON(value, false)
	case format == "table" || view.Columns != nil:
		table, err := tableOf(value, view.Columns)
		if err != nil {
			return err
		}
		table.write(p.out, p.options)
	default:
		writeYAML(p.out, value)
	}
	_, err := p.out.Write(nil)
	return p.checked(err)
}

// checked turns a write error into a fault.
func (p *Printer) checked(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(p.Flush(), err)
}

func (p *Printer) writeJSON(value rawjson.Value, indent bool) {
	if p.options.Terminal || p.options.Pretty && indent {
		(&styledJSON{Tokens: rawjson.TokensOf(value), out: p.out, indent: indent, color: p.options.Color, neutral: p.options.Terminal}).value(0)
	} else {
		writeCompact(p.out, value)
	}
	_ = p.out.WriteByte('\n')
}

func (p *Printer) writeText(render func(io.Writer) error) error {
	if !p.options.Terminal {
		return p.checked(render(p.out))
	}
	neutral := &neutralWriter{out: p.out}
	return p.checked(cmp.Or(render(neutral), neutral.Close()))
}

func writeScalar(w io.Writer, value rawjson.Value) error {
	if value[0] == '"' {
		return WriteText(w, value, true)
	}
	return writeLine(w, string(value))
}

func writeLine(w io.Writer, line string) error {
	_, err := io.WriteString(w, line+"\n")
	return err
}
