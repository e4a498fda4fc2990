package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

const (
	hostState       = "host.state"
	hostSettings    = "host.settings"
	hostPaths       = "host.paths"
	hostLogin       = "host.login"
	hostEnvironment = "host.environment"
)

// checkHost looks for what lets a server work here and not in Claude Code.
func (e *exam) checkHost() {
	e.omit(hostLogin)
	switch record := e.Records[0]; {
	case !e.configured():
		e.omit(hostState)
	case record.HostState == "" && record.Scope == resolve.Dynamic && record.Plugin == "":
		e.add(hostState, Skip, "you named its source; without --config, this shows what Claude Code decides")
	case record.HostState == "":
		e.pass(hostState, "Claude Code decides the same: %s", record.State)
	case record.HostState == resolve.Pending:
		e.warn(hostState, "in Claude Code it is pending: %s", record.HostReason).
			fix("start Claude Code in this folder and approve it there; it doesn't read mcpbus's approvals")
	default:
		e.warn(hostState, "in Claude Code it is %s: %s", record.HostState, record.HostReason).
			fix("'mcpbus config resolve %s -o text' shows both decisions", phrase.ShellWord(record.Name))
	}
	e.checkSettings()
	if e.entry.Type != entry.Stdio || !e.configured() {
		e.omit(hostPaths)
	} else if e.Target != nil {
		e.checkPaths()
	}
}

func (e *exam) checkSettings() {
	for _, use := range e.Definition.Blanked {
		e.warn(hostSettings, "${%s} always reads as empty in %s: Claude Code keeps that credential from servers", use.Variable, use.Field).
			fix("pass the credential in a variable of another name")
	}
	for _, own := range [...]struct{ flag, fix string }{
		{"-H", `put the header in the entry's "headers"`},
		{"-e", `put the variable in the entry's "env"`},
		{"--cacert", "add the authority to the system's, or name its file in NODE_EXTRA_CA_CERTS where the host starts"},
		{"--cert", "give the host the client certificate in its own settings"},
	} {
		if e.configured() && slices.Contains(e.Flags, own.flag) {
			e.warn(hostSettings, "what %s gives applies to this command only, not to a host", own.flag).fix("%s", own.fix)
		}
	}
	if e.configured() {
		e.passUnlessNoted(hostSettings, "it depends on nothing that Claude Code withholds or ignores")
	}
	e.omit(hostSettings)
}

// checkPaths finds the words of the command that name a file only from some folder.
func (e *exam) checkPaths() {
	record, shown := e.Records[0], e.Records[0].Config.Argv()
	for i, word := range e.entry.Argv() {
		explicit := strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")
		named := strings.ContainsAny(word, `/\`) || i > 0 && filepath.Ext(word) != ""
		if filepath.IsAbs(word) || !named || i >= len(shown) {
			continue
		}
		here, beside := filepath.Join(e.Target.Dir(), word), filepath.Join(filepath.Dir(record.Source), word)
		fix := "write its full path"
		if record.Plugin != "" {
			fix = "start it with ${CLAUDE_PLUGIN_ROOT}/"
		}
		switch {
		case disk.Exists(here):
			e.warn(hostPaths, "%q is relative, so it is found only if the host is started in %s", shown[i], e.Target.Dir()).fix("%s", fix)
		case disk.Exists(beside):
			e.warn(hostPaths, "%q is beside the config file, but is sought in the working folder, %s", shown[i], e.Target.Dir()).fix("%s", fix)
		case explicit:
			e.warn(hostPaths, "%q is relative, and there is no such file in %s", shown[i], e.Target.Dir()).fix("%s", fix)
		}
	}
	e.passUnlessNoted(hostPaths, "none depends on the working folder")
}
