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

// The budgets, in bytes. The progress file has its own.
const (
	commitsBudget   = 32 << 10
	rollbacksBudget = 12 << 10
	memoryBudget    = 12 << 10
	standingBudget  = 12 << 10
	entryBudget     = 600
)

// Sources say what is studied: the latest Commits of Tip that are not before
// Since, and all else from that time.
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
	Study              link.Study
	Commits, Rollbacks []string
}

// CanRecur is false where there is too little for any lesson.
func (e Evidence) CanRecur() bool { return len(e.Commits)+len(e.Rollbacks) >= minCommits }

// Gather takes the newest of each kind that fit its budget.
func Gather(ctx context.Context, s Sources, d *Document) (Evidence, error) {
	log, err := s.Repo.Recent(ctx, s.Tip, s.Commits+1)
	if err != nil {
		return Evidence{}, err
	}
	if len(log) > s.Commits { // the attempts at the oldest began after the commit before it
		if before := log[s.Commits].Time; before.After(s.Since) {
			s.Since = before
		}
		log = log[:s.Commits]
	}
	commits, rollbacks := list{room: commitsBudget}, list{room: rollbacksBudget}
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
		// Without the ledger only the ref tells. With it, one that has no cause was no feature's.
		rejected := a.Why == event.WhyRejected && a.Cause != "" || a.Why == "" && strings.Contains(a.Ref, string(event.WhyRejected))
		if rejected && !a.Time.Before(s.Since) {
			rollbacks.add(a.ID, fmt.Sprintf("%s: %s; it changed %s", a.Ref, text.Head(a.Cause, entryBudget/2), text.List(a.Files)))
		}
	}
	remembered, err := recall(s.State, s.Since)
	if err != nil {
		s.Warn("The memory is left out: " + err.Error())
	}
	return Evidence{Commits: commits.ids, Rollbacks: rollbacks.ids, Study: link.Study{
		Commits: commits.text, Rollbacks: rollbacks.text, Progress: progress.Recent(s.Progress), Memory: remembered,
		Standing:   text.Head(strings.TrimSpace(text.Clean(d.section)), standingBudget),
		MinCommits: minCommits, MaxLessons: maxLessons, MaxLength: maxLength,
	}}, nil
}

// A list has an entry a line, so that none can pose as another.
type list struct {
	room int
	ids  []string
	text string
}

func (l *list) add(id, entry string) {
	line := id + " " + text.Line(entry, entryBudget) + "\n"
	if l.room -= len(line); l.room >= 0 {
		l.ids, l.text = append(l.ids, id), l.text+line
	}
}
