package auth

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const formatVersion = 1

// The places in which a login's secrets can be kept.
const (
	StoreKeyring = "keyring"
	StoreFile    = "file"
)

// Store keeps logins, each in a private file of its own that is replaced atomically.
type Store struct {
	Dirs disk.Dirs
	// Keyring is nil where none may be used.
	Keyring Keyring
}

// NewStore returns the user's store. Attended says that someone is there to unlock a keyring.
func NewStore(dirs disk.Dirs, attended bool) *Store {
	switch {
	case os.Getenv("MCPBUS_HOME") != "":
		return &Store{Dirs: dirs}
	case attended:
		return &Store{dirs, systemKeyring{patience: time.Minute}}
	}
	return &Store{dirs, systemKeyring{patience: 3 * time.Second}}
}

// login is a stored login. One that has been shared is never changed, only replaced.
type login struct {
	Version int `json:"version"`
	// ID changes with each login, and not with a refresh.
	ID     string  `json:"id"`
	Server string  `json:"server"`
	Issuer binding `json:"issuer"`
	Client client  `json:"client"`

	Resource string `json:"resource,omitempty"`
	// Choices are the flags that the next login starts from.
	Choices Choices `json:"choices,omitzero"`

	Requested []string `json:"requestedScopes,omitempty"`
	SteppedUp []string `json:"steppedUpScopes,omitempty"` // those of Requested that a 403 asked for
	Granted   []string `json:"grantedScopes,omitempty"`

	ObtainedAt time.Time `json:"obtainedAt"`
	ExpiresAt  time.Time `json:"expiresAt,omitzero"`
	// Ended says why the issuer will no longer renew this login.
	Ended string `json:"ended,omitempty"`

	// A file holds either Secrets, or Sealed and the name of the keyring's item that opens it.
	Secrets     secrets `json:"secrets,omitzero"`
	Sealed      []byte  `json:"sealed,omitempty"`
	KeyringItem string  `json:"keyringItem,omitempty"`
	sealingKey  []byte
}

// binding is the only party that a login's refresh token and client secret may be shown to.
type binding struct {
	URL        string `json:"url"`
	Token      string `json:"tokenEndpoint"`
	Revocation string `json:"revocationEndpoint,omitempty"`
}

