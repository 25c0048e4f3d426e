// Package problem describes errors that a person can fix: one line says what
// is wrong, another what to do about it.
package problem

import (
	"errors"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// Kind says whether the user or the program is at fault. It decides the exit code.
type Kind string

const (
	// KindFailure means that the program, or something that it runs on, has failed.
	KindFailure Kind = "failure"
	// KindUsage means that the user has to change something: a flag, a file, or the state of the project.
	KindUsage Kind = "usage"
)

// Error is an error with advice on how to fix it. It can be sent to another process as JSON.
type Error struct {
	Kind  Kind   `json:"kind"`
	Cause string `json:"cause"`
	Fix   string `json:"fix,omitempty"`
}

func (e *Error) Error() string { return e.Cause }

// Usage returns an error of KindUsage.
func Usage(format string, args ...any) *Error {
	return &Error{Kind: KindUsage, Cause: fmt.Sprintf(format, args...)}
}

// Failure returns an error of KindFailure.
func Failure(format string, args ...any) *Error {
	return &Error{Kind: KindFailure, Cause: fmt.Sprintf(format, args...)}
}

// WithFix sets the advice and returns e.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

// diskFull matches the messages of the system, git and SQLite for a full disk. An error from another process arrives
// only as text, so errors.Is cannot recognise it.
var diskFull = lazy.Regexp(`(?i)no space left on device|quota exceeded|out of diskspace|disk is full`)

// From converts any error. The cause is the whole message, with the context that wrapping has added. The kind and the
// fix are those of the Error that err wraps; without one, the kind is KindFailure.
func From(err error) *Error {
	described := &Error{Kind: KindFailure, Cause: err.Error()}
	if known, ok := errors.AsType[*Error](err); ok {
		described.Kind = known.Kind
		described.Fix = known.Fix
	}
	if described.Fix == "" && diskFull.MatchString(described.Cause) {
		described.Fix = "free some space for the project and the state folder, then run again; nothing is lost"
	}
	return described
}
