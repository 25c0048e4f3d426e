package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const planSubject = "chore: Record the state of the plan"

// A homecoming is how the user's checkout is to follow the run.
type homecoming struct {
	follows bool
	// target is the user's own branch, if that is to move forward. The run's commits go to
	// another meanwhile, since no branch may move under a checkout.
	target string
	// mayJump means that the checkout may leave commits behind, which another branch or the remote has.
	mayJump bool
	// ownFiles and goneFiles are the user's changes to tracked files in .ralph at the start,
	// which go in with the first feature.
	ownFiles  []folder.File
	goneFiles []string
}

func (r *run) workspaceName() string {
	if r.home.follows {
		return config.WorkspaceMount
	}
	return config.WorkspaceCopy
}

// whyCopy returns why the checkout is to be left alone, or "".
func (r *run) whyCopy() string {
	engine, isDocker := r.engine.(docker)
	switch c := r.Config; {
	case c.Workspace == config.WorkspaceCopy:
		return "the workspace is set to copy"
	case c.Workspace == config.WorkspaceMount:
		return ""
	case c.Parallel > 1:
		return "--parallel leaves your checkout alone"
	case r.hasManualAgent():
		return ""
	case c.Engine == config.EngineKubernetes || isDocker && engine.IsRemote():
		return "a remote engine leaves your checkout alone"
	default:
		return ""
	}
}

// chooseWorkspace leaves an engine that does not answer for later, since there may
// be nothing to do.
func (r *run) chooseWorkspace() error {
	if r.Config.Engine == config.EngineDocker {
		_ = r.connect()
	}
	why := r.whyCopy()
	r.home.follows = why == ""
	if r.hasManualAgent() && (why != "" || r.Config.Parallel > 1) {
		return problem.Usage("the manual agent works in your checkout, but %s", cmp.Or(why, "--parallel needs one for each box")).
			WithFix("choose another agent, or leave out --parallel and --workspace")
	}
	return nil
}

// checkClean refuses a start from which the checkout could not be expected to follow.
func (r *run) checkClean() error {
	if !r.home.follows {
		return nil
	}
	if err := r.Repo.CheckAtRest(); err != nil || len(r.survey.Dirty) == 0 {
		return err
	}
	dirty := text.Line(text.List(r.survey.Dirty), 400)
	if r.checkout.Commit == "" { // and so no stash
		return problem.Usage("the branch has no commit yet, and a run builds only on what is committed: %s", dirty).
			WithFix("ignore those that are private in .gitignore, then run `git add -A && git commit -m 'First commit'`")
	}
	return problem.Usage("the working tree has uncommitted changes, which a run would not see: %s", dirty).
		WithFix("commit them, ignore them in .gitignore, or set them aside with `git stash -u -- . ':!%s'`; "+
			"or pass --workspace copy, which builds on the last commit and leaves your checkout alone", hostfiles.Folder)
}

// noteOwnFiles takes the tracked files in .ralph as they are now. Later changes stay the user's.
func (r *run) noteOwnFiles() {
	if !r.home.follows || r.head.Commit != r.checkout.Commit {
		return
	}
	names := slices.DeleteFunc(slices.Clone(r.survey.Tracked), func(name string) bool {
		return !r.survey.Rules.IsReserved(name) || name == r.Config.LogFile || r.files.Holds(name)
	})
	r.home.ownFiles, r.home.goneFiles = r.files.ForCommit(names)
}

// commitPlan commits what a tracked plan or progress file has gained since the last
// feature, such as a block. So the branch alone says how the plan stands.
func (r *run) commitPlan() error {
	if r.branchName() == "" {
		return nil
	}
	var files []folder.File
	for _, held := range r.custody.Held() {
		if !held.Away {
			files = append(files, held.File)
		}
	}
	if len(files) == 0 {
		return nil
	}
	tree, err := r.Repo.Overlay(r.lasting, r.head.Commit, files, nil)
	if err != nil {
		return err
	}
	if changed, err := r.Repo.Changed(r.lasting, r.head.Commit, tree); err != nil || len(changed) == 0 {
		return err
	}
	r.Repo.EnsureIdentity(r.lasting)
	commit, err := r.Repo.Commit(r.lasting, tree, r.head.Commit, planSubject+"\n")
	if err != nil {
		return err
	}
	if err := r.advance(func() error { return r.Repo.Advance(r.lasting, r.head.Branch, r.head.Commit, commit) }); err != nil {
		return err
	}
	r.head.Commit = commit
	return nil
}

