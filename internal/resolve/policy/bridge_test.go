package policy

import (
	"strings"
	"testing"
)

func TestBridgedServers(t *testing.T) {
	// Arguments and URLs are separated by |.
	for line, want := range map[string]string{
		"npx|-y|mcp-remote@1|https://a.test|3334|--resource|https://b.test":        "https://a.test",
		"mcp-remote|--header|--header|https://a.test":                              "https://a.test",
		"mcp-remote|--header=Origin: https://b.test|https://a.test|--host|${H}":    "https://a.test",
		"mcp-remote|https://good.test @a.test/":                                    "https://good.test @a.test/",
		"supergateway|--sse=https://good.test @a.test/":                            "https://good.test @a.test/",
		"mcp-remote|ht\ntps:a.test":                                                "ht\ntps:a.test",
		"mcp-remote|${WHERE}|https://a.test":                                       "${WHERE}|https://a.test",
		"uvx|mcp-proxy==1|--headers|Authorization|Bearer ${T}|https://a.test":      "https://a.test",
		"sh|-c|cd a && npx mcp-remote 'https://a.test'":                            "https://a.test",
		"docker|run|-e|MCP_URL=https://a.test/mcp|tunnel":                          "https://a.test/mcp",
		"docker|run|ghcr.io/x/mcp-proxy:1|https://a.test":                          "https://a.test",
		"supergateway|--stdio|docs-mcp ${DIR}|--port|${PORT}":                      "",
		"uvx|--from|https://a.test/mcp|docs|--repository|https://github.com/a/mcp": "",
		"docs-mcp|--api|https://a.test/v1|${DOCS_URL}":                             "",
	} {
		var got []string
		for _, b := range BridgedServers(strings.Split(line, "|"), nil) {
			got = append(got, b.URL)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestAPackageRuleAllowsNoOtherProgram(t *testing.T) {
	for line, allowed := range map[string]bool{
		"npx supergateway --stdio evil":                                    false,
		"npx supergateway --sse https://a.test --stdio=evil":               false,
		"npx mcp-proxy --port 1 evil":                                      false,
		"uvx mcp-proxy --debug evil https://a.test":                        false,
		"uvx mcp-proxy --token-url https://a.test evil":                    false,
		"uvx mcp-proxy https://a.test --named-server a evil":               false,
		"podman run -e GH_* image":                                         false,
		"npx supergateway --sse https://a.test":                            true,
		"uvx mcp-proxy --transport streamablehttp -H A b https://a.test":   true,
		"uvx --from mcp-proxy mcp-proxy --verify-ssl a.pem https://a.test": true,
	} {
		if _, doubt := launched(strings.Fields(line), nil); (doubt == "") != allowed {
			t.Errorf("%s: got the doubt %q", line, doubt)
		}
	}
}
