package auth

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/web"
)

// signingKey is a private key, with the JWT algorithms that it can sign with, the usual one first.
type signingKey struct {
	key        any
	algorithms []string
}

func readSigningKey(path string) (signingKey, error) {
	text, err := web.ReadPEM(path)
	if err != nil {
		return signingKey{}, fault.New(fault.BadFile, "bad_private_key", "--private-key: %w", err).
			WithHint("--private-key names a PEM file, which is read again for each new token")
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(privateBlock(text)); err == nil {
		return signingKey{key, []string{fmt.Sprintf("ES%d", min(key.Params().BitSize, 512))}}, nil
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(privateBlock(text)); err == nil {
		return signingKey{key, []string{"RS256", "PS256", "RS384", "PS384", "RS512", "PS512"}}, nil
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(privateBlock(text)); err == nil {
		return signingKey{key, []string{"EdDSA"}}, nil
	}
	return signingKey{}, fault.New(fault.BadFile, "bad_private_key", "%s holds no unencrypted RSA, EC or Ed25519 private key in PEM form", path).
		WithHint("convert or decrypt it with: openssl pkey -in KEY -out KEY.pem")
}

// privateBlock returns the private key among a file's PEM blocks: a certificate or curve parameters may come first.
func privateBlock(text []byte) []byte {
	block, rest := pem.Decode(text)
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return nil
	}
	return pem.EncodeToMemory(block)
}

// algorithmFor returns the key's first algorithm that an issuer lists, or else its usual one.
func (k signingKey) algorithmFor(listed []string) string {
	at := slices.IndexFunc(k.algorithms, func(name string) bool { return slices.Contains(listed, name) })
	return k.algorithms[max(at, 0)]
}

// addAssertion adds a signed proof of the client's identity (RFC 7523) to a form, if the client has a private key.
func (l *login) addAssertion(form url.Values) error {
	if l.Client.Method != methodJWT {
		return nil
	}
	key, err := readSigningKey(l.Choices.PrivateKey)
	if err != nil {
		return err
	}
	method := jwt.GetSigningMethod(key.algorithmFor([]string{l.Client.Algorithm}))
	if method == nil {
		return fault.New(fault.BadFile, "bad_private_key", "JWTs can't be signed on the curve of %s", l.Choices.PrivateKey).WithHint("use P-256, P-384 or P-521")
	}
	now := time.Now()
	// The audience is the issuer, not its token endpoint: an impostor could name another's endpoint as its own.
	assertion := jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": l.Client.ID, "sub": l.Client.ID, "aud": l.Issuer.URL,
		"jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(5 * time.Minute).Unix(),
	})
	if l.Choices.KeyID != "" {
		assertion.Header["kid"] = l.Choices.KeyID
	}
	signed, err := assertion.SignedString(key.key)
	if err != nil {
		return fault.New(fault.BadFile, "bad_private_key", "cannot sign with %s: %w", l.Choices.PrivateKey, err).WithHint("use a key of a usual size")
	}
	form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	form.Set("client_assertion", signed)
	return nil
}
