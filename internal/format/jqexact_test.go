package format

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func outputsOf(t rapid.TB, expression, input string) string {
	filter, err := CompileFilter("--jq", expression, nil)
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	outputs, err := filter.Outputs(context.Background(), rawjson.Value(input))
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return string(rawjson.Array(outputs))
}

func TestFiltersCompareEveryDigit(t *testing.T) {
	const input = `{"long":0.10000000000000000001,"short":0.10,"big":9007199254740993,"rows":[{"n":12345678901234567.89},{"n":12345678901234567.88}]}`
	for expression, want := range map[string]string{
		`.long == 0.1, .long > 0.1, .long != .short`:                                                        `[false,true,true]`,
		`.long == 0.10000000000000000001, .short == 1e-1`:                                                   `[true,true]`,
		`.big == 9007199254740992.0, .big == 9007199254740993.0`:                                            `[false,true]`,
		`{a: [.long]} == {a: [.short]}, {a: [.short]} == {a: [0.1]}`:                                        `[false,true]`,
		`.rows | map(select(.n == 12345678901234567.88))`:                                                   `[[{"n":12345678901234567.88}]]`,
		`.rows | del(.[] | select(.n > 12345678901234567.88))`:                                              `[[{"n":12345678901234567.88}]]`,
		`def near: . == 0.1; "\(.long | near)", {a: (.short | near)}`:                                       `["false",{"a":true}]`,
		`-0.10000000000000000001, 1.50, .5, 1e3`:                                                            `[-0.10000000000000000001,1.5,0.5,1000]`,
		`0.1 + 0.2 == 0.30000000000000004, .long + 1 == 1.1`:                                                `[true,true]`,
		`nan == nan, nan < 1, infinite == infinite, null < false, 0==-0`:                                    `[false,true,true,true,true]`,
		`.big == (.big | floor), .long == (.long | tostring | tonumber), pow(2; 63) == 9223372036854775808`: `[true,true,true]`,
		`0.1 as $x | .long == $x, 7 / 2.0, -1.50, ([5, 6] | .[1.0])`:                                        `[false,3.5,-1.5,6]`,
		`[(1, 2) <= (1, 2)]`: `[[true,false,true,true]]`,
	} {
		if got := outputsOf(t, expression, input); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestFromJSONKeepsTheOrderOfKeys(t *testing.T) {
	rows := `[` + strings.Repeat(`{"z":1.10,"a":2},`, 40) + `{"z":1.10,"a":2}]`
	input := string(rawjson.Array([]rawjson.Value{rawjson.Quote(" " + rows), rawjson.Quote(rows)}))
	for expression, want := range map[string]string{
		`.[] | fromjson`:     `[` + rows + `,` + rows + `]`,
		`.[0] | fromjson[0]`: `[{"z":1.10,"a":2}]`,
		`"{\"z\":\"\\u00e9\",\"a\":1}", "{\"a\":1,\"a\":2}" | fromjson`: `[{"z":"é","a":1},{"a":2}]`,
		`def fromjson: 1; .[0] | fromjson`:                              `[1]`,
		`("{", 7) | try fromjson catch "none"`:                          `["none","none"]`,
	} {
		if got := outputsOf(t, expression, input); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestTheLastDigitDecides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.StringMatching(`[1-9][0-9]{0,25}\.[0-9]{0,25}`).Draw(t, "start")
		a, b := rapid.IntRange(0, 9).Draw(t, "a"), rapid.IntRange(0, 9).Draw(t, "b")
		got := outputsOf(t, fmt.Sprintf(". < %s%d, . == %[1]s%d00", start, b), fmt.Sprint(start, a))
		if want := fmt.Sprintf("[%t,%t]", a < b, a == b); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
