package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/planstore/sanity"
	"github.com/ralph-box/ralph-box/internal/host/run"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func (d *doctor) checkRepository() (string, error) {
	if d.symptoms.Repo != nil {
		return "", d.symptoms.Repo
	}
	return string(d.cmd.Repo.Dir), d.source.SurveyCheckout()
}

func (d *doctor) checkConfig() (string, error) {
	if d.symptoms.Config != nil {
		return "", fmt.Errorf("%w\nthe other checks go on without it", d.symptoms.Config)
	}
	d.source.Announce()
	return d.heard.passOrWarn("every setting is valid", "change that setting, unless you mean it")
}

func (d *doctor) checkTrust() (string, error) {
	return "the project asks for nothing that you have not allowed", d.symptoms.Trust
}

func (d *doctor) checkLock() (string, error) {
	if d.symptoms.State != nil {
		return "", d.symptoms.State
	}
	if err := box.MountPolicy(d.cmd).Check(); err != nil {
		return "", err
	}
	unlock, err := d.cmd.State.Lock(d.cmd.Ctx, d.cmd.Repo.GitDir)
	if err != nil {
		return "", err
	}
	unlock()
	return "no run holds the project", nil
}

func (d *doctor) checkLastRun() (string, error) {
	if err := d.cmd.OpenLedger(); err != nil {
		return "", err
	}
	open, err := d.cmd.Ledger.OpenRun()
	if open != nil {
		return "", warning("the last run did not end in order",
			"`ralph-box run` saves its unfinished work and goes on with its branch")
	}
	return "nothing is left to clear up", err
}

// checkSanity only reads, so it cannot tell whether the token may write.
func (d *doctor) checkSanity() (string, error) {
	if err := box.MountPolicy(d.cmd).Check(); err != nil { // since the store makes a folder in the state folder
		return "", err
	}
	store, err := sanity.Open(d.cmd.Config.Sanity, d.cmd.State.Dir)
	if err != nil {
		return "", err
	}
	d.storedPlan, err = store.Pull(d.cmd.Ctx)
	return store.Name() + " can be read", err
}

func (d *doctor) checkPlan() (string, error) {
	p, where, err := d.readPlan()
	if err != nil {
		return "", err
	}
	if p, _, err = run.UnblockAllowed(p, d.cmd.Config.AllowPaths); err != nil {
		return "", err
	}
	counts := p.Counts()
	detail := fmt.Sprintf("%s: %d of %d done, %d blocked", where, counts.Done, counts.Total, counts.Blocked)
	if next, ok := p.Next(); ok {
		return detail + fmt.Sprintf("; next is %s, %s", next.ID, text.Line(next.Description, 80)), nil
	}
	d.hasNoWork = true
	switch ending := run.NothingToDo(d.cmd, p); {
	case ending == nil: // a clean box or the verifier is still to look at the work
		return detail, nil
	case ending.Reason == event.Complete:
		return "", warning(detail+"; a run has nothing to do", "add a feature with `ralph-box plan add`")
	default:
		return "", &event.Ending{Reason: ending.Reason, Message: where + ": " + ending.Message, Fix: ending.Fix}
	}
}

// readPlan returns the plan that a run would take, and words for where that is.
func (d *doctor) readPlan() (p *plan.Plan, where string, err error) {
	project := planstore.ProjectOf(d.cmd)
	files, work, err := project.Files(d.cmd.Ctx)
	if err != nil {
		return nil, "", err
	}
	if len(work.Lost) > 0 && !work.Tracked {
		return nil, "", project.ExplainLost(d.cmd.Ctx, work)
	}
	d.work = work

	c := d.cmd.Config
	if c.Storage == config.StorageSanity {
		if p, err = plan.Parse("plan.json", d.storedPlan); err != nil {
			return nil, "", err
		}
		return p, "from Sanity", p.CheckDependencies()
	}
	where = c.Plan
	switch {
	case len(c.FoundPlans) > 1:
		where += " (the first found; --plan chooses " + text.List(c.FoundPlans[1:]) + ")"
	case len(c.FoundPlans) == 1:
		where += " (found)"
	}
	p, err = files.ReadPlan()
	return p, where, err
}

func (d *doctor) checkCheckout() (string, error) {
	return "no merge or rebase is under way", d.cmd.Repo.CheckNoMergeInProgress()
}

func (d *doctor) checkTree() (string, error) {
	why := run.WhyCopy(d.cmd.Config, d.engine)
	d.source.Position.Follows = why == ""
	if why != "" {
		return "", skipped(why)
	}
	return "no uncommitted changes", d.source.CheckClean()
}

func (d *doctor) checkBranch() (string, error) {
	position := d.source.Position
	position.ProtectDefaultBranch()
	switch {
	case position.Wanted != "" && d.cmd.Repo.Tip(d.cmd.Ctx, position.Wanted) != "":
		position.Head.Branch = position.Wanted
	case d.work.Head.Branch != "" || !position.Follows:
		position.Head.Branch = d.work.Head.Branch
	}
	detail := "commits go to " + cmp.Or(position.Wanted, position.Head.Branch)
	if position.Wanted == "" && !position.MayCommit() {
		detail = position.WhyNewBranch() + ", so a run starts a new branch"
	}
	return detail, position.CheckName()
}

// checkFiles tries the progress file and the log file, and makes neither.
func (d *doctor) checkFiles() (string, error) {
	c := d.cmd.Config
	if _, err := d.cmd.Files.ReadProgress(); err != nil || c.LogFile == "" {
		return "progress goes to " + c.Progress, err
	}
	dir, rest := hostfiles.Locate(d.cmd.Repo.Dir, c.LogFile)
	file, err := dir.Open(rest, os.O_WRONLY|os.O_APPEND)
	if err == nil {
		file.Close()
	} else if errors.Is(err, fs.ErrNotExist) {
		_, err = dir.Owner() // if that folder exists, a run makes what is missing below it
	}
	if err != nil {
		return "", problem.Usage("the log file %s cannot be opened: %v", c.LogFile, err).
			WithFix("set LOG_FILE to a plain file in a folder that exists and that you can write")
	}
	return fmt.Sprintf("progress goes to %s, and the log to %s", c.Progress, c.LogFile), nil
}

func (d *doctor) checkPrompt() (string, error) {
	if err := d.source.ReadPromptRules(); err != nil || d.source.PromptRules == "" {
		return "the built-in rules", err
	}
	return d.heard.last, nil
}

func (d *doctor) checkCommits() (string, error) {
	if err := d.source.Position.CheckCommitting(); err != nil {
		return "", err
	}
	if d.heard.warnings != nil {
		return d.heard.passOrWarn("",
			"set them with `git config --global user.name NAME` and `git config --global user.email ADDRESS`")
	}
	return "git knows who you are, and signs if you ask it to", nil
}
