package call

import (
	"testing"

	"mcpbus/internal/base/rawjson"
)

func TestAFailureIsToldHoweverItIsSpelled(t *testing.T) {
	for value, want := range map[string]bool{`true`: true, `"true"`: true, `"True"`: true, `1`: true, `false`: false, `"false"`: false, `0`: false, `null`: false} {
		if IsError(rawjson.Value(`{"isError": `+value+` }`)) != want {
			t.Errorf("%s: want %v", value, want)
		}
	}
}
