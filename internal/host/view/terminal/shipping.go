package terminal

import (
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// showShipping prints the results of commit, lint-fix and pr, and what a run does on a forge.
func (v *View) showShipping(e event.Event) {
	say := func(format string, args ...any) {
		if !v.json && !v.summary.inRun { // a run's summary has these results
			fmt.Fprintln(v.stdout, text.Clean(fmt.Sprintf(format, args...)))
		}
	}
	switch p := e.Payload.(type) {
	case event.CommitFinished:
		if p.Commit == "" {
			say("Nothing to commit")
			return
		}
		say("Committed %s as %s on %s: %s",
			text.Count(len(p.Files), "file"), git.Short(p.Commit), p.Branch, p.Subject)
	case event.LintFixed:
		if len(p.Staged)+len(p.Unstaged) == 0 {
			say("Nothing was fixed")
		}
		for _, name := range p.Staged {
			say("Fixed and staged: %s", name)
		}
		for _, name := range p.Unstaged {
			say("Fixed, and left for you to stage: %s", name)
		}
	case event.BranchPushed:
		v.log.successf("Pushed %s to %s", p.Branch, p.Remote)
	case event.RequestFinished:
		if p.URL == "" {
			say("Nothing to propose: %s has all that is here", p.Base)
			return
		}
		verb := "Up to date:"
		kind := "request"
		if p.Created {
			verb = "Opened"
		}
		if p.Draft {
			kind = "draft"
		}
		v.log.successf("%s the %s for %s into %s", verb, kind, p.Branch, p.Base)
		say("%s", p.URL)
	case event.CommentPosted:
		v.infof("Wrote on %s", commentLine(p))
	case event.WatchWaiting:
		v.infof("Nothing to do for now; looking at the forge every %s", duration(p.Interval))
	}
}

// commentLine says where a comment is, and how it begins.
func commentLine(p event.CommentPosted) string {
	place := fmt.Sprint("request ", p.Request)
	if p.Issue != 0 {
		place = fmt.Sprint("issue #", p.Issue)
	}
	first, _, _ := strings.Cut(p.Text, "\n")
	return place + ": " + first
}
