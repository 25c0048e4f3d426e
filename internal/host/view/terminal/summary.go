package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// maxRows is how many lines of one list are shown at most.
const maxRows = 6

// A summary collects from a run's events what is printed at its end.
type summary struct {
	deleted     []string
	inRun       bool
	waitedUntil time.Time
	verified    []string // the outcome of the last tick

	accepted, blocked, added, saved, review   recentLines
	changes, warnings, flaky, manual, refused recentLines
	reviewerNotes                             recentLines
	proved, unproven                          recentLines
	setBack                                   recentLines
	commits                                   []event.Event // those that were accepted
	requests, comments                        recentLines
	clean                                     string
	pushed                                    event.BranchPushed
	waited                                    event.Seconds
}

// recentLines keeps the last few lines of a list, and counts them all.
type recentLines struct {
	last  []string
	total int
}

func (r *recentLines) addf(format string, args ...any) {
	r.add(text.Line(fmt.Sprintf(format, args...), 160))
}

func (r *recentLines) add(line string) {
	r.last = append(r.last[max(len(r.last)-maxRows+1, 0):], line)
	r.total++
}

func (r *recentLines) addEach(feature string, items []string) {
	for _, item := range items {
		r.addf("%s: %s", feature, item)
	}
}

// lines returns at most this many of the latest lines. The last says how many are left out.
func (r *recentLines) lines(most int) []string {
	lines := slices.Clone(r.last[max(len(r.last)-most, 0):])
	if earlier := r.total - len(lines); earlier > 0 {
		lines[len(lines)-1] += fmt.Sprintf(" (and %d earlier)", earlier)
	}
	return lines
}

func (s *summary) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.RunStarted:
		s.inRun = true
	case event.VerifyFinished:
		p.Unchanged = false
		s.verified = []string{tickOutcome(p), noCriteriaLine(p), inboxLine(p.OpenEscalations)}
	case event.BranchSetBack:
		s.takeOff(p)
	case event.IterationAccepted:
		s.commits = append(s.commits, e)
		cost := ""
		if p.CostUSD > 0 {
			cost = " (" + text.Dollars(p.CostUSD) + ")"
		}
		s.accepted.addf("%s %s%s%s", git.Short(p.Commit), p.Subject, cost, uncheckedMark(p))
		if p.Grade == event.Unproven {
			s.unproven.addf("%s: %s", e.Feature, p.Basis())
		} else if p.Grade != "" {
			s.proved.addf("%s: %s", e.Feature, p.Describe())
		}
		s.changes.addEach(e.Feature, p.Changes)
		s.warnings.addEach(e.Feature, p.Warnings)
		s.review.addEach(e.Feature, p.Review)
		s.reviewerNotes.addEach(e.Feature, p.ReviewerNotes)
		s.manual.addEach(e.Feature, p.ManualChecks)
	case event.BranchPushed:
		s.pushed = p
	case event.RequestFinished:
		line := cmp.Or(p.URL, "none, since there is nothing to propose")
		if p.Issue != 0 {
			line += fmt.Sprint(" for issue #", p.Issue)
		}
		s.requests.add(line)
	case event.CommentPosted:
		s.comments.addf("%s", commentLine(p))
	case event.WaitFinished:
		// Several boxes may have waited at once.
		s.waited += min(p.Duration, event.Seconds(e.Time.Sub(s.waitedUntil).Seconds()))
		s.waitedUntil = e.Time
	case event.GateFlaky:
		s.flaky.addf("%s", flakyLine(p))
	case event.IgnoredDeleted:
		s.deleted = append(s.deleted, deletedLines(p)...)
	case event.HostRefused:
		s.refused.addf("%s; to allow it: --allow-host %[1]s", p.Host)
	case event.GatesFinished:
		if p.Stage == event.StageClean && s.setBack.total == 0 { // takeOff has said more
			s.clean = cmp.Or(p.Results.Blocking().Cause(), "the last commit passes in a fresh checkout")
		}
	case event.FeatureBlocked:
		s.blocked.add(text.Line(e.Feature+": "+p.Reason, shownReason))
	case event.FeatureAdded:
		s.added.addf("%s: %s", p.ID, p.Description)
	case event.WorkSaved:
		if p.Why != event.SaveGateWrites && p.Why != event.SaveCheckpoint {
			s.saved.addf("%s", p.Ref)
		}
	}
}

