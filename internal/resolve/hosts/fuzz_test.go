package hosts_test

import (
	"strings"
	"testing"

	"mcpbus/internal/resolve/hosts"
)

func FuzzProblemsOfAgentsFilesHaveALine(f *testing.F) {
	paths := []string{"/p/.gemini/agents/a.md", "/p/.codex/agents/a.toml", "/p/.gemini/settings.json", "/p/opencode.json"}
	f.Add(uint8(0), "---\nname: a\nmcp_servers:\n  s: {command: c, args: [1], include_tools: [t], http_url: 2}\n---\ntext")
	f.Add(uint8(1), "[mcp_servers.s]\nurl = 'https://a.test'\nenabled_tools = ['t']\nbearer_token_env_var = 1\nenv_http_headers = {a = 'B'}")
	f.Add(uint8(2), `{"mcp":{"serverCommand":"a 'b c'","excluded":["s"]},"mcpServers":{"s":{"httpUrl":"$A","oauth":{"scopes":[1]},"excludeTools":["t(a)"]}}}`)
	f.Add(uint8(3), `{"mcp":{"s":{"type":"local","command":["c"],"environment":{"A":"{env:A}"}}},"tools":{"s_*":false}}`)
	f.Fuzz(func(t *testing.T, which uint8, source string) {
		file, err := hosts.Parse(paths[int(which)%len(paths)], []byte(source))
		if err != nil {
			return
		}
		servers, problems := file.Servers()
		for _, server := range servers {
			server.ToolDenial("t")
			problems = append(problems, server.Problems...)
		}
		for _, problem := range problems {
			if problem.Position.Line < 1 || strings.TrimSpace(problem.Message) == "" {
				t.Fatalf("%q gave %+v", source, problem)
			}
		}
	})
}
