package auth

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zalando/go-keyring"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

type memoryKeyring struct {
	items map[string]string
	reads int
}

func (k *memoryKeyring) Get(_ context.Context, item string) (string, error) {
	k.reads++
	if value, ok := k.items[item]; ok {
		return value, nil
	}
	return "", keyring.ErrNotFound
}

func (k *memoryKeyring) Set(_ context.Context, item, value string) error {
	k.items[item] = value
	return nil
}

func (k *memoryKeyring) Delete(_ context.Context, item string) error {
	delete(k.items, item)
	return nil
}

// world stands in for the network: a server that takes one token, and its issuer.
type world struct {
	store    *Store
	keyring  *memoryKeyring
	issued   int
	closed   bool   // the server takes no token at all
	lastSeen string // the Authorization header of the last request
	onToken  func(*http.Request)
}

func newWorld(t *testing.T) *world {
	w := &world{keyring: &memoryKeyring{items: map[string]string{}}}
	w.store = &Store{Dirs: disk.Dirs{Data: disk.Dir(t.TempDir()), Cache: disk.Dir(t.TempDir())}, Keyring: w.keyring}
	return w
}

// token is longer than an item of any system's keyring may be.
func (w *world) token() string { return fmt.Sprint("token-", w.issued, strings.Repeat("x", 5000)) }

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := http.StatusNotFound, ""
	w.lastSeen = r.Header.Get("Authorization")
	switch r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		status, body = http.StatusOK, `{"issuer":"https://a.test","token_endpoint":"https://a.test/token"}`
	case "/token":
		w.issued++
		if w.onToken != nil {
			w.onToken(r)
		}
		status, body = http.StatusOK, `{"access_token":"`+w.token()+`","expires_in":3600}`
	case "/mcp":
		status = http.StatusUnauthorized
		if w.lastSeen == "Bearer "+w.token() && !w.closed {
			status = http.StatusOK
		}
	}
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, r.Context().Err()
}

// account returns what a new process would have.
func (w *world) account() *Account {
	same := func(text string) string { return text }
	none := func(context.Context) (http.Header, error) { return nil, nil }
	return w.store.Account(Server{Name: "a", URL: "https://a.test/mcp", Headers: none, Command: same, Redact: same, Learn: func(...string) {}}, w)
}

