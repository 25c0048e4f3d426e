// Package checkout keeps a box's private copy of the project in step with the host. It fetches
// commits, hands work to the host to be committed or saved, and rolls the files back.
//
// It never removes work before the host has saved it. The git commands are in package worktree.
package checkout

import (
	"context"
	"io"
	"os"
	"path"
	"slices"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// MaxListed is the most file names that one report to the host carries.
const MaxListed = 100

// A Checkout is the box's copy of the project.
type Checkout struct {
	// Workspace has the operations on files and snapshots that need no host.
	Workspace worktree.Workspace

	host *link.Client
	// linked lasts as long as the link does. Work is still saved after a request to stop.
	linked    context.Context
	protected guard.Policy
	history   history
	external  externalFiles
	backup    backup
	// lock keeps the next box out of the checkout until this one has gone.
	lock *flock.Flock

	branch   string
	commit   string             // the last accepted commit
	base     *worktree.Snapshot // of that commit
	advanced bool               // the commit is not the one that the box began with

	// spared are the empty folders and the like that the install step, setup and init.sh have made.
	// A clean box gets those too, so CleanUp leaves them. The list is final once isSetUp.
	spared  []string
	isSetUp bool
}

// New returns the checkout that settings describe, and touches no file yet. Scratch files go in
// tempDir, or in the system's folder if that is empty.
func New(linked context.Context, host *link.Client, settings link.Settings, tempDir string) *Checkout {
	workspace := worktree.Workspace{
		Dir:     folder.Dir(settings.Dir),
		History: path.Join(settings.PersistentDir, "history"),
		Temp:    tempDir,
		Rules:   settings.Rules,
	}
	return &Checkout{
		Workspace: workspace,
		host:      host,
		linked:    linked,
		protected: settings.Protected,
		history:   history{host: host},
		external:  externalFiles{host: host, workspace: workspace},
		backup: backup{
			host:    host,
			notes:   notes(settings.PersistentDir),
			discard: settings.Job.IsThrowaway(),
			shelved: map[string]bool{},
		},
		lock:   flock.New(settings.PersistentDir, flock.SetFlag(os.O_RDONLY)),
		branch: settings.Branch,
		commit: settings.Base,
	}
}

// Base returns the last accepted commit, which work is measured from and rolled back to.
func (c *Checkout) Base() *worktree.Snapshot { return c.base }

// Commit returns the id of that commit.
func (c *Checkout) Commit() string { return c.commit }

// HasAdvanced reports whether a commit has been accepted since the box began.
func (c *Checkout) HasAdvanced() bool { return c.advanced }

// SetBranch names the branch that the agent and the gates are to see.
func (c *Checkout) SetBranch(branch string) { c.branch = branch }

// Snapshot returns the files as git would commit them. The caller closes it.
func (c *Checkout) Snapshot() (*worktree.Snapshot, error) {
	return c.Workspace.TakeSnapshot(c.linked, c.base)
}

// SnapshotToSave is Snapshot for work that must be saved even if git would refuse some of it.
func (c *Checkout) SnapshotToSave() (*worktree.Snapshot, error) {
	return c.Workspace.TakeSnapshotToSave(c.linked, c.base)
}

// Diff names the files that differ between two snapshots.
func (c *Checkout) Diff(a, b *worktree.Snapshot) ([]string, error) {
	return c.Workspace.Diff(c.linked, a, b)
}

// ApplyOverlay makes a snapshot out of others, and touches no file. The caller closes it.
func (c *Checkout) ApplyOverlay(overlay worktree.Overlay) (*worktree.Snapshot, error) {
	return c.Workspace.ApplyOverlay(c.linked, c.base, overlay)
}

// Tree returns the files of a snapshot, which the disk must match.
func (c *Checkout) Tree(s *worktree.Snapshot) (gate.Tree, error) {
	return c.Workspace.Files(c.linked, s)
}

// EarlierTree returns the files of a snapshot that the disk does not match, given the files as they
// are now and the names that differ.
func (c *Checkout) EarlierTree(s *worktree.Snapshot, now gate.Tree, changed []string) (gate.Tree, error) {
	return c.Workspace.EarlierFiles(c.linked, s, now, changed)
}

// PutBack makes the files match target, and first gives save what it finds in their place.
func (c *Checkout) PutBack(target *worktree.Snapshot, save worktree.SaveFunc) error {
	return c.Workspace.Restore(c.linked, c.base, target, save)
}

// ReceiveTree replaces the files, which match current, with a tree of the user's.
func (c *Checkout) ReceiveTree(current *worktree.Snapshot, tree string) error {
	return link.FetchUserTree.Do(c.host, func(pack io.Reader) error {
		return c.Workspace.SwitchToTree(c.linked, current, tree, pack)
	})
}

// ResetGitDir replaces the git directory that the agent and the gates see with one in which the
// branch is at the base, and a snapshot is staged.
func (c *Checkout) ResetGitDir(staged *worktree.Snapshot) error {
	return c.Workspace.WriteAgentGitDir(c.gitDir(), c.branch, c.commit, staged)
}

// Export makes an empty folder a repository of its own, in which the branch is at the base and a snapshot is staged.
// The folder gets the snapshot's files, except those for which omit is true.
func (c *Checkout) Export(s *worktree.Snapshot, to folder.Dir, omit func(name string) bool) error {
	if err := c.Workspace.Export(c.linked, s, to, omit); err != nil {
		return err
	}
	return c.Workspace.WriteAgentGitDir(to.Path(".git"), c.branch, c.commit, s)
}

// WritePatch writes the changes from the base to a snapshot.
func (c *Checkout) WritePatch(s *worktree.Snapshot, patch io.Writer) error {
	return c.Workspace.WritePatch(c.linked, c.base, s, patch)
}

func (c *Checkout) gitDir() string { return c.Workspace.Dir.Path(".git") }

// EndSetUp says that the install step and init.sh have run. From now on CleanUp removes what no
// commit can hold.
func (c *Checkout) EndSetUp() { c.isSetUp = true }

// CleanUp undoes the changes that a snapshot does not show: to the history, and to things that a
// commit cannot hold, such as pipes. Call it after any code of the project or the agent has run.
func (c *Checkout) CleanUp() error {
	if err := c.Fetch(c.history.store.Tip()); err != nil {
		return err
	}
	if !c.isSetUp {
		strays, err := c.Workspace.ListStrays(c.linked)
		c.spared = slices.Concat(strays, c.external.addedToSubmodules())
		slices.Sort(c.spared)
		return err
	}
	removed, err := c.Workspace.RemoveStrays(c.linked, c.spared)
	if len(removed) > 0 {
		names := text.Line(text.List(removed), 400)
		c.host.Emit(event.Noticef(event.Info, "Removed, since a commit cannot hold it: %s", names))
	}
	return err
}

// RollBack has the host save the work, and makes the files those of the base again.
func (c *Checkout) RollBack(why event.SaveReason) error {
	if err := c.CleanUp(); err != nil {
		return err
	}
	if err := c.Workspace.RollBack(c.linked, c.base, c.Saver(why)); err != nil {
		return err
	}
	if err := c.backup.end(); err != nil {
		return err
	}
	if _, err := c.RestoreSubmodules(); err != nil {
		return err
	}
	// The rollback writes a filtered file as git stores it, such as an LFS pointer.
	if len(c.Workspace.Rules.ChangedFiltered(c.Workspace.Dir)) > 0 {
		if err := c.external.fetch(); err != nil {
			return err
		}
	}
	_, err := c.Workspace.RemoveStrays(c.linked, c.spared) // removes what only the attempt's own rules ignored
	return err
}
