package disk

import "time"

// clockTick is the coarsest step in which file systems record times.
const clockTick = 2 * time.Second

// Stamp is comparable, and differs once its file has changed. That of a file that isn't there is zero.
type Stamp struct {
	Inode         uint64
	Size, Changed int64
}

// Exists reports whether there was a file.
func (s Stamp) Exists() bool { return s != Stamp{} }

// Settled reports whether the stamp can vouch for what is read now. A file that has only just changed could
// change again within the same tick of the file system's clock.
func (s Stamp) Settled() bool { return s.Exists() && time.Since(time.Unix(0, s.Changed)) > clockTick }
