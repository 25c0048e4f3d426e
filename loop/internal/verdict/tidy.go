package verdict

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/gaterun"
)

// tidy runs the linters' fixers and then the formatters, since a fix may leave
// a file out of format. A file that one of them adds, such as a cache, is not kept.
func (h *hearing) tidy() error {
	if h.Tidy == "" {
		return nil
	}
	tree, err := h.Workspace.Tree(h.Lasting, h.Work)
	if err != nil {
		return err
	}
	widen := func() {
		if h.Tidy == link.TidyAll {
			h.changed = slices.DeleteFunc(slices.Clone(tree.Names), h.Workspace.Rules.IsReserved)
		}
	}
	defer widen()
	for _, kind := range []gate.Kind{gate.Lint, gate.Format} {
		for _, g := range h.project.Gates {
			if g.Kind() != kind {
				continue
			}
			widen()
			command, wanted := g.Fixer, tree.Has
			if changed := h.changed; kind == gate.Format && h.Tidy == link.TidyChanged {
				wanted = func(name string) bool { return tree.Has(name) && slices.Contains(changed, name) }
			}
			if kind == gate.Format {
				command = g.Fix
			}
			if err := h.fixWith(g, command, wanted); err != nil {
				return err
			}
		}
	}
	return nil
}

// fixWith takes no verdict from the command, which fails if any finding is left.
func (h *hearing) fixWith(g gate.Gate, command string, wanted func(name string) bool) error {
	if command == "" {
		h.noticef(event.Info, "The gate %s has no fixer; fix: in .ralph/config.yaml names one", g.Name)
		return nil
	}
	g.Command, g.Fix = command, ""
	job, needed := h.job(h.stage, g)
	if !needed {
		return nil
	}
	h.noticef(event.Info, "Fixing with %s", text.Line(g.Shown(), 200))
	if err := h.start([]gaterun.Job{job}, h.Work, func(r gaterun.Result) {
		if r.Fault != gaterun.NoFault {
			h.noticef(event.Warning, "The fixer of %s failed: %s", g.Name, r.Cause)
		}
	}); err != nil {
		return err
	}
	written, err := h.keepOnly(wanted)
	h.Fixed = append(h.Fixed, slices.DeleteFunc(written, func(name string) bool { return !wanted(name) })...)
	return err
}
