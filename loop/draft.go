package loop

import (
	"context"
	"errors"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// draftAttempts allows the first draft, and three more after the host has sent one back.
const draftAttempts = 4

// draft has an agent write the file that the brief asks for: a plan, lessons or settings. Of the agent's
// other changes, only a blank project's skeleton is handed back.
func (b *box) draft(ctx context.Context) error {
	b.checkout.EndSetUp()
	if !b.settings.DraftRequest.Blank {
		return b.draftUntilAccepted(ctx)
	}
	if err := b.checkout.BeginWork(""); err != nil {
		return err
	}
	if err := b.draftUntilAccepted(ctx); err != nil {
		return err
	}
	return b.handBackFiles()
}

func (b *box) draftUntilAccepted(ctx context.Context) error {
	brief := b.settings.DraftRequest
	turns := b.newTurnRunner(link.Assignment{Iteration: 1, Feature: plan.Feature{ID: brief.Kind().Role}})
	a := attempt{number: 1, limit: draftAttempts}
	for {
		err := turns.runAttempt(ctx, a, draftPrompt(brief, a))
		if err == nil {
			err = offerDraft(b.host, b.checkout.Workspace.Dir, brief)
		}
		failed, isFailure := errors.AsType[*failure](err)
		if !isFailure {
			return err
		}
		if failed.final || a.isLast() {
			return noUsableDraft(brief, failed)
		}
		a = a.next(failed)
	}
}

// offerDraft sends the host what the agent has written. It returns a *failure if the host refuses.
func offerDraft(host *link.Client, dir folder.Dir, brief link.DraftRequest) error {
	// The host decides what to make of a file that is missing.
	main, _ := dir.Read(brief.Kind().File)
	script, _ := dir.Read(link.DraftInit)
	refusal, err := link.SubmitDraft.Do(host, link.Draft{Main: main.Data, Init: script.Data})
	if refusal == "" {
		return err
	}
	cause, details, _ := strings.Cut(refusal, "\n")
	failed := fixableFailure("%s", cause)
	failed.objections = details
	return failed
}

func noUsableDraft(brief link.DraftRequest, failed *failure) *event.Ending {
	fix := "run this again, with clearer requirements or another --model"
	if brief.Requirements == "" {
		fix = "run this again, perhaps with another --model"
	}
	return &event.Ending{
		Reason:  event.Rejected,
		Message: "the agent wrote no usable " + brief.Kind().Noun + ": " + failed.Cause,
		Fix:     fix,
	}
}
