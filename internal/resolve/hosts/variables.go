package hosts

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"mcpbus/internal/resolve/entry"
)

// source is where a variable's value comes from.
type source int

const (
	fromEnvironment source = iota
	fromEditor             // a folder or separator that the editor knows
	fromUser               // an input, or something else that only a running editor could answer
	fromFile               // the text of a file
	fromNowhere            // looks like a variable, but the host leaves it as text
)

// variable is a reference in a text, in any host's syntax.
type variable struct {
	source
	written, name string
	fallback      *string
	folder        string // the NAME of ${workspaceFolder:NAME}
	// incidental marks a dollar that may be part of a password, so that no message repeats what follows it.
	incidental bool
}

var (
	braced       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([^{}]+)\}`) })
	shellLike    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(?:(\w+)|\{(\w+(?::-[^{}]*)?)\})`) })
	openCodeLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(?:env|file):[^}]+\}|\$\{\w+\}`) })
	bareVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\s=:/])\$([A-Z]+_[A-Z0-9_]+|HOME|PWD|TOKEN)\b`)
	})
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })
)

func isVariableName(name string) bool { return variableName().MatchString(name) }

// replace returns a field's text with each variable replaced, in one pass.
func (s *Server) replace(field entry.Field, text string, value func(variable) string) string {
	if !strings.ContainsAny(text, "${") || s.settings.agent && field.Name != "env" && field.Name != "headers" {
		return text
	}
	pattern := braced
	switch s.settings.Host {
	case Gemini:
		pattern = shellLike
	case OpenCode:
		pattern = openCodeLike
	}
	var out strings.Builder
	at := 0
	for _, match := range pattern().FindAllStringIndex(text, -1) {
		v := s.classify(field, text[match[0]:match[1]])
		if bare := !strings.HasSuffix(v.written, "}"); bare {
			inWord := match[0] > 0 && isVariableName("_"+text[match[0]-1:match[0]])
			v.incidental = inWord || v.name != strings.ToUpper(v.name) || !isVariableName(v.name)
		}
		out.WriteString(text[at:match[0]])
		out.WriteString(value(v))
		at = match[1]
	}
	return out.String() + text[at:]
}

func (s *Server) classify(field entry.Field, written string) variable {
	v := variable{source: fromNowhere, written: written, name: strings.Trim(written, "${}")}
	host := s.settings.Host
	_, generated := s.headerVars[field.Key]
	prefix, rest, prefixed := strings.Cut(v.name, ":")
	switch {
	case host == Gemini, generated && field.Name == "headers":
		v.source, v.name = fromEnvironment, prefix
		if prefixed {
			v.fallback = new(strings.TrimPrefix(rest, "-"))
		}
	case host != VSCode && host != Cursor && host != OpenCode:
	case prefixed && prefix == "env":
		v.source, v.name = fromEnvironment, rest
	case host == OpenCode:
		if prefixed {
			v.source, v.name = fromFile, rest
		}
	case isEditorVariable(prefix):
		v.source, v.name, v.folder = fromEditor, prefix, rest
	case host == VSCode && prefixed && prefix == "input":
		v.source, v.name = fromUser, rest
	case host == VSCode && prefixed && (prefix == "config" || prefix == "command"):
		v.source = fromUser
	}
	return v
}

func isEditorVariable(name string) bool {
	switch name {
	case "workspaceFolder", "workspaceRoot", "cwd", "workspaceFolderBasename", "userHome", "pathSeparator", "/":
		return true
	}
	return false
}

// respell writes a field's variables as Claude Code would, and warns of those that the host will not fill.
func (s *Server) respell(field entry.Field, text string) string {
	warned := false
	warn := func(variable, message, fix string) {
		if !warned && len(s.Problems) < maxWarnings {
			warned = true
			s.Problems = append(s.Problems, entry.Problem{
				Rule: entry.RuleVariableSyntax, Position: field.In(s.Node).Position(),
				Subject: entry.Subject(field, variable), Message: message, Fix: fix,
			})
		}
	}
	s.checkShellSyntax(field, text, warn)
	return s.replace(field, text, func(v variable) string {
		name := strings.ReplaceAll(entry.Normalize(v.name), "-", "_")
		switch {
		case v.source == fromNowhere:
			// In an argument it may be meant for a shell.
			if name, _, _ := strings.Cut(strings.TrimPrefix(v.name, "env:"), ":"); isVariableName(name) && (field.Name != "args" || text == v.written) {
				warn(name, fmt.Sprintf("%s holds ${%s}, which %s does not expand", field, name, s.settings.Host), s.howToPass(name))
			}
			return v.written
		case v.source == fromEditor && (v.name == "/" || v.name == "pathSeparator"):
			return "/"
		case v.source == fromUser:
			if strings.HasPrefix(v.written, "${input:") && !s.settings.inputs[v.name].Exists() {
				warn(v.written, fmt.Sprintf("%s uses %s, which is not declared", field, v.written), `add it to "inputs"`)
			}
			name = "input_" + name
		case v.source == fromFile:
			name = "file_" + name
		case v.fallback != nil:
			name += ":-" + *v.fallback
		}
		if name == "" || name[0] <= '9' {
			name = "_" + name
		}
		return "${" + name + "}"
	})
}

// checkShellSyntax warns of $NAME and ~, which only a shell and a few hosts expand.
func (s *Server) checkShellSyntax(field entry.Field, text string, warn func(variable, message, fix string)) {
	if !strings.ContainsAny(text, "$~") || field.Name == "args" && entry.IsShell(s.written.Command) {
		return
	}
	host := s.settings.Host
	if match := bareVariable().FindStringSubmatch(text); match != nil && host != Gemini {
		warn("$"+match[1], fmt.Sprintf("%s holds $%s, which %s does not expand", field, match[1], host), s.howToPass(match[1]))
	}
	if (text == "~" || strings.HasPrefix(text, "~/")) && field.Name != "headers" && (host != VSCode || field.Name == "env") {
		warn("~", fmt.Sprintf("%s holds ~, which %s does not expand", field, host), "write the whole path")
	}
}

func (s *Server) howToPass(name string) string {
	switch s.settings.Host {
	case VSCode, Cursor:
		return "write ${env:" + name + "}"
	case OpenCode:
		return "write {env:" + name + "}"
	case Codex:
		return `name the variable in "env_vars", "env_http_headers" or "bearer_token_env_var"`
	}
	return "write the value out"
}
