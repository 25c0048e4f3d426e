package follow

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// The limits on tries, which are counted by the marks on a request.
const (
	triesPerSubject = 3
	triesPerRequest = 10
)

// A workID names one state of one thing that asks for work, as in review-7-3fa2c1-9b01de. Its parts are the kind, the
// number of the request or the issue, the subject (such as a thread), and the state (such as its last comment).
type workID string

var workIDForm = lazy.Regexp(`^[a-z]+-\d+-[0-9a-f]{6}-[0-9a-f]{6}$`)

func newWorkID[Kind ~string](kind Kind, number int, subject, state string) workID {
	return workID(fmt.Sprintf("%s-%d-%.3x-%.3x",
		kind, number, sha256.Sum256([]byte(subject)), sha256.Sum256([]byte(state))))
}

// parts returns the kind, the number, the subject and the state.
func (id workID) parts() []string { return strings.Split(string(id), "-") }

func (id workID) isAbout(number int) bool {
	return workIDForm.MatchString(string(id)) && id.parts()[1] == fmt.Sprint(number)
}

func (id workID) hasSubjectOf(other workID) bool {
	return slices.Equal(id.parts()[:3], other.parts()[:3])
}

func (id workID) kind() link.Origin { return link.Origin(id.parts()[0]) }

// withoutState names the subject alone.
func (id workID) withoutState() workID { return workID(strings.Join(id.parts()[:3], "-") + "-000000") }

func (id workID) state() string { return id.parts()[3] }

// A mark is the hidden last line of each of ralph-box's comments. It says what the comment answers, and how.
type mark struct {
	id      workID
	outcome event.CommentOutcome
}

// markForm matches only at the start of a line, and so not where someone has quoted a comment.
var markForm = lazy.Regexp(`(?:^|\n)<!-- ralph-box: ([\w-]+) (\w+) -->\s*$`)

func (m mark) String() string { return fmt.Sprintf("<!-- ralph-box: %s %s -->", m.id, m.outcome) }

func (m mark) isTry() bool { return m.outcome != event.CommentNoted }

// markOf returns a comment's mark. A stranger's has none, whatever it says.
func markOf(c forge.Comment) (_ mark, found bool) {
	match := markForm.FindStringSubmatch(c.Body)
	isTrusted := c.Author.IsSelf || c.Author.IsApp || c.Author.MayWrite
	if match == nil || !isTrusted || !workIDForm.MatchString(match[1]) {
		return mark{}, false
	}
	return mark{id: workID(match[1]), outcome: event.CommentOutcome(match[2])}, true
}

// marks are those of one request or issue.
type marks []mark

func marksIn(comments []forge.Comment) (all marks) {
	for _, c := range comments {
		if m, found := markOf(c); found {
			all = append(all, m)
		}
	}
	return all
}

func (all marks) count(matches func(mark) bool) (n int) {
	for _, m := range all {
		if matches(m) {
			n++
		}
	}
	return n
}

// settle reports whether some work needs no further try: it is done, or a person has been told why not.
func (all marks) settle(id workID) bool {
	return slices.ContainsFunc(all, func(m mark) bool { return m.id == id && m.outcome != event.CommentFailed })
}

func (all marks) tries() int { return all.count(mark.isTry) }

func (all marks) triesOf(id workID) int {
	return all.count(func(m mark) bool { return m.isTry() && m.id.hasSubjectOf(id) })
}

// exchange returns what has passed about some work outside any thread: ralph-box's answers that match, and what
// maintainers have written after each that left the work undone.
func exchange(comments []forge.Comment, matches func(workID) bool) (found []forge.Comment) {
	isUndone := false
	for _, c := range comments {
		m, isMarked := markOf(c)
		switch {
		case isMarked && m.isTry() && matches(m.id):
			isUndone = m.outcome != event.CommentDone
			found = append(found, c)
		case isUndone && isFromMaintainer(c):
			found = append(found, c)
		}
	}
	return found
}

// isFromMaintainer reports whether a comment counts as a wish. The token may be a maintainer's own, so ralph-box's
// comments are known by their marks.
func isFromMaintainer(c forge.Comment) bool {
	_, isMarked := markOf(c)
	return c.Author.MayWrite && !isMarked
}

// lastWish returns the id of the latest comment that counts as a wish, or "".
func lastWish(comments []forge.Comment) string {
	for _, c := range slices.Backward(comments) {
		if isFromMaintainer(c) {
			return c.ID
		}
	}
	return ""
}
