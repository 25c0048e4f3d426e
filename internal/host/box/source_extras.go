package box

import (
	"bufio"
	"io"
	"math"
	"os"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/state"
)

// extras are the files that a box gets from the user's checkout and not from git. They are copied
// once, so that nothing which the user does later reaches a box.
type extras struct {
	// external has the submodules, and the files that a filter such as LFS writes.
	external archive
	// shown has the ignored files that the user lets a box see.
	shown archive
	// named are those of them that show_files names.
	named []string
	// isBorrowed means that another Source closes the archives.
	isBorrowed bool
}

// An archive is a tar file without a name. The zero value is an empty one.
type archive struct{ file *os.File }

func newArchive(project state.Project, write func(io.Writer) error) (archive, error) {
	file, err := project.Spool()
	if err != nil {
		return archive{}, err
	}
	buffered := bufio.NewWriter(file)
	if err := write(buffered); err != nil {
		return archive{file}, err
	}
	return archive{file}, buffered.Flush()
}

func (a archive) send(out io.Writer) error {
	if a.file == nil {
		return nil
	}
	_, err := io.Copy(out, io.NewSectionReader(a.file, 0, math.MaxInt64))
	return err
}

func (e *extras) close() {
	if e != nil && !e.isBorrowed {
		e.external.file.Close()
		e.shown.file.Close()
	}
}

// Fork returns a source for a part of the command that has boxes of its own, on the same commit. It
// uses the files that this one has copied from the checkout, if there are any.
func (s *Source) Fork(cmd *command.Command) *Source {
	fork := NewSource(cmd, branch.NewPosition(cmd))
	fork.Position.Checkout = s.Position.Checkout
	fork.Position.Head = s.Position.Head
	fork.ralphFiles = slices.Clone(s.ralphFiles)
	if s.extras != nil {
		borrowed := *s.extras
		borrowed.isBorrowed = true
		fork.extras = &borrowed
	}
	return fork
}

// CopyExtras copies the files that git does not carry, unless that is done. Survey must be set.
func (s *Source) CopyExtras() error {
	if s.extras != nil {
		return nil
	}
	shown, err := s.findShown()
	if err != nil {
		return err
	}
	if len(shown) > 0 {
		write := func(out io.Writer) error { return s.cmd.Repo.ArchiveFiles(out, shown) }
		if s.extras.shown, err = newArchive(s.cmd.State, write); err != nil {
			return err
		}
	}
	return s.copyExternal()
}

func (s *Source) copyExternal() (err error) {
	rules := s.Survey.Rules
	if len(rules.ExternalPaths()) == 0 {
		return nil
	}
	var differing []string     // between the checkout and what the box starts from
	if s.UserTree.Tree == "" { // a working tree cannot differ from itself
		differing, err = s.cmd.Repo.Changed(s.cmd.Ctx, s.Position.Checkout.Commit, s.Position.Head.Commit)
		if err != nil {
			return err
		}
		differing = append(differing, s.Survey.Dirty...)
		if err := s.CheckSubmodules(); err != nil {
			return err
		}
	}
	isSame := func(name string) bool { return !slices.Contains(differing, name) }
	if moved := slices.DeleteFunc(slices.Clone(rules.Submodules), isSame); len(moved) > 0 {
		return problem.Usage("a box takes submodules from your checkout, where these are at another commit: %s",
			text.List(moved)).
			WithFix("run `git submodule update`, after merging any branch that the run continues")
	}
	s.extras.external, err = newArchive(s.cmd.State, func(out io.Writer) error {
		return s.cmd.Repo.ArchivePinned(s.cmd.Ctx, out, s.tree(), rules, differing)
	})
	return err
}

// CheckSubmodules refuses uncommitted changes in a submodule. It is for work that is to be committed,
// since a box gets a submodule's files as they are.
func (s *Source) CheckSubmodules() error {
	dirty := s.cmd.Repo.DirtySubmodules(s.cmd.LastingCtx, s.Survey.Rules.Submodules)
	if len(dirty) == 0 {
		return nil
	}
	return problem.Usage("the submodule %s has uncommitted changes, which the gates would see and a commit would lack",
		text.List(dirty)).
		WithFix("commit them there, or set them aside with `git submodule foreach git stash -u`; then run this again")
}
