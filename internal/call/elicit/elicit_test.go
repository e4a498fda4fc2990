package elicit

import (
	"io"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const everyKind = `{"message":"Tell\u001b[2J me\nSend?","requestedSchema":{"type":"object","required":["name"],"properties":{
	"name":{"type":"string","title":"Your\nname","minLength":2},
	"mail":{"type":"string","format":"email","default":null},
	"age":{"type":"integer","minimum":18,"default":30},
	"sure":{"type":"boolean","default":false},
	"size":{"type":"string","enum":["2","1"]},
	"pet":{"type":"string","enum":["p1","p2"],"enumNames":["Cat","Dog"],"default":"p1"},
	"tints":{"type":"array","maxItems":2,"items":{"anyOf":[{"const":"#f00","title":"Red"},{"const":"#0f0","title":"Green"}]}}}}}`

func typing(keys io.Reader) (*Asker, *strings.Builder) {
	var screen strings.Builder
	return &Asker{Terminal: &Terminal{In: keys, Out: &screen, Hold: func() func() { return func() {} }}}, &screen
}

func TestAPersonFillsAForm(t *testing.T) {
	for _, c := range []struct{ keys, want, shown string }{
		{"|007|||||||", `{"action":"accept","content":{"name":"007","age":30,"sure":false,"pet":"p1"}}`, "  1) Cat\n  2) Dog\n[Cat] > "},
		{"y|Al|a@b.c|-|yes|1|dog|2, Red|y", `{"action":"accept","content":{"name":"Al","mail":"a@b.c","sure":true,"size":"1","pet":"p2","tints":["#0f0","#f00"]}}`, "tints: Green, Red"},
		{"||A|Al|a@|-|17|x|18|||7|||e|Bo|||||||", `{"action":"accept","content":{"name":"Bo","age":18,"sure":false,"pet":"p1"}}`, `"age" must be at least 18`},
		{"what|n", `{"action":"decline"}`, "Server \"s\" asks:\n  | Tell\\x1b[2J me\n  | Send?\n"},
		{"|Al", `{"action":"cancel"}`, "Your name (text, required)"},
	} {
		asker, screen := typing(strings.NewReader(strings.ReplaceAll(c.keys, "|", "\n") + "\n"))
		got, err := asker.Answer(t.Context(), "s", rawjson.Value(everyKind))
		if string(got) != c.want || err != nil || !strings.Contains(screen.String(), c.shown) {
			t.Errorf("%s: got %s, %v; the screen:\n%s", c.keys, got, err, screen)
		}
	}
}

func TestEnterAloneGivesNoConsent(t *testing.T) {
	for _, params := range []string{`{"message":"Delete all?","requestedSchema":{"properties":{}}}`, `{"mode":"url","url":"http://127.0.0.1/"}`} {
		asker, _ := typing(strings.NewReader("\n\n"))
		if got, _ := asker.Answer(t.Context(), "s", rawjson.Value(params)); string(got) != `{"action":"cancel"}` {
			t.Errorf("%s: got %s", params, got)
		}
	}
}

func TestOnlyWebPagesAreOffered(t *testing.T) {
	for _, address := range []string{"file:///tmp/x", "javascript:1", "-flag", "https://", "http://127.0.0.1/\x1b[2J"} {
		asker, screen := typing(strings.NewReader("n\n"))
		_, err := asker.Answer(t.Context(), "s", rawjson.Value(`{"mode":"url","url":`+string(rawjson.Quote(address))+`}`))
		if !fault.HasCode(err, "bad_question") || screen.Len() > 0 {
			t.Errorf("%q: got %v; the screen: %s", address, err, screen)
		}
	}
}

func TestMisleadingAddressesAreFlagged(t *testing.T) {
	for address, want := range map[string]int{
		"https://a.example/": 0, "http://localhost:1/": 0, "http://[::1]/": 0,
		"https://a.XN--b.example/": 1, "https://аpple.example/": 1, "http://bank.example@b.example/": 2,
	} {
		if page, _ := url.Parse(address); len(doubts(page)) != want {
			t.Errorf("%s: %q", address, doubts(page))
		}
	}
}

// readsSoundly fails if a line gives any field a value that is no JSON, or changes the text of a text field.
func readsSoundly(t rapid.TB, line string) {
	f, _ := newForm(question{params: rawjson.Value(everyKind)})
	for _, field := range f.fields {
		value, problem := field.read(line)
		if problem == "" && value != nil && (rawjson.Validate(value) != nil || field.name == "name" && utf8.ValidString(line) && rawjson.String(value) != line) {
			t.Fatalf("%q gave %s the value %s", line, field.name, value)
		}
	}
}

func TestWhateverIsTypedGivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		readsSoundly(t, rapid.StringMatching(`(Red|[-0-9e., "\\{\[y]){0,6}`).Draw(t, "line"))
	})
}

func FuzzTypedLines(f *testing.F) {
	f.Add("2, Red")
	f.Fuzz(func(t *testing.T, line string) { readsSoundly(t, line) })
}
