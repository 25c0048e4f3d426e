package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/config"
	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/owned"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
)

// preflight finds every reason not to start. Unless there is a crash to clear
// up after or a remote's branch to take up, it changes nothing in the project before it knows of none.
func (r *run) preflight() (*plan.Plan, error) {
	if err := cmp.Or(r.recoverFromCrash(), r.openPlans()); err != nil {
		return nil, err
	}
	if err := inTurn(r.chooseWorkspace, r.findHead, r.openDelivery); err != nil {
		return nil, err
	}
	survey, hold := r.checkClean, r.files.Hold
	if r.files.Copy {
		if err := r.holdTracked(); err != nil {
			return nil, err
		}
		survey, hold = r.surveyForCopies, func() error { return nil }
	}
	p, err := r.firstPlan()
	if err != nil || r.nothingToDo(p) != nil {
		return p, err
	}
	return p, inTurn(r.Repo.CheckUsable, survey, r.checkBranch, hold, r.readPromptRules,
		r.openGateway, r.checkAgents, r.connect, r.checkCommits, r.startHistory)
}

// inTurn stops at the first error.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) findHead() (err error) {
	if r.files.Copy {
		return r.findOwnBranch()
	}
	r.head, err = r.Repo.HeadIfAny(r.stopping)
	return err
}

func (r *run) checkClean() (err error) {
	if r.survey, err = r.Repo.Survey(r.stopping, r.head, r.files.Reserved()); err != nil || len(r.survey.Dirty) == 0 {
		return err
	}
	dirty := text.Line(text.List(r.survey.Dirty), 400)
	if r.head.Commit == "" { // and so no stash
		return problem.Usage("the branch has no commit yet, and a rollback would take these files with it: %s", dirty).
			WithFix("ignore those that are private in .gitignore, then run `git add -A && git commit -m 'First commit'`")
	}
	return problem.Usage("the working tree has uncommitted changes, which a rollback would take with it: %s", dirty).
		WithFix("commit them, ignore them in .gitignore, or set them aside with `git stash -u -- . ':!%s'`", owned.Folder)
}

func (r *run) isProtected(branch string) bool { return slices.Contains(r.Config.Protected, branch) }

func (r *run) checkBranch() error {
	switch name := r.Config.BranchName; {
	case r.isProtected(name):
		return problem.Usage("the branch %s is protected", name).WithFix("choose another name, or take it out of PROTECTED_BRANCHES")
	case name != "" && name != r.head.Branch:
		return r.Repo.CheckNewBranch(r.stopping, name)
	case r.Config.AutoBranch:
		return nil
	case r.head.Branch == "" || r.isProtected(r.head.Branch):
		return problem.Usage("%s, and AUTO_CREATE_BRANCH is off", r.whyNotHere()).
			WithFix("switch to another branch, or name a new one with --branch-name")
	default:
		return nil
	}
}

func (r *run) whyNotHere() string {
	switch {
	case r.head.Branch != "":
		return fmt.Sprintf("the branch %s is protected", r.head.Branch)
	case r.files.Copy:
		return "your checkout is left alone"
	default:
		return "HEAD is detached"
	}
}

// readPromptRules reads them once, so that no agent writes the next one's rules.
func (r *run) readPromptRules() error {
	names := []string{owned.Folder + "/PROMPT.md", "PROMPT.md"}
	if r.Config.PromptFile != "" {
		names = []string{r.Config.PromptFile}
	}
	for _, name := range names {
		file, err := owned.Read(r.Repo.Dir, name)
		if errors.Is(err, fs.ErrNotExist) && r.Config.PromptFile == "" {
			continue
		}
		if err != nil {
			return owned.Unreadable(name, err)
		}
		rules, _ := text.Decode(file.Data)
		if r.promptRules = strings.TrimSpace(text.Clean(rules)); r.promptRules == "" {
			return problem.Usage("the prompt file %s is empty", name).WithFix("write the agent's rules in it, or remove it to use the built-in ones")
		}
		r.noticef(event.Info, "The agent's rules come from %s", name)
		break
	}
	return nil
}

func (r *run) checkCommits() error {
	if !r.Repo.EnsureIdentity(r.stopping) {
		r.noticef(event.Warning, "git has no user.name and user.email, so commits will bear ralph-box's name")
	}
	return r.Repo.TrySigning(r.stopping, r.head)
}

// startHistory gives a new repository something to roll back to and branch from.
func (r *run) startHistory() (err error) {
	if r.head.Commit != "" {
		return nil
	}
	if r.head.Commit, err = r.Repo.StartHistory(r.lasting, r.head.Branch); err != nil {
		return err
	}
	r.noticef(event.Info, "%s had no commit, so it now starts with an empty one, %s", r.head.Branch, git.Short(r.head.Commit))
	return nil
}

// warnOfMissingWork notices a plan that git does not track, which stays marked
// when the user leaves the branch that has the work. Under --pr, a squash looks the same.
func (r *run) warnOfMissingWork(p *plan.Plan) {
	last, _ := r.ledger.LastAccepted()
	if last != "" && !r.Config.PR && p.Counts().Done > 0 && !r.Repo.Reaches(r.lasting, r.head.Commit, last) {
		r.noticef(event.Warning, "This branch lacks the last accepted commit, so it may lack features that the plan calls done; "+
			"`git branch --contains %s` shows where they are", git.Short(last))
	}
}

func (r *run) warnIfUnsealed() {
	if r.Config.Engine == config.EngineNone {
		r.noticef(event.Warning, "This run is unsealed (--engine none): the agent and the gates can reach every file, secret and host that you can")
	}
}

func (r *run) warnOfSettings() {
	r.warnIfUnsealed()
	if !r.Config.Verify {
		r.noticef(event.Warning, "VERIFY_BEFORE_COMPLETE is false: no gate runs, and work is committed unchecked")
	}
	if _, skipped := r.files.Extras(); len(skipped) > 0 && r.files.Sealed {
		r.noticef(event.Warning, "Not copied into the box, being links or too large: %s", text.List(skipped))
	}
	if r.files.Copy {
		r.tellOfCopy()
		return
	}
	r.noticef(event.Info, "Until the run ends, an edit that you make in the project counts as the agent's work")
	if r.files.Holds(r.Config.Plan) && !filepath.IsAbs(r.Config.Plan) {
		r.noticef(event.Info, "The agent can write %s too, so an edit by hand is dropped; edit it with `ralph-box plan` meanwhile", r.Config.Plan)
	}
}

func (r *run) tellOfCopy() {
	r.noticef(event.Info, "The run works in a copy of %s, so you may go on working in your checkout", git.Short(r.head.Commit))
	if len(r.survey.Dirty) > 0 {
		r.noticef(event.Info, "Uncommitted, and so not in the copy: %s", text.Line(text.List(r.survey.Dirty), 400))
	}
	if r.files.Holds(r.Config.Plan) {
		r.noticef(event.Info, "%s is marked on the run's branch, and not in your checkout; edit it with `ralph-box plan` meanwhile", r.Config.Plan)
	}
}
