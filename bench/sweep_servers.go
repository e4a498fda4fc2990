package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"mcpbus/bench/trivial"
	"mcpbus/internal/base/rawjson"
)

const (
	sweptTool = `{"name":"NAME","description":"Finds TEXT.\nIn collection NUM.","_meta":DEEP,"inputSchema":{"type":"object",` +
		`"properties":{"query":{"type":"string","description":"TEXT"},"order":{"enum":["asc","desc"]}},"required":["query"]}}`
	sweptContent = `{"type":"text","text":"NAME TEXT\nNUM","_meta":DEEP}`
	sweptTask    = `"taskId":"t","status":"completed","statusMessage":"` + lastWords + `","createdAt":"2027-01-02T10:00:00Z","lastUpdatedAt":"2027-01-02T10:00:00Z"`
)

// serverRows are the commands that talk to a server, or are one.
var serverRows = []sweepRow{
	{"call", 5000, "content items", answered("tools/call", "content", sweptContent, "big")},
	{"call --data", 5000, "structured rows", func(b *bench, n int) *contender {
		return b.with("big").server("tools/call", `"content":[],"structuredContent":[`+each(n, `{"id":NUM,"name":"NAME","note":"TEXT","tree":DEEP}`)+`]`)
	}},
	{"call --args=@arguments.json", 5000, "values", func(b *bench, n int) *contender {
		b.write("arguments.json", `{"text":"`+lastWords+`","rows":[`+each(n, `{"note":"TEXT","tree":DEEP}`)+`]}`)
		return b.with("echo", "--", "trivial")
	}},
	{"tools list", 2000, "tools", answered("tools/list", "tools", sweptTool)},
	{"tools list --brief --search=finds", 1000, "tools", answered("tools/list", "tools", sweptTool)},
	{"tools show", 2000, "tools", answered("tools/list", "tools", sweptTool, lastWords)},
	{"tools fuzz", 200, "calls", func(b *bench, n int) *contender {
		return b.with("echo", "--allow-writes", fmt.Sprint("--runs=", n), "--", "trivial").prints("")
	}},
	{"tools lock", 500, "new tools", func(b *bench, n int) *contender {
		config := b.write("servers.json", serversFile(1, stdioEntry(b.trivial("tools/list", `"tools":[`+each(n, sweptTool)+`]`)...)))
		return b.with("--config", config).prints(fmt.Sprint(n, " tools")).after(func() { b.remove("mcp.lock.json") })
	}},
	{"tools lock --check", 500, "changed tools", func(b *bench, n int) *contender {
		serve := func(tool string) []string { return b.trivial("tools/list", `"tools":[`+each(n, tool)+`]`) }
		config := b.write("servers.json", serversFile(1, stdioEntry(serve(sweptTool)...)))
		b.setup("mcpbus", "tools", "lock", "--config", config)
		serve(strings.ReplaceAll(sweptTool, "TEXT", "other TEXT"))
		return b.with("--config", config).exits(1)
	}},
	{"tools diff", 500, "changed tools", func(b *bench, n int) *contender {
		lock := func(file, tool string) {
			config := b.write("servers.json", serversFile(1, stdioEntry(b.trivial("tools/list", `"tools":[`+each(n, tool)+`]`)...)))
			b.setup("mcpbus", "tools", "lock", "--config", config, "--lockfile", file)
		}
		lock("old.json", sweptTool)
		lock("new.json", strings.ReplaceAll(sweptTool, "TEXT", "other TEXT"))
		return b.with("old.json", "new.json").exits(1)
	}},
	{"prompt list", 2000, "prompts", answered("prompts/list", "prompts", `{"name":"NAME","description":"TEXT","arguments":[{"name":"a","description":"TEXT"}],"_meta":DEEP}`)},
	{"prompt get", 5000, "messages", func(b *bench, n int) *contender {
		return b.with("p").server("prompts/list", `"prompts":[{"name":"p"}]`, "prompts/get", `"messages":[`+each(n, `{"role":"user","content":`+sweptContent+`}`)+`]`)
	}},
	{"resource list", 2000, "resources", answered("resources/list", "resources", `{"uri":"bench://NAME","name":"NAME","description":"TEXT","_meta":DEEP}`)},
	{"resource templates", 2000, "templates", answered("resources/templates/list", "resourceTemplates", `{"uriTemplate":"bench://NAME/{id}","name":"NAME","description":"TEXT","_meta":DEEP}`)},
	{"resource read", 5000, "contents", answered("resources/read", "contents", `{"uri":"bench://NAME","text":"NAME TEXT","_meta":DEEP}`, "bench://all")},
	{"skill list", 1000, "skills", answered("skills/list", "skills", `{"uri":"skill://NAME/SKILL.md","frontmatter":{"name":"NAME","description":"TEXT","metadata":DEEP},"resources":[]}`)},
	{"skill get", 5000, "lines", func(b *bench, n int) *contender {
		content := "---\nname: s\ndescription: d\n---\n" + rawjson.String(rawjson.Value(`"`+eachWith(n, `\n`, "NAME TEXT")+`"`))
		const uri = `"uri":"skill://s/SKILL.md"`
		entry := fmt.Sprintf(`{%s,"frontmatter":{"name":"s","description":"d"},"resources":[{%[1]s,"digest":"sha256:%x","size":%d}]}`, uri, sha256.Sum256([]byte(content)), len(content))
		return b.with("s").server("skills/list", `"skills":[`+entry+`]`, "skills/get", `"skill":`+entry, "resources/read", `"contents":[{`+uri+`,"text":`+string(rawjson.Quote(content))+`}]`)
	}},
	{"task get", 5000, "content items", finishedTask},
	{"task wait", 5000, "content items", finishedTask},
	{"task cancel", 5000, "content items", finishedTask},
	{"server request", 5000, "items", answered("acme/items", "items", sweptContent, "acme/items")},
	{"server doctor", 200, "tools", func(b *bench, n int) *contender {
		// A finding is what every format prints.
		return answered("tools/list", "tools", `{"name":"NAME","inputSchema":{"type":"object","properties":{"a":{"description":"TEXT"}}}}`)(b, n).prints("has no description")
	}},
	{"server status", 5, "servers", func(b *bench, n int) *contender { return b.with(trivialServers(b, n)) }},
	{"server watch", 1000, "notifications", func(b *bench, n int) *contender {
		events := b.write("events.jsonl", eachWith(n, "", `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":["NAME TEXT",DEEP]}}`+"\n"))
		return b.with("--", "trivial", "-legacy", "notifications/initialized="+events).interrupted()
	}},
	{"server start", 1, "server", func(b *bench, n int) *contender {
		b.teardown("mcpbus", "server", "stop", "--all")
		return b.with(append(itemNames(n), trivialServers(b, n))...).after(func() { b.setup("mcpbus", "server", "stop", "--all") })
	}},
	{"server stop", 1, "server", func(b *bench, n int) *contender {
		b.teardown("mcpbus", "server", "stop", "--all")
		servers := append(itemNames(n), trivialServers(b, n))
		return b.with(servers...).after(func() { b.setup(append([]string{"mcpbus", "server", "start"}, servers...)...) })
	}},
	{"server restart", 1, "server", func(b *bench, n int) *contender {
		b.teardown("mcpbus", "server", "stop", "--all")
		servers := append(itemNames(n), trivialServers(b, n))
		b.setup(append([]string{"mcpbus", "server", "start"}, servers...)...)
		return b.with(servers...)
	}},
	{"session", 1, "server", func(b *bench, n int) *contender {
		return b.with("mcpbus", "server", "status", trivialServers(b, n)).prints(`"keptAlive":true`)
	}},
	{"server logs", 200, "lines", func(b *bench, n int) *contender {
		return b.with("s1", keepAlive(b, "sh", "-c", `cat "$0" >&2; exec trivial`, b.write("log", eachWith(n, "", "NAME TEXT\n"))))
	}},
	{"server trace", 2000, "calls", func(b *bench, n int) *contender {
		return b.with(sweptTrace(b, n)).prints("tools/call").printsAtLeast(20 * n)
	}},
	{"server test", 200, "tests", func(b *bench, n int) *contender {
		const test = `- {name: NAME, steps: [{call: echo, arguments: {text: 'TEXT'}, expect: '.content[0].text | length > 0'}]}`
		return b.with(b.write("tests.yaml", "tests:\n"+eachWith(n, "\n", test)), "--", "trivial")
	}},
	{"server replay", 1000, "calls", func(b *bench, n int) *contender { return b.with(sweptTrace(b, n)).reads(echoCalls(b, n)) }},
	{"server tap", 1000, "calls", func(b *bench, n int) *contender {
		return b.with("--trace", "tap.jsonl", "--", "trivial").reads(echoCalls(b, n)).after(func() { b.remove("tap.jsonl") })
	}},
	{"serve", 2000, "tools", func(b *bench, n int) *contender {
		return answered("tools/list", "tools", sweptTool)(b, n).reads(b.write("requests.jsonl", handshake+request(1, "tools/list", "{}")))
	}},
	{"demo", 500, "calls", func(b *bench, n int) *contender { return b.with().reads(echoCalls(b, n)) }},
	{"auth login", 100, "scopes", func(b *bench, n int) *contender { return b.with(login(b, n)[3:]...).prints("logged-in") }},
	{"auth token", 100, "scopes", func(b *bench, n int) *contender {
		command := login(b, n)
		b.setup(command...)
		return b.with(command[3])
	}},
	{"auth logout", 100, "scopes", func(b *bench, n int) *contender {
		command := login(b, n)
		return b.with(command[3]).prints("logged-out").after(func() { b.setup(command...) })
	}},
	{"auth status", 50, "logged-in servers", func(b *bench, n int) *contender {
		command := login(b, 10)
		b.setup(command...)
		return b.with("--config", b.write("servers.json", `{"mcpServers":{`+each(n, `"NAME":{"type":"http","url":"`+command[3]+`"}`)+`}}`))
	}},
}

