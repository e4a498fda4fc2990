package bundle

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"io"
	"os"
	"time"

	"github.com/smallstep/pkcs7"
)

// Signature is what is known of who made a bundle.
type Signature string

// The states of a signature. Only Verify tells the last two apart.
const (
	Unsigned  Signature = "unsigned"
	Unchecked Signature = "unchecked" // present, by a signer who has not been looked up
	Invalid   Signature = "invalid"   // malformed, or not of this content
	Untrusted Signature = "untrusted" // of this content, by a certificate that the system doesn't trust to sign code
	Trusted   Signature = "trusted"
)

// A signed bundle is the zip, the header, a little-endian length, a detached PKCS#7 and the footer.
const (
	signatureHeader = "MCPB_SIG_V1"
	signatureFooter = "MCPB_SIG_END"
)

func signatureOf(file io.ReaderAt, size int64) Signature {
	tail := make([]byte, len(signatureFooter))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err == nil && string(tail) == signatureFooter {
		return Unchecked
	}
	return Unsigned
}

// Verify checks the signature against the content, and its certificate against roots, which if nil
// are the system's. It returns the name of a signer whose signature fits.
func (b *Bundle) Verify(roots *x509.CertPool) (state Signature, signer string, err error) {
	if b.Signature == Unsigned {
		return Unsigned, "", nil
	}
	whole, err := os.ReadFile(b.Path)
	if err != nil {
		return Unchecked, "", unreadable(b.Path, err)
	}
	message := fittingSignature(whole)
	if message == nil {
		return Invalid, "", nil
	}
	certificate := message.GetOnlySigner()
	options := x509.VerifyOptions{
		Roots:         roots,
		Intermediates: x509.NewCertPool(),
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		CurrentTime:   time.Now(), // the signing time is only the signer's word
	}
	for _, intermediate := range message.Certificates {
		options.Intermediates.AddCert(intermediate)
	}
	state = Untrusted
	if _, err := certificate.Verify(options); err == nil {
		state = Trusted
	}
	return state, certificate.Subject.CommonName, nil
}

// fittingSignature returns the signature of a bundle if it is of its content, or else nil. It changes whole.
func fittingSignature(whole []byte) *pkcs7.PKCS7 {
	message := parseSignature(whole)
	if message == nil || message.GetOnlySigner() == nil || message.Verify() != nil && !fitsAsWritten(message) {
		return nil
	}
	return message
}

// fitsAsWritten checks a signature over its attributes in the order in which they stand. The reference signer
// doesn't sort them as DER requires, and the library checks only the sorted form.
func fitsAsWritten(message *pkcs7.PKCS7) bool {
	var digest []byte
	sum := sha256.Sum256(message.Content)
	if message.UnmarshalSignedAttribute(pkcs7.OIDAttributeMessageDigest, &digest) != nil || !bytes.Equal(digest, sum[:]) {
		return false
	}
	signer := message.Signers[0]
	attributes, err := asn1.Marshal(signer.AuthenticatedAttributes)
	if err != nil {
		return false
	}
	const constructed = 0x20
	attributes[0] = constructed | asn1.TagSet
	return message.GetOnlySigner().CheckSignature(x509.SHA256WithRSA, attributes, signer.EncryptedDigest) == nil
}

// parseSignature returns the signature with the content that was signed, or nil. It changes whole.
func parseSignature(whole []byte) *pkcs7.PKCS7 {
	start := bytes.LastIndex(whole, []byte(signatureHeader))
	if start < 0 {
		return nil
	}
	content, block := whole[:start], whole[start:]
	body := bytes.TrimSuffix(block[len(signatureHeader):], []byte(signatureFooter))
	if len(body) < 4 || uint64(binary.LittleEndian.Uint32(body)) != uint64(len(body)-4) {
		return nil
	}
	message, err := pkcs7.Parse(body[4:])
	if err != nil {
		return nil
	}
	// Newer signers lengthen the zip's comment over the block after they have signed.
	const endRecordSize, commentLengthAt = 22, 20
	if end := bytes.LastIndex(content, []byte("PK\x05\x06")); end >= 0 && end+endRecordSize <= len(content) {
		comment, field := len(content)-end-endRecordSize, content[end+commentLengthAt:]
		if int(binary.LittleEndian.Uint16(field)) == comment+len(block) {
			binary.LittleEndian.PutUint16(field, uint16(comment))
		}
	}
	message.Content = content
	return message
}
