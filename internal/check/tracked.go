package check

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/fault"
)

// listUntracked returns the files and folders under the working folder that are not in git's index, ignored or not.
// git runs there, since the variables by which a hook names the repository and its index count from there.
func listUntracked(ctx context.Context, workDir string) (map[string]bool, error) {
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--directory")
	var stderr strings.Builder
	git.Stderr = &stderr
	listed, err := git.Output()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(fault.New(fault.BadFile, "git_failed", "--tracked: git cannot list the files: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error())).
			WithHint("run it inside the repository with git on PATH, or leave out --tracked")))
	}
	untracked := map[string]bool{}
	for path := range strings.SplitSeq(string(listed), "\x00") {
		if path != "" {
			untracked[filepath.Join(workDir, path)] = true
		}
	}
	return untracked, nil
}
