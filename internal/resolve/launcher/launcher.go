// Package launcher reads a server's command line to learn which package npx, uvx, docker run and their
// like would fetch and run. It runs nothing.
package launcher

import (
	"fmt"
	"slices"
	"strings"
)

// Launch is what a launcher's command line asks for.
type Launch struct {
	Program  string    // the launcher, such as "npx"
	Packages []Package // what it fetches, as far as can be told
	// Doubt says what could make it run something other than Packages[0]. It quotes no argument's value.
	Doubt string
	// Guessed is set when an unknown flag may have taken the operand as its value, so Packages may be wrong.
	Guessed bool

	added []int // the indexes in argv of the packages that are only installed beside the one that runs
}

// Parse reads argv, looking through a plain `cmd /c`. It reports false if argv starts no known launcher.
func Parse(argv []string) (Launch, bool) {
	var l Launch
	start := 0
	if len(argv) > 2 && Program(argv[0]) == "cmd" && strings.EqualFold(argv[1], "/c") {
		start = 2
		if slices.ContainsFunc(argv, func(word string) bool { return strings.ContainsAny(word, "&|<>^%!\"$\r\n") }) {
			l.doubt("cmd reads its arguments as a shell line")
		}
	}
	if len(argv) == 0 {
		return l, false
	}
	l.Program = Program(argv[start])
	t, used, preceded, ok := findTool(l.Program, argv[start+1:])
	if !ok {
		return Launch{}, false
	}
	if !isInstalled(argv[0]) || !isInstalled(argv[start]) {
		l.doubt("the launcher is named by a path, so it could be any program")
	}
	if preceded {
		l.doubt("arguments before %s's subcommand could change what it runs", l.Program)
	}
	l.readArguments(t, argv, start+1+used)
	return l, true
}

func (l *Launch) readArguments(t tool, argv []string, at int) {
	add := func(spec string) {
		p := parsePackage(t.registry, spec)
		p.Arg = at
		l.Packages = append(l.Packages, p)
	}
	from := ""
	for ; at < len(argv) && strings.HasPrefix(argv[at], "-"); at++ {
		if argv[at] == "--" {
			at, t.flagsFollow = at+1, false
			break
		}
		flag, value, inline := strings.Cut(argv[at], "=")
		if listed(t.switches, flag) && (!inline || value == "true") {
			continue
		}
		if !listed(t.valued, flag) && !listed(t.from, flag) && !listed(t.with, flag) {
			l.doubt("the flag %.40s could change what %s runs", flag, l.Program)
			switch {
			case inline, listed(t.riskySwitches, flag):
			case listed(t.riskyValued, flag):
				at++
			default:
				l.Guessed = true
			}
			continue
		}
		if !inline && at+1 < len(argv) {
			at++
			value = argv[at]
		}
		switch {
		case listed(t.from, flag):
			from = flag
			add(value)
		case listed(t.with, flag):
			l.doubt("the flag %s adds another package", flag)
			l.added = append(l.added, at)
			add(value)
		case t.registry == Image && (flag == "-e" || flag == "--env") && decidesWhatRuns(value),
			t.registry != Image && strings.ContainsFunc(value, isPathOrVariable), t.registry == NPM && strings.HasPrefix(value, "-"):
			l.doubt("the value of %s could change what %s runs", flag, l.Program)
		}
	}
	switch {
	case at >= len(argv):
		l.doubt("it names no package")
		return
	case from == "":
		add(argv[at])
	case len(l.Packages) > 1 || l.Packages[0].Name != CanonicalName(t.registry, argv[at]):
		l.doubt("with %s, %s can run any program", from, l.Program)
	}
	if l.Packages[0].Name == "" {
		l.doubt("the package is not a plain name in a registry")
	}
	for _, word := range argv[at+1:] {
		if !t.flagsFollow || word == "--" {
			break
		}
		if strings.HasPrefix(word, "-") || strings.Contains(word, "${") {
			l.doubt("%s also reads flags after the package, up to --", l.Program)
		}
	}
}

// decidesWhatRuns reports whether a container's NAME=VALUE, or a NAME whose value it inherits, can make it run other code.
func decidesWhatRuns(assignment string) bool {
	name, value, given := strings.Cut(assignment, "=")
	if !given {
		value = "${" + name + "}"
	}
	// For NAME*, Podman hands on every variable that starts so.
	return strings.ContainsAny(name, "$*") || name == "PATH" || LoadsCode(name, value)
}

func isPathOrVariable(r rune) bool { return r == '/' || r == '\\' || r == '$' }

func (l *Launch) doubt(format string, args ...any) {
	if l.Doubt == "" {
		l.Doubt = fmt.Sprintf(format, args...)
	}
}

// Mentioned returns every package that argv might fetch, for a deny rule. Where Parse is sure, that is its
// answer. Otherwise it is each word after a launcher's name, inside shell lines and flag values too.
func Mentioned(argv []string) []Package {
	if l, ok := Parse(argv); ok && l.Doubt == "" {
		return l.Packages
	}
	var packages []Package
	var registries []Registry
	unquoted := strings.NewReplacer(`"`, "", "'", "", "^", "")
	for at, argument := range argv {
		for word := range strings.FieldsFuncSeq(unquoted.Replace(argument), func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()`,", r) }) {
			if registry := registryOf(Program(word)); registry != "" && !slices.Contains(registries, registry) {
				registries = append(registries, registry)
			}
			if strings.HasPrefix(word, "-") {
				_, word, _ = strings.Cut(word, "=")
			}
			if _, aliased, ok := strings.Cut(word, "npm:"); ok {
				word = aliased
			}
			for _, registry := range registries {
				spec, _, variable := strings.Cut(strings.TrimPrefix(word, "docker://"), "$")
				if variable {
					spec = strings.TrimRight(spec, "@:=")
				}
				if p := parsePackage(registry, spec); p.Name != "" {
					p.Arg, p.Exact = at, p.Exact && !variable
					packages = append(packages, p)
				}
			}
		}
	}
	return packages
}

func registryOf(program string) Registry {
	switch program {
	case "npx", "pnpx", "bunx", "npm", "pnpm", "yarn", "bun", "deno":
		return NPM
	case "uvx", "uv", "pipx", "pip", "pip3":
		return PyPI
	case "docker", "podman", "nerdctl":
		return Image
	}
	return ""
}

// Program returns a command's bare name: no folder, no Windows suffix, in lower case.
func Program(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	for _, suffix := range [...]string{".exe", ".cmd", ".bat", ".ps1"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// isInstalled reports whether command is found on PATH or lies in a folder that only an installer writes.
func isInstalled(command string) bool {
	switch command[:strings.LastIndexAny(command, `/\`)+1] {
	case "", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", `C:\Program Files\nodejs\`:
		return true
	}
	return false
}
