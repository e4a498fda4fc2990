package plugin

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/settings"
)

// source says where a marketplace comes from. As a rule of managed settings it may hold a pattern.
type source struct {
	Kind        string `json:"source"`
	Repo        string `json:"repo"`
	URL         string `json:"url"`
	Package     string `json:"package"`
	Name        string `json:"name"`
	Ref         string `json:"ref"`
	Path        string `json:"path"`
	HostPattern string `json:"hostPattern"`
	PathPattern string `json:"pathPattern"`
}

// readSource returns the zero source, which matches nothing, for one that is malformed.
func readSource(object document.Node) source {
	var s source
	if rawjson.Unmarshal(object.Raw(), &s) != nil {
		return source{}
	}
	return s
}

// restriction returns the managed rule that keeps a marketplace's plugins from loading, or "".
func (h *Host) restriction(s source) string {
	allowlist, allowed := "", false
	for _, file := range h.Settings.Of(settings.Managed) {
		for index, rule := range file.Root().Get("blockedMarketplaces").Elements() {
			if blocks(readSource(rule), s) {
				return fmt.Sprintf("its marketplace matches blockedMarketplaces[%d] in %s", index, file.Path)
			}
		}
		if rules := file.Root().Get("strictKnownMarketplaces"); rules.Kind() == document.Array {
			allowlist = file.Path
			for _, rule := range rules.Elements() {
				allowed = allowed || allows(readSource(rule), s)
			}
		}
	}
	if allowlist != "" && !allowed {
		return "its marketplace is not in strictKnownMarketplaces in " + allowlist
	}
	return ""
}

func allows(rule, s source) bool {
	switch rule.Kind {
	case "":
		return false
	case "hostPattern":
		host, _ := s.location()
		return host != "" && matches(rule.HostPattern, host)
	case "pathPattern":
		return (s.Kind == "directory" || s.Kind == "file") && matches(rule.PathPattern, s.Path)
	}
	if owner, wild := strings.CutSuffix(rule.Repo, "/*"); wild && rule.Kind == "github" {
		return s.Kind == "github" && strings.HasPrefix(s.Repo, owner+"/") && s.Ref == rule.Ref && cmp.Or(rule.Path, s.Path) == s.Path
	}
	return rule == s
}

// blocks is looser than allows: any spelling of a repository counts, and so does any ref or path that the rule leaves out.
func blocks(rule, s source) bool {
	if allows(rule, s) {
		return true
	}
	ruleHost, rulePath := rule.location()
	host, path := s.location()
	if owner, wild := strings.CutSuffix(rulePath, "/*"); wild && rule.Kind == "github" && strings.HasPrefix(path, owner+"/") {
		rulePath = path
	}
	return host != "" && host == ruleHost && path == rulePath && cmp.Or(rule.Ref, s.Ref) == s.Ref && cmp.Or(rule.Path, s.Path) == s.Path
}

// location returns the host and the repository of a remote source, in one spelling.
func (s source) location() (host, path string) {
	switch s.Kind {
	case "github":
		host, path = "github.com", s.Repo
	case "git", "url":
		if parsed, err := url.Parse(s.URL); err == nil && parsed.Host != "" {
			host, path = parsed.Hostname(), parsed.Path
		} else if login, rest, ok := strings.Cut(s.URL, ":"); ok { // git@host:owner/repo
			host, path = login[strings.LastIndexByte(login, '@')+1:], rest
		}
	}
	return strings.ToLower(host), strings.TrimSuffix(strings.Trim(strings.ToLower(path), "/"), ".git")
}

func matches(pattern, text string) bool {
	matched, _ := regexp.MatchString(pattern, text)
	return matched && pattern != ""
}
