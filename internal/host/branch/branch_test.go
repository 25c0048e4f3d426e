package branch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/test/commandtest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const twoFeatures = `{"features": [
  {"id": "a", "description": "First", "passes": false},
  {"id": "b", "description": "Second", "passes": false}
]}`

// A fixture is a run that has begun on the user's branch "work", with a plan that git does not track.
type fixture struct {
	*commandtest.Project
	t      *testing.T
	cmd    *command.Command
	plan   *planstore.Active
	branch *Branch
}

func begin(t *testing.T) *fixture {
	t.Helper()
	p := commandtest.New(t, Files{".gitignore": ".ralph/\n", ".ralph/prd.json": twoFeatures})
	p.Sh("git switch -qc work")
	f := &fixture{Project: p, t: t, cmd: p.Start()}
	var err error
	f.plan, err = planstore.Activate(f.cmd, "")
	Must(t, err)
	f.branch = New(NewPosition(f.cmd), f.plan)
	f.branch.Follows = true
	Must(t, command.InOrder(f.branch.Find, f.branch.HoldPlan))
	Must(t, f.branch.Begin(repo.Survey{}))
	return f
}

// commitNext writes the commit of the plan's next feature, and does not land it.
func (f *fixture) commitNext() Commit {
	f.t.Helper()
	p, err := f.plan.Read()
	Must(f.t, err)
	feature, _ := p.Next()
	tree := f.TreeWith("git read-tree -u --reset " + f.branch.Head.Commit + "; echo done > " + feature.ID + ".txt")
	commit, err := f.branch.Commit(Work{Entry: progress.Entry{Feature: feature}, Tree: tree, Attempts: 1})
	Must(f.t, err)
	return commit
}

func (f *fixture) landNext() {
	f.t.Helper()
	Must(f.t, f.branch.Land(f.cmd, f.commitNext()))
}

func (f *fixture) finish() Result {
	f.t.Helper()
	result, err := NewHomecoming(f.branch).Finish()
	Must(f.t, err)
	return result
}

func (f *fixture) branches() string {
	return strings.ReplaceAll(f.Sh("git branch --format='%(refname:short)=%(subject)'"), "\n", ", ")
}

func (f *fixture) doneMarks() int {
	return strings.Count(f.Sh("cat .ralph/prd.json"), `"passes": true`)
}

func TestCheckedOutBranchMovesOnlyWhenTheRunComesHome(t *testing.T) {
	f := begin(t)
	f.landNext()
	Equal(t, "during the run", f.branches(), "main=start, ralph/work=feat: First, work=start")
	Equal(t, "marks", f.doneMarks(), 1)

	Equal(t, "result", f.finish(), Result{IsHome: true})
	Equal(t, "after it", f.branches(), "main=start, work=feat: First")
	Equal(t, "the checkout", f.Sh("cat a.txt; git status --porcelain"), "done")
}

func TestBranchThatTheUserMovesIsLeftToThem(t *testing.T) {
	f := begin(t)
	f.landNext()
	f.Sh("git branch -f ralph/work $(git commit-tree -m theirs -p ralph/work ralph/work^{tree})")
	f.landNext()
	Equal(t, "the user's version", f.Sh("git log -1 --format=%s ralph/work"), "theirs")
	Equal(t, "the run's", f.Sh("git log --format=%s "+f.branch.Head.Branch), "feat: Second\nfeat: First\nstart")
	Equal(t, "why", commandtest.All[event.BranchCreated](f.Project)[0].Why, "ralph/work was moved during the run")
}

func TestCheckoutWithCommitsOfItsOwnStays(t *testing.T) {
	f := begin(t)
	f.landNext()
	f.Sh("git commit -q --allow-empty -m mine")
	Equal(t, "result", f.finish(), Result{Merge: "git merge --no-overwrite-ignore ralph/work"})
	Equal(t, "branches", f.branches(), "main=start, ralph/work=feat: First, work=mine")
	Contains(t, f.Notices(), "work has commits that the run's branch lacks")
}

// A kill may come after any step of a landing. Recovery must then do the rest, and nothing twice.
func TestRecoveryFinishesALandingFromAnyStep(t *testing.T) {
	for done := range 5 {
		f := begin(t)
		commit := f.commitNext()
		Must(t, f.branch.create(f.cmd, "ralph/work", ""))
		Must(t, f.cmd.Ledger.RecordIntent(commit.intent))
		cut := landing{cmd: f.cmd, plan: f.plan, intent: commit.intent}
		move := func() error { return f.cmd.Repo.Advance(t.Context(), "ralph/work", f.branch.Head.Commit, commit.ID) }
		steps := []func() error{move, cut.markInPlan, cut.appendProgress, cut.recordEvent}
		Must(t, command.InOrder(steps[:done]...))

		next := f.Start()
		crash, err := Recover(next)
		Must(t, err)
		Equal(t, "the crashed run's plan", crash.Plan, ".ralph/prd.json")
		Equal(t, "branch", f.Sh("git rev-parse ralph/work"), commit.ID)
		Equal(t, "marks", f.doneMarks(), 1)
		Equal(t, "progress entries", f.Sh("grep -c ACCEPTED .ralph/progress.txt"), "1")
		accepted, err := next.Ledger.All(event.IterationAccepted{})
		Must(t, err)
		Equal(t, "events", len(accepted), 1)
		crash, err = Recover(next)
		Must(t, err)
		Equal(t, "a second recovery", crash, Crash{})
	}
}

