//go:build unix

package testscripts

import (
	"os"
	"testing"
)

// TestSamplesOfRules runs the bad and the clean sample of each rule of config check, which are written as a page of the manual is.
func TestSamplesOfRules(t *testing.T) {
	const path = "testdata/rule_samples.md"
	page, err := os.ReadFile(path)
	must(t, err)
	updated := runSamples(t, &world{}, path, string(page))
	if os.Getenv("UPDATE_SCRIPTS") != "" {
		must(t, os.WriteFile(path, []byte(updated), 0o600))
	}
}
