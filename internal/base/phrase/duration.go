package phrase

import (
	"strconv"
	"time"
)

// ParseDuration reads a time as people write it, such as 500ms or 2m. A bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	return time.ParseDuration(text)
}
