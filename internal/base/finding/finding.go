// Package finding is a fault found at a place in a file, and the formats in which CI systems read a list of them.
package finding

// Severity is how much a finding matters.
type Severity string

// The severities, gravest first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Rank orders severities: the graver, the higher. It is 0 for any other text.
func (s Severity) Rank() int {
	switch s {
	case Error:
		return 3
	case Warning:
		return 2
	case Note:
		return 1
	}
	return 0
}

// Finding is one fault. Its text never holds a secret.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`   // from 1
	Column   int      `json:"column"` // from 1, in characters
	Server   string   `json:"server,omitempty"`
	Subject  string   `json:"subject"` // the key, variable, package or the like that it is about
	Message  string   `json:"message"`
	Fix      string   `json:"fix,omitempty"`
	Old      bool     `json:"old,omitzero"`      // it was there before the change that is judged, and so fails nothing
	Changed  string   `json:"changed,omitempty"` // what makes it new, although it was there before
}
