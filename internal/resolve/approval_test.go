package resolve

import (
	"testing"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// A digest is of an entry's JSON, so a change to how that is written would withdraw every approval.
func TestDecisionsStoredInFormat1StillHold(t *testing.T) {
	const project, file = "/tmp/shop", "/tmp/shop/.mcp.json"
	decisions, err := readDecisions("testdata/format1", project)
	if err != nil {
		t.Fatal(err)
	}
	doc, err := document.Read("testdata/format1/servers.json", document.Strict)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"local", "bare", "remote"} {
		written, _ := entry.ParseMember(doc.Root().Get("mcpServers").Member(name), entry.Options{})
		if got, want := newApprovalSubject(name, file, written).Digest, decisions.Approved(name, file); got != want {
			t.Errorf("%s has the digest %s, and was approved with %q", name, got, want)
		}
	}
	if !decisions.Rejected("unwanted", file) {
		t.Error("the rejection is lost")
	}
}
