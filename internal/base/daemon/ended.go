package daemon

import (
	"errors"
	"fmt"
	"os"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

// ErrIdled is ErrNotRunning for the first caller after a process left for lack of use.
var ErrIdled = fmt.Errorf("%w: it was unused for too long", ErrNotRunning)

// CodeLost is the code of Start's error where an owned process was lost, until that is forgiven.
const CodeLost = "process_lost"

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
	for _, p := range within(folder, "", heldFile) {
		p.Forgive()
	}
}

// Held reports whether an owned process has started at p, and has not been stopped. It may have been lost.
func (p Process) Held() bool { return p.folder != "" && disk.Exists(p.path(heldFile)) }

// hold marks an owned process's place as taken, or fails if the last one there was lost. The caller has the lock.
func (p Process) hold() error {
	if p.Held() {
		return fault.New(fault.Unreachable, CodeLost, "the background process was killed, or it crashed")
	}
	if err := os.WriteFile(p.path(heldFile), nil, 0o600); err != nil {
		return errNoFolder(p.folder, err)
	}
	return nil
}

// Forgive lets an owned process start where one was lost, and reports whether one was.
func (p Process) Forgive() bool {
	if !p.Held() {
		return false
	}
	lock, _ := p.tryLock()
	if lock == nil {
		return false
	}
	defer p.release(lock)
	return os.Remove(p.path(heldFile)) == nil
}

// ForgiveSameName is Forgive for every process with p's name.
func (p Process) ForgiveSameName() {
	for _, other := range within(p.folder, p.name(), heldFile) {
		other.Forgive()
	}
}
