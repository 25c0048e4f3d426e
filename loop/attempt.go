package loop

import (
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// An attempt is one try at a task. A failed attempt leaves its files for the next to fix.
type attempt struct {
	number   int      // from 1
	limit    int      // how many the task may have
	previous *failure // of the attempt before this one; nil for the first
}

func (a attempt) isLast() bool { return a.number >= a.limit }

// next returns the attempt that is to fix a failure of this one.
func (a attempt) next(failed *failure) attempt {
	return attempt{number: a.number + 1, limit: a.limit, previous: failed}
}

// A failure is why an attempt was not accepted. It is returned as an error, but unlike other errors
// it does not end the run.
type failure struct {
	link.Rejection
	final      bool   // another attempt would not help
	objections string // a reviewer's or the host's, for the next prompt
}

func (f *failure) Error() string { return f.Cause }

func fixableFailure(format string, args ...any) *failure {
	return &failure{Rejection: link.Rejection{Cause: fmt.Sprintf(format, args...)}}
}

func finalFailure(format string, args ...any) *failure {
	f := fixableFailure(format, args...)
	f.final = true
	return f
}

// A timer measures an iteration against its time limit. It does not count the time that is spent
// suspended, or waiting for a model's service, a person or another box.
type timer struct {
	limit   time.Duration
	started awake.Time
	waited  time.Duration
}

func (t *timer) left() time.Duration { return t.limit + t.waited - awake.Since(t.started) }

// exclude gives back time that was spent waiting.
func (t *timer) exclude(waited time.Duration) { t.waited += waited }
