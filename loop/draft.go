package loop

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// draftAttempts is the first, and three after the draft was sent back.
const draftAttempts = 4

var (
	//go:embed draft.md
	draftText     string
	draftTemplate = template.Must(template.New("draft").Funcs(promptFuncs).Parse(draftText))

	//go:embed learn.md
	learnText     string
	learnTemplate = template.Must(template.New("learn").Funcs(promptFuncs).Parse(learnText))
)

// initialize has an agent write the plan, or lessons. The files end as they began,
// except that a blank project keeps the skeleton that came with a good plan.
func (l *loop) initialize(ctx context.Context) error {
	users, err := l.setAside()
	if err != nil {
		return err
	}
	defer users.Close()
	err = l.newIteration(link.Task{Iteration: 1, Feature: plan.Feature{ID: l.role()}}, draftAttempts).draft(ctx)
	if err == nil && l.Brief.Blank {
		return l.keepOverwritten(users)
	}
	return cmp.Or(l.supervisor.EndAll(), l.workspace.PutBack(l.linked, l.base, users, l.keeper(event.WhyRejected)), err)
}

// keepOverwritten saves the user's uncommitted files for good if a skeleton has
// changed any of them.
func (l *loop) keepOverwritten(users *worktree.Snapshot) error {
	skeleton, err := l.workspace.TakeToKeep(l.linked, l.base)
	if err != nil {
		return err
	}
	defer skeleton.Close()
	changed, err := l.workspace.Diff(l.linked, users, skeleton)
	if changed = slices.DeleteFunc(changed, func(name string) bool { return !slices.Contains(users.Changed, name) }); len(changed) == 0 {
		return err
	}
	l.noticef(event.Warning, "The agent changed or removed your uncommitted %s, so the files are saved as they were", text.List(changed))
	return l.keeper(event.WhyBeforeFix)(users)
}

func (it *iteration) draft(ctx context.Context) error {
	if it.Brief.Study != nil { // without a box, .ralph is the user's own
		forget := func() { _ = it.workspace.Dir.Delete(link.DraftLessons) }
		forget()
		defer forget()
	}
	var previous *setback
	for it.attempt = 1; ; it.attempt++ {
		stopped, err := it.runAgent(ctx, previous)
		if err == nil {
			_, err = it.guardAgent()
		}
		if previous = stopped; err == nil && stopped == nil {
			previous, err = it.offer()
		}
		if err != nil || previous == nil {
			return err
		}
		if previous.final || it.attempt == it.attempts {
			fix := "run this again, with clearer requirements or another --model"
			if it.Brief.Study != nil {
				fix = "run this again, perhaps with another --model"
			}
			return &event.Ending{Reason: event.Rejected, Message: "the agent wrote no usable " + it.Brief.Product() + ": " + previous.Cause, Fix: fix}
		}
	}
}

func (it *iteration) offer() (*setback, error) {
	read := func(name string) []byte {
		file, _ := it.workspace.Dir.Read(name)
		return file.Data
	}
	refusal, err := link.Offer.Do(it.host, link.Draft{Main: read(it.Brief.File()), Init: read(link.DraftInit)})
	if refusal == "" {
		return nil, err
	}
	return fixable("%s", refusal), nil
}

func (it *iteration) draftPrompt(previous *setback, resumed bool) (string, error) {
	data := struct {
		link.Brief
		Attempt, Attempts int
		Resumed           bool
		InitName, Cause   string
	}{Brief: it.Brief, Attempt: it.attempt, Attempts: it.attempts, Resumed: resumed, InitName: link.DraftInit}
	if previous != nil {
		data.Cause = previous.Cause
	}
	var prompt strings.Builder
	t := draftTemplate
	if it.Brief.Study != nil {
		t = learnTemplate
	}
	err := t.Execute(&prompt, data)
	return prompt.String(), err
}
