package main

import (
	"fmt"
	"html"
	"slices"
	"time"
)

const (
	chartColumns = 2
	groupWidth   = 450
	lineHeight   = 19
)

// chart draws a group of bars for each case, side by side, so that all fit on a screen.
func chart(done []*bench) string {
	body := svgText(12, lineHeight, `fill="#59636e"`, "Median time; shorter is better. Each group has its own scale.")
	top := lineHeight
	for row := range slices.Chunk(done, chartColumns) {
		tallest := 0
		for column, b := range row {
			group, height := bars(b)
			body += fmt.Sprintf("<g transform=\"translate(%d %d)\">\n%s</g>\n", column*groupWidth, top+12, group)
			tallest = max(tallest, height)
		}
		top += 12 + tallest
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
%[3]s</svg>
`, chartColumns*groupWidth, top+lineHeight, body)
}

// bars draws a case's first contender, which is ours, and its peers, on a linear scale that the slowest sets.
func bars(b *bench) (group string, height int) {
	const left, longest = 190, 190
	shown := slices.DeleteFunc(slices.Clone(b.contenders), func(c *contender) bool { return c != b.contenders[0] && (!c.isPeer || c.absent) })
	slowest := time.Duration(1)
	for _, c := range shown {
		slowest = max(slowest, c.time)
	}
	y := lineHeight
	group = svgText(12, y, `font-weight="bold"`, b.title)
	for _, c := range shown {
		y += lineHeight
		group += svgText(left-8, y, `text-anchor="end"`, c.label)
		if c.failure != "" {
			group += svgText(left, y, `fill="#59636e"`, "could not do it")
			continue
		}
		color := "#0969da"
		if c.isPeer {
			color = "#afb8c1"
		}
		length := max(1, int(longest*c.time/slowest))
		group += fmt.Sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/>\n", left, y-12, length, color)
		group += svgText(left+length+6, y, "", showTime(c.time))
	}
	return group, y
}

func svgText(x, y int, attributes, words string) string {
	return fmt.Sprintf("<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(words))
}
