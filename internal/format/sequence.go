package format

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"mcpbus/internal/rawjson"
)

// PrintSequence prints an array whose elements arrive one by one, without holding it unless --jq needs the whole.
// The view's Text is for one element, and stands in for a table too. An error ends the array, which stays valid.
func (p *Printer) PrintSequence(elements iter.Seq2[rawjson.Value, error], view View) (err error) {
	if p.filter != nil && p.filter.iterating() != nil && p.options.MaxTokens == 0 && p.options.Format != "table" {
		err := p.filter.runOnEach(p.options.Context, elements, func(output rawjson.Value) error { return p.writeFiltered(output, View{}, false) })
		if errors.Is(err, errHalted) {
			err = nil
		}
		return cmp.Or(err, p.Flush())
	}
	var all []rawjson.Value
	count := 0
	for element, failure := range elements {
		switch format := p.options.Format; {
		case failure != nil:
			err = failure
		case p.filter != nil:
			all = append(all, element)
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
	case p.filter != nil || count == 0 && (format == "json" || format == "yaml"):
		return p.Print(rawjson.Array(all), View{})
	case format == "json" && p.indents():
		_, _ = p.out.WriteString("\n]\n")
	case format == "json":
		_, _ = p.out.WriteString("]\n")
	}
	return cmp.Or(p.Flush(), err)
}

// iterating returns the filter that starts with .[], if f is one or starts by collecting one, as map does. Else it is nil.
func (f *filter) iterating() *filter {
	if len(f.steps) > 0 && f.steps[0].kind == stepCollect {
		f = f.steps[0].inner
	}
	if len(f.steps) > 0 && f.steps[0].kind == stepIterate {
		return f
	}
	return nil
}

// runOnEach is run for an iterating filter, on an array that is never held.
func (f *filter) runOnEach(ctx context.Context, elements iter.Seq2[rawjson.Value, error], emit func(rawjson.Value) error) error {
	each, collects := *f.iterating(), f.steps[0].kind == stepCollect
	each.nested = false // there is no array to start over with
	var collected []rawjson.Value
	take := func(output rawjson.Value) error {
		if !collects {
			return emit(output)
		}
		collected = append(collected, output.Clone()) // which lets go of its element
		return nil
	}
	for element, err := range elements {
		if err == nil {
			err = each.follow(ctx, 1, element, take)
		}
		if err != nil {
			return err
		}
	}
	if collects {
		return f.follow(ctx, 1, rawjson.Array(collected), emit)
	}
	return nil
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
