package web

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync/atomic"

	"mcpbus/internal/base/fault"
)

// peer records whether an https host asked for a client certificate. Under TLS 1.3 a host checks the certificate only
// after our side of the handshake is over, and its alert is often lost in a reset, so this is the only reliable sign.
type peer struct {
	offered atomic.Int32 // what it got when it last asked for a certificate
	served  atomic.Bool  // it has answered a request, so that was good enough
}

type peerKey struct{}

const (
	neverAsked = iota
	offeredNone
	offeredNoFit
	offeredOne
)

// chooseCertificate chooses as crypto/tls would, and notes the choice.
func chooseCertificate(given []tls.Certificate) func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	return func(wanted *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		chosen, offered := &tls.Certificate{}, int32(offeredNone)
		for i := 0; i < len(given) && offered != offeredOne; i++ {
			offered = offeredNoFit
			if wanted.SupportsCertificate(&given[i]) == nil {
				chosen, offered = &given[i], offeredOne
			}
		}
		if p, ok := wanted.Context().Value(peerKey{}).(*peer); ok {
			p.offered.Store(offered)
		}
		return chosen, nil
	}
}

// blameCertificate returns the error of a request that got no answer, with the client certificate as its cause if that may be.
func (p *peer) blameCertificate(err error) error {
	operation, _ := errors.AsType[*net.OpError](err)
	offered := p.offered.Load()
	if offered == neverAsked || p.served.Load() || operation != nil && operation.Op == "dial" {
		return err
	}
	alerted := operation != nil && operation.Op == "remote error"
	code, what, hint := CodeTLSFailed, "it asks for a client certificate, and none was given", "give one with --cert and --key"
	switch {
	case offered == offeredNoFit:
		what, hint = "it asks for a client certificate from another authority, or of another kind, than that of --cert", "give one that its operator has issued"
	case offered == offeredOne && alerted:
		what, hint = "it refuses the client certificate of --cert", "check the certificate's dates, and that the server trusts its authority"
	case offered == offeredOne:
		code, what, hint = fault.CodeConnectionLost, "it took the client certificate of --cert, and then hung up", "it may not accept that certificate; see its log"
	}
	failure := fault.New(fault.Unreachable, code, "%s (%w)", what, err).WithHint("%s", hint)
	if alerted && strings.Contains(err.Error(), "certificate") {
		failure.Outcome = fault.NotSent
	}
	return failure
}
