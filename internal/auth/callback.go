package auth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mcpbus/internal/base/fault"
)

// callback is the loopback address to which the issuer sends the browser back.
type callback struct {
	uri      string
	path     string
	server   *http.Server
	sockets  []net.Listener
	arrivals chan redirect
}

// redirect is the issuer's answer, by way of the browser or the clipboard.
type redirect struct {
	query url.Values
	// finish tells the browser how the login ended.
	finish func(succeeded bool)
}

// listen binds the callback. Port 0 picks a free one.
func listen(ctx context.Context, host string, port int, path string) (*callback, error) {
	sockets, err := bind(ctx, host, port)
	if err != nil {
		return nil, fault.New(fault.Unreachable, "callback_unavailable", "cannot listen for the login's redirect: %w", err).
			WithHint("end what holds the port (another login?), or choose another with --callback-port")
	}
	uri := url.URL{Scheme: "http", Host: net.JoinHostPort(host, boundPort(sockets[0])), Path: path}
	c := &callback{uri: uri.String(), path: path, sockets: sockets, arrivals: make(chan redirect)}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	for _, socket := range sockets {
		go func() { _ = c.server.Serve(socket) }()
	}
	return c, nil
}

// bind listens on host. For localhost that means both addresses, where there are two: a browser may try either.
func bind(ctx context.Context, host string, port int) ([]net.Listener, error) {
	var config net.ListenConfig
	both := strings.EqualFold(host, "localhost")
	if both {
		host = "127.0.0.1"
	}
	first, err := config.Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	if both {
		second, err := config.Listen(ctx, "tcp", net.JoinHostPort("::1", boundPort(first)))
		if err == nil {
			return []net.Listener{first, second}, nil
		}
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil, errors.Join(err, first.Close())
		}
	}
	return []net.Listener{first}, nil
}

func boundPort(socket net.Listener) string {
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	return port
}

func portOf(address string) int {
	port, _ := strconv.Atoi(canonical(address).Port())
	return port
}

// close frees the port before it returns.
func (c *callback) close() {
	_ = c.server.Close()
	for _, socket := range c.sockets {
		_ = socket.Close()
	}
}

func isAnswer(query url.Values) bool { return query.Get("code") != "" || query.Has("error") }

// ServeHTTP hands over the issuer's answer, and keeps the browser waiting until it can be told the outcome.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != c.path || r.Method != http.MethodGet || !isAnswer(r.URL.Query()) {
		http.NotFound(w, r)
		return
	}
	outcome, shown := make(chan bool, 1), make(chan struct{})
	defer close(shown)
	select {
	case c.arrivals <- redirect{r.URL.Query(), func(succeeded bool) { outcome <- succeeded; <-shown }}:
	case <-r.Context().Done():
		return
	}
	status, page := http.StatusOK, "mcpbus is logged in. You can close this page.\n"
	if !<-outcome {
		status, page = http.StatusBadRequest, "The login failed. The terminal says why.\n"
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page)
	_ = http.NewResponseController(w).Flush()
}

// awaitUser sends the user to the issuer's page and returns the answer, whichever way it comes first.
func (f *flow) awaitUser(ctx context.Context, page string, back *callback) (redirect, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	say := f.options.Say
	f.options.ShowPage(fmt.Sprintf("to log in to %q, open this page:", f.server.Name), page)
	var browserEnded <-chan error
	var pasted <-chan string
	hasBrowser := f.options.Open != nil
	if hasBrowser {
		browserEnded = f.options.Open(page)
	}
	if f.options.Paste != nil {
		say("if the browser is on another machine, it ends at a page that won't load; paste that page's address here")
		pasted = lines(ctx, f.options.Paste)
	}
	tooLate := time.After(f.options.Wait)
	for hasBrowser || pasted != nil {
		select {
		case answer := <-back.arrivals:
			return answer, nil
		case line, open := <-pasted:
			switch address, query := splitPasted(line); {
			case !open:
				pasted = nil
			case isAnswer(query) && back.isAt(address):
				return redirect{query, func(bool) {}}, nil
			case isAnswer(query):
				say("that answer went to another address; paste the one that starts with %s", back.uri)
			case strings.TrimSpace(line) != "":
				say("that holds no code; paste the whole address, which starts with %s", back.uri)
			}
		case err := <-browserEnded:
			browserEnded = nil
			if err != nil {
				hasBrowser = false
				say("could not open a browser: %v", err)
			}
		case <-tooLate:
			return redirect{}, f.fail(fault.Timeout, "login_timeout", "the login to %q was not completed in %s", f.server.Name, f.options.Wait).
				WithHint("if the issuer's page complained of the redirect URI %s, see --callback-host and --callback-port", back.uri)
		case <-ctx.Done():
			return redirect{}, context.Cause(ctx)
		}
	}
	return redirect{}, f.fail(fault.NeedsLogin, "no_terminal", "the login to %q can't finish: no browser opened, and no address was pasted", f.server.Name).
		WithHint("run %s in a terminal, or set BROWSER to a command that works", f.server.Command("login"))
}

// lines delivers the lines of input until it ends.
func lines(ctx context.Context, input io.Reader) <-chan string {
	delivered := make(chan string)
	go func() {
		defer close(delivered)
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			select {
			case delivered <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return delivered
}

// isAt reports whether a pasted address, if there is one, is the callback's (RFC 8252, section 8.10).
func (c *callback) isAt(address string) bool {
	return address == "" || strings.EqualFold(address, c.uri) || strings.EqualFold("http://"+address, c.uri)
}

// splitPasted cuts the parameters off a pasted address, which may be quoted, lack its scheme, or be the query alone.
func splitPasted(line string) (address string, query url.Values) {
	line, _, _ = strings.Cut(strings.Trim(line, " \t\r\"'<>"), "#")
	if before, after, found := strings.Cut(line, "?"); found {
		address, line = before, after
	}
	query, _ = url.ParseQuery(line)
	return address, query
}