func (w *world) login(t *testing.T) Status {
	t.Helper()
	status, err := w.account().Login(t.Context(), LoginOptions{Choices: Choices{ClientID: "c", ClientCredentials: true}, ClientSecret: "hush"})
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func get(ctx context.Context, a *Account, address string) error {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	response, err := a.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestALoginSealedInFormat1StillOpens(t *testing.T) {
	const stored = `{"version":1,"id":"R7J2444HZ35XPPC477MDKY3EEE","server":"https://a.test/mcp",
		"issuer":{"url":"https://a.test","tokenEndpoint":"https://a.test/token"},
		"client":{"id":"c","source":"configured","authMethod":"client_secret_basic"},"resource":"https://a.test/mcp",
		"choices":{"clientId":"c","clientCredentials":true},"obtainedAt":"2027-01-02T13:23:13.361985018Z",
		"sealed":"dD4uhlcnJ0kNM25YBVXKgEJM0/ibLPqopSF1uMH1ndu9KoY855i07R4O/o4t0KEoA10keiZvd+1doaCHoHLXknnYQEwWiL3M+EyI2rv/X+DZ",
		"keyringItem":"a.test R7J2444HZ35XPPC477MDKY3EEE"}`
	w := newWorld(t)
	w.keyring.items["a.test R7J2444HZ35XPPC477MDKY3EEE"] = "970e8407d20bbd6aff23ab677803d3ef76cea596953a1d834269a76858904ea5"
	path, _ := w.store.Dirs.Data.Path("auth", "f654cbad294eba2e9e30c42e42c86806.json")
	if err := disk.Write(path, []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	if token, err := w.account().Token(t.Context()); token != "sample-access" {
		t.Errorf("got %q, %v", token, err)
	}
}

func TestKeyringLoginLeavesNoSecretOnDisk(t *testing.T) {
	w := newWorld(t)
	w.login(t)
	status := w.login(t)
	if status.Store != StoreKeyring || len(w.keyring.items) != 1 {
		t.Fatalf("store %q, with %d items", status.Store, len(w.keyring.items))
	}
	w.issued++ // the server stops taking the token
	w.keyring.reads = 0
	account := w.account()
	for range 3 {
		if err := get(t.Context(), account, "https://a.test/mcp"); err != nil {
			t.Fatal(err)
		}
	}
	if w.keyring.reads != 1 {
		t.Errorf("one process read the keyring %d times", w.keyring.reads)
	}
	if token, err := w.account().Token(t.Context()); token != w.token() {
		t.Errorf("the renewed token wasn't stored: %v", err)
	}
	if text, _ := os.ReadFile(status.Path); len(text) == 0 || bytes.Contains(text, []byte("token-")) || bytes.Contains(text, []byte("hush")) {
		t.Errorf("the file holds %s", text)
	}
	if _, err := w.account().Logout(t.Context()); err != nil || len(w.keyring.items) > 0 {
		t.Errorf("logout left %d items: %v", len(w.keyring.items), err)
	}
}

func TestSealedSecretsAreTiedToTheirIssuer(t *testing.T) {
	w := newWorld(t)
	path := w.login(t).Path
	text, _ := os.ReadFile(path)
	if err := os.WriteFile(path, bytes.ReplaceAll(text, []byte("a.test/token"), []byte("b.test/token")), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := w.account().Token(t.Context()); !fault.HasCode(err, "login_damaged") {
		t.Errorf("got %v", err)
	}
}

func TestTokenStaysWithItsOrigin(t *testing.T) {
	w := newWorld(t)
	w.login(t)
	for address, want := range map[string]bool{
		"https://A.test:443/other": true, "http://a.test/x": false, "https://a.test:8443/x": false, "https://sub.a.test/x": false,
	} {
		if err := get(t.Context(), w.account(), address); err != nil || (w.lastSeen != "") != want {
			t.Errorf("%s: token sent is not %v (%v)", address, want, err)
		}
	}
}

func TestRunningProcessSeesLoginAndLogout(t *testing.T) {
	w := newWorld(t)
	running := w.account()
	if err := get(t.Context(), running, "https://a.test/mcp"); !fault.HasCode(err, "login_required") || running.LoginID() != "" || w.keyring.reads > 0 {
		t.Fatalf("before login: %v", err)
	}
	w.login(t)
	id := running.LoginID()
	w.issued++
	if err := get(t.Context(), running, "https://a.test/mcp"); err != nil || id == "" || running.LoginID() != id {
		t.Fatalf("after login and refresh: %v, id %q then %q", err, id, running.LoginID())
	}
	if _, err := w.account().Logout(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := get(t.Context(), running, "https://a.test/mcp"); !fault.HasCode(err, "login_required") || w.lastSeen != "" {
		t.Fatalf("after logout: %v", err)
	}
}

func TestRefusalLapsesAfterFifteenMinutes(t *testing.T) {
	w := newWorld(t)
	synctest.Test(t, func(t *testing.T) {
		_ = get(t.Context(), w.account(), "https://a.test/mcp")
		time.Sleep(14 * time.Minute)
		if w.account().RecentRefusal() == nil {
			t.Error("forgotten too soon")
		}
		time.Sleep(time.Minute)
		if err := w.account().RecentRefusal(); err != nil {
			t.Error(err)
		}
	})
}

func TestTokenIsRenewedShortlyBeforeItExpires(t *testing.T) {
	w := newWorld(t)
	synctest.Test(t, func(t *testing.T) {
		w.login(t)
		for i, wait := range []time.Duration{59 * time.Minute, 45 * time.Second} {
			time.Sleep(wait)
			if _, err := w.account().Token(t.Context()); err != nil || w.issued != i+1 {
				t.Errorf("%d tokens issued, want %d (%v)", w.issued, i+1, err)
			}
		}
	})
}

func TestInterruptedRefreshIsStillStored(t *testing.T) {
	w := newWorld(t)
	w.login(t)
	w.issued++
	ctx, interrupt := context.WithCancel(t.Context())
	w.onToken = func(*http.Request) { interrupt() }
	if err := get(ctx, w.account(), "https://a.test/mcp"); err == nil {
		t.Error("the request went on")
	}
	if token, err := w.account().Token(t.Context()); token != w.token() {
		t.Errorf("the new token was lost: %v", err)
	}
}

func TestSilentKeyringIsGivenUpOn(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unused:")
	synctest.Test(t, func(t *testing.T) {
		_, err := systemKeyring{patience: time.Second}.ask(t.Context(), func() (string, error) {
			<-t.Context().Done()
			return "", nil
		})
		if err == nil || !strings.Contains(err.Error(), "no answer in 1s") {
			t.Errorf("got %v", err)
		}
	})
}

func TestServerThatTakesNoTokenCausesOneRefresh(t *testing.T) {
	w := newWorld(t)
	w.login(t)
	w.closed = true
	account := w.account()
	for range 5 {
		if err := get(t.Context(), account, "https://a.test/mcp"); !fault.HasCode(err, "login_rejected") {
			t.Fatal(err)
		}
	}
	if w.issued != 2 {
		t.Errorf("%d tokens were issued", w.issued)
	}
}
