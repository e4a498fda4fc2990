package web

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/google/shlex"
)

// BrowserChosen reports whether the user has named a browser in BROWSER.
func BrowserChosen() bool { return strings.TrimSpace(os.Getenv("BROWSER")) != "" }

// OpenBrowser starts BROWSER, or else the desktop's browser, on an http(s) address. It doesn't wait: the channel
// gets the command's outcome when it ends, which for some browsers is only when their window closes.
func OpenBrowser(address string) <-chan error {
	ended := make(chan error, 1)
	words, err := commandLine(address)
	if err != nil {
		ended <- err
		return ended
	}
	command := exec.Command(words[0], words[1:]...)
	command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "MCP_CLIENT_SECRET=") })
	if err := command.Start(); err != nil {
		ended <- err
		return ended
	}
	go func() {
		if err := command.Wait(); err != nil {
			ended <- fmt.Errorf("%s: %w", words[0], err)
		}
		close(ended)
	}()
	return ended
}

// commandLine returns the command that opens address. No shell is involved, so the address stays one argument.
func commandLine(address string) ([]string, error) {
	if u, err := url.Parse(address); err != nil || !IsPage(u) {
		return nil, fmt.Errorf("%q is not an http or https address", address)
	}
	switch {
	case BrowserChosen():
		return chosenCommand(os.Getenv("BROWSER"), address)
	case runtime.GOOS == "darwin":
		return []string{"open", address}, nil
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler", address}, nil
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open", address}, nil
	}
	return nil, errors.New("there is no display, and BROWSER is not set")
}

// chosenCommand reads BROWSER: a program's path as it stands, or quoted words, of which one may be %s.
func chosenCommand(setting, address string) ([]string, error) {
	if _, err := exec.LookPath(setting); err == nil {
		return []string{setting, address}, nil
	}
	words, err := shlex.Split(setting)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("BROWSER is not a command: %q", setting)
	}
	if at := slices.Index(words, "%s"); at > 0 {
		words[at] = address
		return words, nil
	}
	return append(words, address), nil
}
