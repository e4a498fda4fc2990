package conn

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// QuietWait is how long a server may take to exit before the user is told of the wait.
const QuietWait = time.Second

// noteWriter records a request that may have changed the server's data, by its tool or else its method.
func (l *link) noteWriter(request *Request) {
	if l.child == nil || request.ReadOnly || readsOnly(request.Method) {
		return
	}
	name := request.Method
	if name == wire.MethodCallTool {
		name = rawjson.GetString(request.Params, "name")
	}
	l.writers.LoadOrStore(name, true)
}

// stopChild ends the server, after giving it time to save if it may have written. Some servers never exit by
// themselves, so one that used up that time gets less after the same tools.
func (l *link) stopChild() {
	s, marks := l.session, l.overstayMarks()
	if len(marks) == 0 {
		l.child.Stop(proc.Moment)
		return
	}
	grace, interrupt := proc.SaveTime, s.options.Interrupt
	if interrupt == nil {
		interrupt = context.Background()
	}
	if interrupt.Err() != nil {
		grace, interrupt = proc.FlushTime, context.Background()
	} else if !slices.ContainsFunc(marks, isMissing) {
		grace = proc.FlushTime
	}
	waiting, stop := context.WithTimeout(interrupt, grace)
	defer stop()
	notice := time.AfterFunc(QuietWait, func() {
		s.warnf("saving", "has not exited yet; waiting up to %s in case it is saving its work", grace)
	})
	left := l.child.StopAfter(waiting)
	notice.Stop()

	switch {
	case left:
		for _, mark := range marks {
			_ = os.Remove(mark)
		}
	case interrupt.Err() != nil:
		s.warnf("ended", "was ended by the interrupt, and may not have saved its work")
	case grace == proc.SaveTime:
		s.warnf("ended", "did not exit within %s and was ended; after the same call it now gets %s", grace, proc.FlushTime)
		for _, mark := range marks {
			if mark != "" {
				_ = disk.WriteCache(mark, nil)
			}
		}
	default:
		s.warnf("ended", "did not exit within %s and was ended", grace)
	}
}

// overstayMarks returns a cache file for each name that noteWriter recorded. The file exists if the server last failed
// to exit in time after that request. The paths are empty if there is no cache.
func (l *link) overstayMarks() (paths []string) {
	s := l.session
	for name := range l.writers.Range {
		path, _ := s.options.Cache.Path("overstays", fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, s.target.Key(), "\x00", name))))
		paths = append(paths, path)
	}
	return paths
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}
