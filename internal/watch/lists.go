package watch

import (
	"context"
	"hash/maphash"
	"slices"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
)

// list is what a server last listed of one kind. Only digests are kept.
type list struct {
	conn.ListKind
	// announcedAs is the list whose notification covers this one too.
	announcedAs string
	digests     map[string]uint64 // nil until it has been listed
	seed        maphash.Seed

	stale, announced bool
}

func newLists() []*list {
	return []*list{
		{ListKind: conn.Tools}, {ListKind: conn.Prompts}, {ListKind: conn.Resources},
		// A skill is made of resources, and the extension has no notification of its own.
		{ListKind: conn.Templates, announcedAs: "resources"}, {ListKind: conn.Skills, announcedAs: "resources"},
	}
}

// markStale reports whether a notification's topic is that some list has changed.
func (f *follower) markStale(topic string) (known bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.lists {
		if own := topic == l.Member+"/list_changed"; own || topic == l.announcedAs+"/list_changed" {
			l.stale, l.announced, known = true, l.announced || own, true
		}
	}
	f.wake()
	return known
}

// markAllStale is for when announcements may have been missed.
func (f *follower) markAllStale() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.lists {
		l.stale = true
	}
	f.wake()
}

func (f *follower) wake() {
	select {
	case f.stale <- struct{}{}:
	default:
	}
}

// relist reads the stale lists again, or all of them after connecting, and returns how they changed. The changes must
// be reported even with an error, since they will not show again.
func (f *follower) relist(ctx context.Context, session *conn.Session, all bool) (events []Event, err error) {
	for _, l := range f.lists {
		f.mu.Lock()
		stale, announced := l.stale, l.announced
		l.stale, l.announced = false, false
		f.mu.Unlock()
		if !stale && !all {
			continue
		}
		items, err := session.List(ctx, l.ListKind)
		if conn.RPCCode(err) != 0 {
			f.Warn("%v", err)
			continue
		} else if err != nil {
			return events, err
		}
		known := l.digests != nil
		change := l.update(items)
		if announced && !all || known && len(change.Added)+len(change.Removed)+len(change.Changed) > 0 {
			events = append(events, change)
		}
	}
	return events, nil
}

// update takes the items as the list from now on, and returns how they differ from before.
func (l *list) update(items []rawjson.Value) Event {
	if l.digests == nil {
		l.seed = maphash.MakeSeed()
	}
	digests := make(map[string]uint64, len(items))
	for _, item := range items {
		digests[rawjson.GetString(item, l.Key)] += maphash.Bytes(l.seed, item)
	}
	change := Event{Kind: "list_changed", List: l.Member, Added: []string{}, Removed: []string{}, Changed: []string{}}
	for key, digest := range digests {
		if before, present := l.digests[key]; !present {
			change.Added = append(change.Added, key)
		} else if before != digest {
			change.Changed = append(change.Changed, key)
		}
	}
	for key := range l.digests {
		if _, present := digests[key]; !present {
			change.Removed = append(change.Removed, key)
		}
	}
	for _, keys := range [...][]string{change.Added, change.Removed, change.Changed} {
		slices.Sort(keys)
	}
	l.digests = digests
	return change
}
