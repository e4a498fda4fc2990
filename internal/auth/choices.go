package auth

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
)

// Choices are the flags of a login that the next one repeats, so that the bare login command is always enough.
type Choices struct {
	ClientID          string `json:"clientId,omitempty"`
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	ClientCredentials bool   `json:"clientCredentials,omitzero"`
	PrivateKey        string `json:"privateKey,omitempty"` // a path
	KeyID             string `json:"keyId,omitempty"`

	CallbackHost string `json:"callbackHost,omitempty"`
	CallbackPort int    `json:"callbackPort,omitzero"`
	CallbackPath string `json:"callbackPath,omitempty"`

	Resource    string `json:"resource,omitempty"`
	NoResource  bool   `json:"noResource,omitzero"`
	RepeatScope bool   `json:"repeatScope,omitzero"`
	AllowHTTP   bool   `json:"allowHttp,omitzero"`
	Store       string `json:"store,omitempty"`

	AssumePKCE bool     `json:"assumePkce,omitzero"`
	AuthParams []string `json:"authParams,omitempty"` // each KEY=VALUE
	// AcceptIssuer holds for one login. What the next repeats is the pair of names that it accepted.
	AcceptIssuer   bool        `json:"-"`
	AcceptedIssuer issuerNames `json:"acceptedIssuer,omitzero"`
}

// issuerNames are the two names of an issuer whose metadata doesn't call it what the server does.
type issuerNames struct {
	Listed  string `json:"listed"`  // by the server
	Claimed string `json:"claimed"` // by its own metadata
}

// checked returns the choices ready to store, or what is wrong with them.
func (c Choices) checked() (Choices, error) {
	problem := func(format string, args ...any) (Choices, error) {
		return c, fault.New(fault.Usage, "usage", format, args...)
	}
	for _, pair := range c.AuthParams {
		if err := checkAuthParam(pair); err != nil {
			return c, err
		}
	}
	c.CallbackHost = strings.Trim(c.CallbackHost, "[]")
	document, documentErr := url.Parse(c.ClientMetadataURL)
	resource, resourceErr := url.Parse(c.Resource)
	switch {
	case c.Store != "" && c.Store != StoreKeyring && c.Store != StoreFile:
		return problem("--store takes keyring or file, not %q", c.Store)
	case c.CallbackHost != "" && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, strings.ToLower(c.CallbackHost)):
		return problem("--callback-host takes localhost, 127.0.0.1 or ::1, not %q", c.CallbackHost)
	case c.CallbackPort < 0 || c.CallbackPort > 65535:
		return problem("--callback-port takes a port from 1 to 65535, not %d", c.CallbackPort)
	case c.CallbackPath != "" && (c.CallbackPath[0] != '/' || strings.ContainsAny(c.CallbackPath, "?#")):
		return problem("--callback-path takes a path such as /callback, not %q", c.CallbackPath)
	case c.ClientMetadataURL != "" && (documentErr != nil || document.Scheme != "https" || document.Host == "" || len(document.Path) < 2):
		return problem("--client-metadata-url takes an https URL with a path, not %q", c.ClientMetadataURL)
	case c.Resource != "" && (resourceErr != nil || !resource.IsAbs() || resource.Fragment != ""):
		return problem("--resource takes an absolute URI without a fragment, not %q", c.Resource)
	case c.PrivateKey == "":
		return c, nil
	}
	if _, err := readSigningKey(c.PrivateKey); err != nil {
		return c, err
	}
	var err error
	c.PrivateKey, err = filepath.Abs(c.PrivateKey)
	return c, err
}

// over fills in what c leaves open from an earlier login's choices. Flags that belong together are replaced together.
func (c Choices) over(earlier Choices) Choices {
	if c.ClientID == "" && c.ClientMetadataURL == "" {
		c.ClientID, c.ClientMetadataURL = earlier.ClientID, earlier.ClientMetadataURL
		c.ClientCredentials = c.ClientCredentials || earlier.ClientCredentials
		if c.PrivateKey == "" {
			c.PrivateKey, c.KeyID = earlier.PrivateKey, cmp.Or(c.KeyID, earlier.KeyID)
		}
	}
	if c.Resource == "" && !c.NoResource {
		c.Resource, c.NoResource = earlier.Resource, earlier.NoResource
	}
	if len(c.AuthParams) == 0 {
		c.AuthParams = earlier.AuthParams
	}
	c.AssumePKCE = c.AssumePKCE || earlier.AssumePKCE
	c.AcceptedIssuer = earlier.AcceptedIssuer
	c.CallbackHost = cmp.Or(c.CallbackHost, earlier.CallbackHost)
	c.CallbackPort = cmp.Or(c.CallbackPort, earlier.CallbackPort)
	c.CallbackPath = cmp.Or(c.CallbackPath, earlier.CallbackPath)
	c.RepeatScope = c.RepeatScope || earlier.RepeatScope
	c.AllowHTTP = c.AllowHTTP || earlier.AllowHTTP
	c.Store = cmp.Or(c.Store, earlier.Store)
	return c
}
