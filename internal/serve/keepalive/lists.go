package keepalive

import (
	"context"
	"strconv"
	"sync"
	"time"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/serve/relay"
)

const (
	maxCachedBytes = 4 << 20
	// unsureTTL applies to a list without ttlMs whose changes we may not hear of: the server doesn't promise
	// list_changed, or it is remote and may be replaced.
	unsureTTL = time.Minute
)

// listCache keeps pages of lists until the server announces a change, or their time is up.
type listCache struct {
	mu         sync.Mutex
	pages      map[string]page
	size       int
	generation int // counts the changes, so that a page which crossed one isn't kept
}

type page struct {
	result  rawjson.Value
	expires time.Time
}

func isList(call *relay.Call) bool {
	for _, catalog := range conn.ListKinds() {
		if call.Method == catalog.Method {
			return true
		}
	}
	return false
}

func (c *listCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pages, c.size = nil, 0
	c.generation++
}

func (c *listCache) get(ctx context.Context, upstream *relay.Upstream, call *relay.Call, fresh bool) (rawjson.Value, error) {
	// What a server lists may depend on what its client can do.
	key := call.Method + string(rawjson.With(call.Params, rawjson.Field{Name: "_meta"})) + string(call.Capabilities)
	c.mu.Lock()
	cached, generation := c.pages[key], c.generation
	c.mu.Unlock()
	if !fresh && time.Now().Before(cached.expires) {
		return cached.result, nil
	}
	result, err := upstream.Forward(ctx, call)
	if err != nil {
		return nil, err
	}
	ttl := timeToLive(ctx, upstream.Session, call.Method, result)
	c.mu.Lock()
	defer c.mu.Unlock()
	if size := c.size - len(c.pages[key].result) + len(result); ttl > 0 && generation == c.generation && size <= maxCachedBytes {
		if c.pages == nil {
			c.pages = map[string]page{}
		}
		c.pages[key], c.size = page{result, time.Now().Add(ttl)}, size
	}
	return result, nil
}

func timeToLive(ctx context.Context, session *conn.Session, method string, result rawjson.Value) time.Duration {
	if ms, err := strconv.ParseFloat(string(rawjson.Get(result, "ttlMs")), 64); err == nil {
		return time.Duration(max(min(ms, float64(never.Milliseconds())), 0)) * time.Millisecond
	}
	info, err := session.Info(ctx)
	list := relay.ListOf(method)
	announced := info.Declares(list, "listChanged")
	switch {
	case err != nil || info.Modern:
		return 0
	case list == "resources" && !announced: // such lists mirror files and tables
		return 0
	case !announced || session.Target().Entry().Remote():
		return unsureTTL
	}
	return never
}
