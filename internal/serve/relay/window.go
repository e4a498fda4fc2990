package relay

import (
	"context"
	"sync"
	"time"
)

const (
	narrowWindow = 16
	wideWindow   = 512
	slowGrowth   = 4 // of the width, each time that slow calls give up their places
	smallReply   = 32 << 10
	// slowCall is how long a full window waits for a reply, before its calls are taken for slow ones.
	slowCall = 100 * time.Millisecond
)

// window lets a peer's calls start only as fast as the peer reads their replies. A reply's size is unknown until it
// has come, and a server that others share can't be left unread, so only holding calls back keeps replies from piling up.
//
// Small replies widen a window that is in demand. Slow calls give up their places, but only while the peer has read
// all that it was sent.
type window struct {
	caughtUp func() bool
	turn     chan struct{} // held by the first call in line
	freed    chan struct{}

	mu       sync.Mutex
	width    int
	taken    int // places, by the calls of this round
	round    int // counts the times that slow calls gave up their places
	underWay int // calls of any round
}

// place is a call's stay in a window. The zero value is none.
type place struct {
	window *window
	round  int
}

func newWindow(caughtUp func() bool) *window {
	return &window{caughtUp: caughtUp, turn: make(chan struct{}, 1), freed: make(chan struct{}, 1), width: narrowWindow}
}

// enter waits for a place, and returns none if ctx ends first.
func (w *window) enter(ctx context.Context) place {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return place{}
	}
	for slow := false; ; {
		if p := w.take(slow); p.window != nil {
			return p
		}
		select {
		case <-w.freed:
			slow = false
		case <-time.After(slowCall):
			slow = w.caughtUp()
		case <-ctx.Done():
			return place{}
		}
	}
}

// take returns a place, if one is free. With newRound, the calls under way give up theirs.
func (w *window) take(newRound bool) place {
	w.mu.Lock()
	defer w.mu.Unlock()
	if newRound {
		w.round++
		w.taken, w.width = 0, min(w.width+slowGrowth, wideWindow)
	}
	if w.taken >= w.width {
		return place{}
	}
	w.taken++
	w.underWay++
	return place{w, w.round}
}

// leave frees the place of a call whose result, of that size, has been queued for the peer.
func (p place) leave(size int) {
	w := p.window
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.underWay--
	if size > smallReply || w.underWay == 0 {
		w.width = narrowWindow
	} else if w.taken >= w.width {
		w.width = min(w.width+1, wideWindow)
	}
	if p.round == w.round {
		w.taken--
	}
	if w.taken < w.width {
		select {
		case w.freed <- struct{}{}:
		default:
		}
	}
}
