package command_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/test/commandtest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFirstEndingStands(t *testing.T) {
	cmd := commandtest.New(t, nil).Start()
	Equal(t, "an error before any ending", cmd.Explain(io.EOF), io.EOF)
	Equal(t, "EndOn(nil) stops", cmd.EndOn(nil) != nil || cmd.IsStopping(), false)

	cmd.End(problem.Usage("the plan is broken").WithFix("mend it"))
	cmd.End(&event.Ending{Reason: event.Complete})
	want := event.Ending{Reason: event.WrongUse, Message: "the plan is broken", Fix: "mend it"}
	Equal(t, "ending", *cmd.Ending(), want)
	Equal(t, "an error that follows from it", cmd.Explain(context.Canceled).Error(), want.Message)
	Equal(t, "stopping", cmd.IsStopping(), true)
	Must(t, cmd.LastingCtx.Err())
}

func TestSignalComesBeforeTheErrorsThatItCauses(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	cmd := command.New(ctx, commandtest.New(t, nil).Options)
	interrupt(errors.New("stopped by SIGINT"))
	cmd.End(errors.New("the link is closed"))
	want := event.Ending{Reason: event.Interrupted, Message: "stopped by SIGINT", Fix: command.CarryOn}
	Equal(t, "ending", *cmd.Ending(), want)
}

func TestPartEndsAloneButNotAfterTheWhole(t *testing.T) {
	cmd := commandtest.New(t, nil).Start()
	first, second := cmd.Sub(), cmd.Sub()
	first.End(io.EOF)
	Equal(t, "the whole, or another part, is stopping", cmd.IsStopping() || second.IsStopping(), false)
	cmd.End(io.EOF)
	Equal(t, "the other part is stopping", second.IsStopping(), true)
}

func TestEarlyEventsFollowTheFirstAndKeepTheirPlace(t *testing.T) {
	p := commandtest.New(t, nil)
	cmd := command.NewRun(t.Context(), p.Options)
	defer cmd.Close()
	second := cmd.ForBox(2)
	second.SetIteration(7, "login")
	second.Infof("from a box")
	cmd.EmitAbout("search", event.WorkSaved{})
	Equal(t, "events before the start", len(p.Events()), 0)

	cmd.Events.Start(event.RunStarted{})
	var got []string
	for _, e := range p.Events() {
		got = append(got, fmt.Sprintf("%s %d %d %q", e.Payload.Type(), e.Box, e.Iteration, e.Feature))
	}
	Equal(t, "events", strings.Join(got, ", "), `run.started 0 0 "", notice 2 7 "login", work.saved 0 0 "search"`)
}

func TestAcceptedFeatureIsRecordedAndCountedOnce(t *testing.T) {
	cmd := commandtest.New(t, nil).Start()
	Must(t, cmd.RecordAccepted("login", event.IterationAccepted{Checks: event.Checks{Unchecked: true}}))
	recorded, err := cmd.Ledger.All(event.IterationAccepted{})
	Must(t, err)
	Equal(t, "recorded", len(recorded), 1)
	Equal(t, "feature", recorded[0].Feature, "login")
	Equal(t, "counts", cmd.Events.Counts(), command.Counts{Accepted: 1, Unchecked: 1})
}

func TestLedgerThatCannotBeWrittenEndsTheCommand(t *testing.T) {
	p := commandtest.New(t, nil)
	cmd := p.Start()
	cmd.Ledger.Close()
	cmd.Infof("still shown")
	Contains(t, cmd.Ending().Message, "the ledger cannot be written")
	Equal(t, "notices", p.Notices(), "still shown")
}

func TestMaskedErrorKeepsItsReasonAndLeavesTheOriginal(t *testing.T) {
	var secrets command.Secrets
	secrets.Add("made-up-token-0123456789")
	original := &event.Ending{Reason: event.NotDelivered, Message: "refused made-up-token-0123456789"}
	masked := command.AsEnding(secrets.MaskError(original))
	Lacks(t, masked.Message, "made-up-token")
	Equal(t, "reason", masked.Reason, event.NotDelivered)
	Contains(t, original.Message, "made-up-token")
	Must(t, secrets.MaskError(nil))
}
