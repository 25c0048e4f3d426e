package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Symptoms are what went wrong while the Options were made. Outside a
// repository, their Repo has only its Dir.
type Symptoms struct{ Repo, State, Config, Trust error }

// An inspection is one of the doctor's checks. It says what it found.
type inspection struct {
	name  string
	needs []string // the probes that must have run and not failed
	try   func() (string, error)
}

// A finding is an outcome of a probe that is neither a pass nor a failure.
type finding struct {
	status      terminal.CheckStatus
	detail, fix string
}

func (f finding) Error() string { return f.detail }

func warning(detail, fix string) error { return finding{terminal.CheckWarned, detail, fix} }
func skipped(why string) error         { return finding{terminal.CheckSkipped, why, ""} }

// A doctor tries a run's own checks on a run that never starts.
type doctor struct {
	*run
	symptoms Symptoms
	options  Options
	quick    bool

	report     terminal.Diagnosis
	failure    *event.Ending       // the first
	causes     map[string][]string // for a probe that others cannot build on, those that failed
	warnings   []string            // of the current probe
	remark     string              // the last notice
	progress   []string            // of the image
	stored     []byte              // the plan, if Sanity keeps it
	engineRoot string              // where the engine keeps images, if that is on this machine
}

// Doctor makes every check that it can, and changes none of the project's files.
// The ending is that of a run which met the first failure, or nil. A quick
// doctor leaves out the image and the box.
func Doctor(ctx context.Context, o Options, symptoms Symptoms, quick bool) (terminal.Diagnosis, *event.Ending) {
	d := &doctor{run: newVisit(ctx, o), symptoms: symptoms, options: o, quick: quick, causes: map[string][]string{}}
	defer d.close()
	d.View, d.secrets = d.hear, d.secrets.With(o.Config.Sanity.Token)
	d.start(nil)
	for _, p := range d.probes() {
		if ctx.Err() == nil {
			d.examine(p)
		}
	}
	if d.ledger != nil {
		d.ledger.Close()
		d.Repo.HandBack()
	}

	var configured []string
	for _, service := range o.Config.Services {
		configured = append(configured, service.Name)
	}
	d.report.Compose, d.report.Services = toolchains.Services(worktree.TreeOnDisk(o.Repo.Dir, d.survey.Tracked), configured)
	for _, v := range o.Config.Values() {
		v.Value = d.masked(v.Value)
		d.report.Settings = append(d.report.Settings, terminal.Setting(v))
	}
	d.report.OK = d.failure == nil
	return d.report, d.failure
}

func (d *doctor) examine(p inspection) {
	var causes []string
	for _, need := range p.needs {
		causes = append(causes, d.causes[need]...)
	}
	check := terminal.Check{Name: p.name, Status: terminal.CheckPassed}
	var err error
	if d.warnings, d.causes[p.name] = nil, causes; causes == nil {
		check.Detail, err = p.try()
	} else {
		err = skipped(strings.Join(slices.Compact(slices.Sorted(slices.Values(causes))), " and ") + " failed")
	}

	if found, ok := errors.AsType[finding](err); ok {
		check.Status, check.Detail, check.Fix = found.status, found.detail, found.fix
	} else if err != nil {
		ending, ok := errors.AsType[*event.Ending](err)
		if !ok {
			ending = event.EndingOf(problem.From(err))
		}
		d.failure, d.causes[p.name] = cmp.Or(d.failure, ending), []string{p.name}
		check.Status, check.Detail, check.Fix = terminal.CheckFailed, ending.Message, cmp.Or(ending.Fix, "deal with that, and run this again")
	}
	check.Detail, check.Fix = d.masked(check.Detail), d.masked(check.Fix)
	d.report.Checks = append(d.report.Checks, check)
}

func (d *doctor) masked(s string) string { return string(d.secrets.Mask([]byte(s))) }

// hear keeps what a run would have said for the probe that caused it.
func (d *doctor) hear(e event.Event) {
	switch p := e.Payload.(type) {
	case event.Notice:
		if d.remark = p.Text; p.Level == event.Warning {
			d.warnings = append(d.warnings, p.Text)
		}
	case event.ImageProgress:
		if d.options.View(e); !p.Detail {
			d.progress = append(d.progress, p.Text)
		}
	}
}

// heeding returns detail, as a warning if a run would have given one by now.
func (d *doctor) heeding(detail, fix string) (string, error) {
	if d.warnings == nil {
		return detail, nil
	}
	return "", warning(strings.TrimSpace(detail+"\n"+strings.Join(d.warnings, "\n")), fix)
}
