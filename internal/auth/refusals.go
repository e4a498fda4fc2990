package auth

import (
	"context"
	"maps"
	"os"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// refusalLifetime is how long a 401 stands in for asking the server again.
const refusalLifetime = 15 * time.Minute

// refusals is what a server has said, since the last login, in turning requests down.
type refusals struct {
	Version int `json:"version"`
	// LoginID is the login that was refused. Under another, only ResourceMetadata still holds.
	LoginID string `json:"loginId,omitempty"`
	// Unauthorized holds the time of each entry's last 401.
	Unauthorized     map[string]time.Time `json:"unauthorized,omitempty"`
	ResourceMetadata string               `json:"resourceMetadata,omitempty"`
	Scopes           []string             `json:"scopes,omitempty"`       // asked for by a 401
	StepUp           []string             `json:"stepUpScopes,omitempty"` // asked for by a 403
}

func (a *Account) refusalsPath() (string, error) {
	return a.store.Dirs.Cache.Path("auth", a.key+".json")
}

// refusals returns what is remembered. A file that can't be used remembers nothing.
func (a *Account) refusals() refusals {
	var known refusals
	path, _ := a.refusalsPath()
	text, err := os.ReadFile(path)
	if err != nil || rawjson.Unmarshal(text, &known) != nil || known.Version != formatVersion {
		return refusals{Version: known.Version}
	}
	if known.LoginID != a.LoginID() {
		return refusals{Version: known.Version, ResourceMetadata: known.ResourceMetadata}
	}
	return known
}

// changeRefusals updates what is remembered, if it can: the command's own outcome matters more.
func (a *Account) changeRefusals(ctx context.Context, change func(*refusals)) {
	path, err := a.refusalsPath()
	if err != nil {
		return
	}
	unlock, err := disk.Lock(ctx, path+".lock")
	if err != nil {
		return
	}
	defer unlock()
	known := a.refusals()
	if known.Version > formatVersion {
		return
	}
	known.Version, known.LoginID = formatVersion, a.LoginID()
	maps.DeleteFunc(known.Unauthorized, func(_ string, at time.Time) bool { return !isRecent(at) })
	change(&known)
	_ = disk.WriteCache(path, rawjson.MustMarshal(known))
}

// remember notes a refusal of the login used (nil: none), unless that has been replaced meanwhile.
func (a *Account) remember(ctx context.Context, used *login, said challenge, stepUp bool) {
	a.changeRefusals(ctx, func(known *refusals) {
		if used == nil && known.LoginID != "" || used != nil && known.LoginID != used.ID {
			return
		}
		if said.ResourceMetadata != "" {
			known.ResourceMetadata = said.ResourceMetadata
		}
		if stepUp {
			known.StepUp = union(known.StepUp, said.Scopes)
			return
		}
		known.Scopes = union(known.Scopes, said.Scopes)
		if known.Unauthorized == nil {
			known.Unauthorized = map[string]time.Time{}
		}
		known.Unauthorized[a.server.Entry] = time.Now()
	})
}

func isRecent(at time.Time) bool {
	age := time.Since(at)
	return age >= 0 && age < refusalLifetime
}

// RecentRefusal returns a NeedsLogin error if this very entry met a 401 in the last 15 minutes, with no
// login since. Otherwise it returns nil.
func (a *Account) RecentRefusal() error {
	at, refused := a.refusals().Unauthorized[a.server.Entry]
	if !refused || !isRecent(at) {
		return nil
	}
	failure := a.fail(fault.NeedsLogin, "login_required", "needs a login (as it said %s ago)", time.Since(at).Round(time.Second)).About(a.server.Name)
	return failure.WithHint("run: %s (or ask the server again with --refresh)", a.server.Command("login"))
}

// ForgetRefusal makes RecentRefusal return nil. The scopes that the server asked for stay remembered.
func (a *Account) ForgetRefusal(ctx context.Context) {
	if _, refused := a.refusals().Unauthorized[a.server.Entry]; refused {
		a.changeRefusals(ctx, func(known *refusals) { delete(known.Unauthorized, a.server.Entry) })
	}
}

// forgetChallenges drops all that is remembered.
func (a *Account) forgetChallenges() {
	if path, err := a.refusalsPath(); err == nil && a.refusals().Version <= formatVersion {
		_ = os.Remove(path)
	}
}
