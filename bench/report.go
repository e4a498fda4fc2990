package main

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"
	"time"
)

// significant rounds to three digits, or to a whole number.
func significant(x float64) string {
	if math.Abs(x) >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

func showRatio(x float64) string { return significant(x) + "×" }

func showTime(d time.Duration) string {
	if d.Abs() < 100*time.Microsecond {
		return significant(d.Seconds()*1e6) + " µs"
	}
	if d.Abs() >= 10*time.Second {
		return significant(d.Seconds()) + " s"
	}
	return significant(d.Seconds()*1e3) + " ms"
}

func showSize(size int64) string {
	if size == 0 {
		return ""
	}
	return significant(float64(size)/megabyte) + " MB"
}

func (b *bench) summary() string {
	if b.skipped != "" {
		return fmt.Sprintf("%s: skipped: %s\n", b.name, b.skipped)
	}
	var text strings.Builder
	heading, end := b.title, "\n"
	if *check {
		heading, end = "ok", ""
	}
	fmt.Fprintf(&text, "%s: %s\n", b.name, heading)
	table := tabwriter.NewWriter(&text, 10, 0, 2, ' ', 0)
	for _, c := range b.contenders {
		switch {
		case c.failure != "":
			_, _ = fmt.Fprintf(table, "  %s\tfailed\t\t%.300s\n", c.label, strings.Join(strings.Fields(c.failure), " "))
		case c.time > 0:
			_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", c.label, showTime(c.time), showSize(c.peak), c.showGoals())
		}
	}
	_ = table.Flush()
	return text.String() + end
}

func (g goal) outcome() string {
	if g.met {
		return g.measured
	}
	return "**" + g.measured + ", missed**"
}

func (c *contender) showGoals() string {
	var shown []string
	for _, g := range c.goals {
		shown = append(shown, g.wanted+": "+g.outcome())
	}
	return strings.Join(shown, "; ")
}

func missedGoals(done []*bench) string {
	total, missed := 0, ""
	for _, b := range done {
		for _, c := range b.contenders {
			for _, g := range c.goals {
				total++
				if !g.met {
					missed += fmt.Sprintf("- `%s`, %s: %s: %s\n", b.name, c.label, g.wanted, g.measured)
				}
			}
		}
	}
	if missed == "" {
		return fmt.Sprintf("All %d goals are met.\n", total)
	}
	return fmt.Sprintf("Of %d goals, these are missed:\n\n%s", total, missed)
}
