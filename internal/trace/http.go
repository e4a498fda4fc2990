package trace

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"mcpbus/internal/base/secret"
)

// HTTP returns a transport that records each request's method, URL and headers, and each response's status and
// headers. It records no body: messages have lines of their own, and the rest are OAuth's, which hold credentials.
func (c *Channel) HTTP(next http.RoundTripper) http.RoundTripper { return recordingTransport{c, next} }

type recordingTransport struct {
	*Channel
	next http.RoundTripper
}

func (t recordingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	detail := Detail{Method: request.Method, Headers: t.headers(request.Header, true), URL: t.mask.text(request.URL.String())}
	t.writeDetail(Out, KindHTTP, detail)
	response, err := t.next.RoundTrip(request)
	detail.Headers = nil
	if err != nil {
		detail.Error = t.mask.text(err.Error())
	} else {
		detail.Status, detail.Headers = response.StatusCode, t.headers(response.Header, false)
	}
	t.writeDetail(In, KindHTTP, detail)
	return response, err
}

// headers masks every value that we send, except the protocol's own, and those received under a secret's name.
func (c *Channel) headers(header http.Header, outgoing bool) map[string]string {
	shown := make(map[string]string, len(header))
	for name, values := range header {
		value := strings.Join(values, ", ")
		switch {
		case c.mask == nil:
		case name == "Mcp-Session-Id":
			// The digest shows whether two requests are of one session.
			value = fmt.Sprintf("%s%.3x", secret.Mask, sha256.Sum256([]byte(value)))
		case outgoing && !isProtocolHeader(name):
			c.mask.learn(value[strings.LastIndexByte(value, ' ')+1:])
			value = secret.Mask
		case secret.NameMentionsSecret(name), strings.HasPrefix(name, "Mcp-Param-"):
			value = secret.Mask
		default:
			value = c.mask.text(value)
		}
		shown[name] = value
	}
	return shown
}

func isProtocolHeader(name string) bool {
	switch name {
	case "Accept", "Cache-Control", "Connection", "Content-Type", "Last-Event-Id", "Upgrade", "User-Agent":
		return true
	}
	return strings.HasPrefix(name, "Mcp-") || strings.HasPrefix(name, "Sec-Websocket-")
}
