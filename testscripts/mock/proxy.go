package mock

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
)

var (
	mangling = flags.String("mangle", "", "a file with the steps by which a proxy changes each reply; see mangle")
	mangled  = flags.String("mangle-only", "", "change only the replies to this method")
	cookie   = flags.String("cookie", "", "set this NAME=VALUE, and refuse a message of a session that comes without it")
	mount    = flags.String("mount", "", "serve under this prefix, of which the server knows nothing")
)

// behindProxy puts before a server the proxy that the flags ask for.
func behindProxy(server http.Handler) http.Handler {
	server = http.StripPrefix(*mount, server)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if *cookie != "" {
			w.Header().Set("Set-Cookie", *cookie+"; Path=/; HttpOnly")
			inSession := r.Header.Get("Mcp-Session-Id") != "" || r.URL.Query().Has("session")
			if inSession && !strings.Contains(r.Header.Get("Cookie"), *cookie) {
				http.Error(w, "no such session on this node", http.StatusNotFound)
				return
			}
		}
		if *mangling == "" || r.Method != http.MethodPost {
			server.ServeHTTP(w, r)
			return
		}
		sent, err := io.ReadAll(r.Body)
		check(err)
		r.Body = io.NopCloser(bytes.NewReader(sent))
		if !bytes.Contains(sent, []byte(`"id"`)) || !bytes.Contains(sent, []byte(*mangled)) {
			server.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		mangle(w, r, reply)
	})
}

// mangle passes a reply on after the steps in the -mangle file, which are words, some with =VALUE.
func mangle(w http.ResponseWriter, r *http.Request, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	status, text, ending := reply.Code, reply.Body.String(), ""
	for step := range strings.FieldsSeq(readFile(*mangling)) {
		switch name, value, _ := strings.Cut(step, "="); name {
		case "Content-Type", "Content-Encoding", "Connection":
			w.Header()[name] = strings.Fields(value)
		case "status":
			status, _ = strconv.Atoi(value)
		case "wrap": // the value is a Go string, in which BODY stands for the body so far
			around, err := strconv.Unquote(`"` + value + `"`)
			check(err)
			text = strings.ReplaceAll(around, "BODY", text)
		case "gzip":
			text = compressed(text, gzip.NewWriter)
		case "deflate":
			text = compressed(text, zlib.NewWriter)
		case "halve":
			text = text[:len(text)/2]
		case "length":
			w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		default:
			ending = name
		}
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
	switch ending {
	case "hold":
		<-r.Context().Done()
	case "drop":
		panic(http.ErrAbortHandler)
	}
}

func compressed[W io.WriteCloser](text string, newWriter func(io.Writer) W) string {
	var packed strings.Builder
	w := newWriter(&packed)
	_, _ = io.WriteString(w, text)
	check(w.Close())
	return packed.String()
}
