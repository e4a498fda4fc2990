package conn

import (
	"os"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
)

// protocolCache is what the last handshake with a server found, kept in the cache under the entry's digest. It only saves
// time: if it proves wrong, the server is probed again.
type protocolCache struct {
	Version int    `json:"version"`
	Modern  string `json:"modern,omitempty"` // the version, for a modern server
	Legacy  bool   `json:"legacy,omitzero"`
	Slow    bool   `json:"slow,omitzero"` // it answered the probe only after the usual wait
	SSE     bool   `json:"sse,omitzero"`  // a bare URL that speaks HTTP+SSE
}

const protocolCacheVersion = 1

func (s *Session) cachePath() string {
	path, _ := s.options.Cache.Path("eras", s.target.Key()+".json")
	return path
}

func (s *Session) loadCached() (m protocolCache) {
	text, err := os.ReadFile(s.cachePath())
	if err != nil || rawjson.Unmarshal(text, &m) != nil || m.Version != protocolCacheVersion || s.options.Reprobe ||
		m.SSE && !s.target.BareURL() { // an entry with the same URL says its own type
		return protocolCache{}
	}
	return m
}

// storeCached does nothing where the cache can't be written.
func (s *Session) storeCached(learned, known protocolCache) {
	learned.Version = protocolCacheVersion
	if learned != known && s.cachePath() != "" {
		_ = disk.WriteCache(s.cachePath(), rawjson.MustMarshal(learned))
	}
}
