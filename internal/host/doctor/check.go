package doctor

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A check is one line of the doctor's report.
type check struct {
	name string
	// needs are the checks that must not have failed before this one can be made.
	needs []string
	// try says what it has found. Its error is a failure, unless it is a finding.
	try func() (string, error)
}

// A finding is an outcome of a check that is neither a pass nor a failure.
type finding struct {
	status      terminal.CheckStatus
	detail, fix string
}

func (f finding) Error() string { return f.detail }

func warning(detail, fix string) error { return finding{terminal.CheckWarned, detail, fix} }

func skipped(why string) error { return finding{terminal.CheckSkipped, why, ""} }

// results keeps track of the checks that have failed.
type results struct {
	firstFailure *event.Ending
	// causes names, for each check that others cannot build on, the checks whose failure is to blame.
	causes map[string][]string
}

// try makes a check, or skips it if one that it needs has failed.
func (r *results) try(c check) terminal.Check {
	var causes []string
	for _, need := range c.needs {
		causes = append(causes, r.causes[need]...)
	}
	if causes != nil {
		slices.Sort(causes)
		r.causes[c.name] = slices.Compact(causes)
		why := strings.Join(r.causes[c.name], " and ") + " failed"
		return terminal.Check{Name: c.name, Status: terminal.CheckSkipped, Detail: why}
	}

	detail, err := c.try()
	if err == nil {
		return terminal.Check{Name: c.name, Status: terminal.CheckPassed, Detail: detail}
	}
	if found, ok := errors.AsType[finding](err); ok {
		return terminal.Check{Name: c.name, Status: found.status, Detail: found.detail, Fix: found.fix}
	}
	ending := command.AsEnding(err)
	r.firstFailure = cmp.Or(r.firstFailure, ending)
	r.causes[c.name] = []string{c.name}
	fix := cmp.Or(ending.Fix, "deal with that, and run this again")
	return terminal.Check{Name: c.name, Status: terminal.CheckFailed, Detail: ending.Message, Fix: fix}
}

// notices keeps what a run would have told the user, for the check that has caused it.
type notices struct {
	// view shows an image's progress at once, since a build may take minutes.
	view func(event.Event)

	warnings   []string // of the current check
	last       string
	imageSteps []string
}

func (n *notices) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.Notice:
		n.last = p.Text
		if p.Level == event.Warning {
			n.warnings = append(n.warnings, p.Text)
		}
	case event.ImageProgress:
		n.view(e)
		if !p.Detail {
			n.imageSteps = append(n.imageSteps, p.Text)
		}
	}
}

// passOrWarn passes the current check with this detail, unless a run would have warned during it.
func (n *notices) passOrWarn(detail, fix string) (string, error) {
	if n.warnings == nil {
		return detail, nil
	}
	return "", warning(strings.TrimSpace(detail+"\n"+strings.Join(n.warnings, "\n")), fix)
}
