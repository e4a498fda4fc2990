package proc

import (
	"context"
	"errors"
	"io"
	"time"
)

const maxOutput = 1 << 20

// ErrTooMuchOutput says that Run ended a command for what it wrote to stdout.
var ErrTooMuchOutput = errors.New("printed more than 1 MiB")

// Output is what a short command left.
type Output struct {
	Stdout []byte
	Stderr string
	Status Status
}

// Run gives a short command its input and waits for it. When ctx ends, so does the command's whole group.
func Run(ctx context.Context, spec Spec, input []byte) (Output, error) {
	child, err := Start(spec)
	if err != nil {
		return Output{}, err
	}
	defer child.Stop(0)
	defer context.AfterFunc(ctx, func() { child.Stop(0) })()
	go func() {
		_, _ = child.Stdin.Write(input) // it need not read
		_ = child.Stdin.Close()
	}()
	stdout, err := io.ReadAll(io.LimitReader(child.Stdout, maxOutput+1))
	if len(stdout) > maxOutput {
		return Output{}, ErrTooMuchOutput
	}
	<-child.Exited()
	status, _ := child.Wait(time.Second)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return Output{Stdout: stdout, Stderr: child.Stderr(), Status: status}, err
}
