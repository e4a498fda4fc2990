package lsp

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/language"
)

// workspace returns the folder that a server is given for a file, which is the named one if there is one.
func workspace(named, workDir, home, file string) (string, error) {
	if named == "" {
		return rootOf(workDir, home, file), nil
	}
	root, _ := filepath.Abs(named)
	root, _ = filepath.EvalSymlinks(root)
	if !disk.IsDir(root) {
		return "", fault.New(fault.BadFile, "bad_directory", "the workspace %s is not a folder", named).WithHint("correct --workspace, or the server's workspaceFolder")
	}
	return root, nil
}

// rootOf returns the project that the working folder is in if it holds the file, else the file's own.
// With no file it is that of the working folder.
func rootOf(workDir, home, file string) string {
	project, marked := projectOf(workDir, home)
	if file == "" || marked && disk.Contains(project, file) {
		return project
	}
	own, marked := projectOf(filepath.Dir(file), home)
	if !marked && disk.Contains(workDir, file) && workDir != home && workDir != filepath.Dir(workDir) {
		return workDir
	}
	return own
}

// projectOf returns the nearest folder from dir upwards that looks like a project's top, or else dir.
// The home folder is none, though it may be a repository.
func projectOf(dir, home string) (project string, marked bool) {
	for project = dir; project != home && project != filepath.Dir(project); project = filepath.Dir(project) {
		for _, marker := range [...]string{
			".git", ".lsp.json", "go.work", "go.mod", "pyrightconfig.json", "pyproject.toml", "setup.py", "package.json", "tsconfig.json",
			"Cargo.toml", "compile_commands.json", "pom.xml", "settings.gradle", "settings.gradle.kts", "Gemfile", "composer.json", "Package.swift",
		} {
			if disk.NameExists(filepath.Join(project, marker)) {
				return project, true
			}
		}
	}
	return dir, false
}

// sample returns a file that is served, from as near the workspace's top as there is one, or none.
func sample(root string, serves func(path string) bool) []Place {
	for path := range samples(root) {
		if serves(path) && readable(path) {
			return []Place{{File: path}}
		}
	}
	return nil
}

// sampleOfEachLanguage returns a file of each well-known language in the workspace, in the order of their names.
// That has TypeScript after JavaScript, and tsserver searches the project of the last file that it was shown.
func sampleOfEachLanguage(root string) (paths []string) {
	byLanguage := map[string]string{}
	for path := range samples(root) {
		if id := language.WellKnown(filepath.Ext(path)); id != "" && byLanguage[id] == "" && readable(path) {
			byLanguage[id] = path
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byLanguage)) {
		paths = append(paths, byLanguage[id])
	}
	return paths
}

func readable(path string) bool {
	_, err := readText(path)
	return err == nil
}

// samples yields a workspace's files from its top down. Those with a second dot, such as vite.config.ts, come
// last, since they often stand outside the project.
func samples(root string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var last []string
		for queue, seen := []string{root}, 0; len(queue) > 0 && seen < maxWorkspaceFiles; queue = queue[1:] {
			files, folders, _ := list(queue[0])
			for _, name := range files {
				if path := filepath.Join(queue[0], name); strings.Count(name, ".") > 1 {
					last = append(last, path)
				} else if !yield(path) {
					return
				}
			}
			for _, name := range folders {
				queue = append(queue, filepath.Join(queue[0], name))
			}
			seen += len(files) + len(folders)
		}
		slices.Values(last)(yield)
	}
}
