package web

import (
	"slices"
	"testing"
)

func TestCommandLine(t *testing.T) {
	const page = "https://example.com/a?b=1&c=$(d)"
	for setting, want := range map[string][]string{
		"no-such-browser":              {"no-such-browser", page},
		`"my browser" --new-tab`:       {"my browser", "--new-tab", page},
		"no-such-browser %s --private": {"no-such-browser", page, "--private"},
	} {
		t.Setenv("BROWSER", setting)
		if got, err := commandLine(page); err != nil || !slices.Equal(got, want) {
			t.Errorf("BROWSER=%s: got %q, %v; want %q", setting, got, err, want)
		}
	}
}

func TestOnlyWebAddressesAreOpened(t *testing.T) {
	t.Setenv("BROWSER", "no-such-browser")
	for _, address := range []string{"file:///tmp/x", "javascript:alert(1)", "--flag", "http:opaque", "vscode://x/y", ""} {
		if words, err := commandLine(address); err == nil {
			t.Errorf("%q would run %q", address, words)
		}
	}
}

func TestMissingBrowserIsReported(t *testing.T) {
	t.Setenv("BROWSER", "no-such-browser")
	if err := <-OpenBrowser("http://127.0.0.1/"); err == nil {
		t.Error("no error")
	}
}
