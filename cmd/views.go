package cmd

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/format"
)

// describer builds the text view of records: a heading for each, and labelled lines under it.
type describer struct{ strings.Builder }

func (d *describer) heading(format string, args ...any) {
	if d.Len() > 0 {
		d.WriteByte('\n')
	}
	d.WriteString(visible(fmt.Sprintf(format, args...)) + "\n")
}

// lines leaves out what is empty.
func (d *describer) lines(label string, contents ...string) {
	for _, content := range contents {
		if content != "" {
			_, _ = fmt.Fprintf(d, "  %-8s %s\n", label, visible(content))
		}
	}
}

func column(heading string, path ...string) format.Column {
	return format.Column{Heading: heading, Path: path}
}

// descriptionColumn shows the first sentence of the description of a row, or of the object at that path in it.
func descriptionColumn(within ...string) format.Column {
	return format.Column{Heading: "DESCRIPTION", Path: append(within, "description"), Cell: func(description rawjson.Value) string {
		return catalog.FirstSentence(rawjson.String(description))
	}}
}

// described returns the text view of an array of records.
func described[T any](describe func(*describer, T)) func(io.Writer, rawjson.Value) error {
	return func(w io.Writer, value rawjson.Value) error {
		var records []T
		if err := rawjson.Unmarshal(value, &records); err != nil {
			return err
		}
		var text describer
		for _, record := range records {
			describe(&text, record)
		}
		_, err := io.WriteString(w, text.String())
		return err
	}
}

// visibleWord is visible for one of several words, which must be told apart.
func visibleWord(text string) string {
	if text == "" || strings.ContainsAny(text, ` "'`) {
		return strconv.Quote(text)
	}
	return visible(text)
}

// visible quotes text that could pass for further lines, or hide a part of itself, when it is reviewed.
func visible(text string) string {
	if strings.ContainsFunc(text, phrase.IsUnprintable) {
		return strconv.Quote(text)
	}
	return text
}
