package hooks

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
	"github.com/ralph-box/ralph-box/internal/host/plugin"
	"github.com/ralph-box/ralph-box/internal/host/state/ledger"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	// maxBlocks is how many stops in a row are blocked.
	maxBlocks = 3
	// deskRun stands in the ledger where a run's id would. No run.started has it,
	// so that status and logs pass its events over.
	deskRun = "interactive"
)

// A desk is the user's own session, on their machine.
type desk struct {
	call    *call
	project plugin.Project
	config  config.Config
}

// joinDesk leaves the call without a backend where the hooks have no business.
func (c *call) joinDesk(ctx context.Context) error {
	if os.Getenv("RALPH_ITERATION") != "" { // a run's agent under --engine none, which has the loop's hooks too
		return nil
	}
	project, err := plugin.Find(ctx, c.Cwd)
	switch {
	case errors.Is(err, plugin.ErrNoProject):
		return nil
	case err != nil:
		return err
	case !project.IsEnabled():
		if c.Source == "startup" {
			c.answer.ForUser = "ralph-box: the hooks are off in this project. To let them run its formatter and gates " +
				"on this machine, run `ralph-box plugin install` here."
		}
		return nil
	}
	settings, err := config.Load(project.Dir, string(project.Dir), &pflag.FlagSet{})
	if err != nil {
		return err
	}
	d := desk{call: c, project: project, config: settings}
	c.backend, c.onHost, c.HookSettings = d, true, link.HookSettings{
		Dir: string(project.Dir), Env: append(git.WithoutLocators(os.Environ()), settings.Env...),
		Reserved: settings.Layout(project.Dir).Reserved(), Gates: settings.Gates, Install: settings.Install,
		Timeout: settings.GateTimeout, Serial: settings.Serial, AutoFix: settings.AutoFix,
	}
	switch {
	case c.Event == "Stop" && project.TakeForceExit():
		c.Waiver = "`ralph-box force-exit` asked for it"
	case settings.ForceExit:
		c.Waiver = "ANVIL_FORCE_EXIT is true"
	case !settings.StopHook:
		c.Waiver = "stop_hook or ANVIL_REQUIRE_VERIFICATION is false"
	}
	if c.Event != "Stop" {
		return nil
	}
	return d.update(func(s *session) { c.Base = s.Base })
}

func (d desk) update(change func(*session)) error {
	return sessions(d.project.Sessions()).update(d.call.Session, change)
}

// mark is that of the changes now. It is empty if they cannot be looked at.
func (d desk) mark(ctx context.Context) string {
	changed, _ := d.call.changes(ctx)
	return changed.mark
}

func (d desk) begin(ctx context.Context) (string, error) {
	sessions(d.project.Sessions()).prune()
	err := d.update(func(s *session) {
		if d.call.Source == compacted { // which comes in the middle of the work
			s.Gauge = gauge.Gauge{Peak: s.Gauge.Peak}
		} else {
			s.Base, _ = d.call.git().Output(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
			s.Settled, s.Blocks = d.mark(ctx), 0
		}
	})
	memory, recallErr := d.recall()
	return memory, errors.Join(err, recallErr)
}

// nudge never ends the turn: no loop is there to start the next.
func (d desk) nudge(context.Context) (nudge link.Nudge, err error) {
	tokens, model := lastRequest(d.call.Transcript)
	if tokens == 0 {
		return nudge, nil
	}
	window := gauge.WindowOf(model)
	if stated := d.call.Context.Size; stated > 0 {
		window = min(window, stated)
	}
	err = d.update(func(s *session) {
		s.Gauge.Levels = d.config.ContextLevels
		if r, alert := s.Gauge.Take(gauge.Sample{Time: time.Now(), Tokens: tokens}, cmp.Or(d.config.ContextWindow, window)); alert {
			nudge.Say = advice(r)
			d.call.answer.ForUser = fmt.Sprintf("ralph-box: the context is %d%% full (L%d)", r.Percent, r.Level)
		}
	})
	return nudge, err
}

func advice(r gauge.Reading) string {
	if r.Level == gauge.WrapUp {
		return fmt.Sprintf("Your context is %d%% full. Wrap up the step that you are on before you begin another.", r.Percent)
	}
	return fmt.Sprintf("Your context is %d%% full. Save a checkpoint now with `ralph-box memory checkpoint --level %d --percent %[1]d TEXT`: "+
		"what is done, the files in progress and the next steps. Then suggest /clear or /compact to the user.", r.Percent, r.Level)
}

func (d desk) excuse(changed changes) (reason string, err error) {
	err = d.update(func(s *session) {
		switch {
		case s.Settled == changed.mark:
			reason = "nothing has changed since the session's start or its last stop"
		case s.Blocks >= maxBlocks:
			reason = "it has been blocked " + text.Count(s.Blocks, "time")
			d.call.answer.ForUser = "ralph-box: the stop was not checked, since " + reason + "; the gates may still fail"
		}
	})
	return reason, err
}

func (d desk) conclude(ctx context.Context, decided event.HookDecided, results event.Results) error {
	var peak int
	if err := d.update(func(s *session) {
		if s.Blocks++; decided.Decision == event.HookAllowed {
			s.Blocks, s.Settled = 0, d.mark(ctx) // with what the gates wrote
		}
		peak = s.Gauge.Peak
	}); err != nil {
		return err
	}
	var payloads []event.Payload
	for _, r := range event.Conclude(event.StageCheck, results).Results {
		payloads = append(payloads, r)
	}
	// The block is counted, so a record that is lost must not lift it.
	d.call.trouble = errors.Join(d.write(append(payloads, decided)...), d.summarise(peak), d.project.SetLastGates(results))
	return nil
}

func (d desk) record(_ context.Context, decided event.HookDecided) error { return d.write(decided) }

func (d desk) write(payloads ...event.Payload) error {
	l, err := ledger.Open(d.project.State.Ledger())
	if err != nil {
		return err
	}
	defer l.Close()
	for _, payload := range payloads {
		err = cmp.Or(err, l.Record(event.Event{Time: time.Now(), Run: deskRun, Payload: payload}))
	}
	return err
}
