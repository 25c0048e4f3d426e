package planstore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// afterARun returns a project on main whose untracked plan has two done features. A run has built them on the branch
// "work", in the files "one" and "two".
func afterARun(t *testing.T) Project {
	t.Helper()
	dir := NewRepo(t, Files{".gitignore": "prd.json\n"})
	Files{"prd.json": `{"features": [
		{"id": "1", "description": "one", "passes": true},
		{"id": "2", "description": "two", "passes": true}]}`}.Write(t, dir)
	r, err := repo.Open(t.Context(), dir)
	Must(t, err)
	project := state.ForProject(folder.Dir(t.TempDir()), dir)
	Must(t, state.Make(project.Dir))
	l, err := ledger.Open(project.Ledger())
	Must(t, err)
	t.Cleanup(func() { l.Close() })

	Sh(t, dir, "git switch -qc work")
	var tip string
	for i, name := range []string{"one", "two"} {
		const build = "echo %[1]s > %[1]s; git add -A; git commit -qm 'feat: %[1]s'; git rev-parse HEAD"
		tip = Sh(t, dir, fmt.Sprintf(build, name))
		built := ledger.Built{Feature: fmt.Sprint(i + 1), Description: name, Subject: "feat: " + name, Commit: tip}
		Must(t, l.AddBuilt("prd.json", built))
	}
	Sh(t, dir, "git switch -q main")
	Must(t, l.ClearFresh("prd.json"))
	Must(t, project.SetPlanBranch("prd.json", state.PlanBranch{Branch: "work", Tip: tip}))
	layout := hostfiles.Layout{Project: r.Dir, Plan: "prd.json", Progress: "progress.txt"}
	return Project{Repo: r, State: project, Ledger: l, Layout: layout}
}

func idsOf(built []ledger.Built) string {
	var ids []string
	for _, b := range built {
		ids = append(ids, b.Feature)
	}
	return strings.Join(ids, " ")
}

func TestFindWork(t *testing.T) {
	const ownCommit = "echo x > mine; git add -A; git commit -qm mine; "
	const deleteBranch = "; git branch -qD work"
	for name, c := range map[string]struct {
		user        string // what the user does after the run
		head        string // a revision
		continued   string // the branch that the next run may add to
		foundOn     string
		lost, stale string
	}{
		"not merged": {user: "true", head: "work", continued: "work", foundOn: "work"},
		"merged":     {user: "git merge -q work", head: "main"},
		"rebased":    {user: ownCommit + "git cherry-pick main..work" + deleteBranch, head: "main"},
		"squashed":   {user: ownCommit + "git merge -q --squash work; git commit -qm all" + deleteBranch, head: "main"},
		"renamed":    {user: "git branch -m work new", head: "new", continued: "new", foundOn: "new"},
		"taken into a branch of the user's": {
			user: "git switch -qc theirs work; " + ownCommit + "git switch -q main" + deleteBranch,
			head: "theirs^", foundOn: "theirs",
		},
		"deleted":                 {user: "true" + deleteBranch, head: "main", lost: "1 2"},
		"half merged and deleted": {user: "git merge -q work^" + deleteBranch, head: "main", lost: "2"},
		"deleted and reopened": {
			user: "sed s/true/false/ prd.json > new; mv new prd.json" + deleteBranch,
			head: "main", stale: "2 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := afterARun(t)
			dir := string(p.Repo.Dir)
			Sh(t, dir, c.user)
			w, err := p.FindWork(t.Context())
			Must(t, err)
			Equal(t, "head", w.Head, repo.Head{Branch: c.continued, Commit: Sh(t, dir, "git rev-parse "+c.head)})
			Equal(t, "found on", w.FoundOn, c.foundOn)
			Equal(t, "lost", idsOf(w.Lost), c.lost)
			Equal(t, "stale", idsOf(w.Stale), c.stale)
		})
	}
}

func TestLostWorkComesWithTheCommandToGetItBack(t *testing.T) {
	p := afterARun(t)
	dir := string(p.Repo.Dir)
	Sh(t, dir, "git branch -f work main")
	w, err := p.FindWork(t.Context())
	Must(t, err)
	_, rest, _ := strings.Cut(p.ExplainLost(t.Context(), w).Fix, "`")
	command, _, _ := strings.Cut(rest, "`")

	Sh(t, dir, command)
	w, err = p.FindWork(t.Context())
	Must(t, err)
	Equal(t, "lost", idsOf(w.Lost), "")
	Equal(t, "the branch", w.Head.Branch, "work-restored")
}
