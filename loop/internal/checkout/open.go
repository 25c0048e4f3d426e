package checkout

import (
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Lock waits until no other box is using the checkout, or ctx ends.
func (c *Checkout) Lock(ctx context.Context) error {
	if err := os.MkdirAll(string(c.backup.notes), 0o755); err != nil {
		return err
	}
	if _, err := c.lock.TryLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil {
		return err
	}
	return nil // any other error means a file system without such locks
}

// Close lets the next box use the checkout.
func (c *Checkout) Close() { _ = c.lock.Close() }

// FetchHistory gets the base commit and all that it reaches. If the history that the last box left
// has the checksum sum, only what it lacks is fetched, and that box's base is returned for Fill.
func (c *Checkout) FetchHistory(sum string) (earlier *worktree.Snapshot, err error) {
	c.history.store = c.Workspace.NewHistory()
	earlier = c.history.store.Resume(sum)
	if earlier == nil {
		return nil, c.history.clone(c.linked, c.commit)
	}
	return earlier, c.history.fetch(c.linked, c.commit)
}

// FillOptions say what a checkout starts with besides the base commit.
type FillOptions struct {
	// Earlier is what FetchHistory returned. With it, files that are right already are not written.
	Earlier *worktree.Snapshot
	// Image is the box's. Dependencies that were installed with another image are not kept.
	Image            string
	KeepDependencies bool
	// GivenTree is the user's working tree, if the files are to be that and not the base.
	GivenTree string
}

// Fill makes the files those of the base commit, with submodules, filtered files and the ignored
// files that the user has named. It reports whether it kept dependencies that an earlier box left.
func (c *Checkout) Fill(o FillOptions) (keptDependencies bool, err error) {
	foldersToKeep := func(committed []string) []string {
		image, err := c.backup.notes.read(imageNote)
		if err != nil || string(image) != o.Image || !o.KeepDependencies {
			return nil
		}
		folders := toolchains.DependencyFolders(gate.Tree{Names: committed})
		folders = slices.DeleteFunc(folders, func(name string) bool { return len(c.Workspace.Dir.Entries(name)) == 0 })
		keptDependencies = len(folders) > 0
		return folders
	}
	if c.base, err = c.Workspace.CheckOut(c.linked, c.commit, o.Earlier, foldersToKeep); err != nil {
		return false, err
	}
	if err := c.backup.notes.write(imageNote, []byte(o.Image)); err != nil {
		return false, err
	}
	if err := c.external.fetch(); err != nil {
		return false, err
	}
	if o.GivenTree != "" {
		if err := c.ReceiveTree(c.base, o.GivenTree); err != nil {
			return false, err
		}
	}
	err = link.FetchIgnoredFiles.Do(c.host, func(archive io.Reader) error {
		_, err := c.Workspace.ExtractArchive(archive)
		return err
	})
	return keptDependencies, err
}

// LeaveHistory stores what lets the next box start quickly, and returns what the host is to
// remember of it. That is the zero value if there is nothing to leave.
func (c *Checkout) LeaveHistory() link.SavedHistory {
	if c.base == nil || c.backup.discard {
		return link.SavedHistory{}
	}
	sum, err := c.history.store.Save(c.base)
	if err != nil {
		return link.SavedHistory{}
	}
	return link.SavedHistory{Tip: c.history.store.Tip(), Checksum: sum}
}
