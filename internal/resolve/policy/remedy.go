package policy

import (
	"fmt"
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// allowingRule returns a narrow rule that allows the server, as JSON, which is YAML too. Its secrets are masked.
// Only a policy file, which is strict, has package rules.
func (s *subject) allowingRule(strict bool) string {
	write := func(kind string, value any) string {
		text, _ := rawjson.Marshal(value) // strings always marshal
		return fmt.Sprintf("{%q: %s}", kind, text)
	}
	if s.Entry.Remote() {
		return write(byURL, s.urlPattern())
	}
	if pkg, doubt := s.launched(); strict && doubt == "" && len(s.remotes()) == 0 {
		name := string(pkg.Registry) + ":" + pkg.Name
		if pkg.Exact {
			name += "@" + pkg.Version
		}
		return write(byPackage, name)
	}
	if len(s.argv) == 0 {
		return write(byName, s.Name)
	}
	masked, _ := entry.Entry{Type: entry.Stdio, Command: s.argv[0], Args: s.argv[1:], Env: s.Entry.Env}.Masked()
	return write(byCommand, masked.Argv())
}

// urlPattern leaves out the user and the query, which may hold a credential. A URL with variables passes only its own text.
func (s *subject) urlPattern() string {
	u := s.parsedURL()
	if u == nil || hasVariable(s.url) {
		return secret.Redact(s.url)
	}
	pattern := u.Scheme + "://" + strings.TrimSuffix(u.Host+":"+u.Port, ":") + u.Path
	if u.Query != "" {
		pattern += "?*"
	}
	return strings.ReplaceAll(secret.Redact(pattern), secret.Mask, "*")
}
