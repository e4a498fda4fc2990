package bundle

import (
	"archive/zip"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/smallstep/pkcs7"
	"pgregory.net/rapid"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

type item struct {
	name, content string
	mode          fs.FileMode
}

func manifestWith(server string) string {
	return `{"manifest_version":"0.3","name":"b","version":"1","description":"d","author":{"name":"a"},"server":` + server + `}`
}

var sound = item{name: "manifest.json", content: manifestWith(`{"type":"binary","mcp_config":{"command":"${__dirname}/run"}}`)}

func pack(items ...item) []byte {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, it := range items {
		header := &zip.FileHeader{Name: it.name, Method: zip.Deflate}
		if it.mode != 0 {
			header.SetMode(it.mode)
		}
		w, _ := writer.CreateHeader(header)
		_, _ = w.Write([]byte(it.content))
	}
	_ = writer.Close()
	return packed.Bytes()
}

func save(t *testing.T, content []byte) (path string, cache disk.Dir) {
	t.Helper()
	dir := t.TempDir()
	path = filepath.Join(dir, "b.mcpb")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, disk.Dir(filepath.Join(dir, "cache"))
}

func mustOpen(t *testing.T, path string, cache disk.Dir) *Bundle {
	t.Helper()
	b, err := Open(path, cache)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func needUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
}

// claiming returns a bundle with an entry that declares a size without having it.
func claiming(size uint64) []byte {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	w, _ := writer.Create(sound.name)
	_, _ = w.Write([]byte(sound.content))
	w, _ = writer.CreateRaw(&zip.FileHeader{Name: "big", UncompressedSize64: size, CompressedSize64: 4, CRC32: 1})
	_, _ = w.Write([]byte("four"))
	_ = writer.Close()
	return packed.Bytes()
}

func TestRefusedBundleLeavesNothing(t *testing.T) {
	const link = fs.ModeSymlink | 0o777
	whole := pack(sound)
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"parent":              {pack(sound, item{name: "../x"}), "leaves the bundle's folder"},
		"parent within":       {pack(sound, item{name: "a/../../x"}), "leaves the bundle's folder"},
		"backslashes":         {pack(sound, item{name: `..\x`}), "leaves the bundle's folder"},
		"absolute":            {pack(sound, item{name: "/x"}), "leaves the bundle's folder"},
		"drive":               {pack(sound, item{name: `C:\x`}), "leaves the bundle's folder"},
		"link up":             {pack(sound, item{"l", "../x", link}), "is a link to"},
		"absolute link":       {pack(sound, item{"l", "/x", link}), "is a link to"},
		"link over a link":    {pack(sound, item{"d/up", "..", link}, item{"l", "d/up/..", link}), "is a link to"},
		"file under a link":   {pack(sound, item{"l", ".", link}, item{name: "l/x"}), "which is a file or a link"},
		"link over a folder":  {pack(sound, item{name: "l/x"}, item{"l", ".", link}), "name of an earlier entry"},
		"two manifests":       {pack(sound, item{name: "./manifest.json"}), "name of an earlier entry"},
		"pipe":                {pack(sound, item{"p", "", fs.ModeNamedPipe}), "device, pipe or socket"},
		"long name":           {pack(sound, item{name: strings.Repeat("a/", 600)}), "limit of 1024 bytes"},
		"too large":           {claiming(3 << 30), "limit of 2048 MiB"},
		"swells":              {claiming(100 << 20), "200 times its size"},
		"larger than it says": {claiming(2), `entry "big"`},
		"bad checksum":        {claiming(4), "checksum"},
		"cut short":           {whole[:len(whole)-10], "not a complete zip"},
		"empty":               {nil, "not a complete zip"},
		"no manifest":         {pack(item{name: "x"}), "no manifest.json"},
		"zipped folder":       {pack(item{name: "b/manifest.json"}), "the folder was zipped"},
		"broken manifest":     {pack(item{name: sound.name, content: "{\n,}"}), "manifest.json:2:1"},
		"no command":          {pack(item{name: sound.name, content: manifestWith(`{"type":"node"}`)}), `"mcp_config" with a "command"`},
		"numeric argument":    {pack(item{name: sound.name, content: manifestWith(`{"mcp_config":{"command":"c","args":[1]}}`)}), "array of strings"},
	} {
		t.Run(name, func(t *testing.T) {
			path, cache := save(t, c.content)
			_, err := Open(path, cache)
			if err == nil || fault.From(err).Kind != fault.BadFile || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v, want a bad file with %q", err, c.want)
			}
			_ = filepath.WalkDir(filepath.Dir(path), func(left string, _ fs.DirEntry, _ error) error {
				if base := filepath.Base(left); left != filepath.Dir(path) && !strings.Contains("b.mcpb cache unpack.lock "+layout, base) {
					t.Errorf("left %s", left)
				}
				return nil
			})
		})
	}
}

