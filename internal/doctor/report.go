package doctor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/phrase"
)

// Status is a check's verdict.
type Status string

// The verdicts. Fail is for what keeps a host from using the server, or some of it.
const (
	Pass Status = "pass"
	Warn Status = "warn"
	Fail Status = "fail"
	Skip Status = "skip"
)

// Check is one verdict. A check that finds several faults has a record for each.
type Check struct {
	Server     string   `json:"server"`
	Check      string   `json:"check"` // the section, a dot and the step
	Status     Status   `json:"status"`
	Message    string   `json:"message"`
	Fix        string   `json:"fix,omitempty"`
	Details    []string `json:"details,omitempty"`
	Spec       string   `json:"spec,omitempty"` // the address of the clause that a probe rests on
	Tokens     *Tokens  `json:"tokens,omitzero"`
	DurationMs float64  `json:"durationMs,omitzero"`
}

const (
	maxDetails = 100 // of one check
	maxQuote   = 200 // bytes of a server's text
	tailLines  = 8   // of its stderr
)

// report collects checks in any order.
type report struct {
	checks   []*Check
	needless []string // checks of the plan that turned out not to apply
}

func (r *report) add(name string, status Status, format string, args ...any) *Check {
	check := &Check{Check: name, Status: status, Message: fmt.Sprintf(format, args...)}
	r.checks = append(r.checks, check)
	return check
}

func (r *report) pass(name, format string, args ...any) *Check {
	return r.add(name, Pass, format, args...)
}

func (r *report) warn(name, format string, args ...any) *Check {
	return r.add(name, Warn, format, args...)
}

func (r *report) fail(name, format string, args ...any) *Check {
	return r.add(name, Fail, format, args...)
}

// failWith fails a check with an error's own cause and hint. Further lines of its message become details.
func (r *report) failWith(name string, failure *fault.Error, fallbackFix string) *Check {
	message, more, _ := strings.Cut(failure.Message, "\n")
	return r.fail(name, "%s", message).fix("%s", cmp.Or(failure.Hint(), fallbackFix)).detail(lastLines(more, maxDetails)...)
}

// passUnlessNoted passes a check for which nothing has been reported.
func (r *report) passUnlessNoted(name, format string, args ...any) {
	if !r.noted(name) {
		r.pass(name, format, args...)
	}
}

func (r *report) noted(name string) bool {
	return slices.ContainsFunc(r.checks, func(c *Check) bool { return c.Check == name })
}

func (r *report) failed(name string) bool {
	return slices.ContainsFunc(r.checks, func(c *Check) bool { return c.Check == name && c.Status == Fail })
}

// omit leaves checks out, unless something is reported for them.
func (r *report) omit(names ...string) { r.needless = append(r.needless, names...) }

func (c *Check) fix(format string, args ...any) *Check {
	c.Fix = fmt.Sprintf(format, args...)
	return c
}

func (c *Check) detail(lines ...string) *Check {
	c.Details = append(c.Details, lines...)
	return c
}

func (c *Check) took(d time.Duration) *Check {
	c.DurationMs = math.Ceil(d.Seconds()*1e4) / 10
	return c
}

// finish puts the checks in the plan's order and masks them. A step that was never reached is skipped, and
// names the failure that stood in its way.
func (r *report) finish(server string, plan []string, redact func(string) string) []Check {
	obstacle := "an earlier step"
	for _, check := range r.checks {
		if check.Status == Fail && blocks(check.Check) {
			obstacle = check.Check
			break
		}
	}
	var all []Check
	for _, name := range plan {
		if !r.noted(name) && !slices.Contains(r.needless, name) {
			r.add(name, Skip, "%s failed", obstacle)
		}
		for _, check := range r.checks {
			if check.Check != name {
				continue
			}
			if extra := len(check.Details) - maxDetails; extra > 0 {
				check.Details = append(check.Details[:maxDetails], fmt.Sprintf("and %d more", extra))
			}
			check.Server, check.Message, check.Fix = server, redact(check.Message), redact(check.Fix)
			for i, line := range check.Details {
				check.Details[i] = redact(line)
			}
			all = append(all, *check)
		}
	}
	return all
}

// blocks reports whether later steps depend on a check.
func blocks(name string) bool {
	return name == configGate || !strings.HasPrefix(name, "config.") && !strings.HasPrefix(name, "host.") && !strings.HasPrefix(name, "tools.")
}

// Failed returns the names of the checks whose verdict is at least as grave as failOn, each once.
func Failed(checks []Check, failOn finding.Severity) []string {
	var names []string
	for _, check := range checks {
		if check.Status.Severity().Rank() >= failOn.Rank() {
			names = append(names, check.Check)
		}
	}
	return slices.Compact(names)
}

// lastLines returns up to n lines from the end of text, without the blank ones. The text must be masked already.
func lastLines(text string, n int) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if len(line) > 2*maxQuote {
			line = strings.ToValidUTF8(line[:maxQuote]+"…"+line[len(line)-maxQuote:], "")
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	// Node prints the cause above its stack, which would push it out.
	if len(lines) > n {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "    at ") })
	}
	return lines[max(0, len(lines)-n):]
}

// clip masks a server's text before it cuts it, so that no half of a secret shows.
func (e *exam) clip(text string) string {
	return phrase.Clip(strings.TrimSpace(e.redact(text)), maxQuote)
}

// span writes a duration for people.
func span(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", (d+time.Millisecond-1)/time.Millisecond)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + " s"
}
