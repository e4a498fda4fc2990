package finding

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"mcpbus/internal/base/phrase"
)

// excerptReach is how many characters of a long line are shown on either side of the caret.
const excerptReach = 80

func writeText(out *bytes.Buffer, report Report) {
	for i, f := range report.Findings {
		paint := func(text string) string {
			if !report.Color {
				return text
			}
			return "\x1b[1;" + [...]string{"39", "36", "33", "31"}[f.Severity.Rank()] + "m" + text + "\x1b[0m"
		}
		if i > 0 && report.Excerpt != nil {
			out.WriteByte('\n')
		}
		fmt.Fprintf(out, "%s: %s: %s", f.place(), paint(f.grade()), f.headline())
		if f.Rule != "" {
			fmt.Fprintf(out, " [%s]", plain(f.Rule))
		}
		out.WriteByte('\n')
		if report.Excerpt != nil {
			if excerpt, ok := report.Excerpt(f); ok {
				before, after := excerpt.clip()
				number := strconv.Itoa(f.Line)
				fmt.Fprintf(out, "  %s | %s\n", number, plain(before+after))
				fmt.Fprintf(out, "  %*s | %*s%s\n", len(number), "", phrase.Width(plain(before)), "", paint("^"))
			}
		}
		if f.Fix != "" {
			fmt.Fprintf(out, "  fix: %s\n", plain(f.Fix))
		}
	}
}

func (e Excerpt) clip() (before, after string) {
	left, right := []rune(strings.TrimLeft(e.Before, " \t")), []rune(strings.TrimRight(e.After, " \t\r\n"))
	before, after = string(left), string(right)
	if len(left) > excerptReach {
		before = "…" + string(left[len(left)-excerptReach:])
	}
	if len(right) > excerptReach {
		after = string(right[:excerptReach]) + "…"
	}
	return strings.ReplaceAll(before, "\t", " "), strings.ReplaceAll(after, "\t", " ")
}

// writeGitHub writes workflow commands, which GitHub Actions shows as annotations. It annotates only ten of each
// level, and its log shows only the message, so that names the place and the rule too, and old findings are notices.
func writeGitHub(out *bytes.Buffer, report Report) {
	for _, f := range report.Findings {
		level := string(f.Severity)
		if f.Severity == Note || f.Old {
			level = "notice"
		}
		lead := f.place() + ": "
		if f.Old {
			lead += f.grade() + ": "
		}
		if f.Rule != "" {
			lead += "[" + plain(f.Rule) + "] "
		}
		annotate(out, level, f, lead+f.withFix())
	}
}

func annotate(out *bytes.Buffer, level string, f Finding, message string) {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	fmt.Fprintf(out, "::%s file=%s,line=%d,col=%d,title=%s::%s\n",
		level, property.Replace(plain(f.File)), f.Line, f.Column, property.Replace(plain(f.Rule)), data.Replace(message))
}
