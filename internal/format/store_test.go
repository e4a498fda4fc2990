package format

import (
	"bytes"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

func requireSaved(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Fatalf("%s holds %.80q, %v; want %.80q", path, got, err, want)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %v", path, info.Mode())
	}
}

func TestBlobsAreSaved(t *testing.T) {
	store := Store{Cache: disk.Dir(t.TempDir())}
	for _, blob := range []string{`//8=`, `\/\/8`, `//\n8\u003d`} {
		result := store.SaveBlobs(rawjson.Value(`{"contents":[{"uri":"x:../a","mimeType":"image/../png","blob":"` + blob + `"},{"text":"t"}],"n":1.0}`))
		match := regexp.MustCompile(`^{"contents":\[{"uri":"x:../a","mimeType":"image/../png","blobSavedTo":(".*blob-\d+\.bin"),"size":2},{"text":"t"}\],"n":1.0}$`).FindSubmatch(result)
		if match == nil {
			t.Fatalf("got %s", result)
		}
		requireSaved(t, rawjson.String(match[1]), "\xff\xff")
	}
}

func TestADataURLGivesItsBytesAndItsType(t *testing.T) {
	store := Store{Cache: disk.Dir(t.TempDir())}
	for _, blob := range []string{`data:text\/csv;base64,YSxiKw==`, `data:text/csv,a%2Cb+`} {
		path, _, err := store.saveBlob(rawjson.Value(`"`+blob+`"`), "")
		if err != nil || filepath.Ext(path) != ".csv" {
			t.Fatalf("%s is saved to %s: %v", blob, path, err)
		}
		requireSaved(t, path, "a,b+")
	}
}

func TestWhatCannotBeSavedIsPrinted(t *testing.T) {
	warnings := 0
	warn := func(string, ...any) { warnings++ }
	dir := t.TempDir()
	for blob, store := range map[string]Store{"AAAA": {Warn: warn}, "not base64!": {Cache: disk.Dir(dir), Warn: warn}} {
		result := `{"contents":[{"blob":"` + blob + `"}]}`
		if got := store.SaveBlobs(rawjson.Value(result)); string(got) != result {
			t.Errorf("got %s", got)
		}
	}
	long := `"` + strings.Repeat("x", 3*chunkSize) + `"`
	if got, err := printed(Options{MaxTokens: 10, Store: Store{Warn: warn}}, long, View{}); got != long+"\n" || err != nil {
		t.Errorf("got %.80s, %v", got, err)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "results", "blob*")); warnings != 3 || left != nil {
		t.Errorf("%d warnings; left %v", warnings, left)
	}
}

func TestLongOutputIsSavedWhole(t *testing.T) {
	options := Options{MaxTokens: 101, Store: Store{Cache: disk.Dir(t.TempDir())}, Terminal: true}
	value := `{"long":"x` + strings.Repeat("é", 1000) + `","short":[1]}`
	got, _ := printed(options, value, View{})
	var standIn truncation
	if err := rawjson.Unmarshal([]byte(got), &standIn); err != nil || !standIn.Truncated || standIn.Size != len(value)+1 || standIn.Preview != value[:202] {
		t.Fatalf("got %s, %v", got, err)
	}
	requireSaved(t, standIn.SavedTo, value+"\n")

	options.JQ = ".short"
	if got, _ := printed(options, value, View{}); got != "[\n  1\n]\n" {
		t.Errorf("the limit was not measured after --jq: %s", got)
	}
}

func TestOldFilesAreRemoved(t *testing.T) {
	store := Store{Cache: disk.Dir(t.TempDir())}
	save := func(age time.Duration) string {
		standIn, _ := store.Limit(rawjson.Value(`"longer than one token"`), 1)
		path, then := rawjson.GetString(standIn, "savedTo"), time.Now().Add(-age)
		_ = os.Chtimes(path, then, then)
		return path
	}
	old, recent := save(maxAge+time.Hour), save(maxAge-time.Hour)
	_ = os.Remove(filepath.Join(filepath.Dir(old), ".swept"))
	save(0)
	if _, err := os.Stat(old); err == nil {
		t.Error("the old file is still there")
	}
	requireSaved(t, recent, `"longer than one token"`)
}

