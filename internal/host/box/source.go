package box

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// A Source is what a command's boxes start from: a commit or the working tree, the files that git does
// not carry, and the rules that go with them.
type Source struct {
	Position *branch.Position
	Survey   repo.Survey
	// UserTree is the user's working tree as a box last got it. In a run, only the manual agent sends one.
	UserTree repo.Snapshot
	// Protected are the paths that no box may change, since the user's own tools would run them.
	Protected guard.Policy
	// PromptRules replace the built-in rules of the prompt, unless they are "".
	PromptRules string

	cmd    *command.Command
	extras *extras // nil until they are copied
	// ralphFiles are the files in .ralph, but for the plan and the progress file, as boxes last got them.
	ralphFiles               []folder.File
	hasWarnedOfHiddenContext bool
}

// NewSource returns a source that has looked at nothing yet.
func NewSource(cmd *command.Command, position *branch.Position) *Source {
	return &Source{cmd: cmd, Position: position}
}

// tree returns what a box's files start as: the working tree if it is given one, and else the commit.
func (s *Source) tree() string { return cmp.Or(s.UserTree.Tree, s.Position.Head.Commit) }

// TreeCheck returns the check of the trees that come back from a box. cmd is the command as that box sees it.
func (s *Source) TreeCheck(cmd *command.Command) branch.TreeCheck {
	return branch.TreeCheck{Cmd: cmd, Survey: &s.Survey, Protected: s.Protected}
}

// SurveyHead looks at the commit that boxes start from, and at how the checkout differs from it.
func (s *Source) SurveyHead() (err error) {
	s.Survey, err = s.cmd.Repo.Survey(s.cmd.Ctx, s.Position.Head.Commit, s.cmd.Files.Reserved())
	return err
}

// SurveyCheckout is for a command that only looks at the checkout. The toolchains are told from the
// tracked files, so on a branch without a commit the untracked ones stand in.
func (s *Source) SurveyCheckout() error {
	if err := command.InOrder(s.Position.AtCheckout, s.SurveyHead); err != nil {
		return err
	}
	if s.Position.Head.Commit == "" {
		s.Survey.Tracked = s.Survey.Present()
	}
	return nil
}

// CheckClean refuses uncommitted changes in a checkout that is to follow the run.
func (s *Source) CheckClean() error { return s.Position.CheckClean(s.Survey.Dirty) }

// TakeWorkingTree has boxes start from a snapshot of the user's files. A branch that has no commit stays
// without one.
func (s *Source) TakeWorkingTree() (err error) {
	if err := s.Position.AtCheckout(); err != nil {
		return err
	}
	head := &s.Position.Head
	if head.Commit == "" {
		if head.Commit, err = s.cmd.Repo.EmptyCommit(s.cmd.Ctx); err != nil {
			return err
		}
	}
	if err := command.InOrder(s.cmd.Repo.CheckNoMergeInProgress, s.Position.FetchMissing, s.SurveyHead); err != nil {
		return err
	}
	s.UserTree, err = s.cmd.Repo.Snapshot(s.cmd.Ctx, head.Commit, &s.Survey)
	return err
}

// Detect returns the gates and install steps of the tracked files, as they are on disk.
func (s *Source) Detect() toolchains.Project {
	files := worktree.TreeOnDisk(s.cmd.Repo.Dir, s.Survey.Tracked)
	return toolchains.In(files, s.cmd.Config.Gates, s.cmd.Config.Install)
}

// findProtected adds to the usual protected paths those from which the user's git takes its hooks, and
// those that protected links lead to.
func (s *Source) findProtected() error {
	hooks, err := s.cmd.Repo.HookPaths(s.cmd.Ctx)
	s.Protected = guard.Policy{Paths: hooks, Allowed: s.cmd.Config.AllowPaths}
	names := slices.Concat(s.Survey.Tracked, s.Survey.Dirty, s.Survey.Ignored)
	names = slices.DeleteFunc(names, func(name string) bool { return !s.Protected.Covers(name) })
	isListed := func(name string) bool { return slices.Contains(s.Protected.Paths, name) }
	for len(names) > 0 {
		names = slices.DeleteFunc(s.cmd.Repo.LinkTargets(names), isListed)
		s.Protected.Paths = append(s.Protected.Paths, names...)
	}
	return err
}

// IsOffLimits reports whether a path is one that no agent's change may reach in the user's working tree.
func (s *Source) IsOffLimits(name string) bool {
	return s.cmd.Files.IsReserved(name) || s.Protected.Protects(name)
}

// ReadPromptRules reads the user's prompt file. It is read once, so that no agent writes the next one's rules.
func (s *Source) ReadPromptRules() error {
	named := s.cmd.Config.PromptFile
	names := []string{hostfiles.Folder + "/PROMPT.md", "PROMPT.md"}
	if named != "" {
		names = []string{named}
	}
	for _, name := range names {
		file, err := hostfiles.Read(s.cmd.Repo.Dir, name)
		if errors.Is(err, fs.ErrNotExist) && named == "" {
			continue
		}
		if err != nil {
			return hostfiles.Unreadable(name, err)
		}
		rules, _ := text.Decode(file.Data)
		s.PromptRules = strings.TrimSpace(text.Clean(rules))
		if s.PromptRules == "" {
			return problem.Usage("the prompt file %s is empty", name).
				WithFix("write the agent's rules in it, or remove it to use the built-in ones")
		}
		s.cmd.Infof("The agent's rules come from %s", name)
		return nil
	}
	return nil
}

// Announce tells the user what a run's boxes get and lack, and warns of settings that weaken the run.
func (s *Source) Announce() {
	s.cmd.WarnIfUnsealed()
	if !s.cmd.Config.RunGates {
		s.cmd.Warnf("VERIFY_BEFORE_COMPLETE is false: no gate runs, and work is committed unchecked")
	}
	if _, skipped := s.cmd.Files.Extras(); len(skipped) > 0 {
		s.cmd.Warnf("Not copied into the box, being links or too large: %s", text.List(skipped))
	}
	s.cmd.Infof("The box works in its own copy of %s, so you may go on working in your checkout",
		git.Short(s.Position.Head.Commit))
	if len(s.Survey.Dirty) > 0 {
		s.cmd.Infof("Uncommitted, and so not in the copy: %s", text.Line(text.List(s.Survey.Dirty), 400))
	}
}

// announceWorkflow says what the project's CI adds to the settings.
func (s *Source) announceWorkflow() {
	workflow := s.cmd.Config.Workflow
	taken, skipped := workflow.Parts()
	if taken != nil {
		s.cmd.Infof("From %s: %s", workflow.File, text.Line(strings.Join(taken, "; "), 400))
	}
	if skipped != nil {
		s.cmd.Infof("Left out until `ralph-box trust`, from %s: %s",
			workflow.File, text.Line(strings.Join(skipped, "; "), 400))
	}
}
