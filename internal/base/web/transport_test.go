package web

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// rudeHTTP2 answers each whole request with the frame that is given its stream's id.
func rudeHTTP2(t *testing.T, requests *atomic.Int64, frame func(stream []byte) []byte) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, socket *tls.Conn, _ http.Handler) {
		const preface, data, endStream, settings = 24, 0, 1, 4
		_, _ = io.CopyN(io.Discard, socket, preface)
		_, _ = socket.Write([]byte{0, 0, 0, settings, 0, 0, 0, 0, 0})
		for head := make([]byte, 9); requests.Load() < 50; {
			if _, err := io.ReadFull(socket, head); err != nil {
				return
			}
			_, _ = io.CopyN(io.Discard, socket, int64(head[1])<<8|int64(head[2]))
			if head[3] == data && head[4]&endStream != 0 {
				requests.Add(1)
				_, _ = socket.Write(frame(head[5:]))
			}
		}
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestHTTP2ResendsOnlyWhatTheServerNeverLookedAt(t *testing.T) {
	reset := func(code byte) func([]byte) []byte {
		return func(stream []byte) []byte { return slices.Concat([]byte{0, 0, 4, 3, 0}, stream, []byte{0, 0, 0, code}) }
	}
	for name, c := range map[string]struct {
		frame func(stream []byte) []byte
		want  int64
	}{
		"PROTOCOL_ERROR": {reset(1), 1},
		"REFUSED_STREAM": {reset(7), 1 + maxResends},
		"GOAWAY":         {func([]byte) []byte { return append([]byte{0, 0, 8, 7}, make([]byte, 13)...) }, 1 + maxResends},
	} {
		var requests atomic.Int64
		server := rudeHTTP2(t, &requests, c.frame)
		network := NewTransport(server.Client().Transport.(*http.Transport).TLSClientConfig)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader("{}"))
		_, err := network.RoundTrip(request) //nolint:bodyclose // there is none
		network.CloseIdleConnections()
		if err == nil || strings.Contains(err.Error(), "GetBody") || requests.Load() != c.want {
			t.Errorf("%s: sent %d times, want %d; %v", name, requests.Load(), c.want, err)
		}
	}
}

func TestHTTP2ResendsWhatFoundItsConnectionClosing(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	network := NewTransport(server.Client().Transport.(*http.Transport).TLSClientConfig)
	defer network.CloseIdleConnections()
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		if got.Reused {
			_ = got.Conn.Close()
			time.Sleep(200 * time.Millisecond) // for its reader to notice
		}
	}})
	for want := int64(1); want <= 2; want++ {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader("{}"))
		response, err := network.RoundTrip(request)
		if err != nil || requests.Load() != want {
			t.Fatalf("the server ran %d requests, want %d; %v", requests.Load(), want, err)
		}
		_ = response.Body.Close()
	}
}
