package box

import (
	"cmp"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// NoTestGate returns the ending of a run whose work nothing could test, or nil if it may build.
func (s *Source) NoTestGate() *event.Ending {
	c := s.cmd.Config
	if !c.RunGates || !c.RequireTests {
		return nil
	}
	files := s.committedFiles()
	// An optional gate holds nothing back, so it can prove nothing.
	settings := slices.Clone(c.Gates)
	for i, setting := range settings {
		settings[i].Off = setting.Off || setting.Optional
	}
	untested := toolchains.FindUntested(files, toolchains.In(files, settings, c.Install).Gates, settings)
	if untested == nil {
		return nil
	}
	why := "ralph-box does not know how such a project's tests are run"
	fix := "name the command with --gate test=" + gate.Quote(cmp.Or(untested.Command, "CMD")) +
		" or under gates: in .ralph/config.yaml, or let `ralph-box doctor --fix` find it"
	isOptionalTest := func(setting gate.Setting) bool { return setting.Optional && setting.Kind() == gate.Test }
	switch {
	case slices.ContainsFunc(c.Gates, isOptionalTest):
		why = "the settings make it optional"
		fix = "make the test gate required"
	case untested.IsTurnedOff:
		why = "the settings turn it off"
		fix = "turn the test gate on again, or name another command with --gate test=CMD"
	}
	return &event.Ending{
		Reason:  event.NoTestGate,
		Message: "there is source, such as " + text.Line(untested.Example, 200) + ", but no test gate: " + why,
		Fix:     fix + "; or set TEST_REQUIRED_FOR_FEATURES=false, and the work is accepted as unproven",
	}
}

// committedFiles returns the files of the commit that boxes start from. It reads them from the checkout where that
// has the same, which is much faster.
func (s *Source) committedFiles() gate.Tree {
	onDisk := worktree.TreeOnDisk(s.cmd.Repo.Dir, s.Survey.Tracked)
	commit := s.Position.Head.Commit
	if commit == "" {
		return onDisk
	}
	known := map[string]string{}
	read := func(name string) string {
		if commit == s.Position.Checkout.Commit && !slices.Contains(s.Survey.Dirty, name) {
			return onDisk.Read(name)
		}
		if _, isRead := known[name]; !isRead && onDisk.Has(name) {
			file, _ := s.cmd.Repo.ReadAt(s.cmd.Ctx, commit, name) // one that cannot be read defines no gate
			known[name], _ = text.Decode(file.Data)
		}
		return known[name]
	}
	return gate.Tree{Names: onDisk.Names, Read: read}
}
