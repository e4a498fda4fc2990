package web

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpbus/internal/base/fault"
)

func TestAWantOfAClientCertificateIsNamed(t *testing.T) {
	others := x509.NewCertPool()
	others.AddCert(&x509.Certificate{Raw: []byte("other"), RawSubject: []byte("other")})
	refuse := func([][]byte, [][]*x509.Certificate) error { return errors.New("no") }
	for name, c := range map[string]struct {
		server *tls.Config
		given  bool
		want   string
	}{
		"an alert":          {&tls.Config{ClientAuth: tls.RequireAnyClientCert}, false, "none was given"},
		"TLS 1.2":           {&tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}, false, "none was given"},
		"no alert":          {&tls.Config{ClientAuth: tls.RequestClientCert}, false, "none was given"},
		"another authority": {&tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: others}, true, "another authority"},
		"refused":           {&tls.Config{ClientAuth: tls.RequireAnyClientCert, VerifyPeerCertificate: refuse}, true, "client certificate of --cert"},
	} {
		for _, http2 := range []bool{false, true} {
			if http2 && name == "no alert" {
				continue
			}
			server, transport := hangingUp(t, c.server, http2, c.given)
			if err := post(t, transport, server.URL); !strings.Contains(fault.From(err).Message, c.want) {
				t.Errorf("%s, HTTP/2 %v: %v", name, http2, err)
			}
		}
	}
}

func TestAnOptionalCertificateIsNotBlamedOnceTheServerHasAnswered(t *testing.T) {
	server, transport := hangingUp(t, &tls.Config{ClientAuth: tls.RequestClientCert}, false, false)
	if err := post(t, transport, server.URL+"/fine"); err != nil {
		t.Fatal(err)
	}
	if err := post(t, transport, server.URL); err == nil || strings.Contains(err.Error(), "certificate") {
		t.Error(err)
	}
}

// hangingUp returns a server that answers only /fine, and a Transport that trusts it.
func hangingUp(t *testing.T, settings *tls.Config, http2, withCertificate bool) (*httptest.Server, *Transport) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/fine" {
			panic(http.ErrAbortHandler)
		}
	}))
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = settings, http2, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ours := server.Client().Transport.(*http.Transport).TLSClientConfig
	if withCertificate {
		ours.Certificates = server.TLS.Certificates
	}
	return server, NewTransport(ours)
}

func post(t *testing.T, transport *Transport, address string) error {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader("{}"))
	response, err := transport.RoundTrip(request)
	if err == nil {
		return response.Body.Close()
	}
	return err
}