func TestResultsAsText(t *testing.T) {
	store := Store{Cache: disk.Dir(t.TempDir())}
	for _, c := range []struct {
		view        View
		value, want string
	}{
		{ToolResultView(store), `{"content":[{"type":"text","text":"a"},{"type":"image","mimeType":"image/png","data":"AAAA"},{"type":"resource_link","uri":"x:y"},
			{"type":"resource","resource":{"text":"b\n"}},{"type":"new"}],"structuredContent":{}}`,
			`^a\n\[image: image/png, 3 bytes, saved to .*\.png\]\n\[link: x:y\]\nb\n{"type":"new"}\n$`},
		{ToolResultView(store), `{"content":[],"structuredContent":{"n": 1}}`, `^{"n":1}\n$`},
		{ToolResultView(store), `{"content":[]}`, `^$`},
		{ToolResultView(store), `{"toolResult":"old"}`, `^{"toolResult":"old"}\n$`},
		{ToolResultView(store), `{"content":[{"type":"text","text":{"n":1}},{"type":"resource","text":"t"}]}`, `^{"type":"text","text":{"n":1}}\n{"type":"resource","text":"t"}\n$`},
		{ResourceView(store), `{"content":"slip"}`, `^{"content":"slip"}\n$`},
		{PromptView(store), `{"messages":"slip"}`, `^{"messages":"slip"}\n$`},
		{ResourceView(store), `{"contents":[{"blobSavedTo":"/p","size":3}]}`, `^\[blob: unknown type, 3 bytes, saved to /p\]\n$`},
		{PromptView(store), `{"messages":[{"role":"user","content":{"type":"text","text":"q"}}]}`, `^q\n$`},
		{PromptView(store), `{"messages":[{"role":"user","content":{"type":"text","text":"q"}},{"role":"assistant","content":{"type":"text","text":"a"}}]}`,
			`^\[user\]\nq\n\n\[assistant\]\na\n$`},
	} {
		if got, err := printed(Options{Format: "text"}, c.value, c.view); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("got %q, %v; want %s", got, err, c.want)
		}
	}
}

func TestPayload(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"1"}],"structuredContent":{"n":2}}`: `{"n":2}`,
		`{"content":[{"type":"text","text":" {\"n\":9007199254740993}\n"}]}`:   `{"n":9007199254740993}`,
		`{"content":[{"type":"text","text":"1"},{"type":"text","text":"2"}]}`:  `[1,2]`,
		`{"content":[{"type":"text","text":"Done."}]}`:                         `the result has no structuredContent, and its text is not JSON: "Done."`,
		`{"content":[{"type":"text","text":"1"},{"type":"image","data":""}]}`:  `[1,{"type":"image","data":""}]`,
		`{"content":[]}`: `the result has neither structuredContent nor text`,
	} {
		got, err := Store{}.Payload(rawjson.Value(result))
		if err != nil {
			got = rawjson.Value(err.Error())
		}
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAServerCannotNameASavedFile(t *testing.T) {
	got := Store{}.SaveBlobs(rawjson.Value(`{"contents":[{"text":"t","blobSavedTo":"/home/me/notes"}]}`))
	if string(got) != `{"contents":[{"text":"t"}]}` {
		t.Errorf("got %s", got)
	}
}

func TestBase64IsReadHoweverItIsWrapped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := bytes.Repeat([]byte("\xff\xfe\x00 b"), chunkSize)[:rapid.SampledFrom([]int{0, chunkSize/4*3 - 4}).Draw(t, "bulk")+rapid.IntRange(0, 8).Draw(t, "size")]
		encoded := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding, base64.RawURLEncoding}).Draw(t, "encoding").EncodeToString(want)
		for range rapid.IntRange(0, 3).Draw(t, "breaks") {
			at := len(encoded) - rapid.IntRange(0, min(len(encoded), 12)).Draw(t, "at")
			encoded = encoded[:at] + rapid.SampledFrom([]string{"\n", "\r\n", "\r", " \n\t "}).Draw(t, "break") + encoded[at:]
		}
		encoded = rapid.SampledFrom([]string{"", "\r", "\n\r", " ", "data:image/png;base64,", "DATA:;BASE64,\n"}).Draw(t, "start") + encoded
		if got, err := io.ReadAll(blobReader(rawjson.Quote(encoded))); !bytes.Equal(got, want) || err != nil {
			t.Fatalf("%d bytes for %d: %v", len(got), len(want), err)
		}
	})
}

func TestContentThatIsNotThereIsAnError(t *testing.T) {
	for content, code := range map[string]string{
		`{"uri":"x:y"}`: "no_content", `{"text":7}`: "no_content", `{},{}`: "not_one_content",
		`{"blob":"AA==AA=="}`: "bad_blob", `{"blob":"AAAAA"}`: "bad_blob", `{"blob":"AA==="}`: "bad_blob",
		`{"blob":"some plain words"}`: "bad_blob", `{"blob":"data:,100%"}`: "bad_blob", `{"blob":"data:AAAA"}`: "bad_blob",
	} {
		reader, err := ContentReader(rawjson.Value(`{"contents":[` + content + `]}`))
		if err == nil {
			_, err = io.ReadAll(reader)
		}
		if !fault.HasCode(err, code) {
			t.Errorf("%s: %v", content, err)
		}
	}
}
