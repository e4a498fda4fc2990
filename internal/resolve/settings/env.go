package settings

import (
	"maps"
	"runtime"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
)

// Env is a set of environment variables. On Windows their names have no case.
type Env map[string]string

// ParseEnv reads NAME=VALUE words, of which later ones win.
func ParseEnv(environ []string) Env {
	env := make(Env, len(environ))
	for _, word := range environ {
		if name, value, ok := strings.Cut(word, "="); ok && name != "" {
			env.Set(name, value)
		}
	}
	return env
}

// EnvOf returns the variables in the env object of a settings file or of the state file.
func EnvOf(root document.Node) Env {
	env := Env{}
	for _, member := range root.Get("env").Members() {
		switch member.Value.Kind() {
		case document.String:
			env.Set(member.Name(), member.Value.Text())
		case document.Number, document.Bool:
			env.Set(member.Name(), string(member.Value.Raw()))
		default:
		}
	}
	return env
}

func envKey(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	value, ok := e[envKey(name)]
	return value, ok
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string { return e[envKey(name)] }

// Set sets a variable.
func (e Env) Set(name, value string) { e[envKey(name)] = value }

// On reports whether a variable switches something on.
func (e Env) On(name string) bool { return e.isOneOf(name, "1", "true", "yes", "on") }

// Off reports whether a variable switches something off.
func (e Env) Off(name string) bool { return e.isOneOf(name, "0", "false", "no", "off") }

func (e Env) isOneOf(name string, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(e.Get(name))))
}

// With returns a copy of e with each layer laid over it.
func (e Env) With(layers ...Env) Env {
	merged := make(Env, len(e))
	maps.Copy(merged, e)
	for _, layer := range layers {
		for name, value := range layer {
			merged.Set(name, value)
		}
	}
	return merged
}

// Environ returns the variables as sorted NAME=VALUE words.
func (e Env) Environ() []string {
	environ := make([]string, 0, len(e))
	for name, value := range e {
		environ = append(environ, name+"="+value)
	}
	slices.Sort(environ)
	return environ
}
