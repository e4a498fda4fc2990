package web

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"

	"mcpbus/internal/base/fault"
)

// TLSFiles are PEM files: further authorities to trust, and a client certificate with its key.
type TLSFiles struct {
	CA, Cert, Key string
}

// Load returns the settings for the files, or nil if there are none. The key may be in the certificate's file.
func (f TLSFiles) Load() (*tls.Config, error) {
	if f == (TLSFiles{}) {
		return nil, nil
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CA != "" {
		authorities, err := ReadPEM(f.CA)
		if err != nil {
			return nil, fault.New(fault.BadFile, "bad_certificate", "--cacert: %w", err).WithHint("name a PEM file that you can read")
		}
		if settings.RootCAs, err = x509.SystemCertPool(); err != nil {
			settings.RootCAs = x509.NewCertPool()
		}
		if !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fault.New(fault.BadFile, "bad_certificate", "--cacert: %s holds no PEM certificate", f.CA).
				WithHint("convert a DER file with: openssl x509 -inform der -in FILE")
		}
	}
	if f.Cert == "" && f.Key != "" {
		return nil, fault.New(fault.Usage, "usage", "--key needs --cert")
	}
	if f.Cert != "" {
		pair, err := f.keyPair()
		if err != nil {
			return nil, fault.New(fault.BadFile, "bad_certificate", "--cert %s: %w", f.Cert, err).
				WithHint("give the certificate and its unencrypted key, both as PEM, with --cert and --key")
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

func (f TLSFiles) keyPair() (tls.Certificate, error) {
	certificate, err := ReadPEM(f.Cert)
	key := certificate
	if err == nil && f.Key != "" {
		key, err = ReadPEM(f.Key)
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	if bytes.Contains(key, []byte("BEGIN ENCRYPTED")) || bytes.Contains(key, []byte(",ENCRYPTED")) {
		return tls.Certificate{}, errors.New("its key is encrypted; 'openssl pkey -in KEY' decrypts it")
	}
	return tls.X509KeyPair(certificate, key)
}
