package resolve

import (
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Definition is a server as it is written. Its entry is not masked.
type Definition struct {
	Entry    entry.Entry
	Node     document.Node   // absent unless a file has the entry in Claude Code's form
	Problems []entry.Problem // those of the record's warnings that have a rule
	Unset    []entry.Use
	Blanked  []entry.Use
}

// Definition returns how the winner of a name is written, whatever its state.
func (r *Resolution) Definition(name string) Definition {
	at, _, err := r.span(name)
	if err != nil {
		return Definition{}
	}
	s := r.servers[at]
	return Definition{Entry: s.written, Node: s.node, Problems: s.problems, Unset: s.expansion.Unset, Blanked: s.expansion.Blanked}
}

// Under resolves and admits the server anew, as if mcpbus had been started with another environment, and without -H and -e.
func (t *Target) Under(environ []string) (*Target, error) {
	in := t.gate.in
	in.Environ, in.Overrides = environ, Overrides{}
	gate, err := Open(in)
	if err != nil {
		return nil, err
	}
	if t.server.unnamed {
		target, _, err := gate.admitUnnamed(t.Name(), t.server.written)
		return target, err
	}
	resolution, err := gate.Resolve()
	if err != nil {
		return nil, err
	}
	return resolution.Admit(t.Name())
}

// At returns the server with another remote transport and URL, if the policy allows it there.
func (t *Target) At(transport, url string) (*Target, error) {
	moved := &Target{gate: t.gate, server: t.server, record: t.record, entry: t.entry}
	moved.Learn(t.Secrets()...)
	moved.entry.Type, moved.entry.URL = transport, url
	moved.ShareSecrets(t.gate.in.Secrets)
	if err := t.admitAs(moved.entry, "at "+t.Redact(url)); err != nil {
		return nil, err
	}
	return moved, nil
}

// Setting returns a variable as the host itself has it. The entry's own env plays no part.
func (t *Target) Setting(name string) string { return t.gate.env.Get(name) }
