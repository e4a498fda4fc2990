package bundle

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"mcpbus/internal/base/fault"
)

// PrepareCommand makes a command inside the unpacked bundle executable, as one packed on Windows is
// not, and explains why it can't run here if it can't. A command elsewhere is left alone.
func (b *Bundle) PrepareCommand(command string) error {
	name, err := filepath.Rel(b.Dir, command)
	if b.Dir == "" || err != nil || !filepath.IsLocal(name) {
		return nil
	}
	file, err := os.Open(command)
	if err != nil {
		return fault.New(fault.Unreachable, "bundle_command_missing", "the bundle %s has no file %q, which its manifest runs", b.Path, name).
			WithHint("get the bundle that was built for %s/%s, or correct server.mcp_config.command", runtime.GOOS, runtime.GOARCH)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
		_ = file.Chmod(0o755)
	}
	if built, runsHere := BuiltFor(command); !runsHere {
		return fault.New(fault.Unreachable, "bundle_wrong_platform", "%q in the bundle %s is a program for %s, and this machine is %s/%s",
			name, b.Path, built, runtime.GOOS, runtime.GOARCH).WithHint("get the bundle that was built for this machine")
	}
	return nil
}

// BuiltFor returns the system and CPU of a compiled program, such as "linux/arm64", or "" if its header doesn't say.
func BuiltFor(path string) (platform string, runsHere bool) {
	file, err := os.Open(path)
	if err != nil {
		return "", true
	}
	defer file.Close()
	head := make([]byte, 1024)
	n, _ := io.ReadFull(file, head)
	built := identify(head[:n])
	return built.String(), built.runsOn(runtime.GOOS, runtime.GOARCH)
}

// machine is what a program was built for, in Go's names. What is unknown is empty.
type machine struct{ os, arch string }

func (m machine) String() string {
	if m.arch == "" {
		return m.os
	}
	return m.os + "/" + m.arch
}

func (m machine) runsOn(goos, goarch string) bool {
	if goos != "darwin" && goos != "windows" {
		goos = "linux" // the other systems use ELF too
	}
	emulated := m.arch == "amd64" && goarch == "arm64" && goos != "linux"
	return m.os == "" || m.os == goos && (m.arch == "" || m.arch == goarch || emulated)
}

// identify reads the header of an ELF, Mach-O or PE file. It names only the two CPUs that bundles are built for.
func identify(head []byte) machine {
	if len(head) < 64 {
		return machine{}
	}
	cpu := func(code, amd64, arm64 uint32) string {
		return map[uint32]string{amd64: "amd64", arm64: "arm64"}[code]
	}
	little := binary.LittleEndian
	switch {
	case bytes.HasPrefix(head, []byte("\x7fELF")):
		return machine{"linux", cpu(uint32(little.Uint16(head[18:])), 62, 183)}
	case bytes.HasPrefix(head, []byte("\xcf\xfa\xed\xfe")):
		return machine{"darwin", cpu(little.Uint32(head[4:]), 0x01000007, 0x0100000c)}
	case bytes.HasPrefix(head, []byte("\xca\xfe\xba\xbe")):
		return machine{os: "darwin"}
	case bytes.HasPrefix(head, []byte("MZ")):
		if at := int64(little.Uint32(head[60:])); at+6 <= int64(len(head)) && string(head[at:at+4]) == "PE\x00\x00" {
			return machine{"windows", cpu(uint32(little.Uint16(head[at+4:])), 0x8664, 0xaa64)}
		}
	}
	return machine{}
}
