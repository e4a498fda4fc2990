package auth

import "testing"

func TestGoogleIsAskedForOfflineAccess(t *testing.T) {
	for _, c := range []struct {
		issuer string
		given  []string
		want   string
	}{
		{"https://accounts.google.com", nil, "access_type=offline&prompt=consent"},
		{"https://accounts.google.com/", []string{"prompt=select_account"}, "access_type=offline&prompt=select_account"},
		{"https://accounts.google.com", []string{"access_type=online"}, "access_type=online"},
		{"https://accounts.google.com.test", nil, ""},
	} {
		f := flow{found: &Discovery{Issuer: Issuer{URL: c.issuer}}, next: &login{Choices: Choices{AuthParams: c.given}}}
		if got := f.extraParams().Encode(); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.issuer, c.given, got, c.want)
		}
	}
}
