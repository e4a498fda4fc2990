package hosts

import (
	"maps"
	"runtime"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// Passed returns the variables that the entry asks its host for: by name, in an input's default, or under any key,
// such as a client secret, which Entry leaves out.
func (s *Server) Passed() []string {
	names := slices.Clone(s.passed)
	followed := map[string]bool{}
	var read func(document.Node)
	read = func(value document.Node) {
		for _, member := range value.Members() {
			read(member.Value)
		}
		for _, element := range value.Elements() {
			read(element)
		}
		s.replace(entry.Field{Name: "env"}, value.Text(), func(v variable) string {
			switch {
			case v.source == fromEnvironment && !v.incidental:
				names = append(names, v.name)
			case v.source == fromUser && !followed[v.name]:
				followed[v.name] = true
				read(s.settings.inputs[v.name].Get("default"))
			}
			return ""
		})
	}
	read(s.Member.Value)
	return names
}

// Withhold deletes from our own environment the variables that the host would not give the child.
func (s *Server) Withhold(env map[string]string) {
	inherits := func(name, _ string) bool { return !slices.Contains(s.removed, name) }
	switch s.settings.Host {
	case Gemini:
		inherits = s.geminiInherits(env["GITHUB_SHA"] != "" || env["SURFACE"] == "Github")
	case ClaudeDesktop:
		inherits = func(name, _ string) bool { return isBasic(name) }
	case Codex:
		inherits = func(name, _ string) bool {
			return runtime.GOOS == "windows" || isBasic(name) || slices.Contains(s.passed, name) ||
				slices.Contains([]string{"LANG", "LC_ALL", "TMPDIR", "TZ", "__CF_USER_TEXT_ENCODING"}, name)
		}
	default:
	}
	maps.DeleteFunc(env, func(name, value string) bool { return !inherits(name, value) })
}

// isBasic reports whether a variable is one of the few that every host hands on.
func isBasic(name string) bool {
	switch strings.ToUpper(name) {
	case "HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER":
		return true
	case "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMFILES",
		"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE":
		return runtime.GOOS == "windows"
	}
	return false
}

// geminiInherits withholds what looks like a secret, and in GitHub Actions all that is not listed.
func (s *Server) geminiInherits(inActions bool) func(name, value string) bool {
	listed := func(key, name string) bool {
		names, _ := s.settings.Document.Root().Get("security", "environmentVariableRedaction", key).Strings()
		return slices.ContainsFunc(names, func(one string) bool { return strings.EqualFold(one, name) })
	}
	return func(name, value string) bool {
		switch name = strings.ToUpper(name); {
		case strings.HasPrefix(name, "GEMINI_CLI_"):
			return true
		case secret.Certain(value) != nil:
			return false
		case strings.HasPrefix(name, "GIT_CONFIG_"), listed("allowed", name):
			return true
		case listed("blocked", name):
			return false
		}
		return isBasic(name) || name == "LANG" || name == "TMPDIR" || name == "COLORTERM" || !inActions && !isSecretToGemini(name)
	}
}

func isSecretToGemini(name string) bool {
	switch name {
	case "AWS_DEFAULT_REGION", "AZURE_CLIENT_ID", "AZURE_TENANT_ID", "CLIENT_ID", "CONNECTION_STRING", "DATABASE_URL", "DB_URI",
		"FIREBASE_PROJECT_ID", "GOOGLE_CLOUD_ACCOUNT", "GOOGLE_CLOUD_PROJECT", "SLACK_WEBHOOK_URL", "TWILIO_ACCOUNT_SID":
		return true
	}
	words := []string{"AUTH", "CERT", "CREDENTIAL", "CREDS", "KEY", "PASSWD", "PASSWORD", "PRIVATE", "SECRET", "TOKEN"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
