// Package version names this build.
package version

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"mcpbus/internal/base/disk"
)

// Number returns the version that Go recorded in the program: its tag, or else one made from its commit.
var Number = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-dev"
})

// Build tells apart programs that may speak differently to their background processes.
// A version that names no exact commit is completed by the size of the program.
var Build = sync.OnceValue(func() string {
	if number := Number(); !strings.HasSuffix(number, "-dev") && !strings.HasSuffix(number, "+dirty") {
		return number
	}
	path, _ := os.Executable()
	return fmt.Sprint(Number(), " ", disk.StampOf(path).Size)
})
