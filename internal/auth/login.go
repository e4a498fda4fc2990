package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"time"

	"mcpbus/internal/base/fault"
)

// LoginOptions say how to log in, and how to reach the user.
type LoginOptions struct {
	Choices
	Scopes       []string // exactly these, if any
	ClientSecret string

	// Open shows a page in a browser, and reports how the browser's command ended. It is nil if there is none to use.
	Open func(address string) <-chan error
	// Paste is where the user can paste the address that a browser elsewhere ended up at. It may be nil.
	Paste io.Reader
	// Say tells the user something.
	Say func(format string, args ...any)
	// ShowPage is Say for a page to open, whose address must not be masked.
	ShowPage func(message, address string)
	// Wait is how long the user may take.
	Wait time.Duration
}

// flow is a login under way.
type flow struct {
	*Account
	options  LoginOptions
	previous *login // may be nil, or lack its secrets
	found    *Discovery
	next     *login
}

// Login gets tokens and stores them. Until it succeeds, an earlier login stays in force.
func (a *Account) Login(ctx context.Context, options LoginOptions) (Status, error) {
	choices, err := options.checked()
	if err != nil {
		return Status{}, err
	}
	if own, err := a.hasOwnCredentials(ctx); err != nil {
		return Status{}, err
	} else if own {
		return Status{}, a.fail(fault.Usage, "header_configured", "server %q has a configured Authorization header, which would be sent in place of a login", a.server.Name).
			WithHint("remove the header to log in with OAuth")
	}
	f := &flow{Account: a, options: options}
	if f.previous, _, err = a.loadToReplace(ctx); err != nil {
		return Status{}, err
	}
	if f.previous != nil {
		choices = choices.over(f.previous.Choices)
	}
	f.next = &login{ID: rand.Text(), Server: a.server.Redact(withoutQuery(a.url)), Choices: choices}
	if err := f.checkMeans(ctx); err != nil {
		return Status{}, err
	}
	if err := f.plan(ctx); err != nil {
		return Status{}, err
	}
	if err := f.chooseStore(ctx); err != nil {
		return Status{}, err
	}
	if choices.ClientCredentials {
		err = f.asMachine(ctx)
	} else {
		err = f.asUser(ctx)
	}
	if err != nil {
		a.dropKey(ctx, f.next)
		return Status{}, f.withHint(err)
	}
	f.sayWhenItEnds()
	return a.describe(f.next), nil
}

// sayWhenItEnds tells the user of a login that will have to be made again.
func (f *flow) sayWhenItEnds() {
	switch l := f.next; {
	case l.renewable():
	case l.ExpiresAt.IsZero():
		f.options.Say("this login can't be refreshed, and the issuer doesn't say when it ends")
	default:
		f.options.Say("this login can't be refreshed, and ends at %s; %s", l.ExpiresAt.Format(time.RFC3339), askForRefreshToken)
	}
}

// checkMeans fails, before anything is sent, if the login could not be completed with the given flags and terminal.
func (f *flow) checkMeans(ctx context.Context) error {
	choices := f.next.Choices
	hasClient := cmp.Or(choices.ClientID, f.server.ClientID, choices.ClientMetadataURL) != ""
	switch {
	case !hasClient && (choices.ClientCredentials || choices.PrivateKey != ""):
		return f.fail(fault.Usage, "usage", "this kind of login needs a client id").
			WithHint("give --client-id, or set oauth.clientId in the entry")
	case !choices.ClientCredentials && f.options.Open == nil && f.options.Paste == nil:
		return f.fail(fault.NeedsLogin, "no_terminal", "logging in to %q takes a person, and there is no terminal", f.server.Name).
			WithHint("run %s in a terminal, or set BROWSER; a job can use --client-credentials", f.server.Command("login"))
	}
	unlock, err := f.lock(ctx) // which can't be had where the login couldn't be stored
	if err == nil {
		unlock()
	}
	return err
}