// comeHome brings the checkout to the run's last commit, or says why it stays as it is.
func (r *run) comeHome() error {
	now, err := r.Repo.HeadIfAny(r.lasting)
	if err != nil {
		return err
	}
	to := repo.Head{Branch: r.branchName(), Commit: r.head.Commit}
	if now != to {
		if err := r.moveCheckout(now, to); err != nil {
			return err
		}
	}
	for _, name := range []string{r.Config.Plan, r.Config.Progress} {
		if r.files.Holds(name) {
			err = cmp.Or(err, r.files.Release(name))
		}
	}
	if r.head.Branch != to.Branch && r.custody.Record().StandsFor != "" && !r.Repo.IsCheckedOut(r.lasting, r.head.Branch) {
		_ = r.Repo.DropBranch(r.lasting, r.head) // one too many does no harm
	}
	r.checkout, r.home.target, r.head.Branch = to, to.Branch, ""
	r.Repo.RefreshIndex(r.lasting)
	return cmp.Or(err, r.ledger.SetBranch(""), r.updateRecord(func(record *state.PlanBranch) {
		record.Branch, record.Tip, record.Checkout = to.Branch, to.Commit, to.Branch
		record.StandsFor, record.From = "", ""
	}))
}

func (r *run) moveCheckout(now, to repo.Head) error {
	switch {
	case now.Branch != r.checkout.Branch:
		return fmt.Errorf("you have switched to %s", cmp.Or(now.Branch, "a detached HEAD"))
	case r.Repo.CheckAtRest() != nil:
		return r.Repo.CheckAtRest()
	case r.home.mayJump && now == r.checkout:
	case !r.Repo.Reaches(r.lasting, to.Commit, now.Commit):
		return fmt.Errorf("%s has commits that the run's branch lacks", cmp.Or(now.Branch, "HEAD"))
	case !r.Repo.Reaches(r.lasting, now.Commit, r.checkout.Commit):
		return fmt.Errorf("you have taken commits off %s that the run's branch still has", cmp.Or(now.Branch, "HEAD"))
	}
	for _, name := range []string{r.Config.Plan, r.Config.Progress} {
		if !r.files.Holds(name) {
			continue
		}
		if err := r.files.TakeEdits(name); err != nil {
			return err
		}
	}
	isInPlace, err := r.layOutPersonsWork()
	if err != nil {
		return err
	}
	return r.Repo.Follow(r.lasting, now, to, func(name string) bool {
		if !r.files.IsReserved(name) {
			return isInPlace
		}
		return r.files.Holds(name) || r.Repo.IsChanged(r.lasting, now.Commit, name)
	})
}

// finishBranch follows every ending. It returns the command that brings the work into the
// checkout, if that lacks it.
func (r *run) finishBranch() (merge string) {
	if err := r.commitPlan(); err != nil {
		r.noticef(event.Warning, "The plan's last changes wait for the next run's commits: %v", err)
	}
	if err := r.updateRecord(func(record *state.PlanBranch) { record.Tip = r.head.Commit }); err != nil {
		r.noticef(event.Warning, "%v", err)
	}
	if r.branchName() == "" {
		return ""
	}
	var whyAway error
	if r.home.follows {
		if whyAway = r.comeHome(); whyAway == nil {
			r.settleCheckout()
			return ""
		}
	}
	now, _ := r.Repo.HeadIfAny(r.lasting)
	if r.head.Branch == "" || r.Repo.Reaches(r.lasting, now.Commit, r.head.Commit) {
		return ""
	}
	if whyAway != nil {
		r.noticef(event.Warning, "Your checkout stays as it is, since %v", whyAway)
	}
	if name := r.Config.Plan; r.files.Holds(name) && r.Repo.IsChanged(r.lasting, now.Commit, name) {
		r.noticef(event.Info, "The run goes by your uncommitted edits of %[1]s, so `git stash -- %[1]s` before you merge its branch", name)
	}
	return "git merge --no-overwrite-ignore " + gate.Quote(r.head.Branch) // since git takes ignored files for expendable
}

// settleCheckout is for a checkout that has come home. A person's rejected work leaves it,
// and with ROLLBACK_ON_FAILURE=false the failed attempt enters it.
func (r *run) settleCheckout() {
	if _, err := r.layOutPersonsWork(); err != nil {
		r.noticef(event.Warning, "Your last attempt is still in the working tree: %v", err)
	}
	if r.failed == nil {
		return
	}
	conflicts, err := r.Repo.Apply(r.lasting, r.failed.Commit+"^", r.failed.Commit, func(name string) bool {
		return r.files.IsReserved(name) || r.protected.Protects(name)
	})
	if err != nil || len(conflicts) > 0 {
		r.noticef(event.Warning, "Some of the failed attempt is only in %s: %s", r.failed.Ref, cmp.Or(text.List(conflicts), fmt.Sprint(err)))
		return
	}
	r.ending.Message = "the attempt failed and is left in the working tree, since ROLLBACK_ON_FAILURE is false"
	r.ending.Fix = "mend and commit it, or remove it, then run again"
}
