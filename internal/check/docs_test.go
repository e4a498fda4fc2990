package check_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpbus/internal/check"
)

// splitFile returns the parts of a file that follow each separator, and requires one for each rule.
func splitFile(t *testing.T, path, separator string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	parts := strings.Split(string(text), separator)[1:]
	if len(parts) != len(check.Rules()) {
		t.Fatalf("%s has %d rules, and the program %d", path, len(parts), len(check.Rules()))
	}
	return parts
}

func TestRulesPage(t *testing.T) {
	rows := splitFile(t, "../../docs/rules.md", "\n| `")
	for i, rule := range check.Rules() {
		want := fmt.Sprintf("%s` | %s | %s", rule.ID, rule.Severity, rule.Summary)
		if !strings.HasPrefix(strings.Replace(rows[i], "†", "", 1), want) {
			t.Errorf("a row must start with:\n| `%s", want)
		}
	}
}

// TestRuleSamples reads the output that the samples show. TestSamplesOfRules checks that the program prints it.
func TestRuleSamples(t *testing.T) {
	sections := splitFile(t, "../../testscripts/testdata/rule_samples.md", "\n## ")
	for i, rule := range check.Rules() {
		bad, clean, _ := strings.Cut(sections[i], "\n### Clean: ")
		if !strings.Contains(bad, "["+rule.ID+"]\n") {
			t.Errorf("the bad sample of %s doesn't break the rule", rule.ID)
		}
		if !strings.Contains(clean, ": 0 errors, 0 warnings, 0 notes") {
			t.Errorf("%s has no sample without findings", rule.ID)
		}
	}
}
