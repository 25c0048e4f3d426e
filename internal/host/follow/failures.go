package follow

import "github.com/ralph-box/ralph-box/internal/shared/event"

// A Failure is why a feature was given up.
type Failure struct {
	Reason string
	// NeedsPerson means that another try would end in the same way, as after a question.
	NeedsPerson bool
}

// outcome says whether a try that has failed so is to be repeated.
func (f Failure) outcome(isLastTry bool) event.CommentOutcome {
	if f.NeedsPerson || isLastTry {
		return event.CommentWaits
	}
	return event.CommentFailed
}

// untoldFailures are those whose comments may not be on the forge yet. --watch repeats the post, and not the work.
type untoldFailures map[workID]untoldFailure

type untoldFailure struct {
	Failure
	triesBefore int
}

// add is given the marks that the forge had before the try.
func (u untoldFailures) add(id workID, failure Failure, before marks) {
	u[id] = untoldFailure{Failure: failure, triesBefore: before.triesOf(id)}
}

// find goes by the marks that the forge has now, since a post may have arrived although its answer was lost.
func (u untoldFailures) find(id workID, now marks) (_ Failure, found bool) {
	untold, found := u[id]
	if found && now.triesOf(id) != untold.triesBefore {
		delete(u, id)
		return Failure{}, false
	}
	return untold.Failure, found
}