// trivial returns the command of a server that answers each method with the members that follow it.
func (b *bench) trivial(answers ...string) []string {
	server := []string{"trivial"}
	for ; len(answers) > 0; answers = answers[2:] {
		server = append(server, answers[0]+"="+b.write(answers[0]+".json", trivial.Complete+answers[1]+"}"))
	}
	return server
}

// server ends the arguments with such a server.
func (c *contender) server(answers ...string) *contender {
	c.args = append(append(c.args, "--"), c.b.trivial(answers...)...)
	return c
}

// answered prepares a server whose answer to a method is a list of items.
func answered(method, list, item string, args ...string) func(*bench, int) *contender {
	return func(b *bench, n int) *contender {
		return b.with(args...).server(method, `"`+list+`":[`+each(n, item)+`]`)
	}
}

func finishedTask(b *bench, n int) *contender {
	task := sweptTask + `,"result":{"content":[` + each(n, sweptContent) + `]}`
	return b.with("s1", "t", keepAlive(b, b.trivial("tasks/cancel", task, "tasks/get", task)...))
}

// trivialServers returns the flag that names a config of n servers.
func trivialServers(b *bench, n int) string {
	return "--config=" + b.write("servers.json", `{"mcpServers":{`+each(n, `"NAME":{"command":"trivial","env":{"NOTE":"NUM TEXT"}}`)+`}}`)
}

func sweptTrace(b *bench, n int) string {
	return b.write("calls.trace", traceOf(n, func(i int) string { return itemName(i, n) + awkward }))
}

// echoCalls returns a file with a handshake and the calls that sweptTrace recorded.
func echoCalls(b *bench, n int) string {
	return b.write("calls.jsonl", handshake+repeated(n, "", func(i int) string { return request(i+1, "tools/call", echoParams(itemName(i, n)+awkward)) }))
}

// login starts an issuer, and returns the command that logs in with n scopes.
func login(b *bench, n int) []string {
	b.env = append(b.env, "MCP_CLIENT_SECRET=secret-of-bench")
	return []string{"mcpbus", "auth", "login", b.listen(http.HandlerFunc(issuer)), "--client-credentials", "--client-id", "bench", "--scope", eachWith(n, " ", "read:NAME")}
}
