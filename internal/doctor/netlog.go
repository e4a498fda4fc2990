package doctor

import (
	"crypto/tls"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	"mcpbus/internal/conn"
)

// networkLog keeps what a session's HTTP requests to the server met on their way. It is safe for concurrent use.
type networkLog struct {
	host       string
	streamSeen chan struct{} // closed when a GET has its answer

	mu   sync.Mutex
	seen route
}

// route is the log so far.
type route struct {
	dns, tcp, tls stage
	addresses     []string // that DNS gave
	peer          string
	session       tls.ConnectionState

	redirects  []exchange
	last       exchange // the answer that opened the connection, or the last one
	stream     exchange
	authorized bool // a request carried an Authorization header
}

// stage is the first time that a step of connecting was taken.
type stage struct {
	began time.Time
	took  time.Duration
	done  bool
}

func (s *stage) begin() {
	if s.began.IsZero() {
		s.began = time.Now()
	}
}

// end reports whether this is the stage's first success.
func (s *stage) end(err error) bool {
	if s.done || err != nil {
		return false
	}
	s.took, s.done = time.Since(s.began), true
	return true
}

type exchange struct {
	status                int
	contentType, location string
	took                  time.Duration
}

// watchNetwork has a session of those options keep a log.
func watchNetwork(options *conn.Options, address string) *networkLog {
	log := &networkLog{streamSeen: make(chan struct{})}
	if parsed, err := url.Parse(address); err == nil {
		log.host = parsed.Host
	}
	wrap := options.WrapHTTP
	options.WrapHTTP = func(base http.RoundTripper) http.RoundTripper {
		return wrap(conn.RoundTripFunc(func(request *http.Request) (*http.Response, error) { return log.roundTrip(request, base) }))
	}
	return log
}

func (l *networkLog) update(change func(*route)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.seen)
}

func (l *networkLog) route() (seen route) {
	l.update(func(r *route) { seen = *r })
	return seen
}

func (l *networkLog) roundTrip(request *http.Request, base http.RoundTripper) (*http.Response, error) {
	if request.URL.Host != l.host {
		return base.RoundTrip(request)
	}
	began := time.Now()
	response, err := base.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), l.trace())))
	if err != nil {
		return nil, err
	}
	answer := exchange{response.StatusCode, response.Header.Get("Content-Type"), response.Header.Get("Location"), time.Since(began)}
	l.update(func(r *route) {
		r.authorized = r.authorized || request.Header.Get("Authorization") != ""
		switch opened := r.last.status == http.StatusOK || r.last.status == http.StatusSwitchingProtocols; {
		case answer.status/100 == 3:
			r.redirects = append(r.redirects, answer)
		case !opened:
			r.last = answer
		case request.Method == http.MethodGet && r.stream.status == 0:
			r.stream = answer
			close(l.streamSeen)
		}
	})
	return response, nil
}

func (l *networkLog) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		DNSStart: func(httptrace.DNSStartInfo) { l.update(func(r *route) { r.dns.begin() }) },
		DNSDone: func(info httptrace.DNSDoneInfo) {
			l.update(func(r *route) {
				if r.dns.end(info.Err) {
					for _, address := range info.Addrs {
						r.addresses = append(r.addresses, address.String())
					}
				}
			})
		},
		ConnectStart: func(string, string) { l.update(func(r *route) { r.tcp.begin() }) },
		ConnectDone: func(_, address string, err error) {
			l.update(func(r *route) {
				if r.tcp.end(err) {
					r.peer = address
				}
			})
		},
		TLSHandshakeStart: func() { l.update(func(r *route) { r.tls.begin() }) },
		TLSHandshakeDone: func(state tls.ConnectionState, err error) {
			l.update(func(r *route) {
				if r.tls.end(err) {
					r.session = state
				}
			})
		},
	}
}
