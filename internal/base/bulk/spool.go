package bulk

import "slices"

// headSize is how much of a message is collected in an ordinary slice.
const headSize = 512 << 10

// Spool collects a message whose length is not yet known. A long one goes into blocks, each of which is
// given back as soon as Take has copied it. The zero Spool is empty, and each use ends with Take or Reset.
type Spool struct {
	size   int
	head   []byte
	blocks []block
}

// block is memory that must not be used after free.
type block struct {
	bytes []byte
	free  func()
}

func heapBlock() block { return block{make([]byte, 0, hugePage), func() {}} }

// Len returns how many bytes were added.
func (s *Spool) Len() int { return s.size }

// Add copies part to the end.
func (s *Spool) Add(part []byte) {
	s.size += len(part)
	if s.size <= headSize {
		s.head = append(s.head, part...)
		return
	}
	for len(part) > 0 {
		if len(s.blocks) == 0 || len(s.blocks[len(s.blocks)-1].bytes) == hugePage {
			s.blocks = append(s.blocks, newBlock())
		}
		last := &s.blocks[len(s.blocks)-1]
		n := min(len(part), hugePage-len(last.bytes))
		last.bytes, part = append(last.bytes, part[:n]...), part[n:]
	}
}

// Copy returns what was added so far.
func (s *Spool) Copy() []byte {
	whole := slices.Clone(s.head)
	for _, b := range s.blocks {
		whole = append(whole, b.bytes...)
	}
	return whole
}

// Take returns the message, in memory that the caller may keep, and empties the spool.
func (s *Spool) Take() []byte {
	whole := s.head
	if s.blocks != nil {
		whole = make([]byte, s.size)
		defer preferHugePages(whole)()
		at := copy(whole, s.head)
		for _, b := range s.blocks {
			at += copy(whole[at:], b.bytes)
			b.free()
		}
	}
	*s = Spool{}
	return whole
}

// Reset empties the spool.
func (s *Spool) Reset() {
	for _, b := range s.blocks {
		b.free()
	}
	*s = Spool{}
}
