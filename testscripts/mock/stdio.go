package mock

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
)

var (
	delay    = flags.Int("delay", 0, "take this many milliseconds to start")
	banner   = flags.String("banner", "", `write this to stdout before each message; \n is a line break`)
	framing  = flags.String("framing", "", "write each message indented, unended, or logged: indented and then as it should be")
	noise    = flags.Int("stderr", 0, "write this many bytes to stderr at the start, with no line break")
	stubborn = flags.Bool("stubborn", false, "ignore the end of stdin, and SIGTERM")
	flush    = flags.Int("flush", 0, `after the end of stdin, take this many milliseconds and then log "flushed"`)
)

func serveStdio() {
	if *stubborn {
		signal.Ignore(syscall.SIGTERM)
	}
	sleep(*delay)
	fmt.Fprint(os.Stderr, strings.Repeat("e", *noise))
	var mu sync.Mutex
	client := peer{
		send: func(text string) {
			mu.Lock()
			defer mu.Unlock()
			fmt.Print(strings.ReplaceAll(*banner, `\n`, "\n") + framed(text))
		},
		drop: func() { os.Exit(1) },
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		if m := parse(line); m.Method == "tools/call" || m.Method == *hangOn {
			go handle(m, client)
		} else {
			handle(m, client)
		}
	}
	if *flush > 0 {
		sleep(*flush)
		record("flushed")
	}
	if *stubborn {
		sleep(60_000)
	}
}

func framed(text string) string {
	if *framing == "" {
		return text + "\n"
	}
	var indented bytes.Buffer
	check(json.Indent(&indented, []byte(text+"\n"), "", "  "))
	return map[string]string{"indented": indented.String(), "unended": text, "logged": indented.String() + text + "\n"}[*framing]
}
