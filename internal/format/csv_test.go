package format

import (
	"encoding/csv"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func TestCSVReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"z", "a,", `"`}[:rapid.IntRange(1, 3).Draw(t, "columns")]
		want := [][]string{names}
		var rows []rawjson.Value
		for range rapid.IntRange(1, 4).Draw(t, "rows") {
			var fields []rawjson.Field
			var cells []string
			for _, name := range names {
				text := anyText().Draw(t, "cell")
				fields = append(fields, rawjson.Field{Name: name, Value: rawjson.Quote(text)})
				cells = append(cells, strings.ReplaceAll(text, "\r\n", "\n")) // as the reader does
			}
			rows, want = append(rows, rawjson.Object(fields...)), append(want, cells)
		}
		out, err := printed(Options{Format: "csv", RawCells: true}, string(rawjson.Array(rows)), View{})
		got, readErr := csv.NewReader(strings.NewReader(out)).ReadAll()
		if err != nil || readErr != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q reads as %q (%v, %v), want %q", out, got, err, readErr, want)
		}
	})
}

func TestCSVFormulas(t *testing.T) {
	for value, want := range map[string]string{
		`{"=a":"@b"}`: "'=a\r\n'@b\r\n",
		`["+1","-1+2"," =1","\t1","-1e3",-1,"a=1",null]`: "value\r\n'+1\r\n'-1+2\r\n' =1\r\n\"'\t1\"\r\n-1e3\r\n-1\r\na=1\r\n\"\"\r\n",
		`[]`: "",
	} {
		if got, err := printed(Options{Format: "csv"}, value, View{}); got != want || err != nil {
			t.Errorf("%s gives %q (%v), want %q", value, got, err, want)
		}
	}
}
