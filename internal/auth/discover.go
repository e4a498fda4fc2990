package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/web"
)

// The stages of discovery, in order.
const (
	StageChallenge        = "challenge"
	StageResourceMetadata = "resource-metadata"
	StageIssuerMetadata   = "issuer-metadata"
)

// maxIssuers bounds how many of a server's issuers are tried.
const maxIssuers = 5

// Step is one request made to find out how to log in.
type Step struct {
	Stage   string `json:"stage"`
	URL     string `json:"url"`
	Status  int    `json:"httpStatus,omitzero"`
	Problem string `json:"problem,omitempty"` // empty if it gave what was sought
}

// Issuer is an authorization server's metadata (RFC 8414).
type Issuer struct {
	URL                   string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	Scopes                wordList `json:"scopes_supported"`
	GrantTypes            wordList `json:"grant_types_supported"`
	ChallengeMethods      wordList `json:"code_challenge_methods_supported"`
	AuthMethods           wordList `json:"token_endpoint_auth_methods_supported"`
	SigningAlgorithms     wordList `json:"token_endpoint_auth_signing_alg_values_supported"`
	TakesMetadataDocument bool     `json:"client_id_metadata_document_supported"`
	NamesItself           bool     `json:"authorization_response_iss_parameter_supported"`
}

// wordList is an array of strings, which some servers write as one string of words.
type wordList []string

func (w *wordList) UnmarshalJSON(text []byte) error {
	if rawjson.Value(text).Kind() == '"' {
		*w = strings.Fields(rawjson.String(text))
		return nil
	}
	return rawjson.Unmarshal(text, (*[]string)(w))
}

// SupportsPKCE reports whether the issuer offers the protection that a browser login requires.
func (i Issuer) SupportsPKCE() bool { return slices.Contains(i.ChallengeMethods, "S256") }

// OmitsPKCE reports whether the metadata says nothing of PKCE, as opposed to listing other methods or none.
func (i Issuer) OmitsPKCE() bool { return i.ChallengeMethods == nil }

// Discovery is how to log in to a server, and how that was found out.
type Discovery struct {
	Steps []Step
	// Challenged is whether the server has asked for a login, just now or earlier.
	Challenged bool
	Resource   string // the server's name at the issuer (RFC 8707)
	// Scopes are those that its challenges ask for, and OfferedScopes those that its metadata lists.
	Scopes, OfferedScopes []string
	Issuer                Issuer
	// Authority is the name that the login is bound to. It is the issuer's own, unless only the server has confirmed
	// that name.
	Authority string
	// Guessed is set when there is no metadata, and Issuer holds the default endpoints of protocol 2025-03-26.
	Guessed bool

	accepted issuerNames // set if the issuer goes by two names, with the user's leave
}

// Discover finds the server's issuer, without logging in. It returns the steps taken even when it fails.
func (a *Account) Discover(ctx context.Context) (*Discovery, error) {
	var choices Choices
	if text, _ := a.read(); text != nil {
		if stored, err := a.parse(text); err == nil {
			choices = stored.Choices
		}
	}
	return a.discover(ctx, choices)
}

// search is a discovery under way.
type search struct {
	*Account
	*Discovery
	choices Choices
	// doubtful is set once a failure leaves it open whether there is metadata, which rules out guessing.
	doubtful bool
	mismatch string // the resource named by metadata that was for another server
	insecure bool   // something was passed over for being plain HTTP
	renamed  []renamedIssuer
}

// renamedIssuer is metadata whose only fault is that it names another issuer on the same origin.
type renamedIssuer struct {
	names    issuerNames
	metadata Issuer
	step     int // its place in Steps
}

func (a *Account) discover(ctx context.Context, choices Choices) (*Discovery, error) {
	s := &search{Account: a, Discovery: &Discovery{Resource: withoutQuery(a.url)}, choices: choices}
	if err := a.checkEndpoint(a.url.String(), choices.AllowHTTP); err != nil {
		return s.Discovery, a.fail(fault.Blocked, "insecure_login", "the address of %q %v, so its tokens would cross the network unprotected", a.server.Name, err).
			WithHint("use its https address or, on a network that you trust, add --allow-http to the login")
	}
	metadataURL, err := s.askServer(ctx)
	if err != nil {
		return s.Discovery, err
	}
	issuers := s.findResource(ctx, metadataURL)
	found := s.mismatch == "" && s.findIssuer(ctx, issuers)
	if ctx.Err() != nil {
		return s.Discovery, context.Cause(ctx)
	}
	if !found {
		return s.Discovery, s.failure()
	}
	// Several tenants may claim one name, so an issuer with two is known by the server's.
	s.Authority = cmp.Or(s.accepted.Listed, s.Issuer.URL)
	if len(issuers) == 0 && a.server.MetadataURL == "" && !web.SameOrigin(canonical(s.Authority), a.url) {
		s.Authority = rootOf(a.url)
	}
	return s.Discovery, nil
}

