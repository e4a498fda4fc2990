package cmd

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/phrase"
)

// duration is a flag such as 30s or 2m. A bare number is seconds.
type duration time.Duration

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	parsed, err := phrase.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("give a time above zero, such as 500ms, 30s or 2m")
	}
	*d = duration(parsed)
	return nil
}

// byteCount is a flag such as 512MiB or 1G. Every unit is a power of 1024.
type byteCount int

func (b *byteCount) Type() string { return "size" }

func (b *byteCount) String() string {
	if *b%(1<<20) == 0 {
		return strconv.Itoa(int(*b>>20)) + "MiB"
	}
	return strconv.Itoa(int(*b))
}

func (b *byteCount) Set(text string) error {
	number, shift := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I"), 0
	for i, unit := range []string{"K", "M", "G"} {
		if digits, ok := strings.CutSuffix(number, unit); ok && shift == 0 {
			number, shift = digits, 10*(i+1)
		}
	}
	count, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || count <= 0 || count > math.MaxInt>>(shift+1) {
		return errors.New("give a size such as 65536, 512MiB or 1GiB")
	}
	*b = byteCount(count << shift)
	return nil
}

// pathFlag refuses an empty path, as from an unset variable, which would pass for no flag at all.
type pathFlag string

func (p *pathFlag) Type() string { return "string" }

func (p *pathFlag) String() string { return string(*p) }

func (p *pathFlag) Set(text string) error {
	if text == "" {
		return errors.New("give a path")
	}
	*p = pathFlag(text)
	return nil
}
