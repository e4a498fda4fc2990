package resolve

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const (
	fileName      = "approvals.json"
	formatVersion = 1
)

// approvalSubject is a server as it is written in one file.
type approvalSubject struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Digest string `json:"digest"`
}

// newApprovalSubject returns the subject of an unexpanded entry, of any type that marshals to JSON.
func newApprovalSubject(name, file string, written any) approvalSubject {
	sum := sha256.Sum256(append([]byte(file+"\x00"), rawjson.MustMarshal(written)...))
	return approvalSubject{name, file, "sha256:" + hex.EncodeToString(sum[:])}
}

type storedDecision struct {
	Project string `json:"project"`
	approvalSubject
	Approved bool `json:"approved"`
}

type stored struct {
	Version   int              `json:"version"`
	Decisions []storedDecision `json:"decisions"`
}

type nameInFile struct{ name, file string }

// decisions are those that hold in one project. The zero value has none.
type decisions struct {
	approved map[nameInFile]string
	rejected map[nameInFile]bool
}

// readDecisions returns the decisions that hold in a project.
func readDecisions(dir disk.Dir, project string) (decisions, error) {
	if dir == "" {
		return decisions{}, nil
	}
	path, _ := dir.Path(fileName)
	all, err := read(path)
	d := decisions{map[nameInFile]string{}, map[nameInFile]bool{}}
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
func (d decisions) Approved(name, file string) string { return d.approved[nameInFile{name, file}] }

// Rejected reports whether the name was rejected in this project, or in that file from anywhere.
// A rejection outlasts any edit of the entry.
func (d decisions) Rejected(name, file string) bool {
	return d.rejected[nameInFile{name: name}] || d.rejected[nameInFile{name, file}]
}

// storeDecision approves or rejects servers, replacing earlier decisions on them.
func storeDecision(ctx context.Context, dir disk.Dir, project string, subjects []approvalSubject, approve bool) error {
	path, err := dir.Path(fileName)
	if err != nil {
		return err
	}
	for _, subject := range subjects {
		if err := document.CheckStorable(path, project, subject.File, subject.Name); err != nil {
			return err
		}
	}
	if err := disk.CheckWritable(path); err != nil {
		return err
	}
	unlock, err := disk.Lock(ctx, path+".lock")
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
	all = slices.DeleteFunc(all, func(old storedDecision) bool {
		file, decided := files[old.Name]
		if old.Approved && approve {
			return decided && old.Project == project && old.File == file
		}
		return decided && (old.Project == project || old.File == file)
	})
	for _, subject := range subjects {
		all = append(all, storedDecision{project, subject, approve})
	}
	text := rawjson.MustMarshal(stored{formatVersion, all})
	if err := text.Indent(jsontext.WithIndent("  ")); err != nil {
		return err
	}
	return disk.Write(path, append(text, '\n'), 0o600)
}

func read(path string) ([]storedDecision, error) {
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
