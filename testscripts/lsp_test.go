package testscripts

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"

	"mcpbus/internal/base/rawjson"
)

func init() { programs["wordls"] = wordServer }

// words is a language server for .w files, in which "def NAME" defines a word and any other use refers to it.
// A word that starts with "use_" must be defined, or be in words.inc, and "todo" gets a warning. Its flags give it the habits of real servers.
type words struct {
	encoding, crashOn, silentOn, banner string
	library, locations                  string
	pull, flat, mute, terse, demanding  bool
	implements                          bool
	lazy, static                        bool
	unhealthy                           string
	indexing, computing, loading        time.Duration
	compiling                           time.Duration

	mu      sync.Mutex
	root    string
	indexed bool
	disk    map[string]string // as it was when last told
	open    map[string]string
	pushed  map[string]string // by its compiler
	answers []string          // to its own requests
}

func wordServer() {
	w := &words{disk: map[string]string{}, open: map[string]string{}, pushed: map[string]string{}}
	flags := flag.NewFlagSet("wordls", flag.ExitOnError)
	flags.StringVar(&w.encoding, "encoding", "utf-16", "what columns count")
	flags.StringVar(&w.crashOn, "crash-on", "", "a method that makes it exit")
	flags.StringVar(&w.silentOn, "silent-on", "", "a method that it never answers")
	flags.StringVar(&w.banner, "banner", "", "a line for stdout")
	flags.StringVar(&w.library, "library", "", "a folder outside the workspace that it reads, and asks to have watched")
	flags.StringVar(&w.locations, "locations", "", "its answer to any request for a definition")
	flags.BoolVar(&w.pull, "pull", false, "offer diagnostics for pulling, and push none")
	flags.BoolVar(&w.implements, "implements", false, "offer implementations, which are the definitions")
	flags.BoolVar(&w.flat, "flat", false, "give symbols as a list, and definitions as links")
	flags.BoolVar(&w.mute, "mute", false, "push no diagnostics")
	flags.BoolVar(&w.terse, "terse", false, "push no empty list after a change")
	flags.BoolVar(&w.demanding, "demanding", false, "send requests, and show the answers on hover")
	flags.DurationVar(&w.indexing, "indexing", 0, "find nothing for so long, with progress")
	flags.DurationVar(&w.computing, "computing", 0, "find nothing for so long, in silence but at work")
	flags.DurationVar(&w.loading, "loading", 0, "find nothing for so long, with only its status to say so")
	flags.DurationVar(&w.compiling, "compiling", 0, "as rust-analyzer: so long after its start or a save, push the diagnostics that have changed, of any file")
	flags.BoolVar(&w.lazy, "lazy", false, "as clangd: find nothing until a file is open, and never forget one")
	flags.BoolVar(&w.static, "static", false, "take no didChange")
	flags.StringVar(&w.unhealthy, "unhealthy", "", "find nothing, and give this for the reason in its status")
	_ = flags.Parse(os.Args[1:])
	if w.banner != "" {
		fmt.Println(w.banner)
	}
	stdio := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	<-jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(stdio, jsonrpc2.VSCodeObjectCodec{}), w).DisconnectNotify()
}

func (w *words) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params rawjson.Value
	if request.Params != nil {
		params = rawjson.Value(*request.Params)
	}
	switch request.Method {
	case w.crashOn:
		fmt.Fprintln(os.Stderr, "panic: out of words, with", os.Getenv("WORD_TOKEN"))
		os.Exit(3)
	case w.silentOn:
		return
	case "exit":
		os.Exit(0)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if request.Notif {
		w.notified(ctx, conn, request.Method, params)
	} else {
		_ = conn.Reply(ctx, request.ID, rawjson.Value(w.answer(request.Method, params)))
	}
}

func filePath(uri string) string {
	parsed, _ := url.Parse(uri)
	return parsed.Path
}

func (w *words) notified(ctx context.Context, conn *jsonrpc2.Conn, method string, params rawjson.Value) {
	path := filePath(rawjson.GetString(params, "textDocument", "uri"))
	switch method {
	case "initialized":
		w.indexed = w.indexing+w.computing+w.loading == 0
		if w.loading > 0 {
			_ = conn.Notify(ctx, "experimental/serverStatus", rawjson.Value(`{"health":"ok","quiescent":false}`))
		}
		if w.indexing > 0 {
			_ = conn.Notify(ctx, "$/progress", rawjson.Value(`{"token":1,"value":{"kind":"begin","title":"Indexing"}}`))
		}
		if w.unhealthy != "" {
			_ = conn.Notify(ctx, "experimental/serverStatus", rawjson.Value(fmt.Sprintf(`{"health":"error","quiescent":true,"message":%q}`, w.unhealthy)))
		}
		go w.start(ctx, conn)
		fallthrough
	case "textDocument/didSave":
		if w.compiling > 0 {
			time.AfterFunc(w.compiling, func() { w.compile(ctx, conn) })
		}
	case "textDocument/didOpen":
		w.open[path] = rawjson.GetString(params, "textDocument", "text")
		w.push(ctx, conn, path)
	case "textDocument/didChange":
		if w.static {
			return
		}
		for change := range rawjson.Elements(rawjson.Get(params, "contentChanges")) {
			w.open[path] = rawjson.GetString(change, "text")
		}
		if !w.terse || w.diagnostics(path) != "[]" {
			w.push(ctx, conn, path)
		}
	case "textDocument/didClose":
		delete(w.open, path)
	case "workspace/didChangeWatchedFiles":
		for change := range rawjson.Elements(rawjson.Get(params, "changes")) {
			w.read(filePath(rawjson.GetString(change, "uri")))
		}
	}
}

