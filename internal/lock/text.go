package lock

import (
	"fmt"
	"io"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// WriteText writes an array of differences for people. New and reworded text is shown whole, as quoted JSON.
func WriteText(w io.Writer, value rawjson.Value) error {
	var differences []Difference
	if err := rawjson.Unmarshal(value, &differences); err != nil {
		return err
	}
	var text strings.Builder
	heading := ""
	for _, d := range differences {
		next := string(appendVisible([]byte("server "), d.Server))
		if d.Name != "" {
			next += string(appendVisible([]byte(", "+d.Kind+" "), d.Name))
		}
		if next != heading {
			heading = next
			text.WriteString(heading + "\n")
		}
		fmt.Fprintf(&text, "  %-10s  %s\n", d.Impact, phrase.OneLine(d.Message))
		if d.Impact == Text && d.Was != nil {
			fmt.Fprintf(&text, "    - %s\n", d.Was)
		}
		for _, now := range d.newTexts() {
			fmt.Fprintf(&text, "    + %s\n", now)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