// takeOff writes the lists of accepted work again, without the commits that have left the branch.
func (s *summary) takeOff(p event.BranchSetBack) {
	commits := s.commits
	s.commits = nil
	lists := []*recentLines{
		&s.accepted, &s.proved, &s.unproven, &s.changes, &s.warnings, &s.review, &s.reviewerNotes, &s.manual,
	}
	for _, list := range lists {
		*list = recentLines{}
	}
	for _, e := range commits {
		if !p.Has(e.Payload.(event.IterationAccepted).Commit) {
			s.add(e)
		}
	}
	for _, c := range p.Commits {
		s.setBack.addf("%s %s", git.Short(c.Commit), c.Subject)
	}
	s.clean = git.Short(p.To) + " passes in a fresh checkout; after it, " + text.Line(p.Cause, 200)
}

// format shortens the lists until the summary fits on the screen. The report has the rest.
func (s *summary) format(f event.RunFinished, screen size) string {
	columns := cmp.Or(screen.columns, 80)
	room := cmp.Or(screen.rows, 24)
	for most := maxRows; most > 1; most-- {
		if all := s.formatWith(f, most, screen.columns); height(columns, all) <= room {
			return all
		}
	}
	return s.formatWith(f, 1, screen.columns)
}

func (s *summary) formatWith(f event.RunFinished, most, columns int) string {
	b := page{columns: columns}
	headline, _, _ := strings.Cut(f.Message, "\n")
	fmt.Fprintf(&b, "\nFinished with exit code %d: %s\n", f.ExitCode, headline)
	iterations := text.Count(f.Iterations, "iteration")
	took := fmt.Sprintf("%s, %d rejected, in %s", iterations, f.Rejected, duration(f.Duration))
	b.section("Plan", f.Progress())
	branch := f.Branch
	if branch != "" && s.pushed.Branch == branch {
		branch += ", pushed to " + s.pushed.Remote
	}
	b.section("Branch", branch)
	b.section("Request", s.requests.lines(most)...)
	b.section("Wrote on", s.comments.lines(most)...)
	b.section("Accepted", s.accepted.lines(most)...)
	b.section("Proof", append([]string{f.Grades.String()}, s.proved.lines(most)...)...)
	b.section("Unproven", s.unproven.lines(most)...)
	b.section("Unchecked", uncheckedLine(f))
	b.section("Clean box", s.clean)
	b.section("Set back", s.setBack.lines(most)...)
	b.section("Verified", s.verified...)
	b.section("Checks", s.changes.lines(most)...)
	b.section("Flaky", s.flaky.lines(most)...)
	b.section("Warnings", s.warnings.lines(most)...)
	b.section("Review", s.review.lines(most)...)
	b.section("Reviewer", s.reviewerNotes.lines(most)...)
	b.section("By hand", s.manual.lines(most)...)
	b.section("Refused", s.refused.lines(most)...)
	b.section("Blocked", s.blocked.lines(most)...)
	b.section("Added", s.added.lines(most)...)
	b.section("Saved", s.saved.lines(1)...)
	b.section("Deleted", s.deleted...)
	if s.waited > 0 {
		took += ", " + duration(s.waited) + " of it waiting for the model's service"
	}
	b.section("Took", took)
	b.section("Cost", f.Words())
	next := strings.Split(f.Fix, "\n")
	if f.Merge != "" && s.requests.total == 0 {
		next = append(next, "`"+f.Merge+"` brings the work into your checkout")
	}
	if f.Grades.Unproven > 0 {
		next = append(next, "`ralph-box inbox` lists the unproven work, for you to look at")
	}
	if f.Iterations > 0 {
		next = append(next, "`ralph-box report` writes a page with all of it")
	}
	b.section("Next", next...)
	return b.String()
}

const gatesSkipped = "no gate runs, since VERIFY_BEFORE_COMPLETE is false"

func uncheckedLine(f event.RunFinished) string {
	switch {
	case f.GatesSkipped:
		return gatesSkipped
	case f.Unchecked > 0:
		return text.Count(f.Unchecked, "feature") + ", for which there was no gate"
	default:
		return ""
	}
}

func uncheckedMark(accepted event.IterationAccepted) string {
	switch {
	case accepted.Unchecked:
		return " (unchecked: no gate ran)"
	case len(accepted.Tolerated) > 0:
		return " (still failing: " + text.List(accepted.Tolerated) + ")"
	default:
		return ""
	}
}

func deletedLines(p event.IgnoredDeleted) []string {
	return []string{
		fmt.Sprintf("%s deleted: %s", text.Count(p.Count, "ignored file"), text.Line(text.List(p.Files), 300)),
		"to bring them back: " + p.Restore,
	}
}

func duration(s event.Seconds) string { return text.Duration(s.Duration()) }