func TestUnpackKeepsModesAndInnerLinks(t *testing.T) {
	needUnix(t)
	path, cache := save(t, pack(sound, item{"lib/tool", "text", 0o755 | fs.ModeSetuid}, item{"lib/data", "", 0o666},
		item{"bin/tool", "../lib/tool", fs.ModeSymlink | 0o777}, item{name: `win\file`}))
	b := mustOpen(t, path, cache)
	if info, err := os.Stat(filepath.Join(b.Dir, "bin/tool")); err != nil || info.Mode()&0o100 == 0 || info.Mode()&fs.ModeSetuid != 0 {
		t.Errorf("bin/tool: %v, %v", info, err)
	}
	if info, err := os.Stat(filepath.Join(b.Dir, "lib/data")); err != nil || info.Mode()&0o133 != 0 {
		t.Errorf("lib/data: %v, %v", info, err)
	}
	if !b.Holds("win/file") {
		t.Error("a backslash was not read as a separator")
	}
}

func TestNoAcceptedArchiveReachesOutside(t *testing.T) {
	needUnix(t)
	path := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "..", "."}), 1, 3).Draw(t, "parts"), "/")
	})
	rapid.Check(t, func(rt *rapid.T) {
		items := []item{sound}
		for range rapid.IntRange(1, 3).Draw(rt, "count") {
			items = append(items, item{path.Draw(rt, "name"), path.Draw(rt, "target"), rapid.SampledFrom([]fs.FileMode{0o644, fs.ModeSymlink, fs.ModeSymlink}).Draw(rt, "mode")})
		}
		file, cache := save(t, pack(items...))
		b, err := Open(file, cache)
		if err != nil {
			return
		}
		root, _ := filepath.EvalSymlinks(b.Dir)
		for _, it := range items {
			if target, err := filepath.EvalSymlinks(filepath.Join(b.Dir, it.name)); err == nil && !strings.HasPrefix(target, root) {
				rt.Fatalf("%s leads to %s", it.name, target)
			}
		}
	})
}

func TestRacingOpensShareOneWholeFolder(t *testing.T) {
	items := []item{sound}
	for i := range 100 {
		items = append(items, item{name: fmt.Sprintf("d%d/f%d", i%7, i), content: "x"})
	}
	path, cache := save(t, pack(items...))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			b, err := Open(path, cache)
			if err != nil {
				t.Error(err)
				return
			}
			if files, _ := filepath.Glob(filepath.Join(b.Dir, "d*", "f*")); len(files) != 100 {
				t.Errorf("saw %d files", len(files))
			}
		})
	}
	group.Wait()
	marker := filepath.Join(mustOpen(t, path, cache).Dir, "marker")
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if !mustOpen(t, path, cache).Holds("marker") {
		t.Error("it was unpacked again")
	}
}

func TestUnpackingRemovesWhatIsLongUnusedAndNotRunning(t *testing.T) {
	path, cache := save(t, pack(sound))
	dirs := map[string]string{}
	for _, name := range []string{"recent", "unused", "running", "used again", "added to", "edited", "of unknown content"} {
		other, _ := save(t, pack(sound, item{name: name}))
		dirs[name] = mustOpen(t, other, cache).Dir
		switch name {
		case "added to":
			_ = os.WriteFile(filepath.Join(dirs[name], "memory.json"), nil, 0o600)
		case "edited":
			_ = os.WriteFile(filepath.Join(dirs[name], name), []byte("notes"), 0o600)
		case "of unknown content":
			_ = os.Truncate(dirs[name]+markSuffix, 0)
		}
		if name != "recent" {
			_ = os.Chtimes(dirs[name]+markSuffix, time.Time{}, time.Now().Add(-keptFor-time.Hour))
		}
		if name == "used again" {
			mustOpen(t, other, cache)
		}
		if name != "running" {
			lock, _ := held.LoadAndDelete(dirs[name])
			_ = lock.(io.Closer).Close() // as when its process ends
		}
	}
	mustOpen(t, path, cache)
	for name, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, name)); (err != nil) != (name == "unused") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := os.Stat(filepath.Join(string(cache), layout, partialName)); err == nil {
		t.Error("what was removed still lies in the cache")
	}
}

func TestMemoIsOfTheFileAsItWas(t *testing.T) {
	path, cache := save(t, pack(sound, item{name: "one"}))
	first := mustOpen(t, path, cache)
	m := newMemo(cache, path)
	if _, ok := m.recall(); ok {
		t.Fatal("a file that has only just changed was remembered")
	}
	m.settled = true
	m.remember(filepath.Base(first.Dir))
	if again := mustOpen(t, path, cache); again.Dir != first.Dir || again.Manifest.Name != "b" {
		t.Errorf("from the memo: %+v", again)
	}
	if err := os.WriteFile(path, pack(sound, item{name: "another"}), 0o600); err != nil {
		t.Fatal(err)
	}
	if !mustOpen(t, path, cache).Holds("another") {
		t.Error("the changed bundle was not unpacked")
	}
}

