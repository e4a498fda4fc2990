package main

import (
	"fmt"
	"strings"
)

const sweptRange = `{"start":{"line":NUM,"character":30},"end":{"line":NUM,"character":34}}`

// languageRows are the commands of lsp, with the trivial server as the language server.
var languageRows = []sweepRow{
	{"lsp definition", 2000, "places", places("definition")},
	{"lsp references", 2000, "places", places("references")},
	{"lsp implementation", 2000, "places", places("implementation")},
	{"lsp hover", 2000, "lines", func(b *bench, n int) *contender {
		return asked(b, n, "a.w:1:1", "hover", `{"contents":{"kind":"markdown","value":"`+eachWith(n, `\n`, "NAME TEXT")+`"}}`)
	}},
	{"lsp symbols", 2000, "symbols", func(b *bench, n int) *contender {
		return asked(b, n, "a.w", "documentSymbol", "["+each(n, `{"name":"NAME","detail":"TEXT","kind":12,"range":`+sweptRange+`,"selectionRange":`+sweptRange+`}`)+"]")
	}},
	{"lsp diagnostics", 1000, "problems", func(b *bench, n int) *contender {
		return asked(b, n, "a.w", "diagnostic", `{"kind":"full","items":[`+each(n, `{"range":`+sweptRange+`,"severity":1,"code":"cNUM","message":"NAME TEXT","data":DEEP}`)+"]}").exits(1)
	}},
	{"lsp list", 50, "servers", func(b *bench, n int) *contender { writeLanguages(b, n); return b.with() }},
	{"lsp approve", 50, "servers", decidedLanguages},
	{"lsp reject", 50, "servers", decidedLanguages},
	{"lsp start", 1, "server", func(b *bench, n int) *contender {
		return b.with(keptLanguages(b, n)...).after(func() { b.setup("mcpbus", "lsp", "stop", "--all") })
	}},
	{"lsp stop", 1, "server", func(b *bench, n int) *contender {
		start := append([]string{"mcpbus", "lsp", "start"}, keptLanguages(b, n)...)
		return b.with().after(func() { b.setup(start...) })
	}},
}

// languageServer returns the command of a server that offers everything, and says at once that it is ready.
func languageServer(b *bench) []string {
	const capabilities = `{"capabilities":{"textDocumentSync":1,"definitionProvider":true,"referencesProvider":true,"implementationProvider":true,` +
		`"hoverProvider":true,"documentSymbolProvider":true,"diagnosticProvider":{}}}`
	const ready = `{"jsonrpc":"2.0","method":"experimental/serverStatus","params":{"health":"ok","quiescent":true}}`
	return []string{"trivial", "-lsp", "initialize=" + b.write("initialize.json", capabilities), "initialized=" + b.write("ready.json", ready)}
}

// asked prepares a file of n lines, and a server with a result for a method.
func asked(b *bench, n int, about, method, result string) *contender {
	b.write("a.w", eachWith(n, "", "TEXT NAME\n"))
	return b.with(append(append([]string{about, "--"}, languageServer(b)...), "textDocument/"+method+"="+b.write("result.json", result))...)
}

func places(method string) func(*bench, int) *contender {
	return func(b *bench, n int) *contender {
		result := "[" + each(n, `{"uri":"file://FOLDER/a.w","range":`+sweptRange+`}`) + "]"
		return asked(b, n, "a.w:1:1", method, strings.ReplaceAll(result, "FOLDER", b.dir)).prints(fmt.Sprint(n)).printsAtLeast(8 * n)
	}
}

func writeLanguages(b *bench, n int) {
	entry := strings.TrimSuffix(stdioEntry(languageServer(b)...), "}") + `,"extensionToLanguage":{".wNUM":"w"},"settings":{"note":"TEXT","tree":DEEP}}`
	b.write(".lsp.json", "{"+each(n, `"NAME":`+entry)+"}")
}

func decidedLanguages(b *bench, n int) *contender {
	writeLanguages(b, n)
	return b.with(itemNames(n)...).after(b.emptyHome)
}

// keptLanguages returns the arguments that start n servers.
func keptLanguages(b *bench, n int) []string {
	writeLanguages(b, n)
	b.teardown("mcpbus", "lsp", "stop", "--all")
	return append(itemNames(n), "--lsp-config", ".lsp.json")
}
