package main

import (
	"fmt"
	"html"
	"strings"
	"time"
)

// chart draws a group of bars for each case. Each group has its own linear scale, set by its slowest contender.
func chart(done []*bench) string {
	const width, left, longest, step = 780, 160, 470, 20
	var body strings.Builder
	y := 24
	text := func(x int, attributes, words string) {
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(words))
	}
	text(12, `fill="#59636e"`, "Median time of the whole process; shorter is better. Each group has its own scale.")
	for _, b := range done {
		y += step + 12
		text(12, `font-weight="bold"`, b.title)
		slowest := time.Duration(1)
		for _, c := range b.contenders {
			slowest = max(slowest, c.time)
		}
		for _, c := range b.contenders {
			if c.absent {
				continue
			}
			y += step
			text(left-8, `text-anchor="end"`, c.name())
			if c.failure != "" {
				text(left, `fill="#59636e"`, "could not do it")
				continue
			}
			color, figure := "#0969da", showTime(c.time)
			if c.optional {
				color, figure = "#afb8c1", figure+" ("+showRatio(ratio(c, b.contenders[0]))+")"
			}
			length := max(1, int(longest*c.time/slowest))
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/>\n", left, y-12, length, color)
			text(left+length+6, "", figure)
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
%[3]s</svg>
`, width, y+step, &body)
}
