package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
)

// lint applies the rules about what a valid entry does. It reads each variable as its default.
func (r *report) lint(s *server) {
	if s.entry.Remote() {
		r.lintRemote(s)
		return
	}
	argv := s.entry.Argv()
	for i, word := range argv {
		argv[i] = entry.Expand(word, nil)
	}
	if len(argv) > 0 {
		r.lintShell(s, argv)
		r.lintPackages(s, argv)
		r.lintBridge(s, argv)
		r.lintArgumentURLs(s, argv)
		r.lintPrivilege(s, argv)
		r.lintEnv(s.name, s.entry.Env, s.at("env"))
		r.lintVariableTarget(s, "command", s.entry.Command)
	}
	if envFile := s.written.Get("envFile"); envFile.Exists() && r.gate.allowlist && s.otherHost {
		r.bypass(s.name, envFile, "envFile", "envFile can set variables that load other code", `set the variables in "env"`)
	}
}

// bypass reports a way around an allowlist, which the host compares only with commands and URLs.
func (r *report) bypass(server string, at document.Node, subject, what, fix string) {
	r.addAt(server, ruleBypass, at, subject, what+", which the allowlist doesn't see", fix+", or have the policy's owner list an exception")
}

// risk is a bypass under an allowlist, and otherwise a finding of the given rule.
func (r *report) risk(server, rule string, at document.Node, subject, what, fix string) {
	if r.gate.allowlist {
		r.bypass(server, at, subject, what, fix)
	} else {
		r.addAt(server, rule, at, subject, what, fix)
	}
}

func (s *server) argument(index int) document.Node {
	if index == 0 {
		return s.at("command")
	}
	return cmp.Or(s.at("args").Element(index-1), s.at(""))
}

func (r *report) lintRemote(s *server) {
	if s.entry.HeadersHelper != "" {
		r.risk(s.name, ruleHelper, s.at("headersHelper"), "headersHelper", "headersHelper runs a shell command on every connection", `use "headers" with a ${VARIABLE}, or "oauth"`)
	}
	address := entry.Expand(s.entry.URL, nil)
	r.lintPlainHTTP(s, address, "url", func() document.Node { return s.at("url") })
	r.lintDestination(s, address)
	_, authority, _ := strings.Cut(s.entry.URL, "://")
	authority, _, _ = strings.Cut(authority, "/")
	if strings.HasPrefix(s.entry.URL, "${") {
		authority = s.entry.URL
	}
	r.lintVariableTarget(s, "url", authority)
	// A URL without variables was parsed when its entry was read, and need not be parsed again.
	parses := !strings.Contains(s.entry.URL, "$") && !s.otherHost && len(s.problems) == 0
	if r.gate.active && !parses && address != "" && !strings.Contains(address, "${") && r.gate.policy.DeniesTargets(true) {
		if _, err := entry.ParseURL(address); err != nil {
			r.addAt(s.name, ruleBypass, s.at("url"), "url", "url does not parse, so no deny rule can be compared with it", "correct it")
		}
	}
}

func (r *report) lintPlainHTTP(s *server, address, what string, at func() document.Node) {
	if strings.HasPrefix(address, "https://") {
		return
	}
	// A variable in the port or the path leaves the host known.
	known, _, cut := strings.Cut(address, "${")
	if _, authority, _ := strings.Cut(known, "://"); cut && !strings.ContainsAny(authority, ":/") {
		return
	}
	if u, err := entry.ParseURL(known); err == nil && (u.Scheme == "http" || u.Scheme == "ws") && !web.IsLoopback(u.Host) {
		r.addAt(s.name, rulePlainHTTP, at(), secret.Redact(u.Host), fmt.Sprintf("%s reaches %s without TLS, so anyone on the way can read and change what is sent", what, secret.Redact(u.Host)),
			"use "+u.Scheme+"s://")
	}
}

// lintArgumentURLs reports a denied URL that is handed to a command which the policy doesn't take for a bridge.
func (r *report) lintArgumentURLs(s *server, argv []string) {
	if !r.gate.active || s.denied {
		return
	}
	start := len(r.found)
	for i, word := range argv {
		if _, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(word, "-") {
			word = value
		}
		if !strings.Contains(word, ":") || len(r.found)-start == maxPerEntry {
			continue
		}
		if rule := r.gate.policy.URLDenial(word); rule != "" {
			r.addAt(s.name, ruleBypass, s.argument(i), "", "the command is handed a URL that matches "+rule, "remove the server, or have the policy's owner list an exception")
		}
	}
}

// maxPerEntry bounds the findings of one rule in one entry, each of which costs a search for its position.
const maxPerEntry = 100

func (r *report) lintVariableTarget(s *server, key, text string) {
	if r.gate.active && !r.gate.allowlist && strings.Contains(text, "${") && !strings.HasPrefix(text, "${CLAUDE_") && r.gate.policy.DeniesTargets(key == "url") {
		r.addAt(s.name, ruleVariableTarget, s.at(key), key, fmt.Sprintf("a variable decides %s, so the denylist can't tell what it will be", key),
			"write it out, or use an allowlist")
	}
}

