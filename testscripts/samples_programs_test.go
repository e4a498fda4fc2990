//go:build unix

package testscripts

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/creack/pty"
	"github.com/itchyny/gojq"
)

func init() { programs["minijq"], programs["typing"] = miniJQ, typing }

// miniJQ stands in for jq, and prints compact JSON: minijq [-c] EXPR [FILE]
func miniJQ() {
	args, input := os.Args[1:], os.Stdin
	if args[0] == "-c" {
		args = args[1:]
	}
	query, err := gojq.Parse(args[0])
	if err == nil && len(args) > 1 {
		input, err = os.Open(args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
	for values := json.NewDecoder(input); values.More(); {
		var value any
		if err := values.Decode(&value); err != nil {
			log.Fatal(err)
		}
		result, _ := query.Run(value).Next()
		if _, failed := result.(error); failed || result == nil {
			log.Fatalf("%s gave %v", args[0], result)
		}
		_ = json.NewEncoder(os.Stdout).Encode(result)
	}
}

// typing runs a program on a terminal, types a line at each prompt, and prints the screen: typing LINE,LINE... PROGRAM ARGS...
func typing() {
	program := exec.Command(os.Args[2], os.Args[3:]...)
	terminal, err := pty.StartWithSize(program, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		log.Fatal(err)
	}
	var screen string
	for lines, buffer := strings.Split(os.Args[1], ","), make([]byte, 4096); err == nil; {
		var n int
		n, err = terminal.Read(buffer)
		screen += string(buffer[:n])
		if len(lines) > 0 && (strings.HasSuffix(screen, ": ") || strings.HasSuffix(screen, "> ")) {
			_, _ = fmt.Fprintln(terminal, lines[0])
			lines = lines[1:]
		}
	}
	fmt.Print(strings.NewReplacer(" \r\n", "\n", "\r\n", "\n").Replace(screen))
	if err := program.Wait(); err != nil {
		log.Fatal(err)
	}
}
