package settings

import (
	"cmp"
	"fmt"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Voids returns the wrongly typed key for which the host ignores the whole of a user's or a project's settings file.
func Voids(doc *document.Document) (entry.Problem, bool) {
	const consequence = "the whole file"
	root := doc.Root()
	if root.Exists() && root.Kind() != document.Object {
		return (&typeError{"the file", root, document.Object}).problem(consequence), true
	}
	for _, member := range root.Members() {
		if found := typeErrorIn(member.Name(), member.Value); found != nil {
			return found.problem(consequence), true
		}
	}
	return entry.Problem{}, false
}

// lostKeys returns the wrongly typed approvals, plugin switches and tool rules of a managed file, where a key loses only itself.
func lostKeys(doc *document.Document) (problems []entry.Problem) {
	for _, key := range [...]string{"enabledMcpjsonServers", "disabledMcpjsonServers", "enableAllProjectMcpServers", "enabledPlugins"} {
		if found := typeErrorIn(key, doc.Root().Get(key)); found != nil {
			problem := found.problem(key)
			problem.Fatal = key != "enabledMcpjsonServers" // without it, fewer servers run
			problems = append(problems, problem)
		}
	}
	if found := typeErrorIn("permissions", doc.Root().Get("permissions")); found != nil {
		denial := typeErrorIn("permissions.deny", doc.Root().Get("permissions", "deny"))
		problem := cmp.Or(denial, found).problem("it")
		problem.Fatal = denial != nil || found.what == "permissions"
		problems = append(problems, problem)
	}
	return problems
}

// Typed returns the value of a key in a settings file, or an absent value if it is wrongly typed.
func Typed(root document.Node, key string) document.Node {
	if value := root.Get(key); typeErrorIn(key, value) == nil {
		return value
	}
	return document.Node{}
}

// typeError is a value of another type than the host requires.
type typeError struct {
	what  string
	value document.Node
	want  document.Kind
}

func (s *typeError) problem(ignored string) entry.Problem {
	return entry.Problem{
		Rule: entry.RuleSettings, Fatal: true, Position: s.value.Position(), Subject: s.what, Fix: "make it " + string(s.want),
		Message: fmt.Sprintf("%s is %s, not %s, so Claude Code ignores %s", s.what, s.value.Kind(), s.want, ignored),
	}
}

// typeErrorIn returns the first wrongly typed value under a top-level key, or nil.
func typeErrorIn(key string, value document.Node) *typeError {
	approvals := key == "enabledMcpjsonServers" || key == "disabledMcpjsonServers"
	if want := kindOf(key); want != "" && value.Exists() && value.Kind() != want && (!approvals || value.Kind() != document.String) {
		return &typeError{key, value, want}
	}
	switch {
	case approvals:
		for i, element := range value.Elements() {
			if element.Kind() != document.String {
				return &typeError{fmt.Sprintf("%s[%d]", key, i), element, document.String}
			}
		}
	case key == "enabledPlugins":
		for _, plugin := range value.Members() {
			if plugin.Value.Kind() != document.Bool {
				return &typeError{fmt.Sprintf("%s[%q]", key, plugin.Name()), plugin.Value, document.Bool}
			}
		}
	case key == "permissions":
		for _, member := range value.Members() {
			if found := typeErrorIn(key+"."+member.Name(), member.Value); found != nil {
				return found
			}
		}
	}
	return nil
}

// kindOf returns the type that the host demands of a documented key, or "".
func kindOf(key string) document.Kind {
	switch key {
	case "$schema", "model", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "otelHeadersHelper", "outputStyle", "language", "agent",
		"forceLoginMethod", "plansDirectory", "autoUpdatesChannel", "minimumVersion", "autoMemoryDirectory", "defaultShell", "permissions.defaultMode":
		return document.String
	case "cleanupPeriodDays", "feedbackSurveyRate":
		return document.Number
	case "enableAllProjectMcpServers", "includeCoAuthoredBy", "includeGitInstructions", "disableAllHooks", "respectGitignore", "alwaysThinkingEnabled",
		"spinnerTipsEnabled", "skipWebFetchPreflight", "autoMemoryEnabled", "prefersReducedMotion", "showThinkingSummaries", "fastMode",
		"syntaxHighlightingDisabled", "promptSuggestionEnabled", "skipDangerousModePermissionPrompt", "disableClaudeAiConnectors",
		"allowManagedMcpServersOnly":
		return document.Bool
	case "enabledMcpjsonServers", "disabledMcpjsonServers", "companyAnnouncements", "availableModels", "claudeMdExcludes",
		"strictKnownMarketplaces", "blockedMarketplaces", "permissions.allow", "permissions.deny", "permissions.ask", "permissions.additionalDirectories":
		return document.Array
	case "env", "permissions", "enabledPlugins", "pluginConfigs", "extraKnownMarketplaces", "statusLine", "sandbox", "attribution", "fileSuggestion",
		"worktree", "modelOverrides", "spinnerVerbs":
		return document.Object
	}
	return ""
}
