package verdict

import (
	"maps"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/suite"
)

// A version is the files of a merge as one commit has them, or as the work does. Only the files at stake differ from
// those that the agent was given.
type version struct {
	gate.Tree
	tests suite.Texts // in the files at stake
}

// bodiesOf joins the texts of the tests with a title.
func (v version) bodiesOf(title string) string { return v.tests.Of(suite.Test{Name: title}).Body() }

// hasAsIs reports whether the version has a test unchanged, in any file.
func (v version) hasAsIs(t suite.Text) bool {
	return slices.ContainsFunc(v.tests, func(other suite.Text) bool {
		return other.Title == t.Title && suite.SameButFor(other.Body, t.Body, nil)
	})
}

// A side is one parent of a merge.
type side struct {
	version
	name    string   // for people
	removed []string // the names and words that it has taken out of the source
}

func (s side) hasRemovedSubjectOf(t suite.Text) bool {
	return len(suite.Mentioned(t.Body, s.removed)) > 0
}

// readResolution reads the files at stake as the fork, each side and the work have them.
func (e *evaluation) readResolution(c *comparison, merge link.Merge) (r *resolution, err error) {
	r = &resolution{comparison: c, conflicts: merge.Conflicts.Files}
	if r.atStake, err = e.filesAtStake(c, merge); err != nil {
		return nil, err
	}
	r.resolved = version{Tree: c.diff.After, tests: suite.TextsIn(c.diff.After, r.atStake)}
	if r.fork, err = e.readVersion(r, merge.Start, merge.Fork); err != nil {
		return nil, err
	}
	if r.marked, err = e.readVersion(r, merge.Start, merge.Marked); err != nil {
		return nil, err
	}
	if r.request, err = e.readSide(r, merge, merge.Request, "the branch"); err != nil {
		return nil, err
	}
	r.base, err = e.readSide(r, merge, merge.Base, "the base")
	return r, err
}

// filesAtStake names the files that conflict, those that the work has changed, and both names of a file that one side
// has moved and the other has edited.
func (e *evaluation) filesAtStake(c *comparison, merge link.Merge) ([]string, error) {
	sinceFork, err := e.differFromBothSides(merge.Fork, merge)
	if err != nil {
		return nil, err
	}
	merged, err := e.differFromBothSides(merge.Start, merge)
	if err != nil {
		return nil, err
	}
	oldNames := filter(sinceFork, func(name string) bool { return !c.diff.Before.Has(name) })
	newNames := filter(merged, func(name string) bool { return !slices.Contains(sinceFork, name) })
	names := slices.Concat(merge.Conflicts.Files, c.diff.Changed, oldNames, newNames)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), e.checkout.Workspace.Rules.IsReserved), nil
}

// differFromBothSides names the files of which a commit has neither side's version.
func (e *evaluation) differFromBothSides(commit string, merge link.Merge) ([]string, error) {
	fromRequest := map[string]bool{}
	_, err := e.checkout.ChangeBetween(commit, merge.Request, func(name string) bool {
		fromRequest[name] = true
		return false
	})
	if err != nil {
		return nil, err
	}
	fromBoth, err := e.checkout.ChangeBetween(commit, merge.Base, func(name string) bool { return fromRequest[name] })
	return slices.Concat(fromBoth.Before.Names, fromBoth.After.Names), err
}

func (e *evaluation) readVersion(r *resolution, start, commit string) (version, error) {
	change, err := e.checkout.ChangeBetween(start, commit, func(name string) bool {
		return slices.Contains(r.atStake, name)
	})
	if err != nil {
		return version{}, err
	}
	isUnchanged := func(name string) bool { return !change.Before.Has(name) && !change.After.Has(name) }
	tree := gate.Tree{Names: slices.Concat(filter(r.diff.Before.Names, isUnchanged), change.After.Names)}
	slices.Sort(tree.Names)
	tree.Read = func(name string) string {
		if isUnchanged(name) {
			return r.diff.Before.Read(name)
		}
		return text.ToUTF8(change.After.Read(name))
	}
	return version{Tree: tree, tests: suite.TextsIn(tree, r.atStake)}, nil
}

func (e *evaluation) readSide(r *resolution, merge link.Merge, commit, name string) (side, error) {
	files, err := e.readVersion(r, merge.Start, commit)
	if err != nil {
		return side{}, err
	}
	change, err := e.checkout.ChangeBetween(merge.Fork, commit, func(name string) bool {
		return toolchains.IsSource(r.diff.After, name) && !r.isTest(name)
	})
	if err != nil {
		return side{}, err
	}
	var sources []code.File
	added := slices.DeleteFunc(slices.Clone(change.After.Names), change.Before.Has)
	for _, name := range slices.Concat(change.Before.Names, added) {
		file := code.File{Name: name, Before: change.Before.Read(name), After: change.After.Read(name)}
		sources = append(sources, file)
	}
	gone := code.GoneNames(sources)
	return side{version: files, name: name, removed: slices.Concat(gone.Declared, gone.Namesakes, gone.Words)}, nil
}

// A threeWay is one text as the fork, one side, the other side and the resolution have it.
type threeWay struct{ fork, own, other, resolved string }

// wordOrSign leaves out the signs that formatters add and change.
var wordOrSign = lazy.Regexp(`[\pL\pN_]+|[^\s,;'"]`)

// undone returns the words that the own side has added or removed, while the resolution has not. A word that the other
// side has moved the opposite way tells nothing, as when one side uses a name and the other renames it.
func (w threeWay) undone() (missing, back []string) {
	fork, own, other, resolved := countWords(w.fork), countWords(w.own), countWords(w.other), countWords(w.resolved)
	for _, word := range slices.Sorted(maps.Keys(own)) {
		if own[word] > fork[word] && other[word] >= fork[word] && resolved[word] <= fork[word] {
			missing = append(missing, word)
		}
	}
	for _, word := range slices.Sorted(maps.Keys(fork)) {
		if own[word] < fork[word] && other[word] <= fork[word] && resolved[word] >= fork[word] {
			back = append(back, word)
		}
	}
	return missing, back
}

// isKept reports whether the resolution has all of the own side's change.
func (w threeWay) isKept() bool {
	missing, back := w.undone()
	return len(missing)+len(back) == 0
}

func countWords(content string) map[string]int {
	counts := map[string]int{}
	for _, word := range wordOrSign.FindAllString(content, -1) {
		counts[word]++
	}
	return counts
}

// gains reports whether the resolution has more matches of a pattern than the two sides account for.
func (w threeWay) gains(pattern lazy.Pattern) bool {
	count := func(content string) int { return len(pattern.FindAllString(content, -1)) }
	own, other := count(w.own), count(w.other)
	return count(w.resolved) > max(own, other, own+other-count(w.fork))
}
