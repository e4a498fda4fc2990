package check

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
	"mcpbus/internal/resolve/launcher"
	"mcpbus/internal/resolve/policy"
)

type digest [sha256.Size]byte

// version is a finding together with the state of what it is about. It is the same in two revisions only if that is
// unedited.
type version struct {
	fingerprint
	state digest
}

type versioned struct {
	*found
	version  version
	programs []string // the real paths of the repository's files that the entry's command names
	sources  []source // what else it draws on
}

// source is something outside an entry that the entry draws on.
type source struct {
	name  string // for people
	state digest
}

// versions returns every finding of a project that has been checked.
func (p *project) versions() (all []versioned) {
	type place struct{ file, server string }
	servers := map[place][]*server{}
	for _, r := range p.reports {
		for _, s := range r.judged {
			path := s.written.Position().File
			p.drawOn(path)
			servers[place{path, s.name}] = append(servers[place{path, s.name}], s)
			// A plugin's file is also read as a project's, where its servers have bare names.
			if s.plugin != "" {
				bare := place{path, s.name[strings.LastIndexByte(s.name, ':')+1:]}
				servers[bare] = append(servers[bare], s)
			}
		}
	}
	states, files := map[place]versioned{}, map[string]*outline{}
	for _, r := range p.reports {
		for i := range r.found {
			f := &r.found[i]
			at := place{f.path, f.Server}
			p.drawOn(f.path)
			v, known := states[at]
			switch {
			case known:
			case servers[at] != nil:
				v = p.stateOfEntries(servers[at])
				states[at] = v
			default:
				if files[f.path] == nil {
					files[f.path] = p.readOutline(f.path)
				}
				v.version.state = p.stateOfSetting(f, files[f.path])
			}
			v.found, v.version.fingerprint = f, fingerprint{f.Rule, f.File, f.Server, f.Subject}
			all = append(all, v)
		}
	}
	return all
}

// stateOfEntries covers the entries as written, and each setting and file that they draw on.
func (p *project) stateOfEntries(servers []*server) (v versioned) {
	state, noted := &bytes.Buffer{}, 0
	note := func(name string) {
		v.sources, noted = append(v.sources, source{name, sha256.Sum256(state.Bytes()[noted:])}), state.Len()
	}
	for _, s := range servers {
		doc := s.written.Document()
		if doc == nil {
			continue
		}
		writeValue(state, s.written)
		writeValue(state, s.base)
		note("the entry")
		fmt.Fprintf(state, "%q", p.asInOriginal(fmt.Sprintf("%#v %#v %s", s.entry, s.defaults, s.idle)))
		note("an option's default, a file that the host reads for it, or whether it is enabled")
		for _, inputs := range [...]document.Node{doc.Root().Get("inputs"), doc.Root().Get("mcp", "inputs"), doc.Root().Get("settings", "mcp", "inputs")} {
			for _, input := range inputs.Elements() {
				if bytes.Contains(s.written.Raw(), []byte("${input:"+input.Get("id").Text()+"}")) {
					writeValue(state, input)
				}
			}
		}
		note("an input that it uses")
		for path := range disk.Ancestors(doc.Path) {
			if bundle.IsBundle(path) {
				p.drawOn(path)
				fmt.Fprint(state, hashFile(path))
			}
		}
		note("its bundle")
		if !s.otherHost {
			p.writeVariables(state, s)
		}
		note("a variable in the settings")
		folder := filepath.Dir(doc.Path)
		if s.host == hosts.Gemini {
			p.writeDotEnv(state, s, folder)
		}
		note("a variable in .env")
		if launch, ok := launcher.Parse(s.entry.Argv()); ok && len(launch.Packages) > 0 && launch.Packages[0].Registry == launcher.NPM {
			for dir := range disk.Ancestors(folder) {
				if source, err := p.readInside(filepath.Join(dir, ".npmrc")); err == nil {
					fmt.Fprintf(state, "%q", strings.Fields(string(source)))
				}
			}
		}
		note("an .npmrc")
		files, folders := p.namedFiles(s, folder)
		if scripts := p.packageScripts(s, folders); scripts != nil {
			fmt.Fprintf(state, "%q", scripts)
			files, _ = p.namedFiles(s, folder, scripts...)
		}
		v.programs = append(v.programs, files...)
		note("its script in package.json")
	}
	v.version.state = sha256.Sum256(state.Bytes())
	return v
}

