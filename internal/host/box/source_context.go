package box

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// ContextOf returns what the plan's author wrote for a feature. It names only files that the box has.
func (s *Source) ContextOf(p *plan.Plan, f plan.Feature) plan.Context {
	c := p.Context(f, s.cmd.Files.Place())
	if filepath.IsAbs(s.cmd.Files.Plan) {
		c.Files = nil
	}
	var hidden []string
	c.Files = slices.DeleteFunc(c.Files, func(name string) bool {
		if !s.boxHas(name) && s.Survey.IsIgnored(name) {
			hidden = append(hidden, name)
		}
		return !s.boxHas(name)
	})
	if len(hidden) > 0 && !s.hasWarnedOfHiddenContext {
		s.hasWarnedOfHiddenContext = true
		s.cmd.Warnf("The agent cannot read %s, which git ignores; commit that, or name it in show_files",
			text.List(hidden))
	}
	return c
}

// boxHas reports whether a box gets a file of the checkout.
func (s *Source) boxHas(name string) bool {
	_, isTracked := slices.BinarySearch(s.Survey.Tracked, name)
	isHosts := strings.HasPrefix(name, s.cmd.Files.Plan+"/") ||
		slices.ContainsFunc(s.ralphFiles, func(file folder.File) bool { return file.Name == name })
	isShown := s.extras != nil && slices.ContainsFunc(s.extras.named, func(shown string) bool {
		return overlap(strings.TrimSuffix(shown, "/"), name)
	})
	return isTracked || isHosts || isShown
}
