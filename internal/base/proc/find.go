package proc

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Find returns the program that command names, for a child with that folder and environment.
func Find(command, dir string, environ []string) (string, error) {
	var candidates []string
	searchPath, onPath := pathOf(environ), filepath.Base(command) == command
	if onPath {
		for _, folder := range filepath.SplitList(searchPath) {
			candidates = append(candidates, filepath.Join(folder, command))
		}
	} else {
		candidates = []string{command}
	}
	var refused *fault.Error
	for _, candidate := range candidates {
		if !filepath.IsAbs(candidate) {
			candidate, _ = filepath.Abs(filepath.Join(dir, candidate))
		}
		// On Windows this tries each extension of PATHEXT, which finds shims such as npx.cmd.
		path, err := exec.LookPath(candidate)
		if err == nil {
			return path, nil
		}
		if info, statErr := os.Stat(candidate); refused == nil && statErr == nil && (!onPath || !info.IsDir()) {
			refused = fault.New(fault.Unreachable, "command_not_executable", "%s is not an executable file", candidate).
				WithHint("run chmod +x on it, or make its interpreter the command")
			if runtime.GOOS == "windows" {
				refused.Hints = []string{"its extension is not in PATHEXT: make its interpreter the command"}
			}
		}
	}
	if refused != nil {
		return "", refused
	}
	missing := fault.New(fault.Unreachable, "command_not_found", "command %q was not found in PATH (%s)", command, searchPath).
		WithHint("install it, or give its full path")
	switch {
	case strings.HasPrefix(command, "~"):
		missing.Message = "command " + command + " does not exist"
		missing.Hints = []string{"~ is not expanded: write ${HOME}"}
	case !onPath && filepath.IsAbs(command):
		missing.Message = "command " + command + " does not exist"
	case !onPath:
		missing.Message = "command " + command + " does not exist in " + dir
		missing.Hints = []string{"a relative path starts at the working folder, not at the config file"}
	}
	if program, rest, spaced := strings.Cut(strings.TrimSpace(command), " "); spaced {
		if _, err := Find(program, dir, environ); err == nil || filepath.Base(program) == program {
			missing.WithHint(`a command is never split at spaces: make %q the command and put %s in "args"`, program, rawjson.MustMarshal(strings.Fields(rest)))
		}
	}
	return "", missing
}

// pathOf returns the PATH in environ, where the last setting wins, or ours if it has none.
func pathOf(environ []string) string {
	path := os.Getenv("PATH")
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			path = value
		}
	}
	return path
}

// startError explains why the system would not run a file that exists.
func startError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Op != "chdir" {
		err = pathErr.Err
	}
	failure := fault.New(fault.Unreachable, "start_failed", "cannot run %s: %w", path, err)
	switch interpreter := Interpreter(path); {
	case errors.Is(err, syscall.ENOEXEC):
		failure.WithHint("it was built for another CPU or system than %s/%s, or is a script without a #! line", runtime.GOOS, runtime.GOARCH)
	case strings.HasSuffix(interpreter, "\r"):
		failure.WithHint("its #! line ends in a carriage return: save it with LF line endings")
	case errors.Is(err, fs.ErrNotExist) && interpreter != "":
		failure.WithHint("its interpreter, %s, is missing", interpreter)
	case errors.Is(err, fs.ErrNotExist):
		failure.WithHint("check that the working folder exists, and that the program was built for this system's C library")
	}
	return failure
}

// Interpreter returns what follows #! on the first line of a script, or "".
func Interpreter(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	line, _ := bufio.NewReader(file).ReadSlice('\n')
	if interpreter, ok := strings.CutPrefix(string(line), "#!"); ok {
		return strings.Trim(interpreter, " \n")
	}
	return ""
}