// asInOriginal respells the paths in a text about a revision's copy, where they are quoted as Go does, so that the
// text is the same as for the working tree.
func (p *project) asInOriginal(text string) string {
	if p.original == nil {
		return text
	}
	quoted := func(path string) string { return strings.ReplaceAll(path, `\`, `\\`) }
	return strings.NewReplacer(quoted(p.root), quoted(p.original.root), quoted(p.boundary()), quoted(p.original.boundary())).Replace(text)
}

// writeVariables adds the values that settings give to the entry's variables, and to those that steer any command.
func (p *project) writeVariables(state *bytes.Buffer, s *server) {
	handed := policy.HandedVariables(s.entry)
	values := map[string]bool{}
	for _, env := range p.settings.environments(p.folderOf(s)) {
		names := slices.Clone(handed)
		for _, name := range handed {
			for ref := range entry.References(env[name]) {
				names = append(names, ref.Name)
			}
		}
		for name, value := range env {
			if slices.Contains(names, name) || disablesTLS(name, value) || !s.entry.Remote() && (launcher.Redirects(name) || launcher.LoadsCode(name, value)) {
				values[name+"="+value] = true
			}
		}
	}
	fmt.Fprintf(state, "%q", slices.Sorted(maps.Keys(values)))
}

// writeDotEnv adds the values that .env files give to the entry's variables, since Gemini CLI loads those by itself.
func (p *project) writeDotEnv(state *bytes.Buffer, s *server, folder string) {
	handed := policy.HandedVariables(s.entry)
	for dir := range disk.Ancestors(folder) {
		source, _ := p.readInside(filepath.Join(dir, ".env")) // most folders have none
		values := hosts.ParseEnvFile(string(source))
		for _, name := range handed {
			if value, set := values[name]; set {
				fmt.Fprintf(state, "%q", name+"="+value)
			}
		}
	}
}

// outline is a file's settings by their places.
type outline struct {
	whole  digest
	values map[[2]int]document.Node // by the line and column of the key and of the value
}

func (p *project) readOutline(path string) *outline {
	o := &outline{values: map[[2]int]document.Node{}}
	source, err := p.readInside(path)
	if err != nil {
		target, _ := os.Readlink(path)
		o.whole = sha256.Sum256([]byte(target))
		for path := range disk.Ancestors(path) {
			if _, inside := p.target(path); inside && disk.IsRegular(path) {
				o.whole = hashFile(path) // it is too large to read, or is the archive that holds the file
			}
		}
		return o
	}
	o.whole = sha256.Sum256(bytes.ReplaceAll(source, []byte("\r"), nil))
	var add func(at, value document.Node)
	add = func(at, value document.Node) {
		o.values[[2]int{at.Position().Line, at.Position().Column}] = value
		if at != value {
			return
		}
		for _, member := range value.Members() {
			add(member.Key, member.Value)
			add(member.Value, member.Value)
		}
		for _, element := range value.Elements() {
			add(element, element)
		}
	}
	if doc, err := document.Parse(path, source, document.Comments); err == nil && doc.Root().Exists() {
		add(doc.Root(), doc.Root())
	}
	return o
}

// stateOfSetting covers the value that a finding points at, or the whole file if that may hide servers.
func (p *project) stateOfSetting(f *found, file *outline) digest {
	value, rule := file.values[[2]int{f.Line, f.Column}], f.Rule
	if described, _ := findRule(rule); !value.Exists() || described.hides && rule != ruleRemotePlugin || rule == entry.RuleNoServers {
		return file.whole
	}
	state := &bytes.Buffer{}
	writeValue(state, value)
	if _, market, _ := strings.Cut(f.Subject, "@"); rule == ruleRemotePlugin {
		for _, doc := range p.settings.docs {
			writeValue(state, doc.Root().Get("extraKnownMarketplaces", market))
		}
	}
	return sha256.Sum256(state.Bytes())
}

// writeValue leaves out layout, comments and the order of keys. A repeated key counts each time.
func writeValue(state *bytes.Buffer, value document.Node) {
	switch value.Kind() {
	case document.Object:
		members := value.AllMembers()
		slices.SortStableFunc(members, func(a, b document.Member) int { return strings.Compare(a.Name(), b.Name()) })
		fmt.Fprintf(state, "{%d", len(members))
		for _, member := range members {
			fmt.Fprintf(state, "%q", member.Name())
			writeValue(state, member.Value)
		}
	case document.Array:
		elements := value.Elements()
		fmt.Fprintf(state, "[%d", len(elements))
		for _, element := range elements {
			writeValue(state, element)
		}
	case document.String:
		fmt.Fprintf(state, "%q", value.Text())
	default:
		if value.Exists() {
			fmt.Fprintf(state, " %s ", value.Raw())
		}
	}
}

// hashFile leaves out carriage returns, which git may add on checkout. It is zero for a file that can't be read.
func hashFile(path string) (state digest) {
	if !disk.IsRegular(path) {
		return state
	}
	file, err := disk.Open(path)
	if err != nil {
		return state
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(withoutReturns{sum}, file); err == nil {
		sum.Sum(state[:0])
	}
	return state
}

type withoutReturns struct{ io.Writer }

func (w withoutReturns) Write(text []byte) (int, error) {
	_, err := w.Writer.Write(bytes.ReplaceAll(text, []byte("\r"), nil))
	return len(text), err
}
