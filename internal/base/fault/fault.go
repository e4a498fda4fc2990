// Package fault is the one error type of mcpbus: what went wrong, what to do next, and the exit code.
package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpbus/internal/base/rawjson"
)

// Kind is a class of failure. Its value is the exit code.
type Kind int

// The kinds, in the order of their exit codes.
const (
	Negative    Kind = 1 // the answer is no: isError, findings, a failed check, drift
	Usage       Kind = 2 // bad usage or arguments, an unknown server or tool
	BadFile     Kind = 3 // a file that the command depends on is unreadable or invalid
	Blocked     Kind = 4 // denied, unapproved, rejected or disabled
	Unreachable Kind = 5 // could not start, reach or keep the server; an HTTP error
	NeedsLogin  Kind = 6
	RPC         Kind = 7 // the server answered with a JSON-RPC error
	Timeout     Kind = 8
	NeedsInput  Kind = 9
	Interrupted Kind = 130
)

// Outcome says what became of a request that gave no result.
type Outcome string

// The outcomes. Only a request that was NotSent may be sent again.
const (
	NotSent Outcome = "not_sent"
	Failed  Outcome = "failed"
	Unknown Outcome = "unknown"
)

// Error is a failure. Its parts stay fields until Error, Hint or JSON puts them into words.
type Error struct {
	Kind    Kind
	Code    string
	Message string // the cause, less what Form puts before it
	Form    Form
	Hints   []string // the next steps
	// DoctorHint comes after the other hints and sends the user to the doctor, whose own report leaves it out.
	DoctorHint string
	File       string
	Cause      error `json:"-"`
	Details    `json:",inline"`
}

// New returns an error with a stable snake_case code. A %w in format sets the cause.
func New(kind Kind, code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Code: code, Message: err.Error(), Cause: errors.Unwrap(err)}
}

// WithHint sets the next step and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hints, e.DoctorHint = []string{fmt.Sprintf(format, args...)}, ""
	return e
}

// WithOutcome says what became of the request, and returns e.
func (e *Error) WithOutcome(outcome Outcome) *Error {
	e.Outcome = outcome
	return e
}

func (e *Error) Unwrap() error { return e.Cause }

// From returns a copy of the Error in the chain of err, which the caller may change.
// Any other error becomes an interrupt or a plain failure.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		copied := *e
		return &copied
	}
	if errors.Is(err, context.Canceled) {
		return &Error{Kind: Interrupted, Code: "interrupted", Message: "interrupted", Cause: err}
	}
	return New(Negative, "failed", "%w", err)
}

// HasCode reports whether err is an Error with that code.
func HasCode(err error, code string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Details are the members of an error that scripts read as they are.
type Details struct {
	Server     string        `json:"server,omitempty"`
	Phase      string        `json:"phase,omitempty"`
	ExitStatus *int          `json:"exitStatus,omitzero"`
	Stderr     string        `json:"stderr,omitempty"`
	HTTPStatus int           `json:"httpStatus,omitzero"`
	RetryAfter *int          `json:"retryAfter,omitzero"` // seconds
	RPC        rawjson.Value `json:"rpc,omitzero"`
	Question   rawjson.Value `json:"question,omitzero"` // what a server asked and nobody answered
	Result     rawjson.Value `json:"result,omitzero"`   // an isError result that stdout didn't get
	Outcome    Outcome       `json:"outcome,omitempty"`
}

// PrependHint puts a hint before the others and returns e.
func (e *Error) PrependHint(hint string) *Error {
	e.Hints = append([]string{hint}, e.Hints...)
	return e
}

// AppendHint puts a hint after the others and returns e.
func (e *Error) AppendHint(hint string) *Error {
	e.Hints = append(slices.Clip(e.Hints), hint)
	return e
}

// About makes the message, such as "needs a login", a statement about a server, and returns e.
func (e *Error) About(server string) *Error {
	e.Server, e.Form = server, AboutServer
	return e
}

// WithDoctorHint sets DoctorHint and returns e.
func (e *Error) WithDoctorHint(hint string) *Error {
	e.DoctorHint = hint
	return e
}
