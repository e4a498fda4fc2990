package relay

import (
	"sync"

	"mcpbus/internal/base/rawjson"
)

// batch gathers the replies to an array of requests, which go back as one array.
type batch struct {
	mu      sync.Mutex
	open    int // its calls that have not ended, and one more while it is being read
	replies []rawjson.Value
}

// expect counts one more reply to wait for. A nil batch stands for a message that came alone.
func (b *batch) expect() *batch {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.open++
	}
	return b
}

// settle takes a reply, or nil for a request that wants none any more, and sends what is then complete.
func (p *Peer) settle(b *batch, reply []byte) {
	if b != nil {
		reply = b.add(reply)
	}
	if reply != nil {
		p.Send(reply)
	}
}

func (b *batch) add(reply []byte) (whole []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reply != nil {
		b.replies = append(b.replies, reply)
	}
	b.open--
	if b.open > 0 || b.replies == nil {
		return nil
	}
	return rawjson.Array(b.replies)
}
