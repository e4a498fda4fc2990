package check

import (
	"slices"
	"sync"

	"mcpbus/internal/base/finding"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/plugin"
	"mcpbus/internal/resolve/policy"
)

// The rules that only this package reports. The others come from the packages that read the files.
const (
	ruleDenied            = "policy-denied"
	ruleBypass            = "policy-bypass"
	ruleVariableTarget    = "variable-target"
	ruleOutsideLink       = "outside-link"
	ruleFileCase          = "file-case"
	ruleRemotePlugin      = "remote-plugin"
	ruleSecret            = "literal-secret"
	rulePlainHTTP         = "plain-http"
	ruleShell             = "shell-wrapper"
	ruleHelper            = "headers-helper"
	ruleUnpinned          = "unpinned-package"
	ruleLoader            = "loader-variable"
	ruleWindows           = "windows-command"
	ruleCollision         = "name-collision"
	ruleApprovesAll       = "approves-all"
	ruleWidens            = "widens-allowlist"
	rulePrivileged        = "privileged-container"
	ruleBroadAccess       = "broad-access"
	ruleTLSOff            = "tls-unverified"
	ruleMisdirected       = "misdirected-secret"
	ruleUnknownPermission = "unknown-permission"
	ruleExpired           = "expired-exception"
	ruleUnusedException   = "unused-exception"
	ruleSelfDenied        = "denied-by-settings"
)

type rule struct {
	finding.Rule
	// hides marks a rule whose subject may hold servers that could not be judged. Under a policy its
	// findings are errors that no baseline excuses.
	hides bool
}