func (w *words) start(ctx context.Context, conn *jsonrpc2.Conn) {
	requests := [][2]string{{"client/registerCapability",
		`{"registrations":[{"id":"1","method":"workspace/didChangeWatchedFiles","registerOptions":{"watchers":[{"globPattern":"**/*.{w,x}"}]}}]}`}}
	if w.library != "" {
		requests = append(requests, [2]string{"client/registerCapability", `{"registrations":[{"id":"2","method":"workspace/didChangeWatchedFiles",
			"registerOptions":{"watchers":[{"globPattern":{"baseUri":"` + fileURI(w.library) + `","pattern":"**/*.w"}}]}}]}`})
	}
	if w.demanding {
		requests = append(requests, [][2]string{
			{"workspace/configuration", `{"items":[{"section":"words.style"},{"section":"words"},{"section":"other"}]}`},
			{"window/workDoneProgress/create", `{"token":"t"}`},
			{"workspace/applyEdit", `{"edit":{"changes":{"file://` + w.root + `/a.w":[{"newText":"edited"}]}}}`},
			{"window/showMessageRequest", `{"type":1,"message":"no dictionary"}`},
			{"no/suchMethod", `{}`},
		}...)
	}
	var answers []string
	for _, request := range requests {
		var result rawjson.Value
		err := conn.Call(ctx, request[0], rawjson.Value(request[1]), &result)
		answers = append(answers, fmt.Sprint(request[0], " ", string(result), " ", err != nil))
	}
	time.Sleep(w.indexing + w.loading)
	for start := time.Now(); time.Since(start) < w.computing; {
		runtime.Gosched()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answers = answers
	if !w.indexed {
		w.indexed = true
		for path := range w.open {
			w.push(ctx, conn, path)
		}
		_ = conn.Notify(ctx, "$/progress", rawjson.Value(`{"token":1,"value":{"kind":"end"}}`))
		if w.loading > 0 {
			_ = conn.Notify(ctx, "experimental/serverStatus", rawjson.Value(`{"health":"ok","quiescent":true}`))
		}
	}
}

func (w *words) read(path string) {
	if text, err := os.ReadFile(path); err == nil {
		w.disk[path] = strings.TrimPrefix(string(text), "\ufeff") // as tsserver does
	} else if !w.lazy {
		delete(w.disk, path)
	}
}

func (w *words) push(ctx context.Context, conn *jsonrpc2.Conn, path string) {
	if !w.pull && !w.mute && w.compiling == 0 {
		w.publish(ctx, conn, path)
	}
}

func (w *words) publish(ctx context.Context, conn *jsonrpc2.Conn, path string) {
	_ = conn.Notify(ctx, "textDocument/publishDiagnostics", rawjson.Value(fmt.Sprintf(`{"uri":%q,"diagnostics":%s}`, fileURI(path), w.diagnostics(path))))
}

func (w *words) compile(ctx context.Context, conn *jsonrpc2.Conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path := range w.disk {
		if found := w.diagnostics(path); found != cmp.Or(w.pushed[path], "[]") {
			w.pushed[path] = found
			w.publish(ctx, conn, path)
		}
	}
	_ = conn.Notify(ctx, "experimental/serverStatus", rawjson.Value(`{"health":"ok","quiescent":true}`))
}

// fileURI escapes more than the client does.
func fileURI(path string) string {
	return "file://" + strings.NewReplacer("%2F", "/", "+", "%20", "w", "%77").Replace(url.QueryEscape(path))
}

type occurrence struct {
	path, word       string
	line, start, end int
	defines          bool
}

func (o occurrence) span(start int) string {
	return fmt.Sprintf(`{"start":{"line":%d,"character":%d},"end":{"line":%[1]d,"character":%[3]d}}`, o.line, start, o.end)
}

func (o occurrence) location() string {
	return fmt.Sprintf(`{"uri":%q,"range":%s}`, fileURI(o.path), o.span(o.start))
}

func (w *words) occurrences() (all []occurrence) {
	texts := map[string]string{}
	maps.Copy(texts, w.disk)
	maps.Copy(texts, w.open)
	width := func(text string) int {
		return map[string]int{"utf-8": len(text), "utf-16": len(utf16.Encode([]rune(text))), "utf-32": len([]rune(text))}[w.encoding]
	}
	for path, text := range texts {
		for number, line := range strings.Split(text, "\n") {
			for _, at := range regexp.MustCompile(`[\pL_]+`).FindAllStringIndex(line, -1) {
				if w.indexed && w.unhealthy == "" && (!w.lazy || len(w.open) > 0) {
					all = append(all, occurrence{path, line[at[0]:at[1]], number, width(line[:at[0]]), width(line[:at[1]]), strings.HasSuffix(line[:at[0]], "def ")})
				}
			}
		}
	}
	return all
}

// list returns an array of what describe says of each occurrence.
func (w *words) list(describe func(occurrence) string) string {
	var items []string
	for _, o := range w.occurrences() {
		if item := describe(o); item != "" {
			items = append(items, item)
		}
	}
	return "[" + strings.Join(items, ",") + "]"
}

func when(condition bool, format string, args ...any) string {
	if !condition {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func (w *words) diagnostics(path string) string {
	defined := map[string]bool{}
	for _, o := range w.occurrences() {
		defined[o.word] = defined[o.word] || o.defines
	}
	included, _ := os.ReadFile(filepath.Join(w.root, "words.inc"))
	defined[strings.TrimSpace(string(included))] = true
	return w.list(func(o occurrence) string {
		return when(o.path == path && o.word == "todo", `{"range":%s,"severity":2,"code":7,"message":"unfinished"}`, o.span(o.start)) +
			when(o.path == path && strings.HasPrefix(o.word, "use_") && !defined[o.word],
				`{"range":%s,"severity":1,"code":"undefined","source":"words","message":"%s is undefined\n::error::x"}`, o.span(o.start), o.word)
	})
}

func (w *words) answer(method string, params rawjson.Value) string {
	path := filePath(rawjson.GetString(params, "textDocument", "uri"))
	var at struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	_ = rawjson.Unmarshal(rawjson.Get(params, "position"), &at)
	var asked occurrence
	for _, o := range w.occurrences() {
		if o.path == path && o.line == at.Line && o.start <= at.Character && at.Character < o.end {
			asked = o
		}
	}
	switch method {
	case "initialize":
		w.root = filePath(rawjson.GetString(params, "rootUri"))
		for _, dir := range []string{w.root, w.library} {
			_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
				if filepath.Ext(path) == ".w" {
					w.read(path)
				}
				return nil
			})
		}
		return fmt.Sprintf(`{"serverInfo":{"name":%q},"capabilities":{"positionEncoding":%q,"textDocumentSync":%s,"definitionProvider":true,"referencesProvider":{},
			"hoverProvider":true,"documentSymbolProvider":true,"workspaceSymbolProvider":true%s%s}}`,
			when(w.compiling > 0 || w.unhealthy != "", "rust-analyzer"), w.encoding, cmp.Or(when(w.static, `{"openClose":true}`), "1"), when(w.pull, `,"diagnosticProvider":{}`),
			when(w.implements, `,"implementationProvider":true`))
	case "textDocument/definition", "textDocument/implementation":
		if w.locations != "" {
			return w.locations
		}
		return w.list(func(o occurrence) string {
			found := o.word == asked.word && o.defines
			return when(found && !w.flat, "%s", o.location()) +
				when(found && w.flat, `{"targetUri":%q,"targetRange":%s,"targetSelectionRange":%s}`, fileURI(o.path), o.span(0), o.span(o.start))
		})
	case "textDocument/references":
		declared := rawjson.IsTrue(rawjson.Get(params, "context", "includeDeclaration"))
		return w.list(func(o occurrence) string {
			return when(o.word == asked.word && (declared || !o.defines), "%s", o.location())
		})
	case "textDocument/documentSymbol", "workspace/symbol":
		return w.list(func(o occurrence) string {
			found := o.defines && (o.path == path || path == "" && strings.Contains(o.word, rawjson.GetString(params, "query")))
			flat := w.flat || path == ""
			return when(found && flat, `{"name":%q,"kind":12,"location":{"uri":%q,"range":%s}}`, o.word, fileURI(o.path), o.span(0)) +
				when(found && !flat, `{"name":%q,"kind":12,"range":%s,"selectionRange":%s}`, o.word, o.span(0), o.span(o.start))
		})
	case "textDocument/diagnostic":
		return `{"kind":"full","items":` + cmp.Or(when(w.compiling > 0, "[]"), w.diagnostics(path)) + `}`
	case "textDocument/hover":
		if asked.word != "" && (w.answers != nil || !w.demanding) {
			about := fmt.Sprintf("pid %d\n%s", os.Getpid(), strings.Join(w.answers, "\n"))
			return fmt.Sprintf(`{"contents":[{"language":"w","value":%q},%q],"range":%s}`, asked.word, about, asked.span(asked.start))
		}
	}
	return "null"
}
