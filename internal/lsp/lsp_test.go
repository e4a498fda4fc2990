package lsp

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"pgregory.net/rapid"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

func TestPositionsAreExactInEveryEncoding(t *testing.T) {
	line := rapid.SliceOfN(rapid.SampledFrom([]rune("a \té€😀\u2028")), 1, 8)
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 1, 4).Draw(t, "lines")
		mark := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark")
		content := mark
		for _, runes := range lines {
			content += string(runes) + rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")
		}
		e := rapid.SampledFrom([]encoding{utf8Bytes, utf16Units, codePoints}).Draw(t, "encoding")
		text := newText("a.txt", []byte(content))
		// Several places in any order, since each conversion starts where the last one ended.
		for range 6 {
			number := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			column := rapid.IntRange(0, len(lines[number])).Draw(t, "column")
			before := string(lines[number][:column])
			want := position{number, map[encoding]int{utf8Bytes: len(before), utf16Units: len(utf16.Encode([]rune(before))), codePoints: len([]rune(before))}[e]}
			place := Place{Span: Span{Line: number + 1, Column: column + 1}}
			if got := text.position(place, e); text.check(place) != nil || got != want {
				t.Fatalf("position %v, want %v", got, want)
			}
			if line, character := text.point(want, e); line != place.Line || character != place.Column {
				t.Fatalf("point %d:%d, want %v", line, character, place)
			}
		}
	})
}

func TestAnyPositionFromAServerLiesInTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := newText("a.txt", rapid.SliceOfN(rapid.SampledFrom([]byte("a\n\r\xf0\x9f\x98\x80\xef\xbb\xbf\xff\xfe")), 0, 12).Draw(t, "content"))
		e := rapid.SampledFrom([]encoding{utf8Bytes, utf16Units, codePoints}).Draw(t, "encoding")
		for range 4 {
			line, column := text.point(position{rapid.IntRange(-1, 5).Draw(t, "line"), rapid.IntRange(-1, 15).Draw(t, "character")}, e)
			whole := Span{line, column, line, column + 3}
			if err := text.check(Place{Span: text.nameIn(whole, "a")}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestPathsSurviveAsURIs(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path := filepath.Join(root, "x"+rapid.StringOfN(rapid.SampledFrom([]rune("a é😀#?%2&+:[]")), 0, 8, -1).Draw(t, "name"))
		if got := pathOf(disk.FileURI(path)); got != path {
			t.Fatalf("%s came back as %s", path, got)
		}
	})
	if uri := "jdt://contents/rt.jar/String.class"; pathOf(uri) != uri {
		t.Error("a URI that names no file was changed")
	}
}

func TestReadPlacesTakesEveryOutputForm(t *testing.T) {
	const one = `{"file":"a:b.go","line":2,"column":3,"name":"x"}`
	for _, input := range []string{"[" + one + "," + one + "]", one + "\n" + one + "\n", "\ufeffa:b.go:2:3\r\n\r\na:b.go:2:3\r\n", "a:b.go:2:3: function f (in T)\na:b.go:2:3\n"} {
		places, err := ReadPlaces([]byte(input))
		if err != nil || len(places) != 2 || places[0] != places[1] || filepath.Base(places[0].File) != "a:b.go" || places[0].Span != (Span{Line: 2, Column: 3}) {
			t.Errorf("%q: %v, %v", input, places, err)
		}
	}
	for _, input := range []string{`[1]`, `{"file":"a"}`, `[{`, `a.go`} {
		if _, err := ReadPlaces([]byte(input)); err == nil {
			t.Errorf("%q was taken", input)
		}
	}
}

