package entry

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
)

// foreignKey warns of a key that the host ignores, with the consequence, unless it is only a note.
func (p *parser) foreignKey(member document.Member) {
	name, value := member.Name(), member.Value
	consequence, fix := "", "remove it"
	switch name {
	case "cwd", "workingDirectory", "working_directory":
		consequence, fix = "the server starts in the folder that the host was started in", "use absolute paths, or a script that changes folder"
	case "disabled", "enabled":
		if value.IsTrue() != (name == "disabled") {
			return
		}
		consequence, fix = "the server still starts", "switch it off with 'mcpbus server disable', or remove the entry"
	case "envFile", "env_file", "env_vars":
		consequence, fix = "it gives the server no variables", `set them in "env"`
	case "alwaysAllow", "autoApprove", "trust":
		if string(value.Raw()) == "false" || value.Kind() == document.Array && value.Elements() == nil {
			return
		}
		consequence, fix = "no tool is approved by it", "use permissions.allow in a settings file"
	case "disabledTools", "disabled_tools", "excludeTools", "includeTools", "enabled_tools", "allowedTools":
		consequence, fix = "all of the server's tools are offered", "use permissions.deny in a settings file"
	case "authorization_token", "bearer_token_env_var", "auth", "apiKey", "token":
		consequence, fix = "no credential is sent", `use "headers", "oauth" or "env"`
	case "timeout_ms", "tool_timeout_sec", "startup_timeout_sec", "requestTimeout":
		consequence, fix = "the default limits apply", `use "timeout", in milliseconds`
	case "retryAttempts", "retryDelay", "retries":
		consequence = "nothing is retried because of it"
	case "transport", "serverUrl", "httpUrl":
		if p.failed || value.Text() == p.entry.Type {
			return
		}
		consequence, fix = "the server is reached over "+p.entry.Type, `use "type" and "url"`
	case "command", "args", "env", "url", "headers", "headersHelper", "oauth":
		if p.failed || len(value.Raw()) <= len("{}") {
			return
		}
		consequence, fix = fmt.Sprintf("a server of type %s has no use for it", p.entry.Type), `remove it, or correct "type"`
	default:
		if isNote(name) {
			return
		}
		fix = suggestKey(name, "type", "command", "args", "env", "url", "headers", "headersHelper", "oauth", "timeout", "alwaysLoad")
	}
	message := fmt.Sprintf("%q is ignored", name)
	if consequence != "" {
		message += ": " + consequence
	}
	p.warn(RuleIgnoredKey, member.Key, name, message, fix)
}

func isNote(key string) bool {
	switch strings.ToLower(key) {
	case "description", "title", "name", "displayname", "category", "complexity", "comment", "comments", "note", "notes", "tools", "resources",
		"prompts", "version", "author", "homepage", "repository", "documentation", "docs", "tags", "icon", "license", "metadata", "gallery":
		return true
	}
	return key == "" || strings.ContainsAny(key[:1], "_$/#") || strings.HasPrefix(key, "x-")
}

