package format

import (
	"testing"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

func TestExpectations(t *testing.T) {
	const value = `{"n":1.10,"rows":[{"z":1,"a":2},{"z":3,"a":4}],"off":false}`
	for expression, reason := range map[string]string{
		`.n == $n`:                            "",
		`0, "", []`:                           "",
		`.off`:                                "it gave false",
		`true, null, repeat(1)`:               "it gave null",
		`.rows[] | select(.z > 3)`:            "it gave no output",
		`.n != $n # a comment`:                "the left side is 1.10 and the right side is 1.1",
		`.rows[].z < 2`:                       "the left side is 3 and the right side is 2",
		`.n > 1 and (.rows | length == 3)`:    "the left side is 2 and the right side is 3",
		`.rows[0] as $r | $r == {}`:           `the left side is {"z":1,"a":2} and the right side is {}`,
		`def two: 2; all(.rows[]; .a <= two)`: "the left side is 4 and the right side is 2",
	} {
		expectations, err := CompileExpectations("--expect", []string{expression}, Variables{"n": rawjson.Value("1.1")})
		if err == nil {
			err = expectations.Check(t.Context(), rawjson.Value(value))
		}
		if reason == "" && err != nil || reason != "" && (!fault.HasCode(err, CodeExpectationFailed) || err.Error() != "expected "+expression+", but "+reason) {
			t.Errorf("%s: got %v, want %q", expression, err, reason)
		}
	}
}

func TestAnAssignmentIsNoExpectation(t *testing.T) {
	for expression, refused := range map[string]bool{
		`.sum = 5`:                   true,
		`.a == 1 and .b = 2`:         true,
		`.a == 1 and (.b = 2)`:       true,
		`.rows[0] as $r | .a = $r`:   true,
		`all(.rows[]; .ok = true)`:   true,
		`.rows[] | select(.id = 3)`:  true,
		`.time = 0 | . == {time: 0}`: false,
		`(.time = 0) == {time: 0}`:   false,
		`(.a = 1).b`:                 false,
		`any`:                        false,
	} {
		if _, err := CompileExpectations("--expect", []string{expression}, nil); fault.HasCode(err, "bad_jq") != refused {
			t.Errorf("%s: got %v, want refused: %t", expression, err, refused)
		}
	}
}
