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

// sections are the page's tables, one for each topic.
var sections = []struct {
	topic, heading string
	table          func([]*bench) string
}{
	{"peers", "Against other clients", topicTable},
	{"sweep", "Every command", sweepTable},
	{"call", "Calls and lists", topicTable},
	{"output", "Formats", topicTable},
	{"many", "Many calls", topicTable},
	{"config", "Configuration", topicTable},
	{"lsp", "Language servers", topicTable},
}

// publishFigures writes a run's figures into the marked parts of their page and of the README, and draws the chart.
func publishFigures(done []*bench) error {
	byTopic := map[string][]*bench{}
	for _, b := range done {
		if b.skipped == "" {
			byTopic[topic(b.name)] = append(byTopic[topic(b.name)], b)
		}
	}
	figures := fmt.Sprintf("Measured on %s.\n\n![Time of mcpbus and its peers on the same work](%s)\n\n%s", machine(), filepath.Base(chartFile), missedGoals(done))
	for _, section := range sections {
		figures += "\n## " + section.heading + "\n\n" + section.table(byTopic[section.topic])
	}
	return errors.Join(
		replaceMarked(figuresPage, figures),
		replaceMarked("README.md", headlineTable(byTopic["peers"])),
		os.WriteFile(chartFile, []byte(chart(byTopic["peers"])), 0o644))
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

// comparison is a row of a table: one use of mcpbus, and the baselines and peers that were added after it.
type comparison struct {
	work   string
	ours   *contender
	others []*contender
}

// compare returns the rows of some cases, and the columns that their baselines and peers need.
func compare(done []*bench) (rows []comparison, columns []string) {
	for _, b := range done {
		for i, c := range b.contenders {
			switch {
			case c.absent:
			case c.column != "":
				last := &rows[len(rows)-1]
				last.others = append(last.others, c)
				if !slices.Contains(columns, c.column) {
					columns = append(columns, c.column)
				}
			case i > 0:
				rows = append(rows, comparison{work: "… " + c.label, ours: c})
			case c.label != "mcpbus":
				rows = append(rows, comparison{work: b.title + ": " + c.label, ours: c})
			default:
				rows = append(rows, comparison{work: b.title, ours: c})
			}
		}
	}
	return rows, columns
}

// cells returns the work, our figure and those of each column.
func (r comparison) cells(columns []string, figure func(*contender) string) []string {
	cells := []string{r.work, figure(r.ours)}
	for _, column := range columns {
		var figures []string
		for _, c := range r.others {
			switch {
			case c.column != column:
			case c.failure != "":
				figures = append(figures, "fails")
			case c.label != column:
				figures = append(figures, c.label+" "+figure(c))
			default:
				figures = append(figures, figure(c))
			}
		}
		cells = append(cells, strings.Join(figures, "; "))
	}
	return cells
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func topicTable(done []*bench) string {
	rows, columns := compare(done)
	table := tableRow(slices.Concat([]string{"Work", "mcpbus"}, columns, []string{"Goals"})...) + "|---|--:|" + strings.Repeat("--:|", len(columns)) + "---|\n"
	for _, row := range rows {
		cells := row.cells(columns, func(c *contender) string { return strings.TrimSuffix(showTime(c.time)+", "+showSize(c.peak), ", ") })
		table += tableRow(append(cells, row.ours.showGoals())...)
	}
	return table
}

// headlineTable has the times of the rows that peers take part in, the best of each in bold.
func headlineTable(done []*bench) string {
	rows, columns := compare(done)
	table := tableRow(append([]string{"Work", "mcpbus"}, columns...)...) + "|---|--:|" + strings.Repeat("--:|", len(columns)) + "\n"
	for _, row := range rows {
		if len(row.others) == 0 {
			continue
		}
		best := row.ours
		for _, c := range row.others {
			if c.failure == "" && c.time < best.time {
				best = c
			}
		}
		table += tableRow(row.cells(columns, func(c *contender) string {
			if c == best {
				return "**" + showTime(c.time) + "**"
			}
			return showTime(c.time)
		})...)
	}
	return table
}
