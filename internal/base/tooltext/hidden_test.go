package tooltext

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTagsAreSpelledOutWhereverTheyStand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		visible, message := rapid.StringMatching(`[ -~éß日本😀🏴]*`), rapid.StringMatching(`[ -~]+`).Draw(t, "message")
		if runes, spelled := hidden(visible.Draw(t, "before") + asTags(message) + visible.Draw(t, "after")); spelled != message || runes != nil {
			t.Fatalf("got %q and %U", spelled, runes)
		}
	})
}

func TestHiddenSparesScriptsAndEmoji(t *testing.T) {
	for text, want := range map[string]int{
		"👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 می\u200cخواهم\r\n\t":     0,
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f": 0,
		"a\u200db":            1,
		"é\u200d\u200c\u200d": 2,
		"😀\ufe00\ufe01\ufe02": 2,
		"a\u3164\u00ad\x00":   3,
	} {
		if runes, spelled := hidden(text); len(runes) != want || spelled != "" {
			t.Errorf("%+q: got %U and %q, want %d", text, runes, spelled, want)
		}
	}
}

func FuzzHiddenFindsEveryTagOutsideAFlag(f *testing.F) {
	f.Add("a\U000e0041\u200d🏴\U000e0067\U000e007f")
	f.Fuzz(func(t *testing.T, text string) {
		tags := 0
		for _, r := range text {
			if r >= firstTag && r <= lastTag {
				tags++
			}
		}
		if _, spelled := hidden(text); len(spelled) > tags || len(spelled) < tags-len("gbeng.")*strings.Count(text, blackFlag) {
			t.Fatalf("%+q has %d tags, and spells %q", text, tags, spelled)
		}
	})
}
