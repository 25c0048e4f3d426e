package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// probes are in the order in which a run meets them, so that the first failure
// gives a run's exit code.
func (d *doctor) probes() []inspection {
	on := func(needs ...string) []string { return needs }
	// An untrusted project does not choose what is read outside it.
	toRead := func(name string) []string {
		if filepath.IsAbs(name) {
			return on("trust")
		}
		return nil
	}
	plans := []inspection{{"plan", toRead(d.Config.Plan), d.probePlan}}
	if d.Config.Storage == config.StorageSanity {
		plans = []inspection{{"sanity", on("trust"), d.probeSanity}, {"plan", on("sanity"), d.probePlan}}
	}
	return slices.Concat([]inspection{
		{"git", nil, d.probeGit},
		{"repository", on("git"), d.probeRepository},
		{"config", nil, d.probeConfig},
		{"trust", on("config"), func() (string, error) {
			return "the project asks for nothing that you have not allowed", d.symptoms.Trust
		}},
		{"lock", on("repository"), d.probeLock},
		{"last run", on("lock"), d.probeLastRun},
	}, plans, []inspection{
		{"checkout", on("repository"), func() (string, error) { return "no merge or rebase is under way", d.Repo.CheckAtRest() }},
		{"tree", on("repository"), d.probeTree},
		{"branch", on("repository"), d.probeBranch},
		{"files", slices.Concat(toRead(d.Config.Progress), toRead(d.Config.LogFile)), d.probeFiles},
		{"prompt", toRead(d.Config.PromptFile), d.probePrompt},
		{"credentials", nil, d.probeCredentials},
		{"engine", nil, d.probeEngine},
		{"commits", on("repository"), d.probeCommits},
		{"gates", on("repository"), d.probeGates},
		{"disk", nil, d.probeDisk},
		{"image", on("repository", "trust", "engine"), d.probeImage},
		{"box", on("image", "checkout"), d.probeBox},
	})
}

func (d *doctor) probeGit() (string, error) {
	version, err := git.Runner{Dir: "/"}.Output(d.stopping, "version")
	if err != nil {
		return "", cmp.Or(d.symptoms.Repo, err)
	}
	return strings.TrimPrefix(version, "git "), nil
}

func (d *doctor) probeRepository() (string, error) {
	if d.symptoms.Repo != nil {
		return "", d.symptoms.Repo
	}
	return string(d.Repo.Dir), d.surveyCheckout()
}

func (d *doctor) probeConfig() (string, error) {
	if d.symptoms.Config != nil {
		return "", fmt.Errorf("%w\nthe other checks go on without it", d.symptoms.Config)
	}
	d.warnOfSettings()
	return d.heeding("every setting is valid", "change that setting, unless you mean it")
}

func (d *doctor) probeLock() (string, error) {
	if d.symptoms.State != nil {
		return "", d.symptoms.State
	}
	unlock, err := d.lock()
	if err != nil {
		return "", err
	}
	unlock()
	return "no run holds the project", nil
}

func (d *doctor) probeLastRun() (_ string, err error) {
	if d.ledger, err = ledger.Open(d.State.Ledger()); err != nil {
		return "", err
	}
	open, err := d.ledger.OpenRun()
	if open != nil {
		return "", warning("the last run did not end in order", "`ralph-box run` saves its unfinished work and goes on with its branch")
	}
	return "nothing is left to clear up", err
}

func (d *doctor) probePlan() (string, error) {
	project := d.planProject()
	files, work, err := project.Files(d.stopping)
	if err != nil {
		return "", err
	}
	if len(work.Lost) > 0 && !work.Tracked {
		return "", project.ExplainLost(d.stopping, work)
	}
	d.found = work
	c, read, where := d.Config, files.ReadPlan, d.Config.Plan
	switch {
	case c.Storage == config.StorageSanity:
		read, where = d.storedPlan, "from Sanity"
	case len(c.FoundPlans) > 1:
		where += " (the first found; --plan chooses " + text.List(c.FoundPlans[1:]) + ")"
	case len(c.FoundPlans) == 1:
		where += " (found)"
	}
	p, err := read()
	if err != nil {
		return "", err
	}
	counts := p.Counts()
	detail := fmt.Sprintf("%s: %d of %d done, %d blocked", where, counts.Done, counts.Total, counts.Blocked)
	ending := outOfWork(p)
	if d.ledger != nil {
		ending = d.nothingToDo(p)
	}
	switch next, ok := p.Next(); {
	case ok:
		detail += fmt.Sprintf("; next is %s, %s", next.ID, text.Line(next.Description, 80))
	case ending == nil: // a clean box is owed
	case ending.Reason == event.Complete:
		return "", warning(detail+"; a run has nothing to do", "add a feature with `ralph-box plan add`")
	default:
		return "", &event.Ending{Reason: ending.Reason, Message: where + ": " + ending.Message, Fix: ending.Fix}
	}
	return detail, nil
}

