package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

const reply = `{"jsonrpc":"2.0","id":1,"result":{"text":"{"}}`

func parts(frame string) (found []string) {
	for m, err := range Split([]byte(frame)) {
		kind := "message"
		if errors.Is(err, ErrNotMessage) {
			kind = "stray"
		} else if err != nil {
			kind = "broken"
		}
		found = append(found, kind+" "+string(m.Text))
	}
	return found
}

func TestSplit(t *testing.T) {
	const record, cut = `{"level":"info","id":1,"method":"GET"}`, `{"jsonrpc":"2.0","id":1,"result":{"a":NaN}}`
	for frame, want := range map[string][]string{
		"":                               nil,
		"\ufeff" + reply + "\r":          {"message " + reply},
		"[" + reply + "," + reply + "]":  {"message " + reply, "message " + reply},
		reply + reply + " done":          {"message " + reply, "message " + reply, "stray done"},
		"[INFO] {x} " + reply:            {"stray [INFO] {x} ", "message " + reply},
		record:                           {"stray " + record},
		record + reply:                   {"stray " + record, "message " + reply},
		`{"sent":` + reply + `}`:         {`stray {"sent":` + reply + `}`},
		`{"id":1,"result":{}}`:           {`message {"id":1,"result":{}}`},
		`{"id":1,"result":"ok"}`:         {`stray {"id":1,"result":"ok"}`},
		`{"jsonrpc":"2.0","params":NaN}`: {`stray {"jsonrpc":"2.0","params":NaN}`},
		"[1,2]":                          {"stray [1,2]"},
		cut:                              {"broken " + cut},
	} {
		if got := parts(frame); !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", frame, got, want)
		}
	}
}

func TestAReplyIsFoundBehindAnyBanner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		banner := rapid.StringMatching(`[a-z{}\[\]": é]{0,14}`).Draw(t, "banner")
		if got := parts(banner + reply); len(got) == 0 || got[len(got)-1] != "message "+reply {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAnEncodedMessageIsOneLineAndParsesBack(t *testing.T) {
	text := Request(Number(7), "a/\"b", rawjson.Value("{\r\n\"n\": 9007199254740993\n}"))
	m, rest, err := Parse(text)
	if err != nil || len(rest) > 0 || bytes.ContainsAny(text, "\r\n") || !m.IsRequest() || m.Method != `a/"b` ||
		string(rawjson.Get(m.Params, "n")) != "9007199254740993" {
		t.Errorf("%s parsed as %+v, %v", text, m, err)
	}
}

func TestLinesOfAnyLength(t *testing.T) {
	const limit = 200_000
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 65535, 65536, 65537, limit, limit + 1, 2 * limit}), 1, 4).Draw(t, "sizes")
		var input strings.Builder
		for _, size := range sizes {
			input.WriteString(strings.Repeat("x", size) + "\n")
		}
		lines := NewLineReader(iotest.HalfReader(strings.NewReader(input.String())), limit)
		for _, size := range sizes {
			line, err := lines.Next()
			if size > limit && (!errors.Is(err, ErrTooLarge) || lines.SkipRest(DefaultMaxMessageBytes) != nil) || size <= limit && len(line) != size {
				t.Fatalf("a line of %d bytes gave %d, %v", size, len(line), err)
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	})
}

func TestOutboxKeepsOrderAndGivesWayToTheContext(t *testing.T) {
	reader, writer := io.Pipe()
	outbox := NewOutbox(writer)
	ended, end := context.WithCancel(t.Context())
	end()
	var want strings.Builder
	for i := 0; ; i++ {
		message := fmt.Sprintf("%01000d", i)
		if outbox.Send(ended, []byte(message)) != nil {
			break // nobody reads, and the queue is full
		}
		want.WriteString(message + "\n")
	}
	go func() { _ = writer.CloseWithError(outbox.Flush(t.Context())) }()
	if got, err := io.ReadAll(reader); err != nil || string(got) != want.String() {
		t.Errorf("read %d bytes, %v; want %d", len(got), err, want.Len())
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{reply, "x" + reply, "[" + reply + ",1]", `{"jsonrpc"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		for m, err := range Split(frame) {
			if len(m.Text) == 0 || err == nil && rawjson.Validate(m.Text) != nil {
				t.Fatalf("%q gave %q, %v", frame, m.Text, err)
			}
		}
	})
}
