package fuzz

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func FuzzTextForAPatternIsHarmless(f *testing.F) {
	for _, seed := range []string{`^[a-z]{2,}-\d+(x|y)?$`, `(?=.*\d)\u0041[^a]*`, `^\.\./(a+)+;`, `((a{9}){9})*\pL`} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, pattern string, repeats uint8) {
		text := matching(pattern, int(repeats), rand.New(rand.NewPCG(1, 1)))
		if strings.ContainsAny(text, ";|&$`'\"<>") || strings.Contains(text, "..") || strings.Contains(text, "//") {
			t.Fatalf("%q gave %q", pattern, text)
		}
		if again := matching(pattern, int(repeats), rand.New(rand.NewPCG(1, 1))); again != text {
			t.Fatalf("%q gave %q, and with the same seed %q", pattern, text, again)
		}
	})
}