func write(t *testing.T, root string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(root, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWorkspaceOfAFile(t *testing.T) {
	top := t.TempDir()
	write(t, top, "home/.git", "home/repo/.git", "home/repo/part/go.mod", "home/other/pyproject.toml", "loose/project/package.json")
	for _, c := range [][3]string{
		{"home/repo/docs", "home/repo/part/a.go", "home/repo"},
		{"home/repo/part", "home/repo/part/a.go", "home/repo/part"},
		{"home/repo", "home/other/pkg/a.py", "home/other"},
		{"home", "home/scratch/a.py", "home/scratch"},
		{"loose", "loose/pkg/a.py", "loose"},
		{"loose", "loose/project/a.ts", "loose/project"},
	} {
		if got := rootOf(filepath.Join(top, c[0]), filepath.Join(top, "home"), filepath.Join(top, c[1])); got != filepath.Join(top, c[2]) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestScanFindsEachChange(t *testing.T) {
	root := t.TempDir()
	write(t, root, "same", "grown", "swapped", "spare", "gone/deep/file", "old/kept", "node_modules/a", "target/CACHEDIR.TAG")
	before, _, _ := scan(area{dir: root}, nil)
	// The same size and, as after cp -p, the same time.
	kept := filepath.Join(root, "old/kept")
	info, _ := os.Stat(kept)
	for stamp := disk.StampOf(kept); stamp == disk.StampOf(kept); {
		_ = os.WriteFile(kept, []byte("new/kept"), 0o600)
	}
	if runtime.GOOS != "windows" {
		_ = os.Chtimes(kept, info.ModTime(), info.ModTime())
	}
	_ = os.WriteFile(filepath.Join(root, "grown"), []byte("grown more"), 0o600)
	_ = os.Rename(filepath.Join(root, "spare"), filepath.Join(root, "swapped"))
	_ = os.RemoveAll(filepath.Join(root, "gone"))
	write(t, root, "new/file", "node_modules/b", "target/b", ".git/b")
	after, changes, err := scan(area{dir: root}, before)
	var got []string
	for _, c := range changes {
		name, _ := filepath.Rel(root, c.path)
		got = append(got, " +~-"[c.kind:c.kind+1]+filepath.ToSlash(name))
	}
	slices.Sort(got)
	if want := "+new/file -gone/deep/file -spare ~grown ~old/kept ~swapped"; strings.Join(got, " ") != want || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	_, changes, _ = scan(area{dir: root}, after)
	if changes != nil {
		t.Errorf("then %v", changes)
	}
}

func TestStreamRefusesAMessagePastTheLimit(t *testing.T) {
	for _, input := range []string{"Content-Length: 99999999\r\n\r\n", "Content-Type: " + strings.Repeat("x", maxMessageSize)} {
		if _, err := newStream(strings.NewReader(input), nil).read(); !errors.Is(err, errTooLarge) {
			t.Errorf("%.30s: got %v", input, err)
		}
	}
}

func TestAReplyNeedsAResultOrAnErrorObject(t *testing.T) {
	for reply, want := range map[string]error{
		`{"id":1,"result":null}`:            nil,
		`{"id":1,"result":[],"error":null}`: nil,
		`{"id":1,"error":{"code":1}}`:       nil,
		`{"id":1,"error":"boom"}`:           wire.ErrNotMessage,
		`{"id":1,"error":null}`:             wire.ErrNotMessage,
		`{"id":1}`:                          wire.ErrNotMessage,
		`{"result":[]}`:                     wire.ErrNotMessage,
	} {
		framed := "Content-Length: " + strconv.Itoa(len(reply)) + "\r\n\r\n" + reply
		s := &Session{stream: newStream(strings.NewReader(framed), nil), ended: make(chan struct{})}
		s.receive()
		if !errors.Is(s.readErr, want) {
			t.Errorf("%s: got %v, want %v", reply, s.readErr, want)
		}
	}
}

func TestStreamReadsHeadersInAnySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var input strings.Builder
		texts := rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "texts")
		for _, text := range texts {
			body := rawjson.Quote(text)
			headers := []string{rapid.StringMatching(`[cC][oO]ntent-[lL]engt[hH]: {0,2}`).Draw(t, "name") + strconv.Itoa(len(body)) + "\r\n",
				rapid.SampledFrom([]string{"", "content-type: application/vscode-jsonrpc; charset=utf-8\r\n"}).Draw(t, "type")}
			input.WriteString(strings.Join(rapid.Permutation(headers).Draw(t, "order"), "") + "\r\n" + string(body))
			input.WriteString(rapid.SampledFrom([]string{"", "\r\n"}).Draw(t, "after"))
		}
		s := newStream(iotest.HalfReader(strings.NewReader(input.String())), nil)
		for _, text := range texts {
			if message, err := s.read(); err != nil || rawjson.String(message) != text {
				t.Fatalf("got %s, %v, want %q", message, err, text)
			}
		}
	})
}

func TestSyncOptionsInEachForm(t *testing.T) {
	for capability, want := range map[string]syncOptions{
		``: {}, `0`: {}, `2`: {opens: true, changes: true, saves: true},
		`{"openClose":true,"change":0,"save":{}}`:  {opens: true, saves: true},
		`{"change":1,"save":{"includeText":true}}`: {changes: true, saves: true, savedText: true},
	} {
		if got := syncOptionsOf(rawjson.Value(capability)); got != want {
			t.Errorf("%s: got %+v", capability, got)
		}
	}
}

func TestSettingsAreFoundHoweverTheyAreNested(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab"}), 1, 5).Draw(t, "path")
		settings := `{"` + path[0]
		for _, name := range path[1:] {
			settings += rapid.SampledFrom([]string{".", `":{"`}).Draw(t, "joint") + name
		}
		settings += `":7` + strings.Repeat("}", strings.Count(settings, "{"))
		asked := rapid.IntRange(1, len(path)).Draw(t, "asked")
		found := section(rawjson.Value(settings), strings.Join(path[:asked], "."))
		if got := findSection(found, strings.Join(path[asked:], ".")); string(got) != "7" {
			t.Fatalf("%s has %s", settings, found)
		}
	})
}

func TestSamplesPassOverConfigFiles(t *testing.T) {
	root := t.TempDir()
	write(t, root, "vite.config.ts", "README.md", "src/deep/b.ts", "src/a.ts", "x.test.js", "node_modules/c.py")
	if got, want := sampleOfEachLanguage(root), []string{filepath.Join(root, "x.test.js"), filepath.Join(root, "src/a.ts")}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLoneCREndsALineExceptInGo(t *testing.T) {
	for path, want := range map[string][]string{"a.py": {"a", "b", "c"}, "a.go": {"a\rb", "c"}} {
		if got := newText(path, []byte("a\rb\r\nc")).lines; !slices.Equal(got, want) {
			t.Errorf("%s has lines %q, want %q", path, got, want)
		}
	}
}
