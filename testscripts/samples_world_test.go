//go:build unix

package testscripts

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

// sampleHome is a home folder with a project in it.
type sampleHome string

func newSampleHome(t *testing.T) sampleHome {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return sampleHome(home)
}

// place returns where a file of the samples goes, and makes its folder.
func (h sampleHome) place(t *testing.T, name string) string {
	path := filepath.Join(string(h), "project", name)
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		path = filepath.Join(string(h), rest)
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (h sampleHome) write(t *testing.T, name, text string) {
	mode := os.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		mode = 0o700
	}
	must(t, os.WriteFile(h.place(t, name), []byte(text), mode))
}

// run returns what a command prints in the project, with the paths of this machine replaced.
func (h sampleHome) run(t *testing.T, env []string, args ...string) (string, error) {
	program, err := exec.LookPath("mcpbus")
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, args[0], args[1:]...)
	shell.Dir, shell.WaitDelay, shell.SysProcAttr = filepath.Dir(h.place(t, "any")), time.Second, &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGTERM) }
	shell.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + string(h), "MCPBUS_HOME=" + h.place(t, "~/.mcpbus"), "GORACE=" + os.Getenv("GORACE")}, env...)
	output, err := shell.CombinedOutput()
	return strings.NewReplacer(string(h), "/home/me", filepath.Dir(program), "/home/me/go/bin").Replace(string(output)), err
}

// world stands in for the servers, programs and files that the samples name. testdata/world.txtar holds its files,
// and testdata/samples.txtar what single samples need.
type world struct {
	files   []txtar.File
	scripts map[string]string
	used    sync.Map // the names of scripts
	origin  string   // stands in for https://mcp.example.com
	offline []string // variables that send any request for another machine to a proxy, which fails the test
}

func newWorld(t *testing.T) *world {
	files, err := txtar.ParseFile("testdata/world.txtar")
	must(t, err)
	scripts, err := txtar.ParseFile("testdata/samples.txtar")
	must(t, err)
	w := &world{files: append(files.Files, txtar.File{Name: "nightly.pem", Data: newPrivateKey()}), scripts: map[string]string{}}
	for i, file := range w.files {
		if filepath.Ext(file.Name) == ".mcpb" {
			w.files[i].Data = zipped([]txtar.File{{Name: "manifest.json", Data: file.Data}})
		}
	}
	for _, script := range scripts.Files {
		for name := range strings.SplitSeq(script.Name, " | ") {
			w.scripts[name] = string(script.Data)
		}
	}
	t.Cleanup(func() {
		for name := range w.scripts {
			if _, used := w.used.Load(name); !used && !t.Failed() && !strings.Contains(flag.Lookup("test.run").Value.String(), "/") {
				t.Errorf("testdata/samples.txtar has %q, which no sample needs", name)
			}
		}
	})
	w.offline = offlineVariables(t)
	w.startRemote(t)
	return w
}

// offlineVariables name a proxy that fails the test.
func offlineVariables(t *testing.T) []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		t.Errorf("a sample reached for %s", r.Host)
		reply.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return []string{"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL}
}

// startRemote starts the one remote server, behind a login.
func (w *world) startRemote(t *testing.T) {
	server := exec.CommandContext(t.Context(), "mock", "-serve", "http", "-answers", w.furnish(t).place(t, "~/answers/tools.json"))
	stdout, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	upstream, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	issuer := newMockIssuer(false, t.Cleanup)
	issuer.settings["upstream"] = strings.TrimSpace(upstream)
	issuer.clients["1601.8899"], issuer.clients["nightly"] = mockClient{}, mockClient{method: "private_key_jwt"}
	w.origin = issuer.origin
}

func (w *world) furnish(t *testing.T) sampleHome {
	home := newSampleHome(t)
	// A file that is being written can't be run, and a child of another test would hold it so for a moment.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for _, file := range w.files {
		home.write(t, file.Name, string(file.Data))
	}
	return home
}

func (w *world) script(name string) (string, bool) {
	w.used.Store(name, true)
	script, ok := w.scripts[name]
	return script, ok
}

// samplePort matches a fixed port, which another program may hold.
var samplePort = regexp.MustCompile(`(--callback-port |--http |127\.0\.0\.1:)\d+`)

// run runs a script with bash in a fresh copy of the world, and requires that it succeeds.
func (w *world) run(t *testing.T, name, script, sample string) string {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	home := w.furnish(t)
	home.write(t, "~/sample", sample)
	free := httptest.NewServer(nil)
	free.Close()
	script = samplePort.ReplaceAllString(script, "${1}"+free.URL[strings.LastIndex(free.URL, ":")+1:])
	script = strings.NewReplacer("https://mcp.example.com", w.origin, " /tmp/", ` "$HOME"/`).Replace(script)
	output, err := home.run(t, append([]string{"REMOTE=" + w.origin}, w.offline...), "bash", "-c", ". ~/prelude\n"+script)
	if err != nil {
		t.Errorf("%s: %v\n%s", name, err, output)
	}
	return output
}

// sampleFailure matches a line whose comment gives its exit code.
var sampleFailure = regexp.MustCompile(`(?m)^(.*?) +# .*\bexits (\d+).*$`)

// runShell runs an sh block, or the examples of a command.
func (w *world) runShell(t *testing.T, name, block string) {
	before, _ := w.script("before " + name)
	w.run(t, name, before+sampleFailure.ReplaceAllString(block, `status=0; $1 || status=$$?; test $$status = $2`), "")
}

// runShown checks a block of input or output with the script that is written for it.
func (w *world) runShown(t *testing.T, name, language, block string) {
	if script, ok := w.script("takes " + name); ok {
		w.run(t, name, script, block)
		return
	}
	script, ok := w.script("prints " + name)
	if !ok {
		t.Errorf("%s: nothing runs the %s block; see docs/development.md", name, language)
		return
	}
	if language == "json" {
		var compact bytes.Buffer
		must(t, json.Compact(&compact, []byte(block)))
		block = fmt.Sprintln(&compact)
	}
	if got := w.run(t, name, script, ""); !sampleMatches(block, got) {
		t.Errorf("%s: the %s block should now be:\n%s", name, language, got)
	}
}

// runsElsewhere reports whether a block is left to a file that needs more than Go. That file must take it from
// its page with .ci/sample, or else have each of its commands.
func (w *world) runsElsewhere(t *testing.T, name, block string) bool {
	entry, ok := w.script("elsewhere " + name)
	if !ok {
		return false
	}
	path, only, _ := strings.Cut(strings.TrimSpace(entry), "\n")
	if !strings.HasPrefix(block, only) {
		return false
	}
	text, err := os.ReadFile(filepath.Join("..", path))
	must(t, err)
	if page, heading, _ := strings.Cut(name, ": "); !strings.Contains(string(text), page+" '"+heading+"'") {
		for line := range strings.Lines(block) {
			if command, _, _ := strings.Cut(line, "#"); !strings.Contains(string(text), strings.TrimSpace(command)) {
				t.Errorf("%s: %s doesn't run %s", name, path, command)
				break
			}
		}
	}
	return true
}
