package loop

import (
	"context"
	_ "embed"
	"strings"
	"text/template"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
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

// initialize has an agent write the plan, or lessons. Of its other changes only a blank
// project's skeleton is handed back.
func (l *loop) initialize(ctx context.Context) error {
	l.isSetUp = true
	if l.Brief.Blank {
		if err := l.beginWork(""); err != nil {
			return err
		}
	}
	err := l.newIteration(link.Task{Iteration: 1, Feature: plan.Feature{ID: l.role()}}, draftAttempts).draft(ctx)
	if err != nil || !l.Brief.Blank {
		return err
	}
	return l.handBackFiles()
}

func (it *iteration) draft(ctx context.Context) error {
	var previous *setback
	for it.attempt = 1; ; it.attempt++ {
		stopped, err := it.runAgent(ctx, previous)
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
