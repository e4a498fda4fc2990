package daemon

import (
	"errors"
	"fmt"
	"os"
)

// ErrIdled is ErrNotRunning for the first caller after a process left for lack of use.
var ErrIdled = fmt.Errorf("%w: it was unused for too long", ErrNotRunning)

// The contents of an endedFile.
const (
	endedIdle   = "idle"
	endedSignal = "signal"
)

func (p Process) recordEnd(why string) { _ = os.WriteFile(p.path(endedFile), []byte(why), 0o600) }

// explainAbsence replaces ErrNotRunning by the reason that the last process here recorded. Only one caller gets it.
func (p Process) explainAbsence(err error) error {
	if !errors.Is(err, ErrNotRunning) || p.folder == "" {
		return err
	}
	why, unread := os.ReadFile(p.path(endedFile))
	if unread != nil || !p.Forget() {
		return err
	}
	if string(why) == endedSignal {
		return ErrDied
	}
	return ErrIdled
}

// Forget drops the record of a process that left unasked, so that no caller is told. It reports whether there was one.
func (p Process) Forget() bool { return p.folder != "" && os.Remove(p.path(endedFile)) == nil }

// Forget is Process.Forget for every place.
func (g Group) Forget() {
	folder, _ := g.Dir.Path(g.Kind)
	for _, p := range within(folder, "", endedFile) {
		p.Forget()
	}
}
