package doctor

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/format"
)

// shownDetails is how many details of a check the checklist has room for.
const shownDetails = 10

// indent is the column at which messages start.
const indent = 26

// Style is what a terminal allows.
type Style struct {
	Color   bool
	Servers bool // head each server's checks with its name
	Width   int  // 0 for lines of any length
}

// WriteText writes a checklist. It holds no control character but its own colours.
func WriteText(w io.Writer, checks []Check, style Style) error {
	var out strings.Builder
	paint := func(code, text string) string {
		if !style.Color {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	marks := map[Status]string{Pass: paint("32", "✓"), Warn: paint("1;33", "!"), Fail: paint("1;31", "✗"), Skip: paint("2", "-")}
	line := func(mark, step, took, text string) {
		text = strings.ReplaceAll(format.Neutralize(text), "\n", `\n`)
		fmt.Fprintf(&out, "  %s %-12s %7s  %s\n", mark, format.Neutralize(step), took, wrap(text, style.Width-indent))
	}
	totals, section := map[Status]int{}, ""
	for i := 0; i < len(checks); i++ {
		check := checks[i]
		totals[check.Status]++
		if style.Servers && (i == 0 || check.Server != checks[i-1].Server) {
			if i > 0 {
				out.WriteByte('\n')
			}
			section = ""
			out.WriteString(paint("1;4", fmt.Sprintf("Server %q", check.Server)) + "\n")
		}
		group, step, _ := strings.Cut(check.Check, ".")
		if group != section && group != "" {
			section = group
			out.WriteString(paint("1", format.Neutralize(strings.ToUpper(group[:1])+group[1:])) + "\n")
		}
		if check.Status == Skip {
			for ; i+1 < len(checks) && skippedAlike(check, checks[i+1]); i++ {
				totals[Skip]++
				step += ", " + strings.TrimPrefix(checks[i+1].Check, group+".")
			}
			fmt.Fprintf(&out, "  %s %s\n", marks[Skip], paint("2", format.Neutralize(step+": skipped, since "+check.Message)))
			continue
		}
		took := ""
		if check.DurationMs > 0 {
			took = span(time.Duration(check.DurationMs * float64(time.Millisecond)))
		}
		line(marks[check.Status], step, took, check.Message)
		for n, detail := range check.Details {
			if n == shownDetails {
				line(" ", "", "", "| … -o json has the rest")
				break
			}
			line(" ", "", "", "| "+detail)
		}
		if check.Fix != "" {
			line(" ", "", "", "fix: "+check.Fix)
		}
		if check.Spec != "" {
			line(" ", "", "", "spec: "+check.Spec)
		}
	}
	fmt.Fprintf(&out, "\n%d passed, %s, %d failed, %d skipped\n", totals[Pass], phrase.Count(totals[Warn], "warning"), totals[Fail], totals[Skip])
	_, err := io.WriteString(w, out.String())
	return err
}

// wrap breaks text at spaces, so that it keeps to its column. A long word, such as a URL, stays whole.
func wrap(text string, width int) string {
	if width < indent {
		return text
	}
	words, used := strings.Split(text, " "), 0
	for i, word := range words {
		length := utf8.RuneCountInString(word)
		used += length + 1
		if used > width && i > 1 {
			words[i], used = "\n"+strings.Repeat(" ", indent+2)+word, length+3
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), " \n", "\n")
}

func skippedAlike(a, b Check) bool {
	section, _, _ := strings.Cut(a.Check, ".")
	return b.Status == Skip && a.Server == b.Server && a.Message == b.Message && strings.HasPrefix(b.Check, section+".")
}