func suggestKey(key string, known ...string) string {
	switch strings.ToLower(key) {
	case "environment":
		return `did you mean "env"?`
	case "arguments":
		return `did you mean "args"?`
	}
	if nearest := fault.Nearest(key, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "remove it"
}

func (p *parser) checkCommand(value document.Node) {
	first, rest, spaced := strings.Cut(strings.TrimSpace(p.entry.Command), " ")
	switch {
	case p.entry.Command == "":
		p.fail(RuleInvalidEntry, value, "command", "command is empty", "name the program to start")
	// A space alone is no fault, as in C:\Program Files.
	case spaced && (!strings.ContainsAny(first, `/\$`) || strings.HasPrefix(rest, "-")):
		p.warn(RuleUnsplitCommand, value, "command", "command is never split on spaces, so all of it is taken as the program's name", `move its arguments to "args"`)
	}
}

func (p *parser) checkURL(value document.Node) {
	if p.entry.URL == "" {
		p.warn(RuleEmptyURL, value, "url", "url is empty, so the server is not configured", "fill it in")
		return
	}
	if strings.Contains(p.entry.URL, "$") {
		return
	}
	if _, ok := p.entry.Address(); !ok {
		scheme := "http"
		if p.entry.Type == WS {
			scheme = "ws"
		}
		p.warn(RuleInvalidURL, value, "url", fmt.Sprintf("url is not a valid %ss or %[1]s URL, so connecting will fail", scheme), "write it as "+scheme+"s://host/path")
	}
}

// checkText warns of text that will not become what its author meant.
func (p *parser) checkText(field Field, text string, at document.Node) {
	if field.Name != "args" && strings.TrimSpace(text) != text {
		p.warn(RuleWhitespace, at, field.String(), fmt.Sprintf("%s starts or ends with white space, which is kept", field), "remove it")
	}
	if !utf8.Valid(at.Raw()) {
		p.warn(RuleSyntax, at, field.String(), fmt.Sprintf("%s is not UTF-8, so the host reads other characters", field), "save the file as UTF-8")
	}
	if field.Name != "url" && field.Name != "headers" {
		p.problems = append(p.problems, EscapedPath(field, at)...)
	}
	local := field.Name == "command" || field.Name == "args"
	if p.options.Plugin && local && (strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../")) {
		p.warn(RuleRelativePath, at, field.String(), fmt.Sprintf("%s is relative, so it resolves against the folder that the host was started in, not the plugin", field),
			"start it with ${CLAUDE_PLUGIN_ROOT}/")
	}
	if !strings.ContainsAny(text, "$~") {
		return
	}
	for ref := range References(text) {
		switch {
		case strings.Contains(ref.Default, "${"):
			p.warn(RuleVariableSyntax, at, Subject(field, ref.Name), fmt.Sprintf("%s nests a variable in the default of ${%s}, which is not expanded", field, ref.Name), "make the default plain text")
		case (field.Name == "url" || field.Name == "headers") && Blanked(ref.Name):
			p.warn(RuleBlanked, at, Subject(field, ref.Name), fmt.Sprintf("${%s} always reads as empty in %s", ref.Name, field), "pass the credential in a variable of another name")
		case !p.options.Plugin && !ref.HasDefault && (ref.Name == "CLAUDE_PLUGIN_ROOT" || ref.Name == "CLAUDE_PLUGIN_DATA"):
			p.warn(RulePluginVariable, at, Subject(field, ref.Name), fmt.Sprintf("%s uses ${%s}, which is set only in a plugin", field, ref.Name), "write the path, or load the folder as a plugin")
		case !ref.HasDefault && (ref.Name == "workspaceFolder" || ref.Name == "userHome" || ref.Name == "workspaceRoot"):
			p.warn(RuleVariableSyntax, at, Subject(field, ref.Name), fmt.Sprintf("%s uses ${%s}, which is another host's variable", field, ref.Name), "write a path, ${PWD} or ${HOME}")
		}
	}
	if written, fix := p.foreignSyntax(field, text); written != "" {
		p.warn(RuleVariableSyntax, at, Subject(field, written), fmt.Sprintf("%s holds %s, which is not expanded", field, written), fix)
	}
}

// escapedPath matches the start of a Windows path, up to a character that \b, \f, \n, \r or \t gave.
var escapedPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:--?[\w-]+=)?(?:[A-Za-z]:|\.\.?|%\w+%|\$\{[^}]+\}|[\w.-]*\\\w+)(?:[\\/][^\x00-\x1f]*)?[\x08\f\n\r\t]\w`)
})

// EscapedPath returns the warning for a Windows path whose single backslashes happen to be valid escapes.
func EscapedPath(field Field, value document.Node) []Problem {
	const escaped = "\b\f\n\r\t"
	text := strings.TrimSpace(value.Text())
	if !strings.ContainsAny(text, escaped) || (field.Name == "args" || field.Name == "env") && !escapedPath().MatchString(text) {
		return nil
	}
	character := text[strings.IndexAny(text, escaped)]
	return []Problem{{
		Rule: RulePathEscape, Position: value.Position(), Subject: field.String(), Fix: "double each backslash, or write /",
		Message: fmt.Sprintf("%s holds the escape %q, which is read as a control character and not as part of a path", field, character),
	}}
}

// foreignSyntax returns the first variable in text that is written in a way that the host does not read.
func (p *parser) foreignSyntax(field Field, text string) (written, fix string) {
	// An inner shell expands its own script.
	shell := field.Name == "args" && IsShell(p.get("command").Text())
	if !shell && field.Name != "url" && field.Name != "headers" && (text == "~" || strings.HasPrefix(text, "~/") || strings.Contains(text, "=~/")) {
		return "~", "write ${HOME}"
	}
	for rest := Replace(text, func(Reference) (string, bool) { return "", true }); ; {
		before, after, found := strings.Cut(rest, "$")
		rest = after
		if !found {
			return "", ""
		}
		inner, braced := strings.CutPrefix(rest, "{")
		name := leadingName(inner)
		tail := inner[len(name):]
		// Where a secret belongs, what follows a dollar may be the secret itself.
		shown := name
		if secret.NameIsSecret(field.Key) && !secret.NameMentionsSecret(name) && !strings.Contains(name, "_") {
			shown = "NAME"
		}
		switch {
		case name == "":
		case braced && name == "env" && strings.HasPrefix(tail, ":"):
			return "${env:" + leadingName(tail[1:]) + "}", "write ${" + leadingName(tail[1:]) + "}"
		case braced && name == "input" && strings.HasPrefix(tail, ":"):
			return "${input:…}", "take the value from a ${VARIABLE}"
		case braced && name == "user_config":
			if !p.options.Plugin {
				return "${user_config.…}", "take the value from a ${VARIABLE}, or load the folder as a plugin"
			}
		case shell:
		case braced && strings.Contains(tail[:min(len(tail), 100)], "}"):
			return "${" + shown + tail[:1] + "…}", "write ${" + shown + "} or ${" + shown + ":-default}"
		// A dollar inside a word, or before mixed case, is more likely part of a password.
		case !braced && len(name) > 1 && name == strings.ToUpper(name) && (before == "" || !isNameByte(before[len(before)-1])):
			return "$" + shown, "write ${" + shown + "}"
		}
	}
}

// IsShell reports whether a command hands its arguments to a shell, which expands them by its own rules.
func IsShell(command string) bool {
	switch strings.TrimSuffix(path.Base(strings.ReplaceAll(Expand(command, nil), `\`, "/")), ".exe") {
	case "sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd", "wsl", "ssh", "${SHELL}":
		return true
	}
	return false
}
