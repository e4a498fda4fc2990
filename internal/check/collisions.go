package check

import (
	"fmt"
	"path/filepath"
	"strconv"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// named is where a server's name is written.
type named struct {
	name     string
	position document.Position
}

// findCollisions compares each .mcp.json with those above it, which load beside it.
func (r *report) findCollisions(reports []*report) {
	byFolder := make(map[string]map[string]string, len(reports))
	for _, other := range reports {
		if len(other.names) > 0 {
			byFolder[filepath.Dir(other.names[0].position.File)] = other.prefixes()
		}
	}
	for _, other := range reports {
		if len(other.names) == 0 {
			continue
		}
		var folders []string
		for dir := filepath.Dir(other.names[0].position.File); len(dir) > len(r.root); {
			dir = filepath.Dir(dir)
			if byFolder[dir] != nil {
				folders = append(folders, dir)
			}
		}
		for _, n := range other.names {
			for _, dir := range folders {
				if above, taken := byFolder[dir][entry.Normalize(n.name)]; taken && above != n.name {
					r.collision(n, above, r.display(filepath.Join(dir, ".mcp.json")))
					break
				}
			}
		}
	}
}

// prefixes maps what each server of a .mcp.json names its tools by to that server.
func (r *report) prefixes() map[string]string {
	prefixes := make(map[string]string, len(r.names))
	for _, n := range r.names {
		prefixes[entry.Normalize(n.name)] = n.name
	}
	return prefixes
}

// collision reports a name that clashes with another. otherFile is empty if both are in one file.
func (r *report) collision(n named, otherName, otherFile string) {
	other := strconv.Quote(otherName)
	if otherFile != "" {
		other += " in " + otherFile
	}
	r.add(n.name, entry.Problem{
		Rule: ruleCollision, Position: n.position, Subject: n.name + " " + otherName, Fix: "rename one of them",
		Message: fmt.Sprintf("%q and %s both name their tools mcp__%s__…, so a rule or a call for one may reach the other", n.name, other, entry.Normalize(n.name)),
	})
}
