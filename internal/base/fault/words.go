package fault

import (
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// Form says how an error's Message joins its other fields in a sentence.
type Form int

// The forms.
const (
	Whole       Form = iota // the message says it all
	AboutServer             // server "x" needs a login
	AboutFile               // PATH is a folder
	InPhase                 // server "x", during the handshake: it exited
)

// The phases that come before any request of the user's. After them, the phase is the request's method.
const (
	PhaseStart     = "start"
	PhaseHandshake = "handshake"
)

func (e *Error) Error() string {
	server := "server " + strconv.Quote(e.Server)
	switch {
	case e.Form == AboutFile:
		return e.File + " " + e.Message
	case e.Form == AboutServer:
		return server + " " + e.Message
	case e.Form == InPhase && e.Phase == PhaseStart:
		return server + ": " + e.Message
	case e.Form == InPhase:
		return server + ", " + e.Reason()
	}
	return e.Message
}

// Reason words the error for a record that names the server already.
func (e *Error) Reason() string {
	switch {
	case e.Form != InPhase:
		return e.Error()
	case e.Phase == PhaseStart:
		return e.Message
	case e.Phase == PhaseHandshake:
		return "during the handshake: " + e.Message
	}
	return "during " + e.Phase + ": " + e.Message
}

// Brief words the error for a report that names both the server and the phase.
func (e *Error) Brief() string {
	switch e.Form {
	case AboutServer:
		return "it " + e.Message
	case InPhase:
		return e.Message
	}
	return e.Error()
}

// Hint returns all the hints as one text, or "".
func (e *Error) Hint() string { return join(append(slices.Clip(e.Hints), e.DoctorHint)...) }

// WithHints returns the error and its hints as one text, for a reader that gets nothing else.
func (e *Error) WithHints() string { return join(e.Error(), e.Hint()) }

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// printed is an Error as --errors json gives it.
type printed struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Details `json:",inline"`
}

// MarshalJSON returns the error object that scripts read.
func (e *Error) MarshalJSON() ([]byte, error) {
	return rawjson.Marshal(printed{e.Code, e.Error(), e.Hint(), e.Details})
}

// UnmarshalJSON reads an error object, whose message is whole.
func (e *Error) UnmarshalJSON(text []byte) error {
	var p printed
	err := rawjson.Unmarshal(text, &p)
	*e = Error{Code: p.Code, Message: p.Message, Hints: []string{p.Hint}, Details: p.Details}
	return err
}
