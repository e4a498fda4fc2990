package call

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

const (
	sessionVersion = 1
	sessionAge     = 30 * 24 * time.Hour
)

// TaskSessions remembers the HTTP session of each detached task. A legacy server shows a task only to the
// session that started it.
type TaskSessions struct{ Data disk.Dir }

type storedSession struct {
	Version int `json:"version"`
	conn.Parked
}

func (s TaskSessions) path(target *resolve.Target, id string) (string, error) {
	return s.Data.Path("tasks", fmt.Sprintf("%x.json", sha256.Sum256([]byte(target.Key()+id))))
}

// Keep leaves the task's session open, if it has one, and stores the way back to it.
func (s TaskSessions) Keep(session *conn.Session, id string) error {
	parked := session.Park()
	if parked == nil {
		return nil
	}
	path, err := s.path(session.Target(), id)
	if err != nil {
		return err
	}
	disk.RemoveOld(filepath.Dir(path), sessionAge)
	return disk.Write(path, rawjson.MustMarshal(storedSession{sessionVersion, *parked}), 0o600)
}

// Find returns the session that a task was started in, or nil if none is stored.
func (s TaskSessions) Find(target *resolve.Target, id string) (*conn.Parked, error) {
	path, _ := s.path(target, id)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var stored storedSession
	if err == nil {
		err = rawjson.Unmarshal(text, &stored)
	}
	if err == nil && stored.Version != sessionVersion {
		err = fmt.Errorf("it has format version %d", stored.Version)
	}
	if err != nil {
		return nil, fault.New(fault.BadFile, "bad_state_file", "cannot read the task's session from %s: %w", path, err).
			WithHint("use the mcpbus that started the task, or remove the file")
	}
	return &stored.Parked, nil
}
