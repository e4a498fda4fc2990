package keepalive

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWhichArgumentsDependOnTheFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("srv.py", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, argument := range []string{
		"srv.py", "srv", "--script=srv.py", "python srv.py", "./new", "../new", "out/new.db", "file:app.db", "sqlite:///./app.db", "--dsn=sqlite://app.db?mode=ro",
		"./data:/data", ".:/work", "sqlite+aiosqlite:///./app.db",
	} {
		if !holdsRelativePath(argument) {
			t.Errorf("%q is taken to mean the same in any folder", argument)
		}
	}
	absolute := filepath.ToSlash(filepath.Join(dir, "app.db"))
	for _, argument := range []string{
		"", "-y", "@scope/server@1.2.3", "ghcr.io/a/b:v1", "example.com", "https://a.test/b.json", absolute, "sqlite://" + absolute, "sqlite:///" + absolute, "sqlite:///:memory:", "file:///tmp",
	} {
		if holdsRelativePath(argument) {
			t.Errorf("%q is taken for a relative path", argument)
		}
	}
}
