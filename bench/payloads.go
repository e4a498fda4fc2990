package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"

	"mcpbus/bench/trivial"
)

// lastWords stand at the end of every result, to show that a client printed all of it.
const lastWords = "THE_END"

// shape makes a result for the trivial server to send, of about size bytes on the wire.
type shape struct {
	name, title string
	result      func(size int) string
}

var awkwardShapes = []shape{
	{"escapes", "20 MB of text full of escapes", escapedText},
	{"non-ascii", "20 MB of text in other scripts", nonASCIIText},
	{"deep", "20 MB of values nested 200 deep", deepRows},
	{"many-items", "20 MB of small content items", manyItems},
}

// fill joins items, each made from its number, until they have the size.
func fill(size int, separator string, item func(i int) string) string {
	var text strings.Builder
	text.Grow(size + 4096)
	for i := 0; text.Len() < size; i++ {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(item(i))
	}
	return text.String()
}

// repeated returns count items, each made from its number, with a separator between.
func repeated(count int, separator string, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func joined(count int, item func(i int) string) string { return repeated(count, ",", item) }

// words returns JSON string content in seeded random order, so that no branch predictor learns it.
func words(size int, vocabulary ...string) string {
	random := rand.New(rand.NewPCG(1, 2))
	return fill(size, " ", func(int) string { return vocabulary[random.IntN(len(vocabulary))] })
}

func textResult(content string) string {
	return trivial.Complete + `"content":[{"type":"text","text":"` + content + lastWords + `"}]}`
}

func structuredResult(rows string) string {
	return trivial.Complete + `"content":[],"structuredContent":{"rows":[` + rows + `],"status":"` + lastWords + `"}}`
}

// plainText is prose, with a line break about every 90 bytes.
func plainText(size int) string {
	return textResult(words(size, strings.Fields(`the server answers each request with a result that clients print for scripts, unchanged and complete.\n`)...))
}

// escapedText is like source code or JSON inside a string.
func escapedText(size int) string {
	return textResult(words(size, `\"key\":`, `\"C:\\\\dir\"`, `\n\t\t`, `\u003cb\u003e`, `{\"a\":1}`, `\r\n`, `\u00e9`, `\ud83d\ude00`))
}

func nonASCIIText(size int) string {
	return textResult(words(size, "Grüße", "сервер", "отвечает", "日本語のテキスト", "结果", "🚀", "ελληνικά", `مرحبا\n`))
}

func structuredRows(size int) string {
	return structuredResult(fill(size, ",", func(i int) string {
		return fmt.Sprintf(`{"id":%d,"name":"user %d","email":"user%d@example.com","score":%d.%02d,"active":%t,"tags":["a","bc"],"address":{"city":"Lyon","zip":"%05d"}}`,
			i, i, i, i%1000, i%97, i%3 == 0, i%99991)
	}))
}

func deepRows(size int) string {
	const pairs = 100 // of an object and an array
	return structuredResult(fill(size, ",", func(i int) string {
		return fmt.Sprint(strings.Repeat(`{"in":[`, pairs), i, strings.Repeat(`]}`, pairs))
	}))
}

func manyItems(size int) string {
	items := fill(size, ",", func(i int) string { return fmt.Sprintf(`{"type":"text","text":"item %d"}`, i) })
	return trivial.Complete + `"content":[` + items + `,{"type":"text","text":"` + lastWords + `"}]}`
}

// blobResource is a result of resources/read that holds size random bytes.
func blobResource(size int) string {
	blob := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(blob)
	return trivial.Complete + `"contents":[{"uri":"bench://blob","mimeType":"application/octet-stream","blob":"` + base64.StdEncoding.EncodeToString(blob) + `"}]}`
}

// toolList is a result of tools/list, with tools of about 650 bytes named tool_0, tool_1 and so on.
func toolList(count int) string {
	return trivial.Complete + `"tools":[` + joined(count, func(i int) string {
		return fmt.Sprintf(`{"name":"tool_%d","description":"Search collection %d for matching records. Results come in pages, newest first, and each has an id that other tools take.",`+
			`"inputSchema":{"type":"object","properties":{"query":{"type":"string","description":"The words to look for."},`+
			`"perPage":{"type":"integer","minimum":1,"maximum":100,"description":"How many records a page holds."},`+
			`"order":{"type":"string","enum":["asc","desc"],"description":"The direction of the sort."},`+
			`"labels":{"type":"array","items":{"type":"string"},"description":"Keep records that have all of these."}},"required":["query"]},`+
			`"annotations":{"readOnlyHint":true}}`, i, i)
	}) + `]}`
}

// traceOf is a trace of a handshake and calls of echo, each with a text that is JSON string content.
func traceOf(calls int, text func(i int) string) string {
	exchange := func(id int, method, params, result string) string {
		const line = `{"v":1,"time":"2027-01-02T10:00:00Z","run":1,"server":"s","direction":%q,"kind":"message","message":{"jsonrpc":"2.0","id":%d,%s}}` + "\n"
		return fmt.Sprintf(line+line, "out", id, `"method":"`+method+`","params":`+params, "in", id, `"result":`+result)
	}
	return exchange(0, "initialize", "{}", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`) +
		repeated(calls, "", func(i int) string {
			return exchange(i+1, "tools/call", echoParams(text(i)), `{"content":[{"type":"text","text":"`+text(i)+`"}]}`)
		})
}

func echoParams(text string) string { return `{"name":"echo","arguments":{"text":"` + text + `"}}` }
