package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// trialOutput is how many bytes of the failed gates' output an agent is shown.
const trialOutput = 7000

// A Trial is how settings have fared in a clean box.
type Trial struct {
	Results event.Results
	// Flaw says why the settings will not do, in one line that details may follow. It is empty if they do.
	Flaw string
}

// TrySettings runs the gates on the working tree, in a box that has nothing from earlier ones. The settings will do if
// the gates pass, run tests, and change no source or test.
func TrySettings(ctx context.Context, o command.Options) (Trial, error) {
	t := New(ctx, o)
	defer t.Close()
	verdict, err := t.runGates(gateRun{isClean: true})
	trial := Trial{Results: verdict.Results}
	ending, isEnding := errors.AsType[*event.Ending](err)
	if isEnding && ending.Reason == event.GatesFailed {
		trial.Flaw = ending.Message + "\n" + verdict.Results.Blocking().Describe(trialOutput)
		if refused := t.Cmd.Events.RefusedHosts(); len(refused) > 0 {
			trial.Flaw += fmt.Sprintf("\nThe box was refused %s.", text.List(refused))
		}
		return trial, nil
	}
	if err != nil {
		return trial, err
	}

	files := worktree.TreeOnDisk(o.Repo.Dir, t.Source.Survey.Present())
	rewritten := slices.DeleteFunc(verdict.CheckedTree.Rewritten, func(name string) bool {
		return !toolchains.IsTestFile(name) && !toolchains.IsSource(files, name)
	})
	switch {
	case len(rewritten) > 0:
		trial.Flaw = "a gate changed " + text.List(rewritten)
	case !slices.ContainsFunc(verdict.Results, hasRunTests):
		trial.Flaw = "no test gate was seen to run a test\n" +
			"Its output must be a known runner's or TAP, or its junit setting must name the reports that it writes."
	}
	return trial, nil
}

func hasRunTests(result event.GateFinished) bool {
	return gate.KindOf(result.Gate) == gate.Test && !result.Optional && result.Tests != nil && result.Tests.Passed > 0
}

// ProposeSettings has an agent write settings, until try finds no flaw in them.
func ProposeSettings(
	ctx context.Context, o command.Options, flaw string, try func(proposal []byte) (flaw string, err error),
) error {
	t := New(ctx, o)
	defer t.Close()
	brief := &link.ConfigBrief{Flaw: strings.TrimSpace(flaw), Tools: toolchains.ToolNames()}
	prepare := func() error {
		brief.Commands = t.Source.Detect().Commands()
		return nil
	}
	look := func(draft link.Draft) (string, error) {
		if draft.Main == nil {
			return "it wrote no settings at " + link.DraftConfig, nil
		}
		return try(t.Cmd.Secrets.Mask(draft.Main))
	}
	return t.draft(&link.DraftRequest{Config: brief}, prepare, look)
}
