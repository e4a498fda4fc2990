package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
	"mcpbus/internal/resolve/policy"
)

// mostFolders bounds the folders in which the names of one command are looked up.
const mostFolders = 16

// namedFiles returns the files of the repository that an entry or its scripts name, and the folders in which
// it looked for them.
func (p *project) namedFiles(s *server, folder string, scripts ...string) (files, folders []string) {
	folders = slices.Compact([]string{folder, p.root})
	if isHostFolder(fold(filepath.Base(folder))) {
		folders = append(folders, filepath.Dir(folder))
	}
	take := func(path string) {
		if !disk.IsRegular(path) {
			return
		}
		if real, inside := p.target(path); inside && real != s.written.Document().Path {
			p.drawOn(path)
			files = append(files, real)
		}
	}
	var implied []string
	previous := ""
	for _, argument := range slices.Concat([]string{s.written.Get("cwd").Text()}, s.entry.Argv(), []string{s.entry.HeadersHelper}, scripts, slices.Sorted(maps.Values(s.entry.Env))) {
		// A variable before a path mostly stands for the project's or the plugin's folder.
		argument = entry.Replace(argument, func(ref entry.Reference) (string, bool) { return cmp.Or(ref.Default, "."), true })
		for _, name := range slices.Compact(append(policy.ShellWords(argument), argument)) {
			implied, previous = append(implied, impliedFiles(previous, name)...), name
			for _, dir := range folders {
				path := filepath.Join(dir, name[strings.IndexByte(name, '=')+1:])
				// Later names may be relative to a folder, as after cwd, cd or --directory.
				if len(folders) < mostFolders && !slices.Contains(folders, path) && disk.IsDir(path) {
					folders = append(folders, path)
				}
				take(path)
			}
		}
	}
	for _, dir := range folders {
		for _, name := range implied {
			take(filepath.Join(dir, name))
		}
	}
	return files, folders
}

// impliedFiles returns the files that a runtime takes a word for, given the word before it.
func impliedFiles(previous, word string) []string {
	switch program := launcher.Program(previous); {
	case program == "node", program == "bun", program == "tsx":
		return []string{word + ".js", word + ".ts", filepath.Join(word, "index.js"), filepath.Join(word, "index.ts")}
	case previous == "-m":
		module := strings.ReplaceAll(word, ".", "/")
		return []string{module + ".py", module + "/__main__.py", "src/" + module + ".py", "src/" + module + "/__main__.py"}
	case previous == "run" && strings.HasPrefix(word, "."):
		return []string{filepath.Join(word, "main.go")}
	case word == "compose", launcher.Program(word) == "docker-compose":
		return []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	}
	return nil
}

// packageScripts returns the scripts of a package.json that an entry's command names, as npm run does.
func (p *project) packageScripts(s *server, folders []string) (scripts []string) {
	words := wordsOf(s.entry.Argv())
	if !slices.ContainsFunc(words, func(w word) bool {
		return slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, launcher.Program(w.text))
	}) {
		return nil
	}
	for _, dir := range folders {
		source, _ := p.readInside(filepath.Join(dir, "package.json")) // most folders have none
		manifest, _ := document.Parse("package.json", source, document.Strict)
		for _, w := range words {
			for _, prefix := range [...]string{"pre", "", "post"} {
				if script := manifest.Root().Get("scripts", prefix+w.text); script.Exists() {
					scripts = append(scripts, script.Text())
				}
			}
		}
	}
	return scripts
}
