package loop

import (
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/hooks"
)

// serveHooks returns the hooks' part of Claude Code's settings.
func (l *loop) serveHooks() (settings string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	l.hooks, err = hooks.NewServer(func() link.Nudge {
		nudge, _ := link.AskNudge.Do(l.host, link.None{}) // a link that fails ends the turn anyway
		return nudge
	}, l.host.Emit)
	if err != nil {
		return "", err
	}
	return hooks.Settings(self, l.hooks.URL), nil
}

// briefHooks readies them for a fresh agent.
func (it *iteration) briefHooks() {
	c := it.Checks
	settings := link.HookSettings{
		Dir: it.Dir, Base: it.Base, Env: append(slices.Clone(it.env), it.path()), Feature: it.task.Feature, MemoryURL: it.memoryURL, Reserved: it.Rules.Reserved,
		Gates: c.Gates, Install: c.Install, Timeout: c.Timeout, Serial: c.Serial, AutoFix: c.AutoFix, Tolerated: it.task.Tolerated, Waiver: it.StopWaiver,
	}
	if it.hooks != nil {
		it.hooks.BeginTurn(settings)
	}
}
