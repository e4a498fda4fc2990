// Package testscripts runs the .txtar scripts of this folder against the program, as a user would.
package testscripts

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpbus/cmd"
)

// programs are on each script's PATH. The files of this package add the servers that scripts talk to.
var programs = map[string]func(){
	"mcpbus": func() { os.Exit(cmd.Main(os.Getenv("TEST_MANAGED_DIR"))) },
}

// commands are the scripts' own verbs. The files of this package add more.
var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"exits": exits,
}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

func TestScripts(t *testing.T) { runScripts(t, ".") }

// runScripts gives each script a home ($WORK/home) and a managed folder ($WORK/managed) of its own.
func runScripts(t *testing.T, dir string, setups ...func(*testscript.Env) error) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		Cmds:                commands,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			env.Setenv("MCPBUS_HOME", filepath.Join(home, "mcpbus"))
			env.Setenv("TEST_MANAGED_DIR", filepath.Join(env.WorkDir, "managed"))
			for _, setup := range setups {
				if err := setup(env); err != nil {
					return err
				}
			}
			return os.MkdirAll(home, 0o700)
		},
	})
}

// exits runs a program and requires an exact exit code: exits CODE PROGRAM ARGS...
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// perScript holds what a verb has started, for each script.
type perScript[T any] struct{ values sync.Map }

func (p *perScript[T]) set(ts *testscript.TestScript, value *T) {
	p.values.Store(ts, value)
	ts.Defer(func() { p.values.Delete(ts) })
}

func (p *perScript[T]) of(ts *testscript.TestScript) *T {
	stored, _ := p.values.Load(ts)
	value, ok := stored.(*T)
	if !ok {
		ts.Fatalf("the script has not started one")
	}
	return value
}

// commandIn returns a command that a verb runs itself, in the script's folder and with the variables that matter to it.
func commandIn(ts *testscript.TestScript, name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir = ts.MkAbs(".")
	for name := range strings.FieldsSeq("PATH HOME USERPROFILE SYSTEMROOT TMPDIR WORK MCPBUS_HOME TEST_MANAGED_DIR GORACE GOCOVERDIR NODE_PATH NODE_OPTIONS") {
		command.Env = append(command.Env, name+"="+ts.Getenv(name))
	}
	return command
}
