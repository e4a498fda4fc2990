package settings_test

import (
	"path/filepath"
	"slices"
	"testing"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/settings"
)

func TestAWindowsFolderIsFoundInAnySpelling(t *testing.T) {
	doc, err := document.Parse("f", []byte(`{"projects":{"c:/x":1,"C:\\x":2,"C:/x":3,"d:\\y":4,"/Z":5}}`), document.Strict)
	if err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]struct {
		value  string
		others int
	}{"C:/x": {"3", 2}, "D:/y": {"4", 0}, "/z": {"", 0}} {
		if found, problems := settings.FindProject(doc.Root(), folder); string(found.Value.Raw()) != want.value || len(problems) != want.others {
			t.Errorf("%s: got %s, %v", folder, found.Value.Raw(), problems)
		}
	}
}

func TestAncestorsIncludeTheRoot(t *testing.T) {
	root := string(filepath.Separator)
	if got := slices.Collect(disk.Ancestors(filepath.Join(root, "a"))); !slices.Equal(got, []string{filepath.Join(root, "a"), root}) {
		t.Error(got)
	}
}
