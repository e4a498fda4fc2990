package arguments

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcpbus/internal/base/rawjson"
)

const (
	maxSchemaSize    = 1 << 20
	maxSchemaNesting = 128

	// A step applies one schema to one value. Each may leave a failure in memory, and recursion can make billions.
	baseSteps, stepsPerByte = 250_000, 4
	baseTime, timePerByte   = 2 * time.Second, time.Microsecond
)

var (
	errTooCostly  = errors.New("checking would take too long")
	errOutOfRange = errors.New("a number is out of range")
)

// checkSize refuses a schema that would take longer to compile than the call is worth.
func checkSize(schema rawjson.Value) error {
	if len(schema) > maxSchemaSize {
		return fmt.Errorf("it is larger than %d MiB", maxSchemaSize>>20)
	}
	if nesting(schema) > maxSchemaNesting {
		return fmt.Errorf("it is more than %d levels deep", maxSchemaNesting)
	}
	return nil
}

func nesting(value rawjson.Value) (deepest int) {
	for at, depth := 0, 0; at < len(value); at++ {
		switch value[at] {
		case '"':
			at = rawjson.StringEnd(value, at) - 1
		case '}', ']':
			depth--
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		}
	}
	return deepest
}

// budget is what the check of one value may still spend. The zero budget has no end.
type budget struct {
	ctx       context.Context
	deadline  time.Time
	steps     int
	stepPrice int
}

// stopped is the panic that ends a check, which the library has no other way to do.
type stopped struct{ reason error }

// bounded runs some work on a value with a budget that fits its size, and returns why the work didn't finish.
func (b *budget) bounded(ctx context.Context, value rawjson.Value, work func()) (unfinished error) {
	const levelsPerStep = 16 // a failure holds the whole path to its place
	*b = budget{
		ctx:       ctx,
		deadline:  time.Now().Add(baseTime + time.Duration(len(value))*timePerByte),
		steps:     baseSteps + stepsPerByte*len(value),
		stepPrice: 1 + nesting(value)/levelsPerStep,
	}
	defer func() {
		*b = budget{}
		switch cause := recover().(type) {
		case nil:
		case stopped:
			unfinished = cause.reason
		default: // the library panics on numbers such as 1e9999999
			unfinished = errOutOfRange
		}
	}()
	work()
	return nil
}

func (b *budget) spend(steps int) {
	if b.ctx == nil {
		return
	}
	if err := b.ctx.Err(); err != nil {
		panic(stopped{err})
	}
	b.steps -= steps * b.stepPrice
	if b.steps < 0 || time.Until(b.deadline) < 0 {
		panic(stopped{errTooCostly})
	}
}