var catalog = sync.OnceValue(func() []rule {
	fails := func(id, summary string) rule {
		return rule{Rule: finding.Rule{ID: id, Severity: finding.Error, Summary: summary}}
	}
	warns := func(id, summary string) rule {
		return rule{Rule: finding.Rule{ID: id, Severity: finding.Warning, Summary: summary}}
	}
	notes := func(id, summary string) rule {
		return rule{Rule: finding.Rule{ID: id, Severity: finding.Note, Summary: summary}}
	}
	hiding := func(r rule) rule { r.hides = true; return r }
	return []rule{
		fails(ruleDenied, "The policy forbids the server."),
		fails(ruleBypass, "Something beside the command or URL decides what an allowed server runs or reaches."),
		warns(ruleVariableTarget, "A variable decides what runs or is dialled, so a denylist can't judge it."),
		hiding(notes(ruleRemotePlugin, "Settings switch on, or a plugin depends on, a plugin whose files are not in the repository.")),

		hiding(fails(entry.RuleSyntax, "The file does not parse.")),
		hiding(fails(entry.RuleUnreadable, "A file or folder can't be read.")),
		hiding(fails(ruleOutsideLink, "A symbolic link leads out of the repository, or nowhere.")),
		hiding(warns(ruleFileCase, "The file's name has the right letters in the wrong case, so only some systems read it.")),
		fails(entry.RuleDuplicateKey, "A key is repeated, so its first value is lost."),
		fails(entry.RuleNoServers, "The file has no object of servers under the key that its host reads."),
		fails(entry.RuleUnreadFile, "Servers stand where the host never looks."),

		fails(entry.RuleInvalidEntry, "A field is missing or wrongly typed, so the host skips the server."),
		fails(entry.RuleInvalidType, "The type is missing or unknown, so the host skips the server."),
		fails(entry.RuleReservedName, "The host keeps the name for itself, and skips the server."),
		fails(entry.RuleInvalidURL, "The URL can't be dialled."),
		notes(entry.RuleEmptyURL, "The URL is empty, so the server is listed but never dialled."),
		warns(entry.RuleIgnoredKey, "The host ignores a key that was meant to have an effect."),
		warns(entry.RuleWhitespace, "A value starts or ends with white space, which the host keeps."),
		warns(entry.RulePathEscape, "A backslash in a Windows path begins an escape, so the path holds a control character."),
		warns(entry.RuleUnsplitCommand, "The command holds its arguments, and is never split."),
		warns(ruleWindows, "The command works only on Windows, or a shell has mangled it."),
		warns(entry.RuleVariableSyntax, "A variable is written in a way that the host doesn't expand."),
		warns(entry.RuleBlanked, "The host reads this variable as empty in a URL or header."),
		warns(entry.RulePluginVariable, "A plugin's variable is used outside a plugin."),
		warns(ruleCollision, "Two names give their tools the same prefix."),

		fails(ruleSecret, "A credential is written in the file."),
		warns(rulePlainHTTP, "A server off this machine is reached without TLS."),
		warns(ruleShell, "The server is a script given to a shell or an interpreter."),
		warns(ruleHelper, "A remote server runs a shell command on every connection."),
		warns(ruleUnpinned, "A launcher runs whichever version is newest."),
		warns(ruleLoader, "A variable loads other code, or redirects a launcher."),
		warns(ruleToolText, "A locked server's text hides something, or gives the model a harmful order."),
		warns(rulePrivileged, "A container is privileged, has added capabilities, or shares a namespace of the host."),
		warns(ruleBroadAccess, "A container or a file server is given the root folder, a home folder or the Docker socket."),
		warns(ruleTLSOff, "The check of TLS certificates is switched off."),
		warns(ruleMisdirected, "A well-known vendor's credential is sent to someone else's URL."),

		fails(entry.RuleSettings, "A wrongly typed key makes the host ignore the whole settings file."),
		warns(ruleApprovesAll, "Settings approve every server that anyone adds."),
		warns(ruleWidens, "A repository's settings add to the allowlist."),
		warns(ruleSelfDenied, "The repository's own settings block its server."),
		warns(ruleUnknownPermission, "A permission rule names no server of the repository, or no tool of the lock."),

		fails(policy.RuleMalformed, "The host ignores a malformed allow or deny rule."),
		warns(policy.RuleNeverMatches, "An allow or deny rule can match no server."),
		warns(policy.RuleNameOnly, "A rule allows by name, which anyone can choose."),
		warns(policy.RuleDenyGap, "A denied host can still be reached on another scheme or port."),
		warns(policy.RuleLoose, "An allowlist admits more than it seems to."),
		warns(ruleExpired, "An exception's last day has passed, so it excuses nothing."),
		notes(ruleUnusedException, "An exception excuses no finding."),

		fails(plugin.RuleManifest, "A fault in the manifest stops the whole plugin from loading."),
		hiding(fails(plugin.RulePath, "The manifest names a file that is missing or outside the plugin.")),
		warns(entry.RuleRelativePath, "A plugin's relative path resolves against the folder that the host was started in."),
		warns(plugin.RuleChannel, "A channel names no server of its plugin."),
		fails(plugin.RuleUndeclared, "A server uses an option that isn't declared, and is dropped."),
		notes(plugin.RuleUnused, "Nothing uses a declared option."),
		fails(plugin.RuleInHelper, "An option is used in headersHelper, so the connection fails."),
		warns(plugin.RuleList, "A bundle uses a list where only one value fits."),
		hiding(warns(plugin.RuleBundle, "A bundle's archive or manifest is faulty.")),
		hiding(warns(plugin.RuleRemoteBundle, "A bundle is fetched from a URL, so the files don't say what it runs.")),
	}
})

// Rules returns every rule, with its usual severity. A finding is an error whatever that is where the
// host skips the server or the file.
func Rules() []finding.Rule {
	var rules []finding.Rule
	for _, r := range catalog() {
		rules = append(rules, r.Rule)
	}
	return rules
}

func findRule(id string) (rule, bool) {
	if at := slices.IndexFunc(catalog(), func(r rule) bool { return r.ID == id }); at >= 0 {
		return catalog()[at], true
	}
	return rule{Rule: finding.Rule{ID: id, Severity: finding.Warning}}, false
}
