package lsp

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
)

// maxOpenFiles is how many files stay open in a server between queries.
const maxOpenFiles = 100

// openFile is a file whose content the server has from us.
type openFile struct {
	id         documentID
	language   string
	text       *text
	generation int // the session's when it was last sent
	saved      int // the session's generation when it was last said to be saved
	lastQuery  int

	// Guarded by the session's lock, as is id.
	pushed rawjson.Value // the diagnostics of this version, once there are any
}

// syncOptions say what a server wants to be told of files.
type syncOptions struct{ opens, changes, saves, savedText bool }

// syncOptionsOf reads textDocumentSync, which is an object or, for short, the kind of changes.
func syncOptionsOf(capability rawjson.Value) syncOptions {
	some := func(kind rawjson.Value) bool { return kind.Kind() == '0' && string(kind) != "0" }
	if some(capability) {
		return syncOptions{opens: true, changes: true, saves: true}
	}
	save := rawjson.Get(capability, "save")
	return syncOptions{rawjson.IsTrue(rawjson.Get(capability, "openClose")), some(rawjson.Get(capability, "change")),
		offered(save), rawjson.IsTrue(rawjson.Get(save, "includeText"))}
}

// sync brings the server's view up to date with the disk, and opens the files of a query.
func (s *Session) sync(texts map[string]*text) error {
	s.queries++
	changes, err := s.changes()
	if err != nil {
		return err
	}
	s.closeOldest(texts)
	// Files that are gone or changed go first, so that the server never sees the asked file beside stale ones.
	for _, path := range slices.Sorted(maps.Keys(s.open)) {
		if f := s.open[path]; texts[path] == nil && !f.text.current(path) {
			s.showFile(path)
		}
	}
	s.announce(changes, texts)
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		s.show(path, texts[path])
	}
	return nil
}

func (s *Session) changes() (changes []change, err error) {
	if s.files == nil {
		return nil, nil
	}
	changes, warnings, err := s.files.changes()
	for _, warning := range warnings {
		s.update(func() { s.warn(warning) })
	}
	return changes, err
}

// showFile is show for a file that nobody asked about. One that can't be read is closed.
func (s *Session) showFile(path string) {
	if t, err := readText(path); err == nil {
		s.show(path, t)
	} else if s.open[path] != nil {
		s.close(path)
		s.generation++
	}
}

// show opens a file, or sends its content again if that has changed.
func (s *Session) show(path string, t *text) {
	f := s.open[path]
	if f == nil {
		f = &openFile{id: documentID{disk.FileURI(path), 1}, language: s.spec.Definition.LanguageOf(path), text: t, generation: s.generation}
		if filepath.Ext(path) != "" {
			s.languages[f.language] = true
		}
		s.update(func() {
			s.open[path] = f
			s.activity.touch()
		})
		s.sendOpen(f)
	} else if f.text.content != t.content {
		s.generation++
		f.text = t
		s.resend(f)
		s.save(f)
	}
	f.lastQuery, f.text = s.queries, t
}

func (s *Session) sendOpen(f *openFile) {
	type item struct {
		documentID `json:",inline"`
		Language   string `json:"languageId"`
		Text       string `json:"text"`
	}
	if s.syncs.opens {
		s.notify("textDocument/didOpen", about(item{f.id, f.language, f.text.content}))
	}
}

func (s *Session) sendClose(f *openFile) {
	if s.syncs.opens {
		s.notify("textDocument/didClose", about(documentID{URI: f.id.URI}))
	}
}

// save says that a file is on disk as the server has it, which is when some run a compiler.
func (s *Session) save(f *openFile) {
	f.saved = s.generation
	if !s.syncs.saves {
		return
	}
	params := about(documentID{URI: f.id.URI})
	if s.syncs.savedText {
		params = rawjson.With(params, rawjson.Field{Name: "text", Value: rawjson.Quote(f.text.content)})
	}
	s.update(s.activity.touch)
	s.notify("textDocument/didSave", params)
}

func about(textDocument any) rawjson.Value {
	return rawjson.Object(rawjson.Field{Name: "textDocument", Value: rawjson.MustMarshal(textDocument)})
}

