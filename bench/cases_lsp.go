package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func init() {
	register("lsp/cold", "a definition in this repository, from a gopls started for it", func(b *bench) {
		ours, theirs := definitions(b)
		b.race()
		ours.atMostTimes(1.1, theirs)
	})
	register("lsp/warm", "the same from a gopls that is kept alive", func(b *bench) {
		ours, theirs := definitions(b)
		b.teardown("mcpbus", "lsp", "stop", "--all")
		b.setup("mcpbus", "lsp", "start", "--", "gopls")
		b.bare()
		b.race()
		ours.faster(20, theirs)
	})
}

// goSetting asks the go command in the harness's own folder and environment.
func goSetting(b *bench, args ...string) string {
	out, err := exec.CommandContext(b.ctx, "go", args...).Output()
	b.must(err)
	return strings.TrimSpace(string(out))
}

// definitions adds both ways of asking where the function that main.go calls is defined.
func definitions(b *bench) (ours, theirs *contender) {
	b.need("gopls", "go")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED"} {
		b.env = append(b.env, name+"="+goSetting(b, "env", name))
	}
	b.dir, b.env = goSetting(b, "list", "-m", "-f", "{{.Dir}}"), append(b.env, "GOPROXY=off")
	source, err := os.ReadFile(filepath.Join(b.dir, "main.go"))
	b.must(err)
	before, _, _ := strings.Cut(string(source), "cmd.Main(")
	place := fmt.Sprintf("main.go:%d:%d", strings.Count(before, "\n")+1, len(before)-strings.LastIndex(before, "\n")+len("cmd."))
	ours = b.mcpbus("lsp", "definition", place, "--", "gopls").prints("run.go")
	return ours, b.command("gopls definition", "gopls", "definition", place).prints("run.go")
}
