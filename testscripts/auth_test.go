package testscripts

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/zalando/go-keyring"

	"mcpbus/internal/base/web"
)

func init() {
	programs["browse"] = browse
	programs["pasting"] = pasting
	programs["mcpbus-keyring"] = withMockKeyring
	commands["loginfile"] = loginFile
	commands["newkey"] = newKey
}

// browse is a BROWSER whose user consents at once.
func browse() {
	cookies, _ := cookiejar.New(nil)
	settings, err := web.TLSFiles{CA: os.Getenv("PEM"), Cert: os.Getenv("PEM")}.Load()
	if err != nil {
		log.Fatal(err)
	}
	response, err := (&http.Client{Jar: cookies, Transport: web.NewTransport(settings)}).Get(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	_ = response.Body.Close()
	if response.Request.URL.Query().Has("client_id") {
		log.Fatal("stuck on the issuer's page")
	}
}

// pasting runs a login as someone would over SSH: it visits the page that the command prints, and types
// some junk and then the address that it was sent on to.
func pasting() {
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stdout = os.Stdout
	keyboard, _ := command.StdinPipe()
	screen, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		log.Fatal(err)
	}
	stayPut := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for lines := bufio.NewScanner(io.TeeReader(screen, os.Stderr)); lines.Scan(); {
		if line := lines.Text(); strings.Contains(line, "code_challenge=") {
			response, err := stayPut.Get(strings.TrimSpace(line))
			if err != nil {
				log.Fatal(err)
			}
			_ = response.Body.Close()
			_, _ = fmt.Fprintf(keyboard, "what now?\n %s\r\n", response.Header.Get("Location"))
		}
	}
	_ = command.Wait()
	os.Exit(command.ProcessState.ExitCode())
}

// withMockKeyring is mcpbus with a keyring that starts out empty, or that fails with $KEYRING_ERROR.
func withMockKeyring() {
	keyring.MockInit()
	if message := os.Getenv("KEYRING_ERROR"); message != "" {
		keyring.MockInitWithError(errors.New(message))
	}
	_ = os.Setenv("DBUS_SESSION_BUS_ADDRESS", "mock:")
	_ = os.Unsetenv("MCPBUS_HOME")
	programs["mcpbus"]()
}

// loginFile sets $LOGIN to the path of the only stored login, and prints its mode: loginfile
// Negated, it requires that there is none.
func loginFile(ts *testscript.TestScript, neg bool, _ []string) {
	found, err := filepath.Glob(filepath.Join(ts.Getenv("MCPBUS_HOME"), "auth", "*.json*"))
	ts.Check(err)
	if neg && len(found) == 0 {
		return
	}
	if neg || len(found) != 1 {
		ts.Fatalf("stored logins: %q", found)
	}
	info, err := os.Stat(found[0])
	ts.Check(err)
	ts.Setenv("LOGIN", found[0])
	_, _ = fmt.Fprintln(ts.Stdout(), info.Mode())
}

// newKey writes an EC private key as a Windows user might have it: after other blocks, with a BOM and CRLF.
func newKey(ts *testscript.TestScript, _ bool, args []string) {
	text := fmt.Sprintf("\ufeff%s%s", pem.EncodeToMemory(&pem.Block{Type: "EC PARAMETERS"}), newPrivateKey())
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
}

func newPrivateKey() []byte {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // neither call fails for this curve
	der, _ := x509.MarshalECPrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}