// plan finds the issuer, and settles the resource and scopes to ask it for.
func (f *flow) plan(ctx context.Context) (err error) {
	l := f.next
	if f.found, err = f.discover(ctx, l.Choices); err != nil {
		return err
	}
	issuer := f.found.Issuer
	l.Choices.AcceptedIssuer = cmp.Or(f.found.accepted, l.Choices.AcceptedIssuer)
	l.Issuer = binding{URL: f.found.Authority, Token: issuer.TokenEndpoint, Revocation: issuer.RevocationEndpoint}
	if !l.Choices.NoResource {
		l.Resource = cmp.Or(l.Choices.Resource, f.server.Resource, f.found.Resource)
	}

	var earlier login
	if f.previous != nil && sameIssuer(f.previous.Issuer.URL, l.Issuer.URL) {
		earlier = *f.previous
	}
	l.SteppedUp = union(earlier.SteppedUp, f.refusals().StepUp)
	switch {
	case len(f.options.Scopes) > 0:
		l.Requested, l.SteppedUp = union(f.options.Scopes), nil
	case len(f.server.Scopes) > 0:
		l.Requested = union(f.server.Scopes, l.SteppedUp)
	default:
		kept := slices.DeleteFunc(slices.Clone(earlier.Requested), func(scope string) bool { return scope == offlineAccess })
		l.Requested = union(kept, f.found.Scopes)
		if len(l.Requested) == 0 {
			l.Requested = f.found.OfferedScopes
		}
		l.Requested = union(l.Requested, l.SteppedUp)
	}
	// Asked for alone, it would replace the issuer's default scopes with none.
	if len(l.Requested) > 0 && !l.Choices.ClientCredentials && slices.Contains(issuer.Scopes, offlineAccess) {
		l.Requested = union(l.Requested, []string{offlineAccess})
	}
	l.Granted = l.Requested
	return nil
}

const offlineAccess = "offline_access"

// chooseStore settles where the tokens will be kept, before the user is put to any trouble.
func (f *flow) chooseStore(ctx context.Context) error {
	wanted := f.next.Choices.Store
	if wanted == StoreFile {
		return nil
	}
	err := f.addKey(ctx, f.next)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case wanted == StoreKeyring:
		return f.fail(fault.BadFile, "keyring_unavailable", "the system keyring can't be used: %w", err).WithHint("use --store file")
	case !errors.Is(err, errKeyringOff):
		f.options.Say("the system keyring can't be used (%v), so the login will be kept in a private file", err)
	}
	return nil
}

// asMachine logs in with the client's own credentials.
func (f *flow) asMachine(ctx context.Context) error {
	given, err := f.givenClient()
	if err != nil {
		return err
	}
	if !given || f.next.Client.Method == methodNone {
		return f.fail(fault.Usage, "usage", "this kind of login needs a client id, and the client's secret or private key").
			WithHint("give --client-id, and set MCP_CLIENT_SECRET or give --private-key FILE")
	}
	if err := f.requestToken(ctx, f.next, f.next.renewal()); err != nil {
		return err
	}
	return f.commit(ctx)
}

// commit puts the new login in place of whichever is stored.
func (f *flow) commit(ctx context.Context) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := f.save(f.next); err != nil {
		return err
	}
	f.dropKey(ctx, f.previous)
	return nil
}

// withHint adds the next step to an issuer's refusal.
func (f *flow) withHint(err error) error {
	cause, ok := errors.AsType[*denial](err)
	failure := fault.From(err)
	if !ok || failure.Hint() != "" {
		return err
	}
	switch cause.code {
	case "access_denied":
		return failure.WithHint("to try again, run: %s; if it wants a parameter such as audience, add --auth-param KEY=VALUE", f.server.Command("login"))
	case "invalid_scope":
		return failure.WithHint("it was asked for %q; name the scopes yourself with --scope", f.next.Requested)
	case "invalid_target":
		return failure.WithHint("it was asked for the resource %s; name another with --resource, or none with --no-resource", f.next.Resource)
	case "invalid_request":
		return failure.WithHint("if it wants a parameter of its own, such as audience, add --auth-param KEY=VALUE to the login")
	case "invalid_client", "unauthorized_client":
		return failure.WithHint("check the client id (%s), and its secret in MCP_CLIENT_SECRET or its --private-key", f.next.Client.ID)
	}
	return failure.WithHint("to try again, run: %s", f.server.Command("login"))
}
