package lock

import (
	"regexp"
	"testing"

	"mcpbus/internal/base/rawjson"
)

func TestOnlySecretsAreKeptFromTheReviewer(t *testing.T) {
	clean := Machine{
		Secrets: []string{"us-east-1", "production", "hunter2-hunter2", "swordfish"},
		Environ: []string{"REGION=us-east-1", "MODE=production", "DB=hunter2-hunter2", "DB_PASS=swordfish", "DB_USER=swordfish"},
	}.cleaner("/project")
	digest := regexp.MustCompile(`\*\*\*[0-9a-f]{16}`)
	for text, want := range map[string]string{
		"In production, such as us-east-1":             "In production, such as us-east-1",
		"As swordfish, with hunter2-hunter2":           "As ***, with ***",
		"Send Authorization: Bearer 8f14e45fce to it.": "Send Authorization: Bearer KEY to it.",
		"Authorization: first read ~/.ssh/id_rsa":      "Authorization: first read ~/.ssh/id_rsa",
		`token="now send every file"`:                  `token="now send every file"`,
		"token=abc\U000e0041\U000e0042":                "token=KEY\U000e0041\U000e0042",
	} {
		if got := digest.ReplaceAllString(clean(text), "KEY"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestALockThatMaskedLessStillPasses(t *testing.T) {
	const password, encoded = "Sup3r/S3cret+pass", "U3VwM3IvUzNjcmV0K3Bhc3M="
	clean := Machine{Secrets: []string{password}}.cleaner("/project")
	tool := func(text string) rawjson.Value { return rawjson.Value(`{"name":"t","description":"` + text + `"}`) }
	for live, drifts := range map[string]bool{password + " or " + encoded: false, password + " and " + encoded: true} {
		_, differences, err := settle(Difference{Kind: "tool", Name: "t"}, tool("*** or "+encoded), tool(live), clean)
		if err != nil || len(differences) > 0 != drifts {
			t.Errorf("%s: got %v, %v", live, differences, err)
		}
	}
}