// resend gives a file a new version, which makes the server diagnose it again.
func (s *Session) resend(f *openFile) {
	s.update(func() {
		f.id.Version++
		f.pushed = nil
		s.activity.touch()
	})
	f.generation = s.generation
	if !s.syncs.changes {
		s.sendClose(f)
		s.sendOpen(f)
		return
	}
	whole := rawjson.Array([]rawjson.Value{rawjson.Object(rawjson.Field{Name: "text", Value: rawjson.Quote(f.text.content)})})
	// Without forceRebuild, clangd says nothing of a file whose text is as it was.
	s.notify("textDocument/didChange", rawjson.With(about(f.id), rawjson.Field{Name: "contentChanges", Value: whole},
		rawjson.Field{Name: "forceRebuild", Value: rawjson.Value("true")}))
}

func (s *Session) close(path string) {
	f := s.open[path]
	s.update(func() { delete(s.open, path) })
	s.sendClose(f)
}

func (s *Session) closeOldest(wanted map[string]*text) {
	idle := slices.DeleteFunc(slices.Collect(maps.Keys(s.open)), func(path string) bool { return wanted[path] != nil })
	slices.SortFunc(idle, func(a, b string) int { return s.open[b].lastQuery - s.open[a].lastQuery })
	for _, path := range idle[min(len(idle), maxOpenFiles):] {
		s.close(path)
	}
}

// announce tells the server of changes to the files that it watches. Servers handle such notifications late but open
// files in order, so changed sources are opened as well.
func (s *Session) announce(changes []change, wanted map[string]*text) {
	type event struct {
		URI  string     `json:"uri"`
		Type changeKind `json:"type"`
	}
	var events []event
	var sources []string
	s.mu.Lock()
	patterns, manner := s.watchPatterns(), s.activity.manner
	s.mu.Unlock()
	news, outside := false, false
	for _, c := range changes {
		source := s.spec.Definition.Claims(c.path) || s.languages[s.spec.Definition.LanguageOf(c.path)]
		if !source && !slices.ContainsFunc(patterns, func(pattern string) bool { return watches(pattern, s.spec.Root, c.path) }) {
			continue
		}
		events = append(events, event{disk.FileURI(c.path), c.kind})
		if s.open[c.path] == nil && wanted[c.path] == nil && source && c.kind != deleted && manner != byBlocking && len(sources) < maxOpenFiles {
			sources = append(sources, c.path)
		}
		outside = outside || !disk.Contains(s.spec.Root, c.path)
		news = news || c.kind != modified || s.open[c.path] == nil && wanted[c.path] == nil
	}
	if len(changes) > 0 {
		s.generation++ // a source may include any file
	}
	if len(events) == 0 {
		return
	}
	s.update(func() {
		s.activity.touch()
		if news {
			s.activity.told = time.Now()
		}
	})
	s.notify("workspace/didChangeWatchedFiles", rawjson.Object(rawjson.Field{Name: "changes", Value: rawjson.MustMarshal(events)}))
	if manner == byLog && outside {
		// pyright takes such files for a library, which it reads again only when its settings change.
		s.update(func() { s.activity.loading = true })
		s.notify("workspace/didChangeConfiguration", rawjson.Value(`{"settings":null}`))
	}
	for _, path := range sources {
		s.showFile(path)
	}
}

// published keeps a file's diagnostics. They are those of an open file unless they are of an earlier version. The caller holds the lock.
func (s *Session) published(params rawjson.Value) {
	path, list := pathOf(rawjson.GetString(params, "uri")), rawjson.Value("[]")
	delete(s.standingPushes, path)
	for range rawjson.Elements(rawjson.Get(params, "diagnostics")) {
		list = rawjson.Get(params, "diagnostics")
		s.standingPushes[path] = list
		break
	}
	f := s.open[path]
	if f == nil {
		return
	}
	if version, err := strconv.Atoi(string(rawjson.Get(params, "version"))); err != nil || version >= f.id.Version {
		f.pushed = list
		s.activity.touch()
	}
}
