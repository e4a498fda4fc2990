package cmd

import (
	"cmp"
	"strings"

	"mcpbus/internal/phrase"
	"mcpbus/internal/resolve"
)

// spell returns a command about t for a hint, with those of this command's flags that it needs to find and reach the
// server. A word that holds a secret is described, in angle brackets: its mask would run, and reach the wrong thing.
func (a *app) spell(t *resolve.Target, command string, after ...string) string {
	words := []string{"mcpbus", command}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, phrase.ShellWord(value))
			}
		}
	}
	switch {
	case t.Unnamed() && !t.Entry().Remote():
	case t.Unnamed() && strings.Contains(t.Name(), "***"):
		words = append(words, "<the same URL, with its secret>")
	default:
		words = append(words, phrase.ShellWord(t.Name()))
	}
	for _, word := range after {
		words = append(words, phrase.ShellWord(word))
	}
	tls := a.connect.network.files
	add("-C", a.workDir)
	add("--cacert", tls.CA)
	add("--cert", tls.Cert)
	add("--key", tls.Key)
	for _, header := range a.config.headers {
		name, _, _ := strings.Cut(header, ":")
		words = append(words, "-H <the same "+t.Redact(name)+">")
	}
	if t.Unnamed() {
		if !t.Entry().Remote() {
			words = append(words, "-- <the same command>")
		}
		return strings.Join(words, " ")
	}
	for _, file := range a.config.files {
		if file == "-" { // the pipe will be gone
			if file = cmp.Or(t.Record().Origin.File, file); file == resolve.Stdin {
				file = "-"
			}
		}
		add("--config", file)
	}
	add("--plugin-dir", a.config.pluginDirs...)
	add("--connectors", a.config.connectors)
	add("--set-env", a.config.setEnv...)
	for _, option := range a.config.set {
		if key, _, _ := strings.Cut(option, "="); t.Redact(option) != option {
			words = append(words, "--set <the same "+key+">")
		} else {
			add("--set", option)
		}
	}
	return strings.Join(words, " ")
}
