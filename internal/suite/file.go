// Package suite reads, writes and runs the files of server test: steps to send to a server, and what must come back.
package suite

import (
	"bytes"
	"io"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
)

// File is a file of tests, which share a connection. schemas/test.schema.json describes it.
type File struct {
	Tests []Test `json:"tests"`

	path      string
	snapshots *snapshots
}

// Test is steps that run in order until one fails.
type Test struct {
	Name  string `json:"name"`
	Steps []Step `json:"steps"`

	at document.Position
}

// Step is one request and what its result must be. It has just one of Call, Read, Prompt and Request.
type Step struct {
	Call    string `json:"call,omitempty"`    // a tool
	Read    string `json:"read,omitempty"`    // the URI of a resource
	Prompt  string `json:"prompt,omitempty"`  // a prompt
	Request string `json:"request,omitempty"` // any method

	Arguments rawjson.Value `json:"arguments,omitzero"` // of a tool or prompt, or the params of any other request
	With      string        `json:"with,omitempty"`     // a filter whose object is merged over Arguments
	Answers   rawjson.Value `json:"answers,omitzero"`   // the fields of a form that the server sends
	Timeout   string        `json:"timeout,omitempty"`  // such as 10s
	Wait      string        `json:"wait,omitempty"`     // after the reply, for a crash or stray output that comes late

	Fails    bool              `json:"fails,omitzero"` // the server must refuse it, so it is sent unvalidated
	Expect   []string          `json:"expect,omitempty"`
	Capture  map[string]string `json:"capture,omitempty"`
	Snapshot string            `json:"snapshot,omitempty"`

	node document.Node // where it was read from
}

// WriteYAML writes the file as people keep it.
func (f *File) WriteYAML(w io.Writer) error {
	value, err := rawjson.Marshal(f)
	if err == nil {
		_, err = w.Write(asYAML(value))
	}
	return err
}

func asYAML(value rawjson.Value) []byte {
	var text bytes.Buffer
	// A known format with no filter can't fail, nor can a write to memory.
	printer, _ := format.NewPrinter(&text, format.Options{Format: "yaml"})
	_ = printer.Print(value, format.View{})
	_ = printer.Flush()
	return text.Bytes()
}