type secrets struct {
	AccessToken  string `json:"accessToken,omitempty"`
	RefreshToken string `json:"refreshToken,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
}

func (l *login) storeName() string {
	if l.KeyringItem != "" {
		return StoreKeyring
	}
	return StoreFile
}

// renewable reports whether a new token can be had without the user.
func (l *login) renewable() bool {
	return l.Ended == "" && (l.Secrets.RefreshToken != "" || l.Choices.ClientCredentials)
}

func (l *login) expired() bool { return !l.ExpiresAt.IsZero() && time.Now().After(l.ExpiresAt) }

// due reports whether the token might expire on its way to the server.
func (l *login) due() bool {
	margin := min(30*time.Second, l.ExpiresAt.Sub(l.ObtainedAt)/10)
	return !l.ExpiresAt.IsZero() && time.Until(l.ExpiresAt) < margin
}

func (a *Account) loginPath() (string, error) { return a.store.Dirs.Data.Path("auth", a.key+".json") }

// lock keeps every other process from changing the login.
func (a *Account) lock(ctx context.Context) (unlock func(), err error) {
	path, err := a.loginPath()
	if err != nil {
		return nil, err
	}
	return disk.Lock(ctx, strings.TrimSuffix(path, ".json")+".lock")
}

// read returns the stored file's text, or nil if there is none.
func (a *Account) read() ([]byte, error) {
	path, err := a.loginPath()
	if err != nil {
		return nil, nil // without a home there are no logins
	}
	text, err := robustio.ReadFile(path) // on Windows, a read can collide with another process's refresh
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, a.fail(fault.BadFile, "login_unreadable", "cannot read the login for %q: %w", a.server.Name, err).
			WithHint("check the file's owner and permissions")
	}
	return text, nil
}

// parse decodes a stored file, leaving its secrets sealed.
func (a *Account) parse(text []byte) (*login, error) {
	var header struct {
		Version int `json:"version"`
	}
	var stored login
	path, _ := a.loginPath()
	if rawjson.Unmarshal(text, &header) == nil && header.Version > formatVersion {
		return nil, a.fail(fault.BadFile, "newer_format", "%s was written by a newer mcpbus (format %d; this one reads %d)", path, header.Version, formatVersion).
			WithHint("upgrade mcpbus")
	}
	// The decoder's message could quote a token.
	if rawjson.Unmarshal(text, &stored) != nil || stored.Version < 1 || stored.ID == "" {
		return nil, a.damaged()
	}
	return &stored, nil
}

func (a *Account) damaged() error {
	path, _ := a.loginPath()
	return a.fail(fault.BadFile, "login_damaged", "the login for %q in %s is damaged", a.server.Name, path).
		WithHint("replace it with: %s", a.server.Command("login"))
}

// load returns the login as it is stored now, or nil if there is none. If only its secrets can't be had,
// it returns the rest along with the error.
func (a *Account) load(ctx context.Context) (*login, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	text, err := a.read()
	if text == nil {
		return nil, err
	}
	if a.cached != nil && bytes.Equal(text, a.text) {
		return a.cached, nil
	}
	stored, err := a.parse(text)
	if err != nil {
		return nil, err
	}
	if stored.KeyringItem != "" {
		if a.cached != nil && a.cached.KeyringItem == stored.KeyringItem {
			stored.sealingKey = a.cached.sealingKey
		}
		if err := a.unseal(ctx, stored); err != nil {
			return stored, err
		}
	}
	a.text, a.cached = text, stored
	return stored, nil
}

// loadToReplace is load for a login that is about to be replaced or removed, and so may be beyond use.
// It returns why the login's secrets are lost, and fails only for a file that must be left alone.
func (a *Account) loadToReplace(ctx context.Context) (stored *login, lost, err error) {
	stored, err = a.load(ctx)
	if ctx.Err() == nil && (stored != nil || fault.HasCode(err, "login_damaged")) {
		return stored, err, nil
	}
	return stored, nil, err
}

// save replaces the stored login. The caller holds the lock.
func (a *Account) save(l *login) error {
	path, err := a.loginPath()
	if err != nil {
		return err
	}
	stored := *l
	stored.Version, stored.Sealed = formatVersion, nil
	if stored.KeyringItem != "" {
		if err := a.seal(&stored); err != nil {
			return err
		}
	}
	text := append(rawjson.MustMarshal(stored), '\n')
	_ = os.Chmod(path, 0o600) // a replaced file keeps its mode
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := disk.Write(path, text, 0o600); err != nil {
		return err
	}
	a.text, a.cached = text, l
	return nil
}

// erase removes the stored login, and any copy that a killed writer left. The caller holds the lock.
func (a *Account) erase() error {
	path, err := a.loginPath()
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return a.fail(fault.BadFile, "write_failed", "cannot remove the login for %q: %w", a.server.Name, err).
			WithHint("check the folder's permissions")
	}
	folder, name := filepath.Split(path)
	leftovers, _ := fs.Glob(os.DirFS(folder), "."+name+".*")
	for _, leftover := range leftovers {
		_ = os.Remove(filepath.Join(folder, leftover))
	}
	return nil
}

// LoginID returns a value that changes with each login and logout, but not with a refresh. It is empty
// without a login, and never touches the keyring.
func (a *Account) LoginID() string {
	text, _ := a.read()
	return rawjson.GetString(text, "id")
}

// Extension returns the MCP extension that the stored login rests on, if any. It never touches the keyring.
func (a *Account) Extension() string {
	text, _ := a.read()
	if rawjson.IsTrue(rawjson.Get(text, "choices", "clientCredentials")) {
		return "io.modelcontextprotocol/oauth-client-credentials"
	}
	return ""
}
