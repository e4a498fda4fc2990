//go:build unix

package testscripts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"mcpbus/cmd"
)

var (
	// samplePart matches a heading, a link, or a fenced block with the file name that may stand before it.
	samplePart = regexp.MustCompile("(?m)^#+ (?P<heading>.*)$|`(?P<link>[^`\n]+)` links to `(?P<target>[^`\n]+)`|" +
		"^(?:`(?P<file>[^`\n]+)`\n)? *```(?P<language>.*)\n(?P<body>(?s:.*?))^ *```")
	sampleCommand  = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	sampleDuration = regexp.MustCompile(` *\b\d+(\.\d+)? ?(ms|s|µs)\b *`)
)

// interopPages use real servers, so make interop runs them.
var interopPages = []string{"guide-script.md", "guide-server.md", "guide-gate.md"}

// TestSamples runs every block of the README and the pages under docs/, and the examples of every command, as
// docs/development.md describes. With UPDATE_SCRIPTS set, it rewrites the output of console blocks that no longer matches.
func TestSamples(t *testing.T) {
	w := newWorld(t)
	pages, _ := filepath.Glob("../docs/*.md")
	for _, path := range append(pages, "../README.md") {
		if !slices.Contains(interopPages, filepath.Base(path)) {
			testPage(t, w, path)
		}
	}
	for left := []*cobra.Command{cmd.Tree()}; len(left) > 0; left = left[1:] {
		command := left[0]
		left = append(left, command.Commands()...)
		if command.Example != "" {
			t.Run(command.CommandPath(), func(t *testing.T) {
				t.Parallel()
				w.runShell(t, command.CommandPath(), command.Example)
			})
		}
	}
}

// testPage runs the samples of one page in a parallel subtest.
func testPage(t *testing.T, w *world, path string) {
	t.Run(filepath.Base(path), func(t *testing.T) {
		t.Parallel()
		page, err := os.ReadFile(path)
		must(t, err)
		updated := runSamples(t, w, filepath.Base(path), string(page))
		if updated != string(page) && os.Getenv("UPDATE_SCRIPTS") != "" {
			must(t, os.WriteFile(path, []byte(updated), 0o600))
		}
	})
}

// runSamples returns the page with the output that its commands give now.
func runSamples(t *testing.T, w *world, name, page string) string {
	section := sampleSection{world: w}
	endSection := func() {
		if len(section.setup) > 0 {
			t.Errorf("%s: a file is shown that no console block uses", section.name)
		}
	}
	defer endSection()
	return samplePart.ReplaceAllStringFunc(page, func(text string) string {
		match := samplePart.FindStringSubmatch(text)
		part := func(name string) string { return match[samplePart.SubexpIndex(name)] }
		language, mark, _ := strings.Cut(part("language"), " ")
		switch body := part("body"); {
		case part("heading") != "" && strings.HasPrefix(name, "guide-"):
			section.name = name + ": " + part("heading") // a guide is one job, in one project
		case part("heading") != "":
			endSection()
			section = sampleSection{world: w, name: name + ": " + part("heading")}
		case part("link") != "":
			section.setup = append(section.setup, func() { must(t, os.Symlink(part("target"), section.home.place(t, part("link")))) })
		case part("file") != "":
			section.setup = append(section.setup, func() { section.home.write(t, part("file"), body) })
		case language == "console":
			return strings.TrimSuffix(text, body+"```") + section.run(t, body) + "```"
		case slices.Contains([]string{"diagram", "outline"}, mark), w.runsElsewhere(t, section.name, body):
		case language == "sh":
			w.runShell(t, section.name, body)
		default:
			w.runShown(t, section.name, language, body)
		}
		return text
	})
}

// sampleSection is the text under one heading, or a whole guide, whose console blocks share a home and a project folder.
type sampleSection struct {
	world *world
	name  string
	home  sampleHome
	setup []func() // makes the files that were shown since the last run
}

// run runs the commands of a console block in one shell, and returns the block with the output that they give now.
func (s *sampleSection) run(t *testing.T, block string) string {
	if s.home == "" {
		s.home = newSampleHome(t)
	}
	for ; len(s.setup) > 0; s.setup = s.setup[1:] {
		s.setup[0]()
	}
	commands, wanted := sampleCommand.FindAllStringSubmatch(block, -1), sampleCommand.Split(block, -1)
	if len(commands) == 0 || wanted[0] != "" {
		t.Fatalf("%s: a console block must start with \"$ \" and a command", s.name)
	}
	var script, updated strings.Builder
	for _, command := range commands {
		script.WriteString(command[1] + "\nstatus=$?; printf '\\0'; (exit $status)\n")
	}
	output, _ := s.home.run(t, s.world.offline, "sh", "-c", script.String()) // a sample shows a status with "echo $?"
	outputs := strings.Split(output, "\x00")
	if len(outputs) <= len(commands) {
		t.Fatalf("%s: the shell ended early: %s", s.name, outputs[len(outputs)-1])
	}
	for i, command := range commands {
		want := wanted[i+1]
		if got := outputs[i]; !sampleMatches(want, got) {
			want = got
			if os.Getenv("UPDATE_SCRIPTS") == "" {
				t.Errorf("%s: the output is now:\n%s%s", s.name, command[0], got)
			}
		}
		updated.WriteString(command[0] + want)
	}
	return updated.String()
}

// sampleMatches compares output with a page's. A duration stands for any other, … for any text within a line,
// and a line of only … for any lines.
func sampleMatches(want, got string) bool {
	timeless := func(text string) string { return sampleDuration.ReplaceAllString(text, " TIME ") }
	var pattern strings.Builder
	for line := range strings.Lines(timeless(want)) {
		if strings.TrimSpace(line) == "…" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\n?\z`).MatchString(timeless(strings.TrimSuffix(got, "\n") + "\n"))
}

func TestSamplesMatchOnlyWhatTheyShow(t *testing.T) {
	for _, c := range []struct {
		want, got string
		matches   bool
	}{
		{"", "", true},
		{"", "oops\n", false},
		{"a\n", "a", true},
		{"a\n", "a\nb\n", false},
		{"a.\n", "ab\n", false},
		{"start   3 ms  ok\n", "start  1.2 s  ok\n", true},
		{"3 tools\n", "4 tools\n", false},
		{"a…d\n", "abcd\n", true},
		{"a…d\n", "ab\ncd\n", false},
		{"…\nb\n  …\n", "a\na\nb\n", true},
		{"…\nb\n…\n", "a\nab\n", false},
	} {
		if sampleMatches(c.want, c.got) != c.matches {
			t.Errorf("%q against %q: want %t", c.want, c.got, c.matches)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
