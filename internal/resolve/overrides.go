package resolve

import (
	"maps"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

// Overrides are the headers and variables that the command line lays over a server's own.
type Overrides struct{ Headers, Env map[string]string }

// ParseOverrides reads the words of -H and -e. Its errors quote neither, since they may hold secrets.
func ParseOverrides(headers, env []string) (Overrides, error) {
	o := Overrides{Headers: map[string]string{}, Env: map[string]string{}}
	for _, word := range headers {
		name, value, ok := strings.Cut(word, ":")
		value = strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return o, fault.New(fault.Usage, "usage", "-H takes a header on one line, as in 'Name: value'")
		}
		setHeader(o.Headers, name, value)
	}
	for _, word := range env {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return o, fault.New(fault.Usage, "usage", "-e takes NAME=VALUE")
		}
		o.Env[name] = value
	}
	return o, nil
}

func setHeader(headers map[string]string, name, value string) {
	maps.DeleteFunc(headers, func(old, _ string) bool { return strings.EqualFold(old, name) })
	headers[name] = value
}

func (o Overrides) apply(server string, e entry.Entry) (entry.Entry, error) {
	switch {
	case len(o.Headers) > 0 && !e.Remote():
		return e, fault.New(fault.Usage, "usage", "-H is for a remote server, and %q is of type %s", server, e.Type).WithHint("-e sets a variable for a server's process")
	case len(o.Env) > 0 && e.Type != entry.Stdio:
		return e, fault.New(fault.Usage, "usage", "-e is for a server that mcpbus starts, and %q is of type %s", server, e.Type).WithHint("-H sets a header for a remote server")
	case len(o.Headers) > 0:
		headers := map[string]string{}
		maps.Copy(headers, e.Headers)
		for name, value := range o.Headers {
			setHeader(headers, name, value)
		}
		e.Headers = headers
	case len(o.Env) > 0:
		env := map[string]string{}
		maps.Copy(env, e.Env)
		maps.Copy(env, o.Env)
		e.Env = env
	}
	return e, nil
}

// replaces reports whether the entry's own text of a field goes unused.
func (o Overrides) replaces(field entry.Field) bool {
	for name := range o.Headers {
		if field.Name == "headers" && strings.EqualFold(name, field.Key) {
			return true
		}
	}
	_, set := o.Env[field.Key]
	return set && field.Name == "env"
}
