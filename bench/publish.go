package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const (
	figuresPage  = "docs/performance.md"
	chartFile    = "docs/performance.svg"
	figuresStart = "<!-- make figures writes from here -->\n"
	figuresEnd   = "<!-- to here -->\n"
)

// published names the cases that make figures runs, in the order of their table. Together they should take at most four minutes.
var published = []string{
	"peers/cold-call", "peers/kept-alive", "peers/script", "peers/20MB", "peers/20MB-kept", "peers/5000-tools", "peers/1000-calls", "peers/100-tests",
	"session/call", "fuzz/trivial", "config/check-base", "config/check-10000",
}

// publishedOf returns the published ones among some cases, in order.
func publishedOf(all []benchCase) (chosen []benchCase) {
	for _, name := range published {
		if i := slices.IndexFunc(all, func(c benchCase) bool { return c.name == name }); i >= 0 {
			chosen = append(chosen, all[i])
		}
	}
	return chosen
}

// publishFigures writes a run's figures into the marked parts of their page and of the README, and draws the chart.
func publishFigures(done []*bench) error {
	done = slices.DeleteFunc(done, func(b *bench) bool { return b.skipped != "" })
	raced := slices.DeleteFunc(slices.Clone(done), func(b *bench) bool { return b.fastestPeer().time == 0 })
	if len(raced) == 0 {
		return fmt.Errorf("nothing was written, since no peer is on PATH; %s names them", figuresPage)
	}
	figures := fmt.Sprintf("Measured on %s.\n\n%s\n![Time of mcpbus and each peer on the same work](%s)\n", machine(), goalsTable(done), filepath.Base(chartFile))
	return errors.Join(
		replaceMarked(figuresPage, figures),
		replaceMarked("README.md", headlineTable(raced)),
		os.WriteFile(chartFile, []byte(chart(raced)), 0o644))
}

func replaceMarked(page, figures string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, hasStart := strings.Cut(string(text), figuresStart)
	_, after, hasEnd := strings.Cut(rest, figuresEnd)
	if !hasStart || !hasEnd {
		return fmt.Errorf("%s needs the lines %q and %q", page, figuresStart, figuresEnd)
	}
	return os.WriteFile(page, []byte(before+figuresStart+"\n"+figures+"\n"+figuresEnd+after), 0o644)
}

func machine() string {
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if named := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); named != nil {
		model = string(named[1])
	}
	return fmt.Sprintf("%d cores of %s, with %s and %s", runtime.NumCPU(), model, runtime.GOOS, runtime.Version())
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// headline returns a case's work, the time of its first contender, which is ours, and that of the fastest peer. The better is in bold.
func (b *bench) headline() []string {
	ours, peer := b.contenders[0], b.fastestPeer()
	switch {
	case peer.time == 0:
		return []string{b.title, showTime(ours.time), ""}
	case peer.time < ours.time:
		return []string{b.title, showTime(ours.time), peer.label + ", **" + showTime(peer.time) + "**"}
	}
	return []string{b.title, "**" + showTime(ours.time) + "**", peer.label + ", " + showTime(peer.time)}
}

func headlineTable(done []*bench) string {
	table := tableRow("Work", "mcpbus", "Fastest peer") + "|---|--:|--:|\n"
	for _, b := range done {
		table += tableRow(b.headline()...)
	}
	return table
}

func goalsTable(done []*bench) string {
	table := tableRow("Work", "mcpbus", "Fastest peer", "Goals") + "|---|--:|--:|---|\n"
	for _, b := range done {
		table += tableRow(append(b.headline(), b.contenders[0].showGoals())...)
	}
	return table
}
