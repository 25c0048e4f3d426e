package lessons

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/attempts"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles/progress"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// These are the most bytes that each kind of evidence may have. The progress file has its own limit.
const (
	commitsBudget   = 32 << 10
	rollbacksBudget = 12 << 10
	memoryBudget    = 12 << 10
	standingBudget  = 12 << 10
	entryBudget     = 600
)

// Sources say what the agent is to study: the latest commits of Tip, at most Commits and none before Since, and the
// rollbacks and the memory from the same time.
type Sources struct {
	Repo     *repo.Repo
	State    state.Project
	Progress []byte
	Tip      string
	Commits  int
	Since    time.Time
	Warn     func(string)
}

// Evidence is what the agent is given, with the ids that it may cite.
type Evidence struct {
	Study              link.LessonSources
	Commits, Rollbacks []string
}

// CanRecur reports whether there is enough evidence for a lesson, which must cite more than one commit.
func (e Evidence) CanRecur() bool { return len(e.Commits)+len(e.Rollbacks) >= minCommits }

// Gather collects the evidence. Of each kind it takes the newest that fit its budget.
func Gather(ctx context.Context, s Sources, d *Document) (Evidence, error) {
	log, err := s.Repo.RecentCommits(ctx, s.Tip, s.Commits+1)
	if err != nil {
		return Evidence{}, err
	}
	if len(log) > s.Commits { // The attempts at the oldest commit began after the one before it.
		if before := log[s.Commits].Time; before.After(s.Since) {
			s.Since = before
		}
		log = log[:s.Commits]
	}
	commits := boundedList{room: commitsBudget}
	rollbacks := boundedList{room: rollbacksBudget}
	for _, c := range log {
		if !c.Time.Before(s.Since) && !strings.HasPrefix(c.Message, Subject) {
			commits.add(git.Short(c.Commit), c.Message)
		}
	}
	saved, err := attempts.List(ctx, s.Repo, s.State, s.Warn)
	if err != nil {
		return Evidence{}, err
	}
	for _, a := range saved {
		if wasRolledBack(a) && !a.Time.Before(s.Since) {
			cause := text.Head(a.Cause, entryBudget/2)
			rollbacks.add(a.ID, fmt.Sprintf("%s: %s; it changed %s", a.Ref, cause, text.List(a.Files)))
		}
	}
	remembered, err := readMemory(s.State, s.Since)
	if err != nil {
		s.Warn("The memory is left out: " + err.Error())
	}
	study := link.LessonSources{
		Commits:    commits.text,
		Rollbacks:  rollbacks.text,
		Progress:   progress.Recent(s.Progress),
		Memory:     remembered,
		Existing:   text.Head(strings.TrimSpace(text.Clean(d.section)), standingBudget),
		MinCommits: minCommits,
		MaxLessons: maxLessons,
		MaxLength:  maxLength,
	}
	return Evidence{Study: study, Commits: commits.ids, Rollbacks: rollbacks.ids}, nil
}

// wasRolledBack reports whether saved work is a rejected attempt at a feature.
func wasRolledBack(a attempts.Attempt) bool {
	if a.Why == "" { // The ledger does not know the attempt, so only its ref tells.
		return strings.Contains(a.Ref, string(event.SaveRejected))
	}
	return a.Why == event.SaveRejected && a.Cause != "" // Work without a cause was no feature's.
}

// A boundedList takes entries until its room is used up. Each entry is one line, so that none can pose as another.
type boundedList struct {
	room int // in bytes
	ids  []string
	text string
}

func (l *boundedList) add(id, entry string) {
	line := id + " " + text.Line(entry, entryBudget) + "\n"
	l.room -= len(line)
	if l.room >= 0 {
		l.ids = append(l.ids, id)
		l.text += line
	}
}
