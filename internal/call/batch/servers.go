package batch

import (
	"context"
	"strings"
	"sync"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/call"
	"mcpbus/internal/resolve"
)

// maxServers bounds the processes and connections that the lines of one batch keep open.
const maxServers = 256

// Servers finds each line's server, and opens it at its first use. It is safe for concurrent use.
type Servers struct {
	loader        *resolve.Loader
	overridden    bool
	open          func(*resolve.Target) (*call.Caller, error)
	defaultServer *call.Caller

	mu     sync.Mutex
	byWord map[string]*call.Caller
}

// NewServers opens the target of the command line, which may be nil. If -H or -e has overridden its entry, no line
// may name another server. Calls of open never overlap.
func NewServers(loader *resolve.Loader, target *resolve.Target, overridden bool, open func(*resolve.Target) (*call.Caller, error)) (*Servers, error) {
	s := &Servers{loader: loader, overridden: overridden, open: open, byWord: map[string]*call.Caller{}}
	if target == nil && overridden {
		return nil, fault.New(fault.Usage, "usage", "-H and -e need exactly one server").WithHint("name it on the command line")
	}
	if target == nil {
		return s, nil
	}
	server, err := open(target)
	if err != nil {
		return nil, err
	}
	s.defaultServer = server
	if !target.Unnamed() || resolve.IsURL(target.Name()) {
		s.byWord[target.Name()] = server
	}
	return s, nil
}

// Default returns the server of the command line, or nil.
func (s *Servers) Default() *call.Caller { return s.defaultServer }

// Find returns a line's server and tool.
func (s *Servers) Find(ctx context.Context, line Line) (*call.Caller, *call.Tool, error) {
	server, name, err := s.route(line)
	if err != nil {
		return nil, nil, err
	}
	tool, err := server.Find(ctx, name)
	return server, tool, err
}

// route returns a line's server, and the name that its tool has there.
func (s *Servers) route(line Line) (server *call.Caller, tool string, err error) {
	switch {
	case line.Server != "":
		server, err = s.named(line.Server)
		return server, line.Tool, err
	case s.defaultServer != nil:
		return s.defaultServer, line.Tool, nil
	case strings.HasPrefix(line.Tool, "mcp__"):
		target, tool, err := s.loader.ServerOfTool(line.Tool)
		if err != nil {
			return nil, "", err
		}
		server, err = s.named(target.Name())
		return server, tool, err
	}
	return nil, "", fault.New(fault.Usage, "usage", "the line names no server").WithHint(`give it a "server", or name one on the command line`)
}

// named returns the server of a configured name or a URL, which passes the gate at its first use.
func (s *Servers) named(word string) (*call.Caller, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch known := s.byWord[word]; {
	case known != nil:
		return known, nil
	case s.overridden:
		return nil, fault.New(fault.Usage, "usage", "-H and -e are for the server on the command line, and the line names another").
			WithHint("put them in that server's entry, or run a batch for each server")
	case len(s.byWord) == maxServers:
		return nil, fault.New(fault.Usage, "usage", "a batch takes at most %d servers", maxServers).WithHint("split it")
	}
	chosen, err := s.loader.Named(word)
	if err != nil {
		return nil, err
	}
	if chosen.Err != nil {
		return nil, chosen.Err
	}
	server, err := s.open(chosen.Target)
	if err != nil {
		return nil, err
	}
	s.byWord[word] = server
	return server, nil
}
