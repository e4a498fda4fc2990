package doctor

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/settings"
)

const (
	searchTime = time.Minute // for all the starts that find out what a server lacks
	maxLacking = 4
)

// desktopEnv returns what an app has that no shell started. It keeps the variables that say where the configuration is.
func desktopEnv(own settings.Env) settings.Env {
	env := settings.Env{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	if runtime.GOOS == "darwin" {
		env["PATH"] = "/usr/bin:/bin:/usr/sbin:/sbin"
	}
	for name := range strings.FieldsSeq(`HOME USER LOGNAME SHELL TMPDIR SSH_AUTH_SOCK DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR
		DBUS_SESSION_BUS_ADDRESS CLAUDE_CONFIG_DIR CLAUDE_CODE_PLUGIN_CACHE_DIR`) {
		if value, set := own.Lookup(name); set {
			env.Set(name, value)
		}
	}
	return env
}

// checkAsHost resolves and starts the server as a desktop app would, and names what it then lacks.
func (e *exam) checkAsHost(ctx context.Context) {
	if runtime.GOOS == "windows" {
		e.add(hostEnvironment, Skip, "on Windows a desktop app has the same variables as a new shell")
		return
	}
	own := settings.ParseEnv(e.Environ)
	bare := desktopEnv(own)
	startWith := func(ctx context.Context, names []string) error {
		env := bare.With()
		for _, name := range names {
			env.Set(name, own.Get(name))
		}
		target, err := e.Target.Under(env.Environ())
		if err == nil {
			_, err = e.tryOut(ctx, target, target.StartupTimeout())
		}
		return err
	}
	began := time.Now()
	failure := e.failure(startWith(ctx, nil))
	took := time.Since(began)
	if failure == nil {
		e.warnOfShellVariables(bare, own)
		if !e.noted(hostEnvironment) {
			e.pass(hostEnvironment, "it also works with a desktop app's bare PATH and variables").took(took)
		}
		return
	}

	dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(own)), func(name string) bool { return bare[name] == own[name] })
	suspects := slices.DeleteFunc(slices.Clone(dropped), func(name string) bool {
		return name != "PATH" && (len(name) < 3 || !strings.Contains(failure.Message+failure.Stderr, name))
	})
	searching, stop := context.WithTimeout(ctx, searchTime)
	defer stop()
	works := func(names []string) bool { return startWith(searching, names) == nil }
	lacking := needed(suspects, works)
	if lacking == nil {
		lacking = needed(dropped, works)
	}
	if lacking != nil && failure.Kind != fault.Timeout && works(nil) {
		e.warn(hostEnvironment, "it failed once and then worked, in the same environment: %s", failure.Message).
			detail(lastLines(failure.Stderr, tailLines)...).fix("see whether it holds a port or a lock for a while after it ends")
		return
	}
	check := e.fail(hostEnvironment, "in a desktop app's environment, %s", failure.Message).
		fix(`give the entry full paths, and in its "env" or "headers" all that it needs`)
	if lacking != nil && searching.Err() == nil {
		check.detail(failure.Message).fix("%s", e.supply(lacking, bare)).Message =
			"a desktop app can't start it: it needs your shell's " + strings.Join(lacking, ", ")
	}
	check.took(took).detail(lastLines(e.redact(failure.Stderr), tailLines)...)
}

// needed returns a few of the names that are enough for works, by bisection, or nil if there are none such.
func needed(names []string, works func([]string) bool) []string {
	if len(names) == 0 || !works(names) {
		return nil
	}
	var found []string
	for len(names) > 0 && len(found) < maxLacking {
		last := sort.Search(len(names)-1, func(i int) bool { return works(slices.Concat(found, names[:i+1])) })
		found, names = append(found, names[last]), names[:last]
		if len(names) == 0 || works(found) {
			slices.Sort(found)
			return found
		}
	}
	return nil
}

// supply says how to give a host's child the variables that only a shell has.
func (e *exam) supply(lacking []string, bare settings.Env) string {
	var fixes []string
	if others := slices.DeleteFunc(slices.Clone(lacking), func(name string) bool { return name == "PATH" }); len(others) > 0 {
		fixes = append(fixes, "set "+strings.Join(others, ", ")+` in the "env" of ~/.claude/settings.json`)
	}
	if slices.Contains(lacking, "PATH") {
		fixes = append(fixes, e.supplyPath(bare))
	}
	return strings.Join(fixes, "; ")
}

func (e *exam) supplyPath(bare settings.Env) string {
	if e.entry.Type != entry.Stdio {
		return "give the programs of its headersHelper their full paths"
	}
	var fixes []string
	path, _ := proc.Find(e.entry.Command, e.Target.Dir(), e.Target.Environ())
	if _, err := proc.Find(e.entry.Command, e.Target.Dir(), bare.Environ()); err != nil {
		fixes = append(fixes, `write "command": `+strconv.Quote(path))
	}
	if name := interpreterOnPath(proc.Interpreter(path)); name != "" {
		if _, err := proc.Find(name, e.Target.Dir(), bare.Environ()); fault.HasCode(err, "command_not_found") {
			found, _ := proc.Find(name, e.Target.Dir(), e.Target.Environ())
			fixes = append(fixes, "for its interpreter, "+name+`, add "env": {"PATH": `+strconv.Quote(filepath.Dir(found)+":"+bare.Get("PATH"))+"}")
		}
	}
	if fixes == nil {
		return `set "PATH" in the entry's "env", with the folders of the programs that it runs`
	}
	return strings.Join(fixes, ", and ")
}

// warnOfShellVariables names what the entry takes from the shell. A server often starts without it, and fails its calls.
func (e *exam) warnOfShellVariables(bare, own settings.Env) {
	target, err := e.Target.Under(bare.Environ())
	if err != nil {
		return
	}
	for _, name := range e.variables() {
		if own.Get(name) != "" && target.Setting(name) == "" {
			e.warn(hostEnvironment, "the entry uses ${%s}, which only your shell sets", name).fix("%s", e.supply([]string{name}, bare))
		}
	}
}
