package planstore

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Need is what a command wants a plan for.
type Need uint8

const (
	// NeedNew is for a command that writes a new plan.
	NeedNew Need = iota
	// NeedNone is for a command that only keeps agents away from the plan. It takes no file for a plan that was never
	// run as one, such as a TODO.md.
	NeedNone
	// NeedLast is for a command that is about the last run's work.
	NeedLast
	// NeedNext is for a command that is about the work to do next.
	NeedNext
)

// toolPlaces are where planning tools and people keep plans, of which a project may have many.
var toolPlaces = []string{
	"specs/*/tasks.md", ".specify/specs/*/tasks.md", "openspec/changes/*/tasks.md", ".kiro/specs/*/tasks.md",
	"docs/plans/*.md", "docs/superpowers/plans/*.md", "todo.md",
	".beads/issues.jsonl", ".taskmaster/tasks/tasks.json", "backlog/tasks", ".backlog/tasks",
	"_bmad-output/implementation-artifacts/sprint-status.yaml", "docs/sprint-artifacts/sprint-status.yaml",
}

// Choose sets the plan in c, unless a setting names one. It goes from the folder in which the command was given up to
// the project's root. In each, it takes the last run's plan if that lies there, or else one in the usual places, or
// else the only one with open work in the places of planning tools.
func Choose(c *config.Config, dir folder.Dir, project state.Project, need Need) error {
	if !c.PlanIsDefault || c.Storage != config.StorageFile || need == NeedNew {
		return nil
	}
	s := search{config: c, dir: dir, need: need}
	last, err := s.lastPlan(project)
	if err != nil {
		return err
	}
	for within := c.StartFolder; ; within = path.Dir(within) {
		if last.name != "" && isWithin(last.name, within) {
			s.keepOrReplace(last, within)
			return nil
		}
		if found, open := s.in(within); found != nil || open != nil {
			s.take(found, within, open)
			return nil
		}
		if within == "." {
			return nil
		}
	}
}

func isWithin(name, dir string) bool {
	return dir == "." || dir == "" || strings.HasPrefix(name+"/", dir+"/")
}

// A search looks for plans in a checkout.
type search struct {
	config *config.Config
	dir    folder.Dir
	need   Need
}

// A lastPlan is the plan of the last run. Its name is empty if there is none.
type lastPlan struct {
	name string
	// foundIn is the folder in which a search found it. It is empty if the user named the plan, or if that lies in one
	// of the root's usual places.
	foundIn string
}

// mayMakeWay reports whether another plan may take its place. One that the user has named stays theirs, even when it
// is finished.
func (l lastPlan) mayMakeWay() bool { return l.foundIn != "" }

// lastPlan returns the last run's plan if that is still there.
func (s search) lastPlan(project state.Project) (lastPlan, error) {
	var name string
	err := ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) (err error) {
		name, err = l.LastPlan()
		return err
	})
	if err != nil || name == "" || name == s.config.Progress {
		return lastPlan{}, err
	}
	record := project.PlanBranch(name)
	for _, candidate := range []string{name, record.ArchivedAs} {
		if _, err := hostfiles.Read(s.dir, candidate); candidate != "" && err == nil {
			return lastPlan{name: candidate, foundIn: record.FoundIn}, nil
		}
	}
	return lastPlan{}, nil
}

// keepOrReplace goes on with the last plan, unless that is over and a folder has one with open work to replace it.
func (s search) keepOrReplace(last lastPlan, within string) {
	if s.need != NeedNext || !s.isOver(last) {
		s.goOnWith(last, nil)
		return
	}
	found, open := s.in(within)
	if last.mayMakeWay() && found != nil && s.hasOpenWork(found[0]) {
		s.take(found, within, open)
		return
	}
	s.goOnWith(last, open)
}

// isOver reports whether the last plan is finished, or the command was given outside its package.
func (s search) isOver(last lastPlan) bool {
	return !s.hasOpenWork(last.name) || !isWithin(s.config.StartFolder, last.foundIn)
}

// goOnWith takes the last plan. open are the plans with open work, of which the user is told.
func (s search) goOnWith(last lastPlan, open []string) {
	c := s.config
	if last.name != c.Plan {
		c.Plan = last.name
		c.FoundPlans = nil
	}
	c.PlanFoundIn = last.foundIn
	c.OpenPlans = slices.DeleteFunc(open, func(name string) bool { return name == last.name })
}

func (s search) take(found []string, within string, open []string) {
	c := s.config
	if found == nil {
		c.Plan = config.DefaultPlan
		c.FoundPlans = nil
		c.OpenPlans = open
		return
	}
	if found[0] != c.Plan {
		c.PlanFoundIn = within
	}
	c.Plan = found[0]
	c.FoundPlans = found
}

// in returns the plans of one folder. The first of found is the one to take. open are those with open work in the
// tools' places.
func (s search) in(within string) (found, open []string) {
	if s.need == NeedNone {
		return nil, nil
	}
	if usual := config.UsualPlans(s.dir, within); usual != nil {
		return usual, nil
	}
	var all []string
	for _, place := range toolPlaces {
		for _, name := range s.glob(within, strings.Split(place, "/")) {
			p, err := s.read(name)
			if errors.Is(err, plan.ErrNoTasks) {
				continue
			}
			all = append(all, name)
			if err != nil || hasOpenWork(p) { // one that is broken may be the one that is meant
				open = append(open, name)
			}
		}
	}
	switch {
	case len(open) == 1:
		return open, open
	case len(all) == 1:
		return all, nil
	default:
		return nil, open
	}
}

// glob returns the paths below dir that match a pattern in any letter case. It follows no link.
func (s search) glob(dir string, pattern []string) (names []string) {
	if len(pattern) == 0 {
		return []string{dir}
	}
	for _, entry := range slices.Sorted(slices.Values(s.dir.Entries(dir))) {
		if matches, _ := path.Match(pattern[0], strings.ToLower(entry)); matches {
			names = append(names, s.glob(path.Join(dir, entry), pattern[1:])...)
		}
	}
	return names
}

// read returns ErrNoTasks for a file that is empty or cannot be opened too.
func (s search) read(name string) (*plan.Plan, error) {
	file, err := hostfiles.Read(s.dir, name)
	if err != nil || strings.TrimSpace(string(file.Data)) == "" {
		return nil, plan.ErrNoTasks
	}
	return hostfiles.Layout{Project: s.dir}.WithPlan(name, s.config.PlanUnit).Parse(file.Data)
}

func (s search) hasOpenWork(name string) bool {
	p, err := s.read(name)
	return err != nil || hasOpenWork(p)
}

func hasOpenWork(p *plan.Plan) bool { return slices.ContainsFunc(p.Features, plan.Feature.IsOpen) }

// ForgetLastPlan forgets which plan the last run used, so that the settings choose it again.
func ForgetLastPlan(project state.Project) error {
	return ledger.WithExisting(project.Ledger(), func(l *ledger.Ledger) error { return l.SetLastPlan("") })
}
