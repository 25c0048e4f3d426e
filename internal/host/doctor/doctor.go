// Package doctor looks at a project as a run would, without starting one. It is `ralph-box doctor`,
// and the preview of `run --dry-run`. It uses the run's own checks, so that the two cannot disagree.
package doctor

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Symptoms are what went wrong while the command's options were made. Outside a repository, the options'
// Repo has only its Dir.
type Symptoms struct{ Repo, State, Config, Trust error }

// A doctor holds what its checks find out, for the checks that follow.
type doctor struct {
	cmd      *command.Command
	engine   *box.Engine
	source   *box.Source
	symptoms Symptoms
	// options are as they were given, for the box that the last check starts.
	options command.Options
	quick   bool

	heard  notices
	report terminal.Diagnosis
	// work is where the plan's done features are.
	work planstore.Work
	// hasNoWork means that the plan has no feature that a run could take.
	hasNoWork bool
	// storedPlan is the plan's content, if Sanity keeps it.
	storedPlan []byte
}

// Run makes every check that it can, and changes none of the project's files. The ending is that of a run
// which met the first failure, or nil. A quick doctor leaves out the image and the box. show gets each check as it
// ends.
func Run(
	ctx context.Context, o command.Options, symptoms Symptoms, quick bool, show func(terminal.Check),
) (terminal.Diagnosis, *event.Ending) {
	d := &doctor{symptoms: symptoms, options: o, quick: quick, heard: notices{view: o.View}}
	o.View = d.heard.add
	d.cmd = command.New(ctx, o)
	defer d.cmd.Close()
	d.engine = box.NewEngine(d.cmd)
	defer d.engine.Close()
	d.source = box.NewSource(d.cmd, branch.NewPosition(d.cmd))
	d.cmd.Events.Start(nil)

	results := results{causes: map[string][]string{}}
	for _, c := range d.checks() {
		if ctx.Err() != nil {
			break
		}
		d.heard.warnings = nil
		line := results.try(c)
		line.Detail = d.cmd.Secrets.MaskString(line.Detail)
		line.Fix = d.cmd.Secrets.MaskString(line.Fix)
		d.report.Checks = append(d.report.Checks, line)
		show(line)
	}
	if d.cmd.Ledger != nil {
		d.cmd.CloseLedger()
		d.cmd.Repo.RestoreOwner()
	}
	d.describeSettings()
	d.report.OK = results.firstFailure == nil
	return d.report, results.firstFailure
}

// checks are in the order in which a run meets them, so that the first failure gives a run's exit code.
func (d *doctor) checks() []check {
	c := d.cmd.Config
	after := func(names ...string) []string { return names }
	// An untrusted project does not choose what is read outside it.
	toRead := func(files ...string) []string {
		if slices.ContainsFunc(files, filepath.IsAbs) {
			return after("trust")
		}
		return nil
	}
	planChecks := []check{{"plan", toRead(c.Plan), d.checkPlan}}
	if c.Storage == config.StorageSanity {
		planChecks = []check{{"sanity", after("trust"), d.checkSanity}, {"plan", after("sanity"), d.checkPlan}}
	}
	if c.Issues != "" { // the plan is on the forge
		planChecks = nil
	}
	return slices.Concat([]check{
		{"git", nil, d.checkGit},
		{"repository", after("git"), d.checkRepository},
		{"config", nil, d.checkConfig},
		{"trust", after("config"), d.checkTrust},
		{"lock", after("repository"), d.checkLock},
		{"last run", after("lock"), d.checkLastRun},
	}, planChecks, []check{
		{"checkout", after("repository"), d.checkCheckout},
		{"tree", after("repository"), d.checkTree},
		{"branch", after("repository"), d.checkBranch},
		{"files", toRead(c.Progress, c.LogFile), d.checkFiles},
		{"prompt", toRead(c.PromptFile), d.checkPrompt},
		{"credentials", nil, d.checkCredentials},
		{"agent files", after("config"), d.checkAgentFiles},
		{"engine", nil, d.checkEngine},
		{"commits", after("repository"), d.checkCommits},
		{"gates", after("repository"), d.checkGates},
		{"workflow", after("repository"), d.checkWorkflow},
		{"toolchains", after("repository"), d.checkToolchains},
		{"disk", nil, d.checkDisk},
		{"image", after("repository", "trust", "engine"), d.checkImage},
		{"box", after("image", "checkout"), d.checkBox},
	})
}

// describeSettings adds every setting to the report, and the services that the project's Compose file
// has and the settings lack.
func (d *doctor) describeSettings() {
	var configured []string
	for _, service := range d.options.Config.Services {
		configured = append(configured, service.Name)
	}
	files := worktree.TreeOnDisk(d.cmd.Repo.Dir, d.source.Survey.Tracked)
	d.report.Compose, d.report.Services = toolchains.Services(files, configured)
	for _, setting := range d.options.Config.Values() {
		setting.Value = d.cmd.Secrets.MaskString(setting.Value)
		d.report.Settings = append(d.report.Settings, terminal.Setting(setting))
	}
}
