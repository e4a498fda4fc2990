// Package approval stores the user's own decisions on a project's servers.
package approval

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/document"
	"mcpbus/internal/edit"
	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/safefile"
	"mcpbus/internal/state"
)

const (
	fileName      = "approvals.json"
	formatVersion = 1
)

// Subject is a server as it is written in one file.
type Subject struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Digest string `json:"digest"`
}

// NewSubject returns the subject of an unexpanded entry, of any type that marshals to JSON.
func NewSubject(name, file string, written any) Subject {
	sum := sha256.Sum256(append([]byte(file+"\x00"), rawjson.MustMarshal(written)...))
	return Subject{name, file, "sha256:" + hex.EncodeToString(sum[:])}
}

type decision struct {
	Project string `json:"project"`
	Subject
	Approved bool `json:"approved"`
}

type stored struct {
	Version   int        `json:"version"`
	Decisions []decision `json:"decisions"`
}

type nameInFile struct{ name, file string }

// Decisions are those that hold in one project. The zero value has none.
type Decisions struct {
	approved map[nameInFile]string
	rejected map[nameInFile]bool
}

// Read returns the decisions that hold in a project.
func Read(dir state.Dir, project string) (Decisions, error) {
	if dir == "" {
		return Decisions{}, nil
	}
	path, _ := dir.Path(fileName)
	all, err := read(path)
	d := Decisions{map[nameInFile]string{}, map[nameInFile]bool{}}
	for _, one := range all {
		switch {
		case one.Approved && one.Project == project:
			d.approved[nameInFile{one.Name, one.File}] = one.Digest
		case !one.Approved:
			d.rejected[nameInFile{one.Name, one.File}] = true
			if one.Project == project {
				d.rejected[nameInFile{name: one.Name}] = true
			}
		}
	}
	return d, err
}

// Approved returns the digest with which the server of a file was approved, or "".
func (d Decisions) Approved(name, file string) string { return d.approved[nameInFile{name, file}] }

// Rejected reports whether the name was rejected in this project, or in that file from anywhere.
// A rejection outlasts any edit of the entry.
func (d Decisions) Rejected(name, file string) bool {
	return d.rejected[nameInFile{name: name}] || d.rejected[nameInFile{name, file}]
}

// Decide approves or rejects servers, replacing earlier decisions on them.
func Decide(ctx context.Context, dir state.Dir, project string, subjects []Subject, approve bool) error {
	path, err := dir.Path(fileName)
	if err != nil {
		return err
	}
	for _, subject := range subjects {
		if err := edit.CheckStorable(path, project, subject.File, subject.Name); err != nil {
			return err
		}
	}
	if err := safefile.CheckWritable(path); err != nil {
		return err
	}
	unlock, err := safefile.Lock(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	all, err := read(path)
	if err != nil {
		return err
	}
	files := make(map[string]string, len(subjects))
	for _, subject := range subjects {
		files[subject.Name] = subject.File
	}
	all = slices.DeleteFunc(all, func(old decision) bool {
		file, decided := files[old.Name]
		if old.Approved && approve {
			return decided && old.Project == project && old.File == file
		}
		return decided && (old.Project == project || old.File == file)
	})
	for _, subject := range subjects {
		all = append(all, decision{project, subject, approve})
	}
	text := rawjson.MustMarshal(stored{formatVersion, all})
	if err := text.Indent(jsontext.WithIndent("  ")); err != nil {
		return err
	}
	return safefile.Write(path, append(text, '\n'), 0o600)
}

func read(path string) ([]decision, error) {
	const startOver = "restore it, or delete it and approve the servers again"
	doc, err := document.Read(path, document.Strict)
	if document.IsMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fault.From(err).WithHint(startOver)
	}
	if version, _ := doc.Root().Get("version").Float(); version > formatVersion {
		return nil, fault.New(fault.BadFile, "newer_format", "%s is in format %v, and this mcpbus reads format %d", path, version, formatVersion).
			WithHint("upgrade mcpbus")
	}
	var content stored
	if err := rawjson.Unmarshal(doc.Root().Raw(), &content); err != nil || content.Version != formatVersion {
		return nil, fault.New(fault.BadFile, "invalid_file", "%s is not a list of approvals", path).WithHint(startOver)
	}
	return content.Decisions, nil
}
