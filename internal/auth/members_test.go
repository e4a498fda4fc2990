package auth

import (
	"fmt"
	"math"
	"net/url"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func TestEverySpellingOfATokenReplyMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		token, seconds := rapid.String().Draw(t, "token"), rapid.IntRange(1, 1e8).Draw(t, "seconds")
		lifetime := fmt.Sprintf(rapid.SampledFrom([]string{"%d", "%d.0", "%de0"}).Draw(t, "spelling"), seconds)
		for _, body := range []string{
			fmt.Sprintf(`{"access_token":%s,"expires_in":%s}`, rawjson.Quote(token), lifetime),
			fmt.Sprintf("\ufeff{\"access_token\":%s,\"expires_in\":%q}\r\n", rawjson.Quote(token), lifetime),
			url.Values{"access_token": {token}, "expires_in": {lifetime}}.Encode(),
		} {
			got := membersOf([]byte(body))
			if got.text("access_token") != token || got.lifetime() != time.Duration(seconds)*time.Second {
				t.Fatalf("%s gave %q for %s", body, got.text("access_token"), got.lifetime())
			}
		}
	})
}

func TestOddLifetimes(t *testing.T) {
	for value, want := range map[string]time.Duration{
		`null`: 0, `true`: 0, `""`: 0, `"NaN"`: 0, `[1]`: 0, `1e30`: math.MaxInt32 * time.Second,
	} {
		if got := membersOf([]byte(`{"expires_in":` + value + `}`)).lifetime(); got != want {
			t.Errorf("%s gave %s, want %s", value, got, want)
		}
	}
}
