package trace

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/wire"
)

func TestASecretIsMaskedWhereverItStands(t *testing.T) {
	const known = "Zq8vK2mW9xLp4Tn7"
	rapid.Check(t, func(t *rapid.T) {
		message := `"` + rapid.SampledFrom([]string{known, "see " + known, "ghp_" + known + "abcdefgh"}).Draw(t, "value") + `"`
		for _, frame := range rapid.SliceOfN(rapid.SampledFrom([]string{
			`{"type":%s}`, `{"method"         : %s}`, `[{"type":"text"},%s]`, `[{"protocolVersion":"1"}, %s]`, `{"a":1,"b":[%s]}`,
		}), 1, 4).Draw(t, "frames") {
			message = fmt.Sprintf(frame, message)
		}
		masked := newMasker(secret.NewRedactor(known)).message([]byte(message), rapid.Bool().Draw(t, "outgoing"))
		if strings.Contains(string(masked), known) || rawjson.Validate(masked) != nil {
			t.Fatalf("%s became %s", message, masked)
		}
	})
}

func TestARequestMatchesHoweverItIsSpelled(t *testing.T) {
	request := func(members []string) wire.Message {
		return wire.Message{Method: "tools/call", Params: rawjson.Value(`{"name":"t","arguments":{` + strings.Join(members, " , ") + `}}`)}
	}
	rapid.Check(t, func(t *rapid.T) {
		var recorded, asked []string
		for i := range rapid.IntRange(1, 4).Draw(t, "count") {
			pair := rapid.SampledFrom([][2]string{{`"é"`, `"\u00e9"`}, {`[1,{}]`, `[ 1, { } ]`}, {`"***"`, `"a/b*[c"`}, {`"x***y"`, `"xyzy"`}}).Draw(t, "value")
			recorded, asked = append(recorded, fmt.Sprintf(`"k%d":%s`, i, pair[0])), append(asked, fmt.Sprintf(`"k%d":%s`, i, pair[1]))
		}
		c, e := catalog{byKey: map[string][]*exchange{}}, &exchange{}
		c.add(matchKey(request(recorded)), e)
		if c.take(request(rapid.Permutation(asked).Draw(t, "order"))) != e {
			t.Fatalf("%s does not match %s", asked, recorded)
		}
		if other := request(append(asked, `"a":1`)); c.take(other) != nil || c.nearest(matchKey(other)) != matchKey(request(recorded)) {
			t.Fatalf("%s was taken for %s, or is not near it", other.Params, recorded)
		}
	})
}

func TestATraceIsUTF8(t *testing.T) {
	const latin1 = "caf\xe9\xe9"
	request := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + latin1 + `"}}`
	var out strings.Builder
	recorder := NewRecorder(&out, t.Errorf)
	recorder.Settle()
	channel := recorder.Channel(latin1, nil, true)
	channel.Message(Out, []byte(request))
	channel.Message(In, []byte("{\n\"result\":\""+latin1+"\"}"))
	channel.Stray(In, []byte(latin1))
	channel.Stderr([]byte(latin1))
	if !utf8.ValidString(out.String()) {
		t.Errorf("%q", out.String())
	}
	first, _, _ := strings.Cut(out.String(), "\n")
	recorded, _ := decodeLine([]byte(first))
	if asked, _, _ := wire.Parse([]byte(request)); matchKey(asked) != matchKey(recorded.parsed) {
		t.Errorf("%q would not replay as %q", matchKey(asked), matchKey(recorded.parsed))
	}
}
