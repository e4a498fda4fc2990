package format

import (
	"cmp"
	"iter"

	"mcpbus/internal/base/rawjson"
)

// PrintSequence prints an array whose elements arrive one by one, without holding it unless a filter, a table or --expect needs it.
// The view's Text is for one element. An error ends the array, which stays valid.
func (p *Printer) PrintSequence(elements iter.Seq2[rawjson.Value, error], view View) (err error) {
	var all []rawjson.Value
	count, held := 0, p.filter != nil || p.Tabular()
	for element, failure := range elements {
		element = p.printable(element, view)
		if failure == nil && (held || p.expectations != nil) {
			all = append(all, element)
		}
		switch format := p.options.Format; {
		case failure != nil:
			err = failure
		case held:
		case format == "json":
			p.writeElement(element, count == 0)
			_, err = p.out.Write(nil)
		case format == "yaml":
			writeYAML(p.out, rawjson.Array([]rawjson.Value{element}))
		default:
			err = p.write(element, view, true)
		}
		if err != nil {
			break
		}
		count++
	}
	switch format := p.options.Format; {
	case err != nil && (count == 0 || p.filter != nil):
	case p.Tabular():
		return cmp.Or(p.Print(rawjson.Array(all), View{Columns: view.Columns}), err)
	case p.filter != nil || count == 0 && (format == "json" || format == "yaml"):
		return p.Print(rawjson.Array(all), View{})
	case format == "json" && p.indents():
		_, _ = p.out.WriteString("\n]\n")
	case format == "json":
		_, _ = p.out.WriteString("]\n")
	}
	if err == nil {
		p.Judge(rawjson.Array(all))
	}
	return cmp.Or(p.Flush(), err)
}

func (p *Printer) indents() bool { return p.options.Terminal || p.options.Pretty }

func (p *Printer) writeElement(element rawjson.Value, first bool) {
	if first {
		_ = p.out.WriteByte('[')
	} else {
		_ = p.out.WriteByte(',')
	}
	if !p.indents() {
		writeCompact(p.out, element)
		return
	}
	_ = p.out.WriteByte('\n')
	writeIndent(p.out, 1)
	(&styledJSON{Tokens: rawjson.TokensOf(element), out: p.out, indent: true, color: p.options.Color, neutral: p.options.Terminal}).value(1)
}