func (d *doctor) storedPlan() (*plan.Plan, error) {
	p, err := plan.Parse("plan.json", d.stored)
	if err != nil {
		return nil, err
	}
	return p, p.Check()
}

func (d *doctor) probeTree() (string, error) {
	if why := d.whyCopy(); why != "" {
		return "", skipped(why)
	}
	d.home.follows = true
	return "no uncommitted changes", d.checkClean()
}

func (d *doctor) probeBranch() (string, error) {
	d.home.follows = d.whyCopy() == ""
	d.protectDefaultBranch()
	if name := d.Config.BranchName; name != "" && d.Repo.Tip(d.stopping, name) != "" {
		d.head.Branch = name
	} else if d.found.Head.Branch != "" || !d.home.follows {
		d.head.Branch = d.found.Head.Branch
	}
	detail := "commits go to " + cmp.Or(d.Config.BranchName, d.head.Branch)
	if d.Config.BranchName == "" && !d.mayCommitHere() {
		detail = d.whyNotHere() + ", so a run starts a new branch"
	}
	return detail, d.checkBranch()
}

// probeFiles makes neither of them.
func (d *doctor) probeFiles() (string, error) {
	if _, err := d.files.ReadProgress(); err != nil || d.Config.LogFile == "" {
		return "progress goes to " + d.Config.Progress, err
	}
	dir, rest := hostfiles.Locate(d.Repo.Dir, d.Config.LogFile)
	file, err := dir.Open(rest, os.O_WRONLY|os.O_APPEND)
	if err == nil {
		file.Close()
	} else if errors.Is(err, fs.ErrNotExist) {
		_, err = dir.Owner() // a run makes what is missing below it
	}
	if err != nil {
		return "", problem.Usage("the log file %s cannot be opened: %v", d.Config.LogFile, err).
			WithFix("set LOG_FILE to a plain file in a folder that exists and that you can write")
	}
	return fmt.Sprintf("progress goes to %s, and the log to %s", d.Config.Progress, d.Config.LogFile), nil
}

func (d *doctor) probePrompt() (string, error) {
	if err := d.readPromptRules(); err != nil || d.promptRules == "" {
		return "the built-in rules", err
	}
	return d.remark, nil
}

func (d *doctor) probeCredentials() (string, error) {
	if err := d.openGateway(); err != nil {
		return "", err
	}
	if err := d.checkAgents(); err != nil {
		return "", err
	}
	var each []string
	for _, agent := range d.agents {
		var sources []string
		for _, key := range agent.Keys {
			sources = append(sources, d.keys[key.Vendor].Source)
		}
		for _, file := range agent.Files {
			sources = append(sources, "~/"+file.Name)
		}
		title, _ := needs(agent)
		each = append(each, title+" uses "+cmp.Or(text.List(sources), "no key from ralph-box"))
	}
	d.warnOfExposure()
	return d.heeding(strings.Join(each, "; as the fallback, "), "use an agent and a key that go through the gateway, unless you mean it")
}

func (d *doctor) probeCommits() (string, error) {
	if err := d.checkCommits(); err != nil {
		return "", err
	}
	if d.warnings != nil {
		return d.heeding("", "set them with `git config --global user.name NAME` and `git config --global user.email ADDRESS`")
	}
	return "git knows who you are, and signs if you ask it to", nil
}

func (d *doctor) probeGates() (string, error) {
	var each []string
	for _, g := range toolchains.In(worktree.TreeOnDisk(d.Repo.Dir, d.survey.Tracked), d.Config.Gates, d.Config.Install).Gates {
		each = append(each, g.Name+": "+text.Line(g.Shown(), 200))
	}
	if each == nil {
		return "", warning("none is detected or set, so work would be committed unchecked", "name one with --gate test=CMD, or under gates: in .ralph/config.yaml")
	}
	return strings.Join(each, "\n"), nil
}
