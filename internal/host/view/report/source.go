package report

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/host/control"
	"github.com/ralph-box/ralph-box/internal/host/grades"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/unmerged"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// These limits, in bytes, keep a page small enough for a phone and for a mail.
const (
	maxDiff     = 40 << 10
	maxDiffs    = 4 << 20
	maxPictures = 8 << 20
)

// A Source reads a project's reports without disturbing a run. It is not safe for concurrent use.
type Source struct {
	Repo  *repo.Repo
	State state.Project
	Run   string // empty for all unmerged work, or else the latest run

	diffs map[string]string // a cache by commit; a diff that was cut is one byte longer than maxDiff
}

// Read returns the report as things stand.
func (s *Source) Read(ctx context.Context) (*Document, error) {
	run, err := s.replay(ctx, s.Run)
	if err != nil {
		return nil, err
	}
	r := run.Document
	l, err := ledger.OpenExisting(s.State.Ledger())
	if err != nil {
		return nil, err
	}
	defer l.Close()
	commits, err := unmerged.Find(ctx, s.Repo, l)
	if err != nil {
		return nil, err
	}
	toMerge := slices.DeleteFunc(slices.Clone(commits), func(c unmerged.Commit) bool { return c.IsOnMain })
	isLive := func(c unmerged.Commit) bool { return !c.IsDropped }
	if s.Run != "" || !slices.ContainsFunc(toMerge, isLive) {
		toMerge = nil
	}
	runs, err := s.replayEarlier(ctx, l, run, toMerge)
	if err != nil {
		return nil, err
	}

	// List the plan's features, each with its iterations.
	planned := s.lastWithPlan(runs)
	p, err := s.readPlan(ctx, l, planned)
	if err != nil {
		r.addRemarks(Remark{Kind: "warning", Text: "only the features that were worked on are shown: " + err.Error()})
	}
	if len(toMerge) > 0 {
		r.coverUnmerged(toMerge, runs, p)
		if err := s.addLastTries(ctx, l, r, p); err != nil {
			return nil, err
		}
	}
	graded, gradesErr := grades.Read(l)
	answers := control.MailboxOf(s.State).Answers(planned.Settings.Plan, p)
	r.joinPlan(p, graded, answers)
	droppedErr := s.markDropped(ctx, r, commits)
	flag, flagErr := planFlag(l, planned.Settings)
	r.addCommands(flag)
	s.addDiffs(ctx, r, planned.Settings.Plan)
	verdictsErr := s.addVerdicts(l, r)

	// Say what needs a person.
	items, inboxErr := verify.Inbox{Ledger: l, Plan: p, Unmerged: commits, Answers: answers}.Items()
	r.addNeeds(items)
	return r, cmp.Or(gradesErr, droppedErr, flagErr, verdictsErr, inboxErr)
}

// replay collects the events of a run, which for "" is the latest.
func (s *Source) replay(ctx context.Context, run string) (*collector, error) {
	events := newCollector()
	// With Tail, the events that hold programs' output are not loaded.
	_, err := status.Replay(ctx, s.State, status.ReplayOptions{Run: run, Tail: 1}, events)
	if errors.Is(err, status.ErrCrashed) {
		events.State = crashed
	} else if err != nil {
		return nil, err
	}
	events.finish()
	return events, nil
}

// replayEarlier returns the latest run and then, newest first, the others that made the commits. It leaves out those
// that `clean` has removed.
func (s *Source) replayEarlier(
	ctx context.Context, l *ledger.Ledger, latest *collector, commits []unmerged.Commit,
) ([]*collector, error) {
	ids, err := l.Runs()
	if err != nil {
		return nil, err
	}
	runs := []*collector{latest}
	for _, id := range ids {
		if id == latest.Run || !slices.ContainsFunc(commits, func(c unmerged.Commit) bool { return c.Run == id }) {
			continue
		}
		run, err := s.replay(ctx, id)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// hasNoPlan reports whether a run was of a single task or of tickets, and so not of a plan of the project's.
func (s *Source) hasNoPlan(run *collector) bool {
	return run.Settings.Plan == "" || run.Settings.PlanStore == planstore.ForTask("", s.State).Name()
}

// lastWithPlan returns the newest of some runs that worked on a plan, or else the newest.
func (s *Source) lastWithPlan(runs []*collector) *collector {
	for _, run := range runs {
		if !s.hasNoPlan(run) {
			return run
		}
	}
	return runs[0]
}

// planFlag returns what a command needs to mean a run's plan: nothing, or a flag with a space after it.
func planFlag(l *ledger.Ledger, run event.RunStarted) (string, error) {
	last, err := l.LastPlan()
	if err != nil || last == "" || last == run.Plan || run.PlanStore != run.Plan {
		return "", err
	}
	return "--plan " + gate.Quote(run.Plan) + " ", nil
}

// readPlan returns a run's plan as it is now, or nil if it had none.
func (s *Source) readPlan(ctx context.Context, l *ledger.Ledger, events *collector) (*plan.Plan, error) {
	if s.hasNoPlan(events) {
		return nil, nil
	}
	run := events.Settings
	name := run.Plan
	layout := hostfiles.Layout{Project: s.Repo.Dir}.WithPlan(name, run.PlanUnit)
	layout.Reading.Tag = run.PlanTag
	where := planstore.Project{Repo: s.Repo, State: s.State, Ledger: l, Layout: layout}
	files, work, err := where.Files(ctx)
	if err != nil {
		return nil, err
	}
	// If no branch has the run's work any more, only the run's last commit has a tracked plan that shows it.
	if len(work.Lost) > 0 && git.IsID(events.tip) && filepath.IsLocal(name) {
		if committed, err := where.PlanAt(ctx, events.tip); committed != nil || err != nil {
			return committed, err
		}
	}
	return files.ParsePlan()
}

func (s *Source) addVerdicts(l *ledger.Ledger, r *Document) error {
	pins, err := l.Pins()
	if err != nil {
		return err
	}
	room := maxPictures
	for _, pin := range pins {
		last, err := l.LastVerdict(pin.CriterionRef)
		if err != nil {
			return err
		}
		if last.Seq == 0 {
			continue
		}
		_, seen, err := l.Evidence(last.Seq)
		if err != nil {
			return err
		}
		v := Verdict{VerifyVerdict: last.VerifyVerdict, Time: last.Time, Screenshots: []string{}}
		for _, item := range seen {
			if item.Page == nil || item.Page.File == "" {
				continue
			}
			v.Screenshots = append(v.Screenshots, item.Page.File)
			if png := s.picture(item.Page.File); png != nil && len(png) <= room {
				v.Pictures = append(v.Pictures, png)
				room -= len(png)
			}
		}
		i := slices.IndexFunc(r.Features, func(f *Feature) bool { return f.ID == pin.Spec })
		if pin.InPlan && i >= 0 {
			r.Features[i].Verdicts = append(r.Features[i].Verdicts, v)
		} else {
			r.Verdicts = append(r.Verdicts, v)
		}
	}
	return nil
}

// picture reads a screenshot. It returns nil for anything but a PNG in the state folder.
func (s *Source) picture(path string) []byte {
	name, err := filepath.Rel(string(s.State.Dir), path)
	if err != nil || !filepath.IsLocal(name) {
		return nil
	}
	file, err := s.State.Read(name)
	if err != nil || !bytes.HasPrefix(file.Data, []byte("\x89PNG")) {
		return nil
	}
	return file.Data
}
