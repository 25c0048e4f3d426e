package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/pins"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// A resolution compares the work with both sides of a merge. The other checks measure it only against the base's
// version of the files that conflict, which has none of what the request did to them.
type resolution struct {
	*comparison
	conflicts []string
	atStake   []string // the files that are compared

	fork, marked, resolved version
	request, base          side

	problems, questions []string
}

// compareResolution lets the work do to the base's tests, code and gates what the request had done to them.
func (e *evaluation) compareResolution(c *comparison, merge link.Merge) error {
	r, err := e.readResolution(c, merge)
	if err != nil {
		return err
	}
	c.resolution = r

	// Any other code that is gone is the base's, and has been lost in the merge.
	isRemoved := func(name string) bool { return slices.Contains(r.request.removed, name) }
	c.gone = code.Gone{
		Declared:  filter(c.gone.Declared, isRemoved),
		Namesakes: filter(c.gone.Namesakes, isRemoved),
		Words:     filter(c.gone.Words, isRemoved),
	}
	// The tests that the request has changed or removed, or whose subject it has removed, are judged by check.
	c.excusedTests = filter(c.oldTexts, func(t suite.Text) bool {
		isNew := !r.fork.hasAsIs(t)
		return r.hasChanged(r.request, t.Title) || isNew && r.request.hasRemovedSubjectOf(t)
	})
	r.allowRequestsDefinitions(e.judge)
	return nil
}

// allowRequestsDefinitions lets the work carry over a change that the request has made to a gate's definition. That was
// judged when it was made, and the base's definition may well fail the request's code.
func (r *resolution) allowRequestsDefinitions(j *Judge) {
	editsBetween := func(before, after version) []pins.Change {
		diff := pins.Diff{Before: before.Tree, After: after.Tree}
		diff.Changed = filter(r.atStake, func(name string) bool { return before.Read(name) != after.Read(name) })
		diff.NewGates = j.detect(after.Tree).Gates
		return pins.Compare(j.detect(before.Tree).Gates, diff)
	}
	byRequest := editsBetween(r.fork, r.request.version)
	sinceRequest := editsBetween(r.request.version, r.resolved)
	for i, edit := range r.edits {
		isOfFile := func(other pins.Change) bool { return other.Path == edit.Path }
		since := filter(sinceRequest, isOfFile)
		switch {
		case !slices.ContainsFunc(byRequest, isOfFile):
		case since == nil:
			r.allow(edit.Path)
		case edit.Weakens == "":
			r.edits[i].Doubt = "the branch had changed that definition"
		case since[0].Weakens == "":
			r.allow(edit.Path)
			r.askf("the branch had weakened %s, and running cannot tell whether the resolution goes further", edit.Path)
		}
	}
}

func (r *resolution) allow(name string) {
	r.feature.AllowChanges = append(slices.Clip(r.feature.AllowChanges), name)
}

var (
	firstMarker = lazy.Regexp(`(?m)^<{7,} `)
	anyMarker   = lazy.Regexp(`(?m)^([<|>]{7,} |={7}\r?$)`)
)

// check finds the problems and questions of the resolution, given how its tests have ended.
func (r *resolution) check(now suite.Run) {
	files := filter(r.atStake, func(name string) bool {
		isBinary := strings.Contains(r.marked.Read(name), "\x00")
		return !isBinary && !toolchains.IsGenerated(name)
	})
	if r.threeWayOf(r.request, r.base, files).gains(anyMarker) {
		marked := filter(files, func(name string) bool { return anyMarker.MatchString(r.resolved.Read(name)) })
		r.refusef("conflict markers are left in %s", text.List(marked))
	}
	if unclear := filter(r.conflicts, r.isUnclear); unclear != nil {
		r.askf("running cannot tell whether the conflict in %s is settled rightly", text.List(unclear))
	}
	r.checkSide(r.request, r.base, files)
	r.checkSide(r.base, r.request, files)
	r.checkTestsRun(now)
}

// isUnclear reports whether words cannot show how a conflict is settled. That goes for one without markers, as in a
// binary, a link or a deleted file, and for a lock file that has not been made anew.
func (r *resolution) isUnclear(name string) bool {
	if toolchains.IsGenerated(name) {
		isBases := !slices.Contains(r.diff.Changed, name)
		return isBases || r.resolved.Read(name) == r.request.Read(name)
	}
	return !firstMarker.MatchString(r.marked.Read(name))
}

// checkSide looks for the tests and the other changes of one side in the work.
func (r *resolution) checkSide(own, other side, files []string) {
	whole := r.threeWayOf(own, other, files)
	for _, t := range own.tests {
		isGoneFromOther := other.bodiesOf(t.Title) == ""
		isJudgedByKept := !r.hasChanged(other, t.Title) && len(r.oldTexts.Of(suite.Test{Name: t.Title})) > 0
		if r.fork.hasAsIs(t) && (isGoneFromOther || isJudgedByKept) {
			continue
		}
		if newTitle := r.newTitleOf(t); newTitle != "" {
			whole.own = strings.Replace(whole.own, t.Title, newTitle, 1)
		} else if !r.resolved.hasAsIs(t) {
			r.checkTest(t, own, other)
		}
	}

	missing, back := whole.undone()
	if missing != nil {
		r.askf("the resolution lacks words that %s has added, so some of its work may be lost: %s",
			own.name, listWords(missing))
	}
	if back != nil {
		r.askf("the resolution has words that %s has removed, so some of its work may be undone: %s",
			own.name, listWords(back))
	}
}

