package main

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"mcpbus/cmd"
)

var repo = os.DirFS("../..")

func generated(t *testing.T) map[string][]byte {
	t.Helper()
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files := generated(t)
	for path, want := range files {
		if got, _ := fs.ReadFile(repo, path); !bytes.Equal(got, want) {
			t.Fatalf("%s is missing or out of date; run `make generate`", path)
		}
	}
	for _, folder := range folders {
		paths, _ := fs.Glob(repo, folder+"/*")
		for _, path := range paths {
			if files[path] == nil {
				t.Errorf("%s belongs to no command; run `make generate`", path)
			}
		}
	}
}

func TestManPagesKeepEveryWordOfTheHelp(t *testing.T) {
	files := generated(t)
	unescape := strings.NewReplacer(`\\`, `\`, `\&`, "", `\-`, "-")
	for _, c := range commands(cmd.Tree()) {
		page := unescape.Replace(string(files[manPath(c)]))
		for word := range strings.FieldsSeq(c.Use + " " + c.Short + " " + c.Long + " " + c.Example) {
			if word != "-" && !strings.Contains(page, word) {
				t.Errorf("%s lacks %q", manPath(c), word)
			}
		}
	}
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	for _, c := range commands(cmd.Tree()) {
		if c.Short == "" || c.Long == "" && !c.HasSubCommands() {
			t.Errorf("%q lacks a description", c.CommandPath())
		}
		if !c.HasSubCommands() && !strings.Contains(c.Example, c.Name()) || c.Example == "" {
			t.Errorf("%q lacks an example of its use", c.CommandPath())
		}
	}
}

func TestManPagesNameTheValuesOfFlags(t *testing.T) {
	page := string(generated(t)["docs/man/mcpbus-call.1"])
	for _, heading := range []string{`--config\fP \fIFILE\fP`, `--batch\fP`, `--directory\fP \fIDIR\fP`, `--parallel\fP \fIN\fP (default 1)`} {
		if !strings.Contains(page, heading+"\n") {
			t.Errorf("no option is headed %s", heading)
		}
	}
}
