package document

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

func TestNewTextIsLaidOutAsTheFileIs(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{"", "{\n  \"a\": {\n    \"l\": [\n      \"x\"\n    ]\n  }\n}\n"},
		{"\uFEFF{\r\n\t\"a\": {}\r\n}", "\uFEFF{\r\n\t\"a\": {\r\n\t\t\"l\": [\r\n\t\t\t\"x\"\r\n\t\t]\r\n\t}\r\n}"},
		{"{\n    \"n\": 1.0\n}\n", "{\n    \"n\": 1.0,\n    \"a\": {\n        \"l\": [\n            \"x\"\n        ]\n    }\n}\n"},
		{`{"n":1e3}` + "\n", `{"n":1e3,"a":{"l":["x"]}}` + "\n"},
		{`{"a": {"l": []}}`, `{"a": {"l": ["x"]}}`},
		{"{\n \"a\": {\"l\": [\"w\"]}\n}", "{\n \"a\": {\"l\": [\"w\", \"x\"]}\n}"},
		{"{\n \"a\": {\n  \"l\": [\n  ]\n }\n}", "{\n \"a\": {\n  \"l\": [\n   \"x\"\n  ]\n }\n}"},
		{`{"a":{"l":[]},"a":{"l":[1]}}`, `{"a":{"l":[]},"a":{"l":[1,"x"]}}`},
		{`{"\u0061":{"l":["\u0078"]}}`, `{"\u0061":{"l":["\u0078"]}}`},
	} {
		text := newText("f", []byte(c.before))
		if err := text.Include([]string{"x"}, "a", "l"); err != nil || string(text.bytes) != c.after {
			t.Errorf("%q became %q, %v", c.before, text.bytes, err)
		}
	}
}

func TestManyItemsGoInAsEachWouldAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.SampledFrom([]string{"", `{"l": []}`, `{"l":[1,""]}`, `{"l": ["a"]}`, "{\r\n\t\"l\": [\r\n\t]\r\n}"}).Draw(t, "content")
		items := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", ""}), 0, 5).Draw(t, "items")
		together, singly := newText("f", []byte(content)), newText("f", []byte(content))
		err := together.Include(items, "l")
		for i := range items {
			err = errors.Join(err, singly.Include(items[i:i+1], "l"))
		}
		if err != nil || !bytes.Equal(together.bytes, singly.bytes) {
			t.Fatalf("%q, but one by one %q, %v", together.bytes, singly.bytes, err)
		}
		if err := together.Exclude(items, "l"); err != nil || slices.ContainsFunc(items, func(item string) bool { return bytes.Contains(together.Get("l"), rawjson.Quote(item)) }) {
			t.Fatalf("left %q, %v", together.bytes, err)
		}
	})
}

func TestValuesOfAnotherKindAreNotReplaced(t *testing.T) {
	for _, content := range []string{`[]`, `{"a":null}`, `{"a":{"l":"x"}}`} {
		if err := newText("f", []byte(content)).Include([]string{"x"}, "a", "l"); !fault.HasCode(err, "wrong_type") {
			t.Errorf("%s gave %v", content, err)
		}
	}
}

// drawObject returns an object with any spacing and repeated keys. Its members named "o" are objects.
func drawObject(t *rapid.T, depth int) string {
	gap := func() string { return rapid.SampledFrom([]string{"", "", " ", "\n  ", "\r\n\t", "\r"}).Draw(t, "gap") }
	var members []string
	for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", `\u0061`, "o"}), 0, 4).Draw(t, "names") {
		value := rapid.SampledFrom([]string{`1.50`, `"${T},]}\""`, `[ {"a":1} ]`, `null`}).Draw(t, "value")
		if name == "o" && depth == 0 {
			continue
		} else if name == "o" {
			value = drawObject(t, depth-1)
		}
		members = append(members, gap()+`"`+name+`"`+gap()+":"+gap()+value+gap())
	}
	return "{" + strings.Join(members, ",") + gap() + "}"
}

func drawFile(t *rapid.T) (content string, folder []string) {
	mark := rapid.SampledFrom([]string{"", "\uFEFF", "\n "}).Draw(t, "mark")
	return mark + drawObject(t, 2) + rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end"), slices.Repeat([]string{"o"}, rapid.IntRange(0, 2).Draw(t, "depth"))
}

func compact(t *rapid.T, text *EditedText) rawjson.Value {
	value := text.Get().Clone()
	if err := value.Compact(); err != nil {
		t.Fatalf("%q: %v", text.bytes, err)
	}
	return value
}

func TestAddingInsertsOneRunAndRemovingUndoesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, folder := drawFile(t)
		path, value := slices.Concat(folder, []string{"new"}), `{"k":["v\n"]}`
		text := newText("f", []byte(content))
		parent := text.Get(folder...)
		if err := text.Set(rawjson.Value(value), path...); err != nil || string(rawjson.Get(compact(t, text), path...)) != value {
			t.Fatalf("gave %q, %v", text.bytes, err)
		}
		if !bytes.Contains(parent, []byte(":")) {
			return // the space inside an empty object is laid out anew
		}
		if !strings.HasSuffix(string(text.bytes), content[commonPrefix(content, text.bytes):]) {
			t.Fatalf("more than an insertion: %q", text.bytes)
		}
		if err := text.Delete(path...); err != nil || string(text.bytes) != content {
			t.Fatalf("undone to %q, %v", text.bytes, err)
		}
	})
}

func commonPrefix(a string, b []byte) (n int) {
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

func TestDeletingLeavesTheOtherMembersAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, folder := drawFile(t)
		text := newText("f", []byte(content))
		want := rawjson.With(text.Get(folder...), rawjson.Field{Name: "a"})
		err := text.Delete(append(folder, "a")...)
		compact(t, text)
		if got := rawjson.With(text.Get(folder...)); err != nil || string(got) != string(want) {
			t.Fatalf("gave %q, %v", text.bytes, err)
		}
	})
}

func tempFile(t *testing.T, content string) Edit {
	t.Helper()
	f := Edit{Path: filepath.Join(t.TempDir(), "f.json"), Locks: disk.Dir(t.TempDir()), HostLocked: true}
	write(t, f, content)
	return f
}

func write(t *testing.T, f Edit, content string) {
	t.Helper()
	if err := os.WriteFile(f.Path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func setOurs(text *EditedText) error { return text.Set(rawjson.Value("1"), "ours") }

func TestARewriteDuringTheEditIsKept(t *testing.T) {
	f, runs := tempFile(t, `{"host":1}`), 0
	err := f.Update(t.Context(), func(text *EditedText) error {
		runs++
		if runs == 1 {
			write(t, f, `{"host":2}`)
		}
		return setOurs(text)
	})
	left, _ := os.ReadDir(filepath.Dir(f.Path))
	if got, _ := os.ReadFile(f.Path); err != nil || string(got) != `{"host":2,"ours":1}` || len(left) != 1 {
		t.Errorf("gave %s, %v, and left %v", got, err, left)
	}
}

func TestTheHostsLockHoldsUntilItIsStale(t *testing.T) {
	f := tempFile(t, `{}`)
	if err := os.Mkdir(f.Path+".lock", 0o700); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := f.Update(ctx, setOurs); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("under the lock: %v", err)
	}
	if err := errors.Join(os.Chtimes(f.Path+".lock", time.Time{}, time.Now().Add(-time.Minute)), f.Update(t.Context(), setOurs)); err != nil {
		t.Errorf("under a stale lock: %v", err)
	}
}
