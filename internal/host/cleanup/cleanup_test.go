package cleanup

import (
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// usedProject returns a project with one run more than is kept. Each run has left a log, evidence, a backup and saved
// work. The project has no id, so cleaning it reaches no engine.
func usedProject(t *testing.T) (Options, *ledger.Ledger) {
	t.Helper()
	t.Parallel()
	dir := NewRepo(t, nil)
	r, err := repo.Open(t.Context(), dir)
	Must(t, err)
	root := folder.Dir(t.TempDir())
	project := state.ForProject(root, dir)
	files := Files{"workspaces/1/history.json": "{}", "workspaces/1/checkout/file": "work"}
	files.Write(t, string(project.Dir))
	l, err := ledger.Open(project.Ledger())
	Must(t, err)
	t.Cleanup(func() { l.Close() })
	for n := range keptRuns + 1 {
		run := fmt.Sprint("run", n)
		ref := "refs/ralph/" + run
		Sh(t, dir, "git update-ref "+ref+" HEAD")
		Must(t, l.Record(event.Event{Run: run, Payload: event.RunStarted{}}))
		Must(t, l.Record(event.Event{Run: run, Payload: event.WorkSaved{Ref: ref}}))
		for _, kind := range []string{"logs", "runs", "displaced"} {
			Files{kind + "/" + run + "/file": "x"}.Write(t, string(project.Dir))
		}
	}
	return Options{Repo: r, StateRoot: root, State: project}, l
}

func clean(t *testing.T, o Options) *Report {
	t.Helper()
	report, err := Clean(t.Context(), o)
	Must(t, err)
	return report
}

// remains lists the refs and the files of the project's state.
func remains(t *testing.T, o Options) string {
	t.Helper()
	refs := Sh(t, string(o.Repo.Dir), "git for-each-ref --format='%(refname)'")
	return refs + "\n" + Sh(t, string(o.State.Dir), "find . -name file | sort")
}

func TestOldRunsGoAndTheirSavedWorkStays(t *testing.T) {
	o, l := usedProject(t)
	Equal(t, "removed runs", fmt.Sprint(clean(t, o).Runs), "[run0]")
	Lacks(t, remains(t, o), "logs/run0", "runs/run0", "checkout/file")
	Contains(t, remains(t, o), "logs/run1", "runs/run1", "refs/ralph/run0", "displaced/run0")
	runs, err := l.Runs()
	Must(t, err)
	Equal(t, "runs in the ledger", len(runs), keptRuns)
}

func TestSavedWorkGoesOnlyIfItIsOldAndOurs(t *testing.T) {
	o, _ := usedProject(t)
	Sh(t, string(o.Repo.Dir), "git update-ref refs/ralph/another-worktree HEAD")
	o.SavedWork = true
	clean(t, o)
	Lacks(t, remains(t, o), "refs/ralph/run0", "displaced/run0")
	Contains(t, remains(t, o), "refs/ralph/run1", "displaced/run1", "refs/ralph/another-worktree")
}

func TestADryRunReportsTheSameAndRemovesNothing(t *testing.T) {
	o, _ := usedProject(t)
	before := remains(t, o)
	o.SavedWork = true
	o.DryRun = true
	planned := clean(t, o)
	Equal(t, "what remains", remains(t, o), before)

	o.DryRun = false
	planned.DryRun = false
	Equal(t, "the report", fmt.Sprint(clean(t, o)), fmt.Sprint(planned))
}

func TestWhatIsStillNeededStays(t *testing.T) {
	o, l := usedProject(t)
	Must(t, l.Begin(ledger.OpenRun{}))
	_, err := l.AddVerdict(ledger.Verdict{Run: "run0"}, nil)
	Must(t, err)
	Contains(t, fmt.Sprint(clean(t, o).Left), "workspaces")
	Contains(t, remains(t, o), "checkout/file", "runs/run0")
}

func TestNothingGoesWhileABoxIsAtWork(t *testing.T) {
	o, _ := usedProject(t)
	before := remains(t, o)
	w, err := o.State.TakeWorkspace()
	Must(t, err)
	defer w.Release()
	_, err = Clean(t.Context(), o)
	Contains(t, fmt.Sprint(err), "another command has a box")
	Equal(t, "what remains", remains(t, o), before)
}
