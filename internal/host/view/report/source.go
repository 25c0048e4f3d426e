package report

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/grades"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/shared/event"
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
	Run   string // empty for the latest

	diffs map[string]string // a cache by commit; a diff that was cut is one byte longer than maxDiff
}

// Read returns the report as things stand.
func (s *Source) Read(ctx context.Context) (*Document, error) {
	events := newCollector()
	// With Tail, the events that hold programs' output are not loaded.
	_, err := status.Replay(ctx, s.State, status.ReplayOptions{Run: s.Run, Tail: 1}, events)
	r := events.Document
	if errors.Is(err, status.ErrCrashed) {
		r.State = crashed
	} else if err != nil {
		return nil, err
	}
	events.finish()
	l, err := ledger.OpenExisting(s.State.Ledger())
	if err != nil {
		return nil, err
	}
	defer l.Close()
	p, err := s.readPlan(ctx, l, r.Settings, events.tip)
	if err != nil {
		warning := "only the run's own features are shown: " + err.Error()
		r.Review = append(r.Review, Remark{Kind: "warning", Text: warning})
	}
	graded, gradesErr := grades.Read(l)
	r.joinPlan(p, graded)
	s.addDiffs(ctx, r)
	unproven, unprovenErr := grades.Unproven(ctx, s.Repo, graded)
	items, inboxErr := verify.Inbox{Ledger: l, Plan: p, Unproven: unproven}.Items()
	r.Needs = slices.Insert(r.Needs, 0, append(r.endingNeeds(), inboxNeeds(items)...)...)
	verdictsErr := s.addVerdicts(l, r)
	return r, cmp.Or(gradesErr, unprovenErr, inboxErr, verdictsErr)
}

// readPlan returns the run's plan as it is now. It returns nil for a run of a single task, whose plan is
// not the project's. tip is the run's last accepted commit.
func (s *Source) readPlan(
	ctx context.Context, l *ledger.Ledger, run event.RunStarted, tip string,
) (*plan.Plan, error) {
	name := run.Plan
	if run.PlanStore == planstore.ForTask("", s.State).Name() {
		return nil, nil
	}
	layout := hostfiles.Layout{Project: s.Repo.Dir}.WithPlan(name, run.PlanUnit)
	layout.Reading.Tag = run.PlanTag
	where := planstore.Project{Repo: s.Repo, State: s.State, Ledger: l, Layout: layout}
	files, work, err := where.Files(ctx)
	if err != nil {
		return nil, err
	}
	// If no branch has the run's work any more, only the run's last commit has a tracked plan that shows it.
	if len(work.Lost) > 0 && git.IsID(tip) && filepath.IsLocal(name) {
		if committed, err := where.PlanAt(ctx, tip); committed != nil || err != nil {
			return committed, err
		}
	}
	return files.ParsePlan()
}

// endingNeeds returns what a person must do about the way in which the run ended, if anything.
func (d *Document) endingNeeds() []Need {
	switch end := d.Ending; {
	case d.State == crashed:
		return []Need{{Kind: "the run", Text: status.ErrCrashed.Error(), Next: status.ErrCrashed.Fix}}
	case end != nil && end.ExitCode != 0:
		return []Need{{Kind: "the run", Text: end.Message, Next: end.Fix}}
	default:
		return nil
	}
}

func inboxNeeds(items []verify.Item) []Need {
	var needs []Need
	for _, item := range items {
		next := "`ralph-box inbox show " + item.ID + "` has the evidence"
		if item.Feature != nil {
			next = "deal with that, then `ralph-box inbox resolve " + item.ID + "` unblocks it"
		}
		if item.Work != nil {
			next = "see for yourself that it works, then `ralph-box inbox resolve " + item.ID + "` closes this"
		}
		needs = append(needs, Need{
			Kind:    strings.ReplaceAll(string(item.Concern), "_", " "),
			Subject: strings.Trim(item.Spec+": "+item.Topic(), ": "),
			Text:    item.Message,
			Next:    next,
		})
	}
	return needs
}

// addDiffs gives each iteration its diff for as long as there is room, the accepted iterations first.
func (s *Source) addDiffs(ctx context.Context, r *Document) {
	known := map[string]string{}
	room := maxDiffs
	for _, onBranch := range []bool{true, false} {
		for _, f := range r.Features {
			for _, it := range f.Iterations {
				if !git.IsID(it.Commit) || (it.Outcome == accepted) != onBranch {
					continue
				}
				diff, cached := s.diffs[it.Commit]
				if !cached && room > 0 {
					head := &firstBytes{limit: maxDiff + 1}
					_ = s.Repo.Diff(ctx, it.Commit, head) // `clean` may have removed the commit
					diff = string(head.data)
				}
				it.DiffIsCut = diff == "" || len(diff) > maxDiff
				if it.DiffIsCut {
					it.Diff = text.Clean(diff[:strings.LastIndexByte(diff, '\n')+1])
				} else {
					it.Diff = text.Clean(diff)
				}
				known[it.Commit] = diff
				room -= len(diff)
			}
		}
	}
	if ctx.Err() == nil {
		s.diffs = known
	}
}

// firstBytes keeps the start of what is written to it. It fails once it is full, which stops git.
type firstBytes struct {
	data  []byte
	limit int
}

func (b *firstBytes) Write(p []byte) (int, error) {
	room := b.limit - len(b.data)
	b.data = append(b.data, p[:min(len(p), room)]...)
	if len(b.data) == b.limit {
		return 0, bytes.ErrTooLarge
	}
	return len(p), nil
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
