// Package problem describes errors that a person can fix: one line says what
// is wrong, another what to do about it.
package problem

import (
	"errors"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// Kind says whose move it is. The command turns it into an exit code.
type Kind string

const (
	// KindFailure means that ralph-box or its engine failed.
	KindFailure Kind = "failure"
	// KindUsage means wrong flags, config, plan or project state.
	KindUsage Kind = "usage"
)

// Error is a cause with its fix. It crosses the link as JSON.
type Error struct {
	Kind  Kind   `json:"kind"`
	Cause string `json:"cause"`
	Fix   string `json:"fix,omitempty"`
}

func (e *Error) Error() string { return e.Cause }

// Usage reports wrong use.
func Usage(format string, args ...any) *Error {
	return &Error{Kind: KindUsage, Cause: fmt.Sprintf(format, args...)}
}

// Failure reports a fault in ralph-box or in what it runs on.
func Failure(format string, args ...any) *Error {
	return &Error{Kind: KindFailure, Cause: fmt.Sprintf(format, args...)}
}

// WithFix adds what to do about it.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

// diskFull is how the system, git and SQLite say it. Git and a box give only text.
var diskFull = lazy.Regexp(`(?i)no space left on device|quota exceeded|out of diskspace|disk is full`)

// From describes any error, keeping the context that wrapping added. An error
// that nobody classified is a failure.
func From(err error) *Error {
	described := &Error{Kind: KindFailure, Cause: err.Error()}
	if known, ok := errors.AsType[*Error](err); ok {
		described.Kind, described.Fix = known.Kind, known.Fix
	}
	if described.Fix == "" && diskFull.MatchString(described.Cause) {
		described.Fix = "free some space for the project and the state folder, then run again; nothing is lost"
	}
	return described
}
