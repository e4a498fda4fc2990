package hosts

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// checkReadsBack writes a value in double quotes, between two other variables.
func checkReadsBack(t rapid.TB, value, newline string) {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`, "\n", newline).Replace(value)
	text := strings.Join([]string{"A=1 # note", `export B = "` + escaped + `"`, "C='$A'"}, newline)
	if got := ParseEnvFile(text); !maps.Equal(got, map[string]string{"A": "1", "B": value, "C": "$A"}) {
		t.Fatalf("%q reads as %q", text, got)
	}
}

func TestAnyValueOfAnEnvFileReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkReadsBack(t, rapid.StringMatching(`[An="'#$ \\\n\r]{0,10}`).Draw(t, "value"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "newline"))
	})
}

func FuzzEnvFiles(f *testing.F) {
	f.Add("a\"\nC=2 # \\n")
	f.Fuzz(func(t *testing.T, text string) {
		ParseEnvFile(text)
		if utf8.ValidString(text) {
			checkReadsBack(t, text, "\n")
		}
	})
}