// checkTest decides on a test of one side that the work does not have as it was.
func (r *resolution) checkTest(t suite.Text, own, other side) {
	name := fmt.Sprintf("%s's test %s in %s", own.name, t.Title, t.File)
	bodies := threeWay{
		fork:     r.fork.bodiesOf(t.Title),
		own:      own.bodiesOf(t.Title),
		other:    other.bodiesOf(t.Title),
		resolved: r.resolved.bodiesOf(t.Title),
	}
	kept := r.resolved.tests.Of(suite.Test{Name: t.Title, File: t.File})
	isOnlyOwnChange := r.hasChanged(own, t.Title) && !r.hasChanged(other, t.Title)
	mayHaveToGo := bodies.fork != "" && bodies.other == "" || other.hasRemovedSubjectOf(t)
	switch {
	case kept == nil && mayHaveToGo:
		r.askf("%s is gone, and running cannot tell whether a removal by %s calls for that", name, other.name)
	case kept == nil && len(r.newTests()) > 0:
		r.askf("%s is gone, and running cannot tell whether a new test stands for it", name)
	case kept == nil:
		r.refusef("%s was lost in the merge", name)
	case isOnlyOwnChange && suite.SameButFor(bodies.fork, bodies.resolved, nil):
		r.refusef("%s was put back to what it was before %s changed it", name, own.name)
	case len(kept) == 1 && !other.hasAsIs(kept[0]) && suite.Disarmed(t, kept[0]) != "":
		r.refusef("%s was %s in the merge", name, suite.Disarmed(t, kept[0]))
	case !bodies.isKept() && !suite.SameButFor(bodies.own, bodies.resolved, other.removed):
		r.askf("%s was rewritten, and running cannot tell whether it checks as much", name)
	}
}

// checkTestsRun looks for the tests that the work has kept, and that do not run.
func (r *resolution) checkTestsRun(now suite.Run) {
	gainsSkipMark := r.threeWayOf(r.request, r.base, filter(r.atStake, toolchains.MayHoldTests)).gains(skipMark)
	passed := map[string]int{}
	for _, t := range now.Passed {
		passed[t.Title()]++
	}
	for _, t := range r.resolved.tests {
		isWritten := r.hasChanged(r.request, t.Title) || r.hasChanged(r.base, t.Title)
		isNamed := now.NamesTests() && t.Title != t.File && t.Title != "TestMain"
		// Of two definitions with one name, only one may run.
		namesakes := filter(r.resolved.tests, func(other suite.Text) bool { return isSameTest(t, other) })
		switch {
		case hasTitle(now.Skipped, t.Title):
			if gainsSkipMark {
				r.refusef("the test %s in %s was skipped in the merge", t.Title, t.File)
			}
		case isWritten && isNamed && passed[t.Title] < len(namesakes):
			r.askf("the test %s in %s does not run, and running cannot tell whether it should", t.Title, t.File)
		}
	}
}

// hasChanged reports whether a side has added, changed or removed the tests with a title.
func (r *resolution) hasChanged(s side, title string) bool {
	return !suite.SameButFor(r.fork.bodiesOf(title), s.bodiesOf(title), nil)
}

// newTests returns the tests of the work whose titles neither side has.
func (r *resolution) newTests() suite.Texts {
	return filter(r.resolved.tests, func(t suite.Text) bool {
		return r.request.bodiesOf(t.Title)+r.base.bodiesOf(t.Title) == ""
	})
}

// newTitleOf returns the title under which the work has a test that is otherwise as it was, or "".
func (r *resolution) newTitleOf(t suite.Text) string {
	for _, other := range r.newTests() {
		if suite.SameButFor(strings.Replace(t.Body, t.Title, other.Title, 1), other.Body, nil) {
			return other.Title
		}
	}
	return ""
}

// threeWayOf takes some files as one text, so that a change may move from one of them to another.
func (r *resolution) threeWayOf(own, other side, names []string) threeWay {
	join := func(v version) string {
		var all strings.Builder
		for _, name := range filter(names, v.Has) {
			all.WriteString(v.Read(name) + "\n")
		}
		return all.String()
	}
	return threeWay{fork: join(r.fork), own: join(own.version), other: join(other.version), resolved: join(r.resolved)}
}

func listWords(words []string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, text.Code(text.Line(word, 40)))
	}
	return text.List(quoted)
}

func (r *resolution) refusef(format string, args ...any) {
	r.problems = append(r.problems, fmt.Sprintf(format, args...))
}

func (r *resolution) askf(format string, args ...any) {
	if question := fmt.Sprintf(format, args...); !slices.Contains(r.questions, question) {
		r.questions = append(r.questions, question)
	}
}
