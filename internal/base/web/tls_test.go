package web

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestCertificatesAsPeopleSaveThem(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	der, _ := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(certificate + key)
	path := filepath.Join(t.TempDir(), "both.pem")
	for name, c := range map[string]struct{ text, problem string }{
		"joined, with marks": {"\ufeff" + certificate + "\ufeff" + key, ""},
		"UTF-16":             {wide, ""},
		"old line ends":      {strings.ReplaceAll(certificate+key, "\n", "\r"), ""},
		"copied from YAML":   {strings.ReplaceAll("\n"+certificate+key, "\n", "\n    "), ""},
		"encrypted":          {certificate + strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"), "is encrypted"},
	} {
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := TLSFiles{CA: path, Cert: path}.Load()
		if (err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) ||
			err == nil && !bytes.Equal(settings.Certificates[0].Certificate[0], server.Certificate().Raw) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
