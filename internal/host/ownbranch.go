package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/repo"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// A run in copies never moves a branch that is checked out. Since the checkout does
// not show where the last one got to, the state folder has its branch for each plan.
const branchesFile = "branches.json"

func (r *run) lastBranches() map[string]string {
	byPlan := map[string]string{}
	if file, err := r.State.Read(branchesFile); err == nil {
		_ = json.Unmarshal(file.Data, &byPlan)
	}
	return byPlan
}

func (r *run) rememberBranch() error {
	byPlan := r.lastBranches()
	byPlan[r.Config.Plan] = r.head.Branch
	data, _ := json.Marshal(byPlan)
	return r.State.Write(folder.File{Name: branchesFile, Data: data})
}

// findOwnBranch starts from HEAD, unless there is a branch to continue.
func (r *run) findOwnBranch() (err error) {
	if r.checkout, err = r.Repo.HeadIfAny(r.stopping); err != nil {
		return err
	}
	if r.checkout.Commit == "" {
		return problem.Usage("the branch has no commit, so there is nothing to copy").WithFix("make one: git add -A && git commit --allow-empty -m 'First commit'")
	}
	r.head = repo.Head{Commit: r.checkout.Commit}
	named := r.Config.BranchName
	branch := named
	if named == "" && (r.Task == "" || r.Config.Plan == r.recoveredPlan) {
		branch = r.lastBranches()[r.Config.Plan]
	}
	tip := ""
	if branch != "" && !r.isProtected(branch) {
		tip = r.Repo.Tip(r.stopping, branch)
	}
	isReserved := worktree.Rules{Reserved: r.files.Reserved()}.IsReserved
	switch {
	case tip == "":
	case named != "" && r.Repo.IsCheckedOut(r.stopping, named):
		return errCheckedOutBranch(named)
	case named != "" || tip == r.head.Commit:
		r.head = repo.Head{Branch: branch, Commit: tip}
	case !r.Repo.Absorbs(r.stopping, r.head.Commit, tip, isReserved):
		r.head = repo.Head{Branch: branch, Commit: tip}
		r.noticef(event.Info, "Continuing %s, at %s, since HEAD lacks its work; --branch-name NEW starts from HEAD", branch, git.Short(tip))
	}
	return nil
}

func errCheckedOutBranch(name string) error {
	return problem.Usage("the branch %s is checked out, and a run in a copy leaves your checkout alone", name).
		WithFix("leave it with `git switch --detach`, or name another with --branch-name")
}

// setOwnBranch is Switch for a run that has no checkout. The branch only gains by it.
func (r *run) setOwnBranch(to repo.Head) (err error) {
	switch was := r.Repo.Tip(r.lasting, to.Branch); {
	case to.Branch == "" || was == to.Commit:
		return nil
	case r.Repo.IsCheckedOut(r.lasting, to.Branch):
		return errCheckedOutBranch(to.Branch)
	default:
		return r.Repo.Advance(r.lasting, to.Branch, was, to.Commit)
	}
}

// keepOwnBranch goes on beside a branch that the user has moved or checked out.
func (r *run) keepOwnBranch() error {
	switch branch := r.head.Branch; {
	case r.Repo.Tip(r.lasting, branch) != r.head.Commit:
		return r.startBranch(branch, r.head, branch+" was moved during the run")
	case r.Repo.IsCheckedOut(r.lasting, branch):
		return r.startBranch(branch, r.head, branch+" is checked out")
	default:
		return nil
	}
}

// holdTracked takes the plan and the progress file out of the checkout's way if the
// run's commits have them: marks there would be committed by the user, without the work.
func (r *run) holdTracked() error {
	for _, name := range []string{r.Config.Plan, r.Config.Progress} {
		if filepath.IsAbs(name) {
			continue
		}
		file, err := r.Repo.ReadAt(r.stopping, r.head.Commit, name)
		if err == nil && file.Data != nil && name == r.Config.Plan && r.delivery.tips == nil {
			file.Data, err = r.withUsersEdits(file.Data)
		}
		if err != nil {
			return err
		}
		if file.Data != nil {
			r.files.Held = append(r.files.Held, file)
		}
	}
	return nil
}

// withUsersEdits returns the branch's plan, unless the user has edited the
// checkout's since the two parted. Then it is theirs, with the branch's features done.
func (r *run) withUsersEdits(branches []byte) ([]byte, error) {
	name := r.Config.Plan
	users, err := owned.Read(r.Repo.Dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return branches, nil
	}
	if err != nil {
		return nil, owned.Unreadable(name, err)
	}
	common, err := r.Repo.ReadAt(r.stopping, cmp.Or(r.Repo.MergeBase(r.stopping, r.checkout.Commit, r.head.Commit), r.head.Commit), name)
	if err != nil || bytes.Equal(common.Data, users.Data) {
		return branches, err
	}
	edited, editedErr := plan.Parse(name, users.Data)
	built, builtErr := plan.Parse(name, branches)
	if editedErr != nil || builtErr != nil { // the run says what is wrong with the user's
		return users.Data, nil
	}
	before, _ := plan.Parse(name, common.Data)
	for _, f := range built.Features {
		if now, found := edited.Find(f); found && f.Done && !now.Done && !wasDone(before, f) {
			if edited, err = edited.MarkDone(now, f.IterationsTaken); err != nil {
				return nil, err
			}
		}
	}
	return edited.Bytes(), nil
}

// wasDone tells a feature that the user has reopened from one that the branch has built.
func wasDone(p *plan.Plan, f plan.Feature) bool {
	if p == nil {
		return false
	}
	then, found := p.Find(f)
	return found && then.Done
}

// keepUncommitted is for the end of a run. A block or a note that came after its
// last commit is in no checkout.
func (r *run) keepUncommitted(held []folder.File, tip string) error {
	for _, file := range held {
		committed, err := r.Repo.ReadAt(r.lasting, tip, file.Name)
		onDisk, _ := owned.Read(r.Repo.Dir, file.Name)
		if err == nil && !bytes.Equal(committed.Data, file.Data) && !bytes.Equal(onDisk.Data, file.Data) {
			err = r.keepDisplaced(file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