func TestOverrideReplacesEachFieldWhole(t *testing.T) {
	m, err := ParseManifest("m", []byte(manifestWith(`{"mcp_config":{"command":"c","args":["a"],"env":{"A":"1"},
		"platform_overrides":{"win32":{"args":[],"env":{"B":"2"}},"darwin":{"command":"d"}}}}`)))
	if err != nil {
		t.Fatal(err)
	}
	want := []entry.Entry{
		{Type: "stdio", Command: "c", Args: []string{"a"}, Env: map[string]string{"A": "1"}},
		{Type: "stdio", Command: "c", Env: map[string]string{"B": "2"}},
		{Type: "stdio", Command: "d", Args: []string{"a"}, Env: map[string]string{"A": "1"}},
	}
	for i, platform := range []string{"linux", "win32", "darwin"} {
		if got, _ := m.Config(platform); !reflect.DeepEqual(got, want[i]) {
			t.Errorf("%s: %+v", platform, got)
		}
	}
	if !reflect.DeepEqual(m.Variants(), want) {
		t.Errorf("variants: %+v", m.Variants())
	}
}

func TestCommandOfABinary(t *testing.T) {
	b := &Bundle{Dir: t.TempDir(), Manifest: &Manifest{Type: "binary", EntryPoint: "tool"}}
	for _, c := range [][3]string{
		{"server/tool", "linux", filepath.Join(b.Dir, "server", "tool")},
		{"tool", "linux", filepath.Join(b.Dir, "tool")},
		{"server/tool", "win32", filepath.Join(b.Dir, "server", "tool.exe")},
		{"docker", "win32", "docker"},
	} {
		if got := b.Command(c[0], c[1]); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestForeignProgramsAreNamed(t *testing.T) {
	header := func(at int, parts ...string) []byte {
		head := make([]byte, 200)
		copy(head, parts[0])
		copy(head[at:], parts[1])
		return head
	}
	windows := header(128, "MZ", "PE\x00\x00\x64\x86")
	windows[60] = 128
	for want, head := range map[string][]byte{
		"linux/arm64": header(18, "\x7fELF", "\xb7"), "darwin/amd64": header(4, "\xcf\xfa\xed\xfe", "\x07\x00\x00\x01"),
		"windows/amd64": windows, "": header(2, "#!", "/bin/sh"),
	} {
		built := identify(head)
		if built.String() != want || built.runsOn("linux", "amd64") != (want == "") {
			t.Errorf("%s: identified as %s", want, built)
		}
	}
	if !(machine{"darwin", "amd64"}).runsOn("darwin", "arm64") {
		t.Error("Rosetta runs amd64")
	}
}

func TestSignatureStatesStayApart(t *testing.T) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "Acme"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	certificate, _ := x509.ParseCertificate(der)
	trusting := x509.NewCertPool()
	trusting.AddCert(certificate)

	content := pack(sound)
	signed, _ := pkcs7.NewSignedData(content)
	signed.SetDigestAlgorithm(pkcs7.OIDDigestAlgorithmSHA256)
	if err := signed.AddSigner(certificate, key, pkcs7.SignerInfoConfig{}); err != nil {
		t.Fatal(err)
	}
	signed.Detach()
	signature, _ := signed.Finish()
	block := signatureHeader + string(binary.LittleEndian.AppendUint32(nil, uint32(len(signature)))) + string(signature) + signatureFooter
	commented := binary.LittleEndian.AppendUint16(bytes.Clone(content[:len(content)-2]), uint16(len(block)))

	for name, c := range map[string]struct {
		whole string
		roots *x509.CertPool
		want  Signature
	}{
		"none":          {string(content), trusting, Unsigned},
		"older signer":  {string(content) + block, trusting, Trusted},
		"newer signer":  {string(commented) + block, trusting, Trusted},
		"unknown root":  {string(content) + block, x509.NewCertPool(), Untrusted},
		"other content": {string(pack(sound, item{name: "added"})) + block, trusting, Invalid},
		"junk":          {string(content) + signatureHeader + "x" + signatureFooter, trusting, Invalid},
	} {
		path, cache := save(t, []byte(c.whole))
		b := mustOpen(t, path, cache)
		if (b.Signature == Unchecked) != (c.want == Trusted || c.want == Untrusted) {
			t.Errorf("%s: %s before the check", name, b.Signature)
		}
		if damaged := c.want == Invalid; damaged != (b.Dir == "") || damaged != (Check(path, name) != nil) {
			t.Errorf("%s: unpacked in %q, and a download gives %v", name, b.Dir, Check(path, name))
		}
		if got, signer, err := b.Verify(c.roots); got != c.want || err != nil || (signer == "Acme") != (got == Trusted || got == Untrusted) {
			t.Errorf("%s: %s by %q, %v", name, got, signer, err)
		}
	}
}
