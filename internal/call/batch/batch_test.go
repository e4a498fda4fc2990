package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

// checkReports requires one report for each line that isn't blank, in order, with that line's own result.
func checkReports(t interface{ Fatalf(string, ...any) }, input string, parallel int) {
	const limit = 40
	var want, got []string
	failed := false
	for i, line := range strings.Split(strings.TrimPrefix(input, "\ufeff"), "\n") {
		text := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if len(line) <= limit && strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
			want = append(want, fmt.Sprintf("%d true %s", i+1, text))
		} else if text != "" || len(line) > limit {
			want, failed = append(want, fmt.Sprintf("%d false null", i+1)), true
		}
	}
	flushed := 0
	err := Batch{
		Parallel: parallel, MaxLineBytes: limit,
		Prepare: func(_ context.Context, line Line) (Call, error) {
			return Call{Send: func(context.Context) (rawjson.Value, bool, error) {
				for range len(line.Arguments) % 5 {
					runtime.Gosched()
				}
				return line.Arguments, true, nil
			}}, nil
		},
		Print: func(report rawjson.Value) error {
			got = append(got, fmt.Sprintf("%s %s %s", rawjson.Get(report, "line"), rawjson.Get(report, "ok"), rawjson.Get(report, "result")))
			return nil
		},
		Flush: func() error { flushed = len(got); return nil },
	}.Run(context.Background(), strings.NewReader(input))
	if fmt.Sprint(got) != fmt.Sprint(want) || flushed != len(want) || (err != nil) != failed {
		t.Fatalf("got %q, of which %d flushed, and %v; want %q", got, flushed, err, want)
	}
}

func TestEachLineIsReportedInOrder(t *testing.T) {
	line := rapid.OneOf(rapid.StringMatching(`\x{feff}?\{"n":"[a-zé]{0,36}"\} ?\r?`), rapid.StringMatching(`[ \r{}\[\]":,1]{0,6}`))
	rapid.Check(t, func(t *rapid.T) {
		checkReports(t, strings.Join(rapid.SliceOfN(line, 0, 100).Draw(t, "lines"), "\n"), rapid.IntRange(1, 9).Draw(t, "parallel"))
	})
}

func FuzzLines(f *testing.F) {
	f.Add("\ufeff{}\r\n\n[1]\n{\"a\":\n{\"a\":1}", uint8(2))
	f.Fuzz(func(t *testing.T, input string, parallel uint8) {
		if utf8.ValidString(input) {
			checkReports(t, input, int(parallel%8)+1)
		}
	})
}
