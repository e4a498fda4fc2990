//go:build unix

package foreground

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// witnessScript prints the number of each signal that it gets, and an empty line for each line that it reads.
// In some shells a trap makes read fail.
const witnessScript = `for s; do trap "trapped=1; echo $s" "$s"; done; echo
while trapped=; do if read -r line; then echo; elif [ -z "$trapped" ]; then exit; fi; done`

// witness is a shell in this process's group. A signal that it got too was sent to the whole group, as Ctrl-C is,
// and so has reached the command already. Go does not tell who sent a signal, or to whom.
type witness struct {
	shell   *exec.Cmd
	ask     io.Writer
	answers *bufio.Scanner
	seen    map[syscall.Signal]bool
}

// startWitness returns nil on a system without a shell.
func startWitness(signals []os.Signal) *witness {
	shell := exec.Command("/bin/sh", "-c", witnessScript, "sh")
	shell.Dir, shell.Env = "/", []string{}
	for _, signal := range signals {
		if signal != syscall.SIGCONT { // which got sends, and which does no harm twice
			shell.Args = append(shell.Args, fmt.Sprintf("%d", signal))
		}
	}
	ask, _ := shell.StdinPipe() // without descriptors, Start fails too
	answers, _ := shell.StdoutPipe()
	if shell.Start() != nil {
		return nil
	}
	w := &witness{shell, ask, bufio.NewScanner(answers), map[syscall.Signal]bool{}}
	w.answers.Scan() // its traps are set
	return w
}

// got reports whether the witness has had a signal since it was last asked about that one.
func (w *witness) got(signal os.Signal) bool {
	if w == nil {
		return false
	}
	_ = w.shell.Process.Signal(syscall.SIGCONT) // a stopped one would never answer
	_, _ = io.WriteString(w.ask, "\n")
	for w.answers.Scan() && w.answers.Text() != "" {
		number, _ := strconv.Atoi(w.answers.Text())
		w.seen[syscall.Signal(number)] = true
	}
	number, _ := signal.(syscall.Signal)
	defer delete(w.seen, number)
	return w.seen[number]
}

func (w *witness) close() {
	if w != nil {
		_ = w.shell.Process.Kill()
		_ = w.shell.Wait()
	}
}
