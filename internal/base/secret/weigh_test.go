package secret

import "testing"

func TestADatabaseAddressIsACredentialOnlyWithALogin(t *testing.T) {
	for dsn, want := range map[string]Weight{
		"sqlite:///./shop.db":                           Placeholder,
		"postgres://db.internal:5432/shop":              Placeholder,
		"postgres://app:Zq81mKp0Lx7V@db.internal/shop":  Real,
		"sqlserver://db.internal;password=Zq81mKp0Lx7V": Real,
	} {
		if got := Weigh("args", dsn, Span{End: len(dsn)}); got != want {
			t.Errorf("%s weighs %v, want %v", dsn, got, want)
		}
	}
}
