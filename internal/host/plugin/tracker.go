package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/claudehook"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// interactiveRun is the run id of the hooks' events in the ledger. No run.started event has it, so
// status and logs skip them.
const interactiveRun = "interactive"

// A tracker keeps the state of one of the user's own sessions in the project's state folder.
type tracker struct {
	call     *claudehook.Call
	project  Project
	config   config.Config
	settings link.HookSettings
}

// OpenTracker returns the tracker for a hook in one of the user's own sessions. It returns nil
// where the hooks must not act: outside a repository, and in one that the user has not enabled.
func OpenTracker(ctx context.Context, call *claudehook.Call) (claudehook.Tracker, error) {
	if os.Getenv("RALPH_ITERATION") != "" { // a run's agent under --engine none, which has the loop's hooks too
		return nil, nil
	}
	project, err := Find(ctx, call.Cwd)
	switch {
	case errors.Is(err, ErrNoProject):
		return nil, nil
	case err != nil:
		return nil, err
	case !project.IsEnabled():
		if call.Source == "startup" {
			call.Answer.ForUser = "ralph-box: the hooks are off in this project. To let them run its formatter " +
				"and gates on this machine, run `ralph-box plugin install` here."
		}
		return nil, nil
	}
	cfg, err := config.Load(project.Dir, string(project.Dir), &pflag.FlagSet{})
	if err != nil {
		return nil, err
	}

	t := &tracker{call: call, project: project, config: cfg}
	t.settings = link.HookSettings{
		Dir:      string(project.Dir),
		Env:      append(git.WithoutRepositoryVariables(os.Environ()), cfg.Env...),
		Reserved: cfg.Layout(project.Dir).Reserved(),
		Gates:    cfg.Gates,
		Install:  cfg.Install,
		Timeout:  cfg.GateTimeout,
		Serial:   cfg.Serial,
		AutoFix:  cfg.AutoFix,
	}
	if call.Event == "Stop" {
		// If the session's file cannot be used, RecordStop reports it.
		_ = t.update(func(s *session) { t.settings.Base = s.Base })
	}
	switch {
	case call.Event == "Stop" && project.takeForceExit():
		t.settings.AllowStopReason = "`ralph-box force-exit` asked for it"
	case cfg.ForceExit:
		t.settings.AllowStopReason = "ANVIL_FORCE_EXIT is true"
	case !cfg.StopHook:
		t.settings.AllowStopReason = "stop_hook or ANVIL_REQUIRE_VERIFICATION is false"
	}
	return t, nil
}

func (t *tracker) Settings() link.HookSettings { return t.settings }

func (t *tracker) update(change func(*session)) error {
	return t.project.sessions().update(t.call.Session, change)
}

// fingerprint identifies the project's changes as they are now. It is empty if git cannot tell.
func (t *tracker) fingerprint(ctx context.Context) string {
	changes, _ := claudehook.FindChanges(ctx, t.settings)
	return changes.Fingerprint
}

func (t *tracker) BeginSession(ctx context.Context) (string, error) {
	t.project.sessions().prune()
	err := t.update(func(s *session) {
		if t.call.IsAfterCompaction() { // the work goes on, and only the context is new
			s.Gauge = gauge.Gauge{Peak: s.Gauge.Peak}
			return
		}
		s.Base, _ = git.Runner{Dir: t.settings.Dir}.Output(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
		s.Settled = t.fingerprint(ctx)
		s.Blocks = 0
	})
	memory, recallErr := t.recall()
	return memory, errors.Join(err, recallErr)
}

// ContextAdvice never ends the turn, since there is no loop to start the next.
func (t *tracker) ContextAdvice(context.Context) (link.ContextAdvice, error) {
	var advice link.ContextAdvice
	tokens, model := lastRequest(t.call.Transcript)
	if tokens == 0 {
		return advice, nil
	}
	stated := t.call.Context.Size
	window := gauge.WindowOf(model, stated >= 1_000_000)
	if stated > 0 {
		window = min(window, stated)
	}
	window = cmp.Or(t.config.ContextWindow, window)
	err := t.update(func(s *session) {
		s.Gauge.Levels = t.config.ContextLevels
		if r, alert := s.Gauge.Record(gauge.Sample{Time: time.Now(), Tokens: tokens}, window); alert {
			advice.Message = adviceFor(r)
			t.call.Answer.ForUser = fmt.Sprintf("ralph-box: the context is %d%% full (L%d)", r.Percent, r.Level)
		}
	})
	return advice, err
}

// adviceFor tells the agent what to do about a context that is filling up.
func adviceFor(r gauge.Reading) string {
	if r.Level == gauge.WrapUp {
		return fmt.Sprintf("Your context is %d%% full. Wrap up the step that you are on before you begin another.",
			r.Percent)
	}
	return fmt.Sprintf("Your context is %d%% full. Save a checkpoint now with "+
		"`ralph-box memory checkpoint --level %d --percent %[1]d TEXT`: what is done, the files in progress "+
		"and the next steps. Then suggest /clear or /compact to the user.", r.Percent, r.Level)
}

func (t *tracker) ReasonToSkipGates(changes claudehook.Changes) (reason string, err error) {
	err = t.update(func(s *session) {
		switch {
		case s.Settled == changes.Fingerprint:
			reason = "nothing has changed since the session's start or its last stop"
		case s.Blocks >= claudehook.MaxBlocks:
			reason = "it has been blocked " + text.Count(s.Blocks, "time")
			t.call.Answer.ForUser = "ralph-box: the stop was not checked, since " + reason +
				"; the gates may still fail"
		}
	})
	return reason, err
}

func (t *tracker) RecordStop(ctx context.Context, decided event.HookDecided, results event.Results) error {
	var peak int
	err := t.update(func(s *session) {
		if decided.Decision == event.HookAllowed {
			s.Blocks = 0
			s.Settled = t.fingerprint(ctx) // taken anew, since the gates may have written files
		} else {
			s.Blocks++
		}
		peak = s.Gauge.Peak
	})
	if err != nil {
		return err
	}

	var payloads []event.Payload
	for _, r := range event.NewGatesFinished(event.StageCheck, results).Results {
		payloads = append(payloads, r)
	}
	ledgerErr := t.writeLedger(append(payloads, decided)...)
	memoryErr := t.saveSummary(peak)
	gatesErr := t.project.setLastGates(results)
	// An error would lift the block. That has been counted, so it stands even if a record is lost.
	t.call.Warning = errors.Join(ledgerErr, memoryErr, gatesErr)
	return nil
}

func (t *tracker) Record(_ context.Context, decided event.HookDecided) error {
	return t.writeLedger(decided)
}

// writeLedger tries each payload, and returns the first error.
func (t *tracker) writeLedger(payloads ...event.Payload) error {
	l, err := ledger.Open(t.project.State.Ledger())
	if err != nil {
		return err
	}
	defer l.Close()
	for _, payload := range payloads {
		recordErr := l.Record(event.Event{Time: time.Now(), Run: interactiveRun, Payload: payload})
		err = cmp.Or(err, recordErr)
	}
	return err
}
