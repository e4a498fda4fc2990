package cmd

import "github.com/spf13/cobra"

// constructors make commands. They run at every start, so they only declare.
type constructors []func(*app) *cobra.Command

var topLevel = constructors{newCallWithHelp, newDemo, newServe, newSession}

var groups = []struct {
	name, short, example string
	commands             constructors
}{
	{"auth", "Log in to remote servers", "  mcpbus auth login github", constructors{
		newAuthLogin, newAuthLogout, newAuthStatus, newAuthToken,
	}},
	{"config", "Resolve, check and edit server configuration", "  mcpbus config resolve -o table", constructors{
		newConfigAdd, newConfigRemove, newConfigCheck, newConfigResolve,
	}},
	{"lsp", "Ask language servers about code", "  mcpbus lsp definition main.go:12:7", constructors{
		newLSPDiagnostics, newLSPStart, newLSPStop, newLSPKeep, newLSPList, newLSPApprove,
		newLSPReject, newLSPDefinition, newLSPReferences, newLSPImplementation, newLSPHover, newLSPSymbols,
	}},
	{"plugin", "List plugins and expand them into servers", "  mcpbus plugin list -o table", constructors{
		newPluginExpand, newPluginList,
	}},
	{"prompt", "List and get prompts", "  mcpbus prompt list -- mcpbus demo", constructors{
		newPromptGet, newPromptList,
	}},
	{"resource", "List and read resources", "  mcpbus resource list -- mcpbus demo", constructors{
		newResourceList, newResourceTemplates, newResourceRead,
	}},
	{"server", "Approve, inspect, keep alive and debug servers", "  mcpbus server status -o table", constructors{
		newServerApprove, newServerReject, newServerDoctor, newServerEnable, newServerDisable, newServerKeep,
		newServerReplay, newServerRequest, newServerRestart, newServerStart, newServerStatus, newServerStop, newServerLogs,
		newServerTap, newServerTest, newServerTrace, newServerWatch,
	}},
	{"skill", "List and get the skills that servers offer", "  mcpbus skill list -o table", constructors{
		newSkillList, newSkillGet,
	}},
	{"task", "Follow a call that runs as a task", `  mcpbus task wait lab "$id"`, constructors{
		newTaskGet, newTaskWait, newTaskCancel,
	}},
	{"tools", "List, show and lock tools", "  mcpbus tools list --brief -- mcpbus demo", constructors{
		newToolsDiff, newToolsFuzz, newToolsList, newToolsLock, newToolsShow,
	}},
}
