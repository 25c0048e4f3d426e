package run

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// preflight finds every reason not to start. Unless there is a crash to clear up after or a
// remote's branch to take up, it changes nothing in the project before it knows of none.
func (r *run) preflight() (*plan.Plan, error) {
	err := inTurn(r.recoverFromCrash, r.openPlans, r.syncFirst, r.chooseWorkspace,
		r.findBranch, r.openDelivery, r.fillInHistory, r.holdTracked, r.checkBase)
	if err != nil {
		return nil, err
	}
	p, err := r.readPlan()
	if err != nil {
		return nil, err
	}
	if r.nothingToDo(p) == nil {
		err = inTurn(r.surveyHead, r.checkClean, r.checkBranch, r.readPromptRules,
			r.openGateway, r.checkAgents, r.connect, r.checkCommits, r.startHistory)
	}
	if err != nil {
		return nil, err
	}
	r.noteOwnFiles()
	return p, r.beginRun()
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

func (r *run) fillInHistory() error {
	return r.Repo.FillIn(r.stopping, r.head.Commit, func(remote string, objects int) {
		r.noticef(event.Info, "Fetching %s that this partial clone lacks from %s", text.Count(objects, "object"), remote)
	})
}

// surveyHead looks at the commit that boxes start from, and at the checkout.
func (r *run) surveyHead() (err error) {
	if r.visiting {
		if err := r.fillInHistory(); err != nil {
			return err
		}
	}
	r.survey, err = r.Repo.Survey(r.stopping, r.head.Commit, r.files.Reserved())
	return err
}

// surveyCheckout is for a command that only looks. The toolchains are told from the tracked
// files, so on a branch without a commit the others stand in.
func (r *run) surveyCheckout() (err error) {
	if r.checkout, err = r.Repo.HeadIfAny(r.stopping); err != nil {
		return err
	}
	r.head = r.checkout
	if r.survey, err = r.Repo.Survey(r.stopping, r.head.Commit, r.files.Reserved()); r.head.Commit == "" {
		r.survey.Tracked = r.survey.Present()
	}
	return err
}

// readPromptRules reads them once, so that no agent writes the next one's rules.
func (r *run) readPromptRules() error {
	names := []string{hostfiles.Folder + "/PROMPT.md", "PROMPT.md"}
	if r.Config.PromptFile != "" {
		names = []string{r.Config.PromptFile}
	}
	for _, name := range names {
		file, err := hostfiles.Read(r.Repo.Dir, name)
		if errors.Is(err, fs.ErrNotExist) && r.Config.PromptFile == "" {
			continue
		}
		if err != nil {
			return hostfiles.Unreadable(name, err)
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
	if r.head.Commit, err = r.Repo.StartHistory(r.lasting, r.checkout.Branch); err != nil {
		return err
	}
	r.checkout.Commit = r.head.Commit
	r.noticef(event.Info, "%s had no commit, so it now starts with an empty one, %s", r.checkout.Branch, git.Short(r.head.Commit))
	return nil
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
	if _, skipped := r.files.Extras(); len(skipped) > 0 {
		r.noticef(event.Warning, "Not copied into the box, being links or too large: %s", text.List(skipped))
	}
	r.noticef(event.Info, "The box works in its own copy of %s, so you may go on working in your checkout", git.Short(r.head.Commit))
	if len(r.survey.Dirty) > 0 {
		r.noticef(event.Info, "Uncommitted, and so not in the copy: %s", text.Line(text.List(r.survey.Dirty), 400))
	}
}
