package document

import (
	"bytes"
	"fmt"
	"sort"
	"unicode/utf8"
)

// Position is a place in a file. Lines and columns start at 1, and columns count characters.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// blockSize bounds the text that one more position costs, even in a file of a single line.
const blockSize = 512

// PositionAt returns the position of an offset.
func (d *Document) PositionAt(offset int) Position {
	if d.converted {
		mark := d.marks[sort.Search(len(d.marks), func(i int) bool { return d.marks[i].Offset > offset })-1]
		return Position{d.Path, mark.Line, mark.Column}
	}
	d.countedMu.Lock()
	defer d.countedMu.Unlock()
	mark := d.advance(d.startOf(offset/blockSize), offset)
	return Position{d.Path, mark.Line, mark.Column}
}

// startOf returns the position at which a block starts. It counts on from the block whose number is this one's without
// its lowest bit, as a Fenwick tree does, so no byte is counted more than log n times.
func (d *Document) startOf(block int) Mark {
	if block == 0 {
		return Mark{Line: 1, Column: 1}
	}
	mark, known := d.counted[block]
	if !known {
		if d.counted == nil {
			d.counted = map[int]Mark{}
		}
		mark = d.advance(d.startOf(block&(block-1)), block*blockSize)
		d.counted[block] = mark
	}
	return mark
}

// runeStarts counts characters. One that is cut in two counts where it starts.
func runeStarts(text []byte) (count int) {
	for _, c := range text {
		if utf8.RuneStart(c) {
			count++
		}
	}
	return count
}

// advance returns the mark at a later offset.
func (d *Document) advance(mark Mark, to int) Mark {
	if d.BOM {
		mark.Offset = max(mark.Offset, len(byteOrderMark))
	}
	to = max(mark.Offset, min(to, len(d.Source)))
	for mark.Offset < to {
		text, _, cut := bytes.Cut(d.Source[mark.Offset:to], []byte{'\r'})
		mark.Offset += len(text)
		if lines := bytes.Count(text, []byte{'\n'}); lines > 0 {
			mark.Line, mark.Column, text = mark.Line+lines, 1, text[bytes.LastIndexByte(text, '\n')+1:]
		}
		mark.Column += runeStarts(text)
		if !cut {
			break
		}
		// A carriage return ends a line unless a line feed is about to.
		mark.Offset++
		if !bytes.HasPrefix(d.Source[mark.Offset:], []byte{'\n'}) {
			mark.Line, mark.Column = mark.Line+1, 1
		}
	}
	return mark
}
