package auth

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/zalando/go-keyring"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Keyring keeps small named secrets. Get returns keyring.ErrNotFound for a name it doesn't hold.
//
// It holds one key for each login, with which the login's file is encrypted. Tokens themselves outgrow the
// items of Windows and macOS, and could not be replaced in one step with the rest of the login.
type Keyring interface {
	Get(ctx context.Context, item string) (string, error)
	Set(ctx context.Context, item, value string) error
	Delete(ctx context.Context, item string) error
}

// systemKeyring is the Secret Service, the macOS keychain or the Windows credential manager.
type systemKeyring struct {
	// patience is how long it may take to answer. A locked one waits for a person.
	patience time.Duration
}

const keyringService = "mcpbus"

var errKeyringOff = errors.New("none is used while MCPBUS_HOME is set")

func (k systemKeyring) Get(ctx context.Context, item string) (string, error) {
	return k.ask(ctx, func() (string, error) { return keyring.Get(keyringService, item) })
}

func (k systemKeyring) Set(ctx context.Context, item, value string) error {
	_, err := k.ask(ctx, func() (string, error) { return "", keyring.Set(keyringService, item, value) })
	return err
}

func (k systemKeyring) Delete(ctx context.Context, item string) error {
	_, err := k.ask(ctx, func() (string, error) { return "", keyring.Delete(keyringService, item) })
	return err
}

// ask bounds a call to the library, which takes no context.
func (k systemKeyring) ask(ctx context.Context, call func() (string, error)) (string, error) {
	// Without a bus the library would launch one, which has no keyring and outlives us.
	if runtime.GOOS == "linux" && os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		if _, err := os.Stat(fmt.Sprintf("/run/user/%d/bus", os.Getuid())); err != nil {
			return "", errors.New("there is no D-Bus session")
		}
	}
	type answer struct {
		value string
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := call()
		answered <- answer{value, err}
	}()
	select {
	case got := <-answered:
		return got.value, got.err
	case <-time.After(k.patience):
		return "", fmt.Errorf("it gave no answer in %s, and may be locked", k.patience)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// addKey gives l a new key, kept in the keyring. The login that it replaces keeps its own until l is stored.
func (a *Account) addKey(ctx context.Context, l *login) error {
	if a.store.Keyring == nil {
		return errKeyringOff
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key)
	item := a.url.Host + " " + l.ID
	if err := a.store.Keyring.Set(ctx, item, hex.EncodeToString(key)); err != nil {
		return err
	}
	l.KeyringItem, l.sealingKey = item, key
	return nil
}

// dropKey removes the key of a login that is no longer stored. One left behind opens nothing.
func (a *Account) dropKey(ctx context.Context, l *login) {
	if l != nil && l.sealingKey != nil {
		_ = a.store.Keyring.Delete(context.WithoutCancel(ctx), l.KeyringItem)
	}
}

// sealer returns the cipher of l, and the text that ties its secrets to their server and issuer.
func (a *Account) sealer(l *login) (aead cipher.AEAD, bound []byte, err error) {
	block, err := aes.NewCipher(l.sealingKey)
	if err != nil {
		return nil, nil, err
	}
	aead, err = cipher.NewGCMWithRandomNonce(block)
	return aead, fmt.Appendf(nil, "%q", []string{a.key, l.Issuer.URL, l.Issuer.Token, l.Issuer.Revocation}), err
}

func (a *Account) seal(l *login) error {
	aead, bound, err := a.sealer(l)
	if err != nil {
		return err
	}
	l.Sealed, l.Secrets = aead.Seal(nil, nil, rawjson.MustMarshal(l.Secrets), bound), secrets{}
	return nil
}

func (a *Account) unseal(ctx context.Context, l *login) error {
	if l.sealingKey == nil {
		if err := a.fetchKey(ctx, l); err != nil {
			return err
		}
	}
	aead, bound, err := a.sealer(l)
	if err != nil {
		return a.damaged()
	}
	text, err := aead.Open(nil, nil, l.Sealed, bound)
	if err != nil || rawjson.Unmarshal(text, &l.Secrets) != nil {
		return a.damaged()
	}
	return nil
}

func (a *Account) fetchKey(ctx context.Context, l *login) error {
	value, err := "", errKeyringOff
	if a.store.Keyring != nil {
		value, err = a.store.Keyring.Get(ctx, l.KeyringItem)
	}
	switch {
	case errors.Is(err, keyring.ErrNotFound):
		return a.needsLogin("login_required", "the login for %q is no longer in the system keyring", a.server.Name)
	case err != nil:
		return a.fail(fault.NeedsLogin, "keyring_unavailable", "the login for %q is in the system keyring, which can't be reached: %w", a.server.Name, err).
			WithHint("unlock the keyring, or keep this login in a file: %s --store file", a.server.Command("login"))
	}
	l.sealingKey, _ = hex.DecodeString(value)
	return nil
}
