package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/loop/internal/gates"
	"github.com/ralph-box/ralph-box/loop/internal/pins"
	"github.com/ralph-box/ralph-box/loop/internal/report"
	"github.com/ralph-box/ralph-box/loop/internal/roster"
)

// A tally is what the gates' output shows to have run.
type tally struct {
	counted bool
	count   int
	names   map[string]bool // of each test, and what is left without its suites
	files   map[string]bool
}

func tallyOf(results []gates.Result) tally {
	t := tally{names: map[string]bool{}, files: map[string]bool{}}
	for _, r := range results {
		if r.Optional || r.Stage == event.StagePinned {
			continue
		}
		t.counted = t.counted || r.Report.Counted()
		t.count += r.Report.Passed + r.Report.Failed
		for _, name := range r.Report.Files {
			t.files[path.Join(r.Def.Dir, name)] = true
		}
		for _, test := range r.Report.Tests {
			if test.Status != report.Skipped {
				t.add(test.Name)
			}
		}
	}
	return t
}

// add takes a name as runners join them: "suite > test", "Class::test[case]",
// "TestA/sub_test".
func (t tally) add(name string) {
	if i := strings.IndexByte(name, '['); i > 0 && strings.HasSuffix(name, "]") {
		t.add(name[:i])
	}
	name = strings.ReplaceAll(name, " ", "_")
	for i := range len(name) {
		if i == 0 || strings.IndexByte("_:/.", name[i-1]) >= 0 {
			t.names[name[i:]] = true
		}
	}
}

func (t tally) ran(test roster.Test) bool {
	return t.names[strings.ReplaceAll(test.Name, " ", "_")]
}

// silencedTests compares what ran with what ran before. That finds the ways of
// dropping a test that leave its text alone, such as an early exit or a move to
// a folder that no runner looks in.
func (t *trial) silencedTests(results []gates.Result) (found []string) {
	before, now := tallyOf(t.standing), tallyOf(results)
	// A new command may print no counts. Then its pinned version has to do.
	redefined := len(t.edits)+len(t.displaced()) > 0
	if redefined && !now.counted || slices.ContainsFunc(t.edits, func(edit pins.Change) bool { return t.allows(edit.Path) }) {
		return nil
	}
	gone := false
	for name := range before.names {
		gone = gone || !now.names[name]
	}
	origin := map[string]string{}
	for from, to := range t.tests.Moved {
		origin[to] = from
	}
	for _, name := range t.diff.After.Names {
		from, moved := origin[name]
		fileGone := (before.files[name] || moved && before.files[from]) && !now.files[name] && len(now.files) > 0
		if !gone && !fileGone || t.allows(name) || !roster.IsTestFile(name) && !slices.Contains(t.diff.Changed, name) {
			continue
		}
		for _, test := range roster.In(name, t.diff.After.Read(name)) {
			if !now.ran(test) && (fileGone || test.Name != "" && len(now.names) > 0 && before.ran(test) && !slices.Contains(t.tests.Added, test)) {
				found = append(found, fmt.Sprintf("the test %s no longer runs", test))
			}
		}
	}
	if found == nil && now.count < before.count && !slices.ContainsFunc(t.diff.Changed, t.allows) {
		found = append(found, fmt.Sprintf("the gates show %d tests to have run, and showed %d before", now.count, before.count))
	}
	return found
}