func TestRecoveryFinishesADropFromAnyStep(t *testing.T) {
	for done := range 3 {
		f := begin(t)
		start := f.branch.Head.Commit
		built := f.commitNext()
		Must(t, f.branch.Land(f.cmd, built))
		mailbox := control.MailboxOf(f.cmd.State)
		Must(t, mailbox.AskDrop(f.plan.Files.Plan, built.Feature()))
		revert, err := f.branch.Commit(Work{
			Entry: progress.Entry{Feature: plan.DropOf(built.Feature())},
			Tree:  f.Sh("git rev-parse " + start + "^{tree}"),
			Drop:  &planstore.Drop{Feature: built.Feature(), Commits: []string{built.ID}},
		})
		Must(t, err)
		Must(t, f.cmd.Ledger.RecordIntent(revert.intent))
		cut := landing{cmd: f.cmd, plan: f.plan, intent: revert.intent}
		move := func() error { return f.cmd.Repo.Advance(t.Context(), "ralph/work", built.ID, revert.ID) }
		Must(t, command.InOrder([]func() error{move, cut.markInPlan}[:done]...))

		_, err = Recover(f.Start())
		Must(t, err)
		Equal(t, "branch", f.Sh("git rev-parse ralph/work"), revert.ID)
		p, err := f.plan.Read()
		Must(t, err)
		Equal(t, "the plan", p.Counts(), plan.Counts{Total: 2, Skipped: 1})
		Equal(t, "drops that wait", len(mailbox.Drops(f.plan.Files.Plan, p)), 0)
	}
}

func TestTreeCheckRefusesWhatMayNotBeCommitted(t *testing.T) {
	f := begin(t)
	f.cmd.Secrets.Add("made-up-token-0123456789")
	survey, err := f.cmd.Repo.Survey(t.Context(), f.branch.Head.Commit, f.cmd.Files.Reserved())
	Must(t, err)
	check := TreeCheck{Cmd: f.cmd, Survey: &survey}
	admit := func(change string) error {
		_, err := check.Admit(f.branch.Head.Commit, f.TreeWith(change), EmptyPack())
		return err
	}
	Must(t, admit("echo fine > a.txt"))
	for change, want := range map[string]string{
		"true":                                  "nothing has changed",
		"echo made-up-token-0123456789 > a.txt": "the value of a secret is in a.txt",
		"mkdir .husky; echo x > .husky/pre-commit": ".husky/pre-commit is protected",
	} {
		refusal, _ := errors.AsType[repo.Refusal](admit(change))
		Contains(t, string(refusal), want)
	}
}

func TestOnlyTheLastSnapshotOutlastsALostBox(t *testing.T) {
	f := begin(t)
	saver := NewSaver(f.cmd, f.branch.Position)
	saver.Base = f.branch.Head.Commit
	saver.BeginIteration(3, plan.Feature{ID: "a"})
	for _, content := range []string{"early", "late"} {
		tree := f.TreeWith("echo " + content + " > a.txt")
		Must(t, saver.Save(link.SaveRequest{Tree: tree, Why: event.SaveSnapshot}, EmptyPack()))
	}
	Must(t, saver.KeepSnapshot())
	ref := "refs/ralph/" + f.cmd.ID + "/3-a-unfinished"
	Equal(t, "saved refs", f.Sh("git for-each-ref --format='%(refname)' refs/ralph"), ref)
	Equal(t, "the iteration's attempt", saver.Attempt().Ref, ref)
	Equal(t, "content", f.Sh("git show "+ref+":a.txt"), "late")
}

func TestPackReadsTheSameTwiceWhateverItsSize(t *testing.T) {
	project := commandtest.New(t, nil).Start().State
	for _, size := range []int{0, maxInMemory - 1, maxInMemory, 3 * maxInMemory} {
		content := bytes.Repeat([]byte("abc"), size)[:size]
		pack, err := ReadPack(bytes.NewReader(content), project)
		Must(t, err)
		for range 2 {
			got, err := io.ReadAll(pack)
			Must(t, err)
			Equal(t, fmt.Sprint("a pack of ", size, " bytes is whole"), bytes.Equal(got, content), true)
			pack.rewind()
		}
		pack.Close()
	}
}
