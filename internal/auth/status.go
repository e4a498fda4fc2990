package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"mcpbus/internal/base/fault"
)

// The values of Status.Status.
const (
	LoggedIn  = "logged-in"
	LoggedOut = "logged-out" // only Logout says so
	NeedsAuth = "needs-auth"
	NotNeeded = "not-needed"
	Unknown   = "unknown" // the store or the server couldn't be consulted
)

// Status is an auth record. It holds no secret.
type Status struct {
	Name        string       `json:"name"`
	Status      string       `json:"status"`
	Reason      string       `json:"reason,omitempty"`
	Issuer      string       `json:"issuer,omitempty"`
	ClientID    string       `json:"clientId,omitempty"`
	Grant       string       `json:"grant,omitempty"`
	Resource    string       `json:"resource,omitempty"`
	Scopes      []string     `json:"scopes,omitempty"`
	Store       string       `json:"store,omitempty"`
	Path        string       `json:"path,omitempty"`
	ExpiresAt   time.Time    `json:"expiresAt,omitzero"`
	Refreshable bool         `json:"refreshable"`
	Revoked     *bool        `json:"revoked,omitzero"`
	Error       *fault.Error `json:"error,omitzero"`
}

// Failed returns the record with the status and reason that err gives it.
func (s Status) Failed(err error) Status {
	s.Error = fault.From(err)
	s.Status, s.Reason = Unknown, s.Error.Error()
	if s.Error.Kind == fault.NeedsLogin {
		s.Status = NeedsAuth
	}
	return s
}

// Verdict returns the error of a server that needs a login, or else of one that could not be consulted, or nil.
func Verdict(records []Status) error {
	for _, status := range [...]string{NeedsAuth, Unknown} {
		if at := slices.IndexFunc(records, func(r Status) bool { return r.Status == status }); at >= 0 {
			return records[at].Error
		}
	}
	return nil
}

func (a *Account) describe(l *login) Status {
	if l == nil {
		return Status{Name: a.server.Name}
	}
	status := Status{
		Name: a.server.Name, Status: LoggedIn, Issuer: l.Issuer.URL, ClientID: l.Client.ID, Grant: "authorization_code",
		Resource: a.server.Redact(l.Resource), Scopes: l.Granted, Store: l.storeName(),
		ExpiresAt: l.ExpiresAt.Truncate(time.Second), Refreshable: l.renewable(),
	}
	if l.Choices.ClientCredentials {
		status.Grant = "client_credentials"
	}
	status.Path, _ = a.loginPath()
	return status
}

// Status says where the account stands. A stored login is judged without the network; only without one is
// the server asked whether it wants one, and not if it has lately said so.
func (a *Account) Status(ctx context.Context) Status {
	if own, err := a.hasOwnCredentials(ctx); err != nil {
		return a.describe(nil).Failed(err)
	} else if own {
		return Status{Name: a.server.Name, Status: NotNeeded, Reason: "it has a configured Authorization header"}
	}
	current, err := a.load(ctx)
	status := a.describe(current)
	if err == nil && current != nil {
		err = a.unusable(current)
	}
	if err == nil {
		err = a.RecentRefusal()
	}
	if err == nil && current == nil {
		status.Status, status.Reason = NotNeeded, "it doesn't ask for a login"
		err = a.askIfNeeded(ctx)
	}
	if err != nil {
		return status.Failed(err)
	}
	return status
}

// askIfNeeded returns nil if the server takes requests without a login.
func (a *Account) askIfNeeded(ctx context.Context) error {
	answer, err := a.probe(ctx)
	switch {
	case err != nil:
		return err
	case answer.isRefusal():
		return a.refused(ctx, nil, answer)
	case answer.status/100 == 2 || answer.status == http.StatusBadRequest || answer.status == http.StatusUpgradeRequired:
		return nil // the last two only want a handshake first
	}
	failure := a.fail(fault.Unreachable, fault.CodeHTTPError, "there is no login for %q, and it answers HTTP %d", a.server.Name, answer.status)
	failure.HTTPStatus = answer.status
	return failure.WithHint("check the server's URL, and that it is running")
}

// Logout revokes the login's tokens where the issuer allows that, and removes the login whatever the issuer says.
// If tokens may live on, the record's Revoked is false and its Reason says why.
func (a *Account) Logout(ctx context.Context) (Status, error) {
	status := Status{Name: a.server.Name, Status: LoggedOut}
	if text, err := a.read(); text == nil {
		a.forgetChallenges()
		status.Reason = "there was no login"
		return status, err
	}
	unlock, err := a.lock(ctx)
	if err != nil {
		return status, err
	}
	defer unlock()
	current, obstacle, err := a.loadToReplace(ctx)
	if err != nil {
		return status, err
	}
	if current != nil && obstacle == nil {
		status.Issuer = current.Issuer.URL
		obstacle = errors.New("the issuer has no revocation endpoint")
		if current.Issuer.Revocation != "" {
			obstacle = a.revoke(ctx, current)
		}
	}
	if err := a.erase(); err != nil {
		return status, err
	}
	a.dropKey(ctx, current)
	a.forgetChallenges()
	status.Revoked = new(obstacle == nil)
	if obstacle != nil {
		status.Reason = fmt.Sprintf("the tokens were deleted here but not revoked: %v", obstacle)
	}
	return status, nil
}