func (r *report) lintShell(s *server, argv []string) {
	program := launcher.Program(argv[0])
	if program == "cmd" && len(argv) > 1 {
		switch {
		case argv[1] == "C:/" || argv[1] == `C:\`:
			r.addAt(s.name, ruleWindows, s.argument(1), "/c path", "a shell has turned /c into a path, so cmd starts nothing", "write /c")
		case strings.EqualFold(argv[1], "/c") && !slices.ContainsFunc(argv, func(word string) bool { return strings.ContainsAny(word, "&|") }):
			r.addAt(s.name, ruleWindows, s.at("command"), "cmd /c", "cmd /c exists only on Windows, so the server fails for everyone else", "name the program itself, or keep this entry out of shared files")
			return
		}
	}
	if program == "env" || program == "wsl" {
		argv = argv[max(0, slices.IndexFunc(argv, func(word string) bool { return scriptFlags(launcher.Program(word)) != nil })):]
		program = launcher.Program(argv[0])
	}
	flags := scriptFlags(program)
	for _, word := range argv[1:] {
		bundled := len(flags) == 1 && strings.HasSuffix(program, "sh") && len(word) > 1 && word[0] == '-' && word[1] != '-' && strings.Contains(word, "c")
		if bundled || slices.Contains(flags, strings.ToLower(word)) {
			r.addAt(s.name, ruleShell, s.at("command"), program, fmt.Sprintf("%s runs a script from its arguments, which hides what is started", program),
				"name the program itself, or commit the script as a file")
			return
		}
		if strings.IndexAny(word, "-/") != 0 && program != "powershell" && program != "pwsh" {
			return
		}
	}
}

// scriptFlags returns the flags by which a program takes code from its command line.
func scriptFlags(program string) []string {
	switch program {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "${shell}", "python", "python3", "py":
		return []string{"-c"}
	case "cmd":
		return []string{"/c", "/k"}
	case "powershell", "pwsh":
		return []string{"-c", "-command", "-e", "-ec", "-enc", "-encodedcommand"}
	case "node", "bun":
		return []string{"-e", "--eval", "-p", "--print"}
	case "perl", "ruby":
		return []string{"-e"}
	}
	return nil
}

func (r *report) lintPackages(s *server, argv []string) {
	launch, ok := launcher.Parse(argv)
	// A script, or a command that a variable decides, may start npx too.
	if !ok || launch.Doubt != "" || launch.Packages[0].Registry == launcher.NPM {
		r.mayRunNPM.Store(true)
	}
	if !ok || launch.Guessed {
		return
	}
	for _, p := range launch.Packages[:min(len(launch.Packages), maxPerEntry)] {
		if p.Exact || strings.Contains(argv[p.Arg], "${") || slices.Contains(argv[:p.Arg], "--no-install") {
			continue
		}
		name, fix := secret.Redact(p.Name), "add the commit's hash"
		switch {
		case p.Name == "":
		case p.Registry == launcher.NPM:
			fix = "write " + name + "@VERSION"
		case p.Registry == launcher.PyPI:
			fix = "write " + name + "==VERSION"
		default:
			name = strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
			fix = "write " + name + "@sha256:DIGEST, or a version's tag"
		}
		r.addAt(s.name, ruleUnpinned, s.argument(p.Arg), launch.Program+" "+cmp.Or(name, "outside the registry"),
			fmt.Sprintf("%s runs %s at no fixed version, so its publisher can change what runs", launch.Program, cmp.Or(name, "a package from outside the registry")), fix)
	}
}

// lintEnv looks at the variables of a server, or of a settings file, which every server inherits.
func (r *report) lintEnv(server string, env map[string]string, object document.Node) {
	reported := 0
	for _, name := range slices.Sorted(maps.Keys(env)) {
		var what string
		switch value := env[name]; {
		case reported == maxPerEntry:
			return
		case value == "${"+name+"}":
			continue
		case disablesTLS(name, entry.Expand(value, nil)):
			r.tlsOff(server, cmp.Or(object.Member(name).Key, object).Position, name)
			reported++
			continue
		case !r.gate.allowlist && strings.HasSuffix(name, "PATH") && (strings.HasPrefix(value, "${__dirname}") || strings.HasPrefix(value, "${CLAUDE_PLUGIN_")):
			continue // the libraries that a bundle or a plugin ships
		case launcher.LoadsCode(name, value):
			what = name + " makes the program load code that its command doesn't name"
		case launcher.Redirects(name) && (r.gate.allowlist || strings.Contains(value, "://")):
			what = name + " can change which program or package a command runs"
		case server == "" && (name == "CLAUDE_CONFIG_DIR" || name == "CLAUDE_CODE_PLUGIN_CACHE_DIR"):
			what = name + " can make Claude Code load servers and plugins from another folder"
		default:
			continue
		}
		at := object
		if key := object.Member(name).Key; key.Exists() {
			at = key
		}
		r.risk(server, ruleLoader, at, name, what, "remove it")
		reported++
	}
}

// checkNpmrc reports the settings of a project by which npx would run other code under an allowed name.
func (r *report) checkNpmrc(f file) {
	if !r.gate.allowlist || !r.mayRunNPM.Load() && r.only == "" || !r.gate.policy.AllowsRegistry(launcher.NPM) {
		return
	}
	source, ok := r.readSource(f)
	if !ok {
		return
	}
	r.files++
	lines := strings.Split(strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(string(source)), "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSuffix(strings.Trim(key, " \t\"'"), "[]"), strings.Trim(value, " \t\"'/")
		redirects := strings.HasSuffix(key, "registry") && value != "https://registry.npmjs.org" || strings.ContainsAny(key, `$\`) ||
			slices.Contains([]string{"node-options", "script-shell", "package", "call", "cache", "prefix", "userconfig", "globalconfig", "tag", "proxy", "https-proxy"}, key)
		if redirects && strings.IndexAny(key, "#;") != 0 {
			r.add("", entry.Problem{
				Rule: ruleBypass, Position: document.Position{File: f.path, Line: i + 1, Column: 1},
				Message: "this setting can change what npx runs in this folder, which the allowlist doesn't see", Fix: "remove it, or have the policy's owner list an exception",
			})
		}
	}
}
