package repo

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Follow takes the checkout to a commit: forward along its own branch, or to another branch
// that is at that commit. It overwrites no changed, untracked or ignored file, and changes
// nothing if one is in the way. The files for which keep is true stay as they are.
func (r *Repo) Follow(ctx context.Context, from, to Head, keep func(name string) bool) error {
	changes, err := r.diff(ctx, from.Commit, to.Commit)
	if err != nil {
		return err
	}
	// Git leaves a file alone if the index already has it as the new commit does, so the files to keep are staged.
	names := namesOf(changes)
	var kept, undo []change
	for _, c := range changes {
		if keep(c.name) {
			kept = append(kept, c)
			undo = append(undo, c.reversed())
		}
	}
	if err := r.stageForUser(ctx, kept); err != nil {
		return err
	}
	g := r.git.WithEnv("LC_ALL=C")
	args := []string{"switch", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", "--no-guess", to.Branch}
	if to.Branch == from.Branch {
		g = withConfig(g, "branch."+to.Branch+".mergeoptions=", "submodule.recurse=false")
		args = []string{
			"merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures",
			to.Commit,
		}
	}
	before := r.statAll(names)
	err = r.retryWhileIndexLocked(func() error { return g.Run(ctx, args...) })
	if err != nil {
		_ = r.stageForUser(ctx, undo)
	}
	if isFullDisk(err) {
		r.undoPartialCheckout(ctx, from, changes, before)
	}
	r.Dir.ChownToOwner(names)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		cause, _, _ := strings.Cut(strings.TrimPrefix(failed.Stderr, "error: "), "\nPlease")
		return errors.New("git says: " + text.Line(cause, 400))
	}
	return err
}

// fullDiskMessages are the ways in which git says that the disk is full.
var fullDiskMessages = []string{
	"No space left", "Out of diskspace", "quota exceeded", "unable to write", "couldn't write",
}

func isFullDisk(err error) bool {
	failed, ok := errors.AsType[*git.Error](err)
	if !ok {
		return false
	}
	return slices.ContainsFunc(fullDiskMessages, func(words string) bool {
		return strings.Contains(failed.Stderr, words)
	})
}

// statAll returns the file information for each name. It is nil for a missing file.
func (r *Repo) statAll(names []string) map[string]fs.FileInfo {
	found := map[string]fs.FileInfo{}
	for _, name := range names {
		found[name], _ = os.Lstat(r.Dir.Path(name))
	}
	return found
}

// undoPartialCheckout undoes what git had written when the disk filled up, which would be in the way of the next try.
// Git has checked that none of those files had a change of the user's.
func (r *Repo) undoPartialCheckout(ctx context.Context, from Head, changes []change, before map[string]fs.FileInfo) {
	if now, err := r.HeadIfAny(ctx); err != nil || now != from {
		return
	}
	var undo []change
	var old []string
	for _, c := range changes {
		was := before[c.name]
		is, _ := os.Lstat(r.Dir.Path(c.name))
		if c.isGitlink() || isUntouched(was, is) {
			continue
		}
		_ = os.Remove(r.Dir.Path(c.name))
		undo = append(undo, c.reversed())
		if was != nil && !isAbsent(c.oldMode) {
			old = append(old, c.name)
		}
	}
	_ = stage(ctx, r.git, undo)
	_, _ = r.git.List(ctx, old, "checkout-index", "-z", "--stdin")
}

// isUntouched reports whether a file was missing both times, or has kept its modification time.
func isUntouched(was, is fs.FileInfo) bool {
	if was == nil || is == nil {
		return was == nil && is == nil
	}
	return was.ModTime().Equal(is.ModTime())
}

// IsChanged reports whether a file of the checkout differs from a commit's.
func (r *Repo) IsChanged(ctx context.Context, commit, name string) bool {
	committed, _ := r.ReadAt(ctx, commit, name)
	onDisk, _ := r.Dir.Read(name)
	return !bytes.Equal(committed.Data, onDisk.Data) || (committed.Data == nil) != (onDisk.Data == nil)
}
