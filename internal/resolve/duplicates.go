package resolve

import (
	"cmp"
	"fmt"
	"strings"

	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve/entry"
)

// endpoints are those of the servers that will connect. They are worked out only once a server could be
// a duplicate, which a manual one never is.
type endpoints struct {
	waiting []*server
	taken   map[string]*server
}

func (e *endpoints) add(s *server) { e.waiting = append(e.waiting, s) }

func (e *endpoints) twinOf(s *server) *server {
	if s.plugin == "" && s.scope != ClaudeAI || s.named || s.unconfigured() {
		return nil
	}
	if e.taken == nil {
		e.taken = map[string]*server{}
	}
	for _, earlier := range e.waiting {
		if key := earlier.signature(earlier.plugin != ""); e.taken[key] == nil {
			e.taken[key] = earlier
		}
	}
	e.waiting = e.waiting[:0]
	return cmp.Or(e.taken[s.signature(false)], e.taken[s.signature(true)])
}

// signature is what makes two servers the same endpoint. Only between plugins does a child's env count.
func (s *server) signature(withEnv bool) string {
	e := s.expansion.Entry
	if e.Remote() {
		return "url " + endpointURL(e)
	}
	if withEnv {
		return fmt.Sprintf("plugin %q %q %s", s.dir, e.Argv(), rawjson.MustMarshal(e.Env))
	}
	return fmt.Sprintf("manual %q %q", s.dir, e.Argv())
}

// endpointURL drops what doesn't tell endpoints apart: the host's case, a default port, the fragment and trailing slashes.
func endpointURL(e entry.Entry) string {
	parsed, err := entry.ParseURL(e.URL)
	if err != nil {
		return e.URL
	}
	address, _, _ := strings.Cut(parsed.Href, "?")
	return strings.TrimRight(address, "/") + parsed.Query
}