// probe sends a harmless request without a token, to find out whether the server wants one.
func (a *Account) probe(ctx context.Context) (reply, error) {
	answer, err := a.knockWith(ctx, http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{}}`)
	if err == nil && (answer.status == http.StatusNotFound || answer.status == http.StatusMethodNotAllowed) {
		return a.knockWith(ctx, http.MethodGet, "") // an event stream or a WebSocket
	}
	return answer, err
}

func (a *Account) knockWith(ctx context.Context, method, body string) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.url.String(), strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client(false).Do(request)
	if err != nil {
		return reply{}, a.unreachable(ctx, fmt.Sprintf("server %q", a.server.Name), err)
	}
	return discard(response), nil
}

// askServer gathers the server's challenges: today's, and those it made to requests that only a real call reaches.
// It returns where they say that its metadata is.
func (s *search) askServer(ctx context.Context) (metadataURL string, err error) {
	step := Step{Stage: StageChallenge, URL: withoutQuery(s.url)}
	answer, err := s.probe(ctx)
	if err != nil {
		s.note(step, err)
		return "", err
	}
	said, earlier := answer.challenge(), s.refusals()
	step.Status = answer.status
	if answer.isRefusal() {
		s.note(step, nil)
	} else {
		s.note(step, fmt.Errorf("HTTP %d, which asks for no login", answer.status))
	}
	s.Challenged = answer.isRefusal() || len(earlier.Unauthorized) > 0 || len(earlier.StepUp) > 0
	s.Scopes = union(said.Scopes, earlier.Scopes)
	return cmp.Or(said.ResourceMetadata, earlier.ResourceMetadata), nil
}

// findResource reads the server's own metadata (RFC 9728) and returns the issuers that it names.
func (s *search) findResource(ctx context.Context, named string) (issuers []string) {
	if u, err := s.url.Parse(named); named != "" && err == nil {
		named = u.String()
	}
	for _, address := range union([]string{named}, resourceMetadataURLs(s.url)) {
		var metadata struct {
			Resource rawjson.Value `json:"resource"`
			Issuers  wordList      `json:"authorization_servers"`
			Scopes   wordList      `json:"scopes_supported"`
		}
		usable := func() error {
			if len(metadata.Issuers) == 0 {
				return errors.New("names no authorization_servers")
			}
			return s.adoptResource(metadata.Resource)
		}
		if s.fetch(ctx, StageResourceMetadata, address, &metadata, usable) {
			s.OfferedScopes = metadata.Scopes
			return metadata.Issuers[:min(len(metadata.Issuers), maxIssuers)]
		}
		s.doubtful = s.doubtful || address == named
	}
	return nil
}

// adoptResource takes the metadata's name for the server, exactly as spelled, if it is this server's.
// Otherwise a server could collect tokens that are meant for another.
func (s *search) adoptResource(value rawjson.Value) error {
	names := []string{rawjson.String(value)}
	for element := range rawjson.Elements(value) { // some servers give a list
		names = append(names, rawjson.String(element))
	}
	names = union(names)
	for _, name := range names {
		if covers(name, s.url) || name == cmp.Or(s.choices.Resource, s.server.Resource) {
			s.Resource, _, _ = strings.Cut(name, "#") // RFC 8707 forbids sending a fragment
			s.mismatch = ""
			return nil
		}
	}
	if len(names) == 0 {
		return errors.New("names no resource")
	}
	s.mismatch = names[0]
	return fmt.Errorf("is for the resource %s", names[0])
}

func (s *search) findIssuer(ctx context.Context, named []string) bool {
	if s.server.MetadataURL != "" {
		return s.fetchIssuer(ctx, s.server.MetadataURL, "")
	}
	for _, issuer := range union(named) {
		for _, address := range issuerMetadataURLs(issuer) {
			if s.fetchIssuer(ctx, address, issuer) {
				return true
			}
		}
	}
	if len(named) > 0 {
		return s.acceptRenamed()
	}
	// Under protocol 2025-03-26 the server's origin speaks for its issuer, which may have any name.
	root := rootOf(s.url)
	for _, address := range issuerMetadataURLs(root) {
		if s.fetchIssuer(ctx, address, "") {
			return true
		}
	}
	if s.doubtful || !s.Challenged {
		return false
	}
	s.Guessed = true
	s.Issuer = Issuer{
		URL: root, AuthorizationEndpoint: root + "/authorize", TokenEndpoint: root + "/token", RegistrationEndpoint: root + "/register",
		ChallengeMethods: []string{"S256"},
	}
	return true
}

// acceptRenamed falls back on metadata under another name, if the user accepts it now or has accepted those two names before.
func (s *search) acceptRenamed() bool {
	for _, candidate := range s.renamed {
		if s.choices.AcceptIssuer || candidate.names == s.choices.AcceptedIssuer {
			s.Issuer, s.accepted = candidate.metadata, candidate.names
			s.Steps[candidate.step].Problem = ""
			return true
		}
	}
	return false
}

// fetchIssuer takes the metadata at address if it is that of the listed issuer. With none listed, it may have any name.
func (s *search) fetchIssuer(ctx context.Context, address, listed string) bool {
	var issuer Issuer
	found := s.fetch(ctx, StageIssuerMetadata, address, &issuer, func() error {
		if issuer.URL == "" || issuer.TokenEndpoint == "" {
			return errors.New("lacks issuer or token_endpoint")
		}
		for _, endpoint := range union([]string{issuer.AuthorizationEndpoint, issuer.TokenEndpoint, issuer.RegistrationEndpoint, issuer.RevocationEndpoint}) {
			if err := s.checkEndpoint(endpoint, s.choices.AllowHTTP); err != nil {
				s.doubtful = true
				return fmt.Errorf("names the endpoint %s, which %w", endpoint, err)
			}
		}
		if listed == "" || sameIssuer(issuer.URL, listed) {
			return nil
		}
		if web.SameOrigin(canonical(issuer.URL), canonical(listed)) {
			s.renamed = append(s.renamed, renamedIssuer{issuerNames{listed, issuer.URL}, issuer, len(s.Steps)})
		}
		return fmt.Errorf("is for another issuer, %s", issuer.URL)
	})
	if found {
		s.Issuer = issuer
	}
	return found
}

// fetch decodes the document at address and has it judged. It notes the step, and reports whether all went well.
func (s *search) fetch(ctx context.Context, stage, address string, document any, judge func() error) bool {
	step := Step{Stage: stage, URL: address}
	err := func() error {
		if err := s.checkEndpoint(address, s.choices.AllowHTTP); err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		request.Header.Set(mcp.HeaderProtocolVersion, mcp.LATEST_PROTOCOL_VERSION) // as protocol 2025-03-26 asks
		answer, err := s.send(request)
		if err != nil {
			s.doubtful = true
			return fault.WithoutURL(err)
		}
		step.Status = answer.status
		if step.Status != http.StatusOK {
			s.doubtful = s.doubtful || step.Status >= 500 || step.Status == http.StatusTooManyRequests
			return fmt.Errorf("HTTP %d", step.Status)
		}
		if rawjson.Validate(answer.body) != nil {
			return errors.New("is not JSON")
		}
		if err := rawjson.Unmarshal(answer.body, document); err != nil {
			return fmt.Errorf("is malformed: %w", err)
		}
		return judge()
	}()
	s.note(step, err)
	return err == nil
}

func (s *search) note(step Step, problem error) {
	if problem != nil {
		step.Problem = s.server.Redact(problem.Error())
	}
	step.URL = s.server.Redact(step.URL)
	s.insecure = s.insecure || errors.Is(problem, errPlainHTTP)
	s.Steps = append(s.Steps, step)
}

// attempts lists the steps, each on a line of its own.
func (d *Discovery) attempts() string {
	var list strings.Builder
	for _, step := range d.Steps {
		fmt.Fprintf(&list, "\n%s: %s", step.URL, cmp.Or(step.Problem, fmt.Sprintf("HTTP %d", step.Status)))
	}
	return list.String()
}

func (s *search) failure() error {
	switch {
	case s.mismatch != "":
		return s.fail(fault.Unreachable, "resource_mismatch", "the metadata of %q is for the resource %s, which doesn't cover %s", s.server.Name, s.mismatch, withoutQuery(s.url)).
			WithHint("configure that URL instead or, if this one is your own tunnel or proxy to it, name it in --resource")
	case !s.Challenged && !slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Problem == "" }):
		return s.fail(fault.Negative, "no_login_offered", "server %q neither asks for a login nor says how to get one; tried:%s", s.server.Name, s.attempts()).
			WithHint("use it as it is; if it takes an API key, put that in the entry's headers")
	}
	failure := s.fail(fault.Unreachable, "discovery_failed", "cannot find out how to log in to %q; tried:%s", s.server.Name, s.attempts())
	if len(s.renamed) > 0 {
		names := s.renamed[0].names
		return failure.WithHint("if %q and %q are one issuer, add --accept-issuer to the login", s.server.Redact(names.Listed), s.server.Redact(names.Claimed))
	}
	if s.insecure {
		return failure.WithHint("on a network that you trust, add --allow-http to the login")
	}
	return failure.WithHint("if you know where the issuer's metadata is, set oauth.authServerMetadataUrl in the entry")
}
