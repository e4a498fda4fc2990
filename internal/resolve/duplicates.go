package resolve

import (
	"cmp"
	"fmt"
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
)

// endpoints are those of the servers that will connect. They are worked out only once a server could be
// a duplicate, which a manual one never is.
type endpoints struct {
	waiting []*server
	taken   map[signature]*server
}

func (e *endpoints) add(s *server) { e.waiting = append(e.waiting, s) }

func (e *endpoints) twinOf(s *server) *server {
	if s.plugin == "" && s.scope != ClaudeAI || s.named || s.unconfigured() {
		return nil
	}
	if e.taken == nil {
		e.taken = map[signature]*server{}
	}
	for _, earlier := range e.waiting {
		key := earlier.signature()
		if earlier.plugin == "" {
			key.env = ""
		}
		if e.taken[key] == nil {
			e.taken[key] = earlier
		}
	}
	e.waiting = e.waiting[:0]
	key := s.signature()
	return cmp.Or(e.taken[signature{target: key.target}], e.taken[key])
}

// signature is what makes two servers the same endpoint. Only between plugins does a child's env count.
type signature struct{ target, env string }

func (s *server) signature() signature {
	switch e := s.expansion.Entry; {
	case s.endpoint.target != "":
	case e.Remote():
		s.endpoint.target = "url " + endpointURL(e)
	default:
		s.endpoint = signature{fmt.Sprintf("%q %q", s.dir, e.Argv()), string(rawjson.MustMarshal(e.Env))}
	}
	return s.endpoint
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
