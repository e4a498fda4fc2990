package resolve

import (
	"crypto/sha256"
	"fmt"

	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve/hosts"
)

// Socket returns the Unix socket on which a VS Code server speaks HTTP, or the zero Socket.
func (t *Target) Socket() web.Socket {
	path, _ := hosts.Socket(t.server.expansion.Entry.URL)
	if path == "" || t.server.foreign == nil || t.server.foreign.Host() != hosts.VSCode {
		return web.Socket{}
	}
	// Each socket has a name of its own, so that no two share a login or a cookie.
	return web.Socket{Host: fmt.Sprintf("socket-%.8x.localhost", sha256.Sum256([]byte(path))), Path: path}
}

// aimAtSocket gives the entry of a server on a socket the URL that its requests carry.
func (t *Target) aimAtSocket() {
	if socket := t.Socket(); socket.Path != "" {
		_, route := hosts.Socket(t.entry.URL)
		t.entry.URL = "http://" + socket.Host + route
	}
}
