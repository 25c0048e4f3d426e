package attempts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// save commits what a script changes under refs/ralph/, and leaves the checkout as it was.
func save(t *testing.T, dir, name, script string) {
	t.Helper()
	Sh(t, dir, script+"; git add -A; git commit -qm saved")
	Sh(t, dir, "git update-ref refs/ralph/"+name+" HEAD; git reset -q --hard HEAD^")
}

func list(t *testing.T, dir string, project state.Project) (*repo.Repo, []Attempt) {
	t.Helper()
	r, err := repo.Open(t.Context(), dir)
	Must(t, err)
	all, err := List(t.Context(), r, project, func(warning string) { t.Error(warning) })
	Must(t, err)
	return r, all
}

func TestListAddsWhatTheLedgerKnows(t *testing.T) {
	dir := NewRepo(t, nil)
	for _, name := range []string{"rejected", "unfinished", "unknown"} {
		save(t, dir, name, "touch "+name)
	}
	project := state.ForProject(folder.Dir(t.TempDir()), dir)
	Must(t, state.Make(project.Dir))
	l, err := ledger.Open(project.Ledger())
	Must(t, err)
	defer l.Close()
	for i, payload := range []event.Payload{
		event.WorkSaved{Ref: "refs/ralph/rejected", Why: event.SaveRejected},
		event.IterationRejected{Ref: "refs/ralph/rejected", Cause: "the gates failed"},
		event.WorkSaved{Ref: "refs/ralph/unfinished", Why: event.SaveUnfinished},
		event.RunFinished{Ending: event.Ending{Message: "stopped"}},
	} {
		Must(t, l.Record(event.Event{Time: time.Unix(int64(1000+i), 0), Run: "run", Feature: "7", Payload: payload}))
	}

	_, all := list(t, dir, project)
	var got strings.Builder
	for _, a := range all {
		fmt.Fprintf(&got, "%v %q %q\n", a.Files, a.Feature, a.Cause)
	}
	Equal(t, "attempts", got.String(), `[unknown] "" ""
[unfinished] "7" "stopped"
[rejected] "7" "the gates failed"
`)
}

func TestFind(t *testing.T) {
	all := []Attempt{
		{Saved: repo.Saved{Ref: "refs/ralph/run/1", Commit: "abcd11"}},
		{Saved: repo.Saved{Ref: "refs/ralph/run/2", Commit: "abcd22"}},
		{Saved: repo.Saved{Ref: "refs/ralph/run/3", Commit: "abcd22"}},
	}
	for id, want := range map[string]string{
		"refs/ralph/run/1": "abcd11",
		"run/2":            "abcd22",
		"abcd2":            "abcd22",
		"abcd":             "more than one attempt starts with abcd",
		"abc":              `there is no attempt "abc"`,
	} {
		found, err := Find(all, id)
		got := found.Commit
		if err != nil {
			got = err.Error()
		}
		Equal(t, id, got, want)
	}
}

func TestRestoreIsWholeOrNothing(t *testing.T) {
	for name, c := range map[string]struct{ user, refusal, status string }{
		"onto its parent":     {"true", "", " M old\n?? new"},
		"onto a later commit": {"touch other; git add -A; git commit -qm later", "", " M old\n?? new"},
		"over an edit":        {"echo user > old", "in the way of old", " M old"},
		"over a new file":     {"echo user > new", "in the way of new", "?? new"},
		"with a conflict":     {"echo user > old; git commit -qam later", "conflicts with later commits in old", ""},
		"into the hooks":      {"git config core.hooksPath new", "your own tools would run", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := NewRepo(t, Files{"old": "start\n"})
			save(t, dir, "attempt", "echo agent > old; echo agent > new")
			Sh(t, dir, c.user)
			r, all := list(t, dir, state.ForProject(folder.Dir(t.TempDir()), dir))
			_, err := Restore(t.Context(), r, all[0])
			if c.refusal == "" {
				Must(t, err)
			} else {
				Contains(t, fmt.Sprint(err), c.refusal)
				Lacks(t, Sh(t, dir, "cat *"), "agent")
			}
			Equal(t, "status", Sh(t, dir, "git status --porcelain"), c.status)
		})
	}
}
