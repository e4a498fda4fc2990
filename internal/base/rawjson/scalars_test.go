package rawjson

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestScalarsKnowWhereTheyStand(t *testing.T) {
	var got []string
	for s := range Scalars([]byte(`{"a": {"b" :["x", 1, true, "y\n"]}, "c": "z"}`)) {
		if !s.IsName {
			got = append(got, fmt.Sprintf("%s/%s %q after %q", s.Parent(), s.Name(), s.Text, s.Previous))
		}
	}
	if want := []string{`a/b "x" after ""`, `a/b "1" after "x"`, `a/b "y\n" after "x"`, `/c "z" after ""`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMapScalarsChangesEveryStringAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.MapOf(rapid.String(), rapid.SliceOfN(rapid.String(), 1, 3)).Draw(t, "values")
		mapped := MapScalars(MustMarshal(values), func(s Scalar) string {
			if s.IsName {
				return s.Text
			}
			return s.Name() + "=" + s.Text
		})
		for name, texts := range values {
			for i := range texts {
				texts[i] = name + "=" + texts[i]
			}
		}
		if want := MustMarshal(values); string(mapped) != string(want) {
			t.Fatalf("got %s, want %s", mapped, want)
		}
	})
}
