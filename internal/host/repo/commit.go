package repo

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// signTimeout leaves time to touch a hardware key.
const signTimeout = time.Minute

var ownIdentity = []string{
	"GIT_AUTHOR_NAME=ralph-box", "GIT_AUTHOR_EMAIL=ralph-box@localhost",
	"GIT_COMMITTER_NAME=ralph-box", "GIT_COMMITTER_EMAIL=ralph-box@localhost",
}

// EnsureIdentity reports whether git knows the user. If not, commits bear
// ralph-box's name from here on.
func (r *Repo) EnsureIdentity(ctx context.Context) (known bool) {
	if errors.Join(r.git.Run(ctx, "var", "GIT_AUTHOR_IDENT"), r.git.Run(ctx, "var", "GIT_COMMITTER_IDENT")) == nil {
		return true
	}
	r.git = r.git.WithEnv(ownIdentity...)
	return false
}

// TrySigning finds out now, and not after the first feature, whether commits
// can be signed with nobody there.
func (r *Repo) TrySigning(ctx context.Context, head Head) error {
	if !r.isSet("commit.gpgsign") {
		return nil
	}
	tree, err := r.emptyTree(ctx)
	if err != nil {
		return err
	}
	if _, err := r.Commit(ctx, tree, head.Commit, "Try signing"); err != nil {
		return problem.Usage("commit.gpgsign is on, but a trial commit could not be signed: %v", err).
			WithFix("unlock the key in gpg-agent or ssh-agent, or run `git config commit.gpgsign false` here")
	}
	return nil
}

// Commit makes a commit as the user would, and moves no ref. A first commit
// has no parent.
func (r *Repo) Commit(ctx context.Context, tree, parent, message string) (string, error) {
	args := []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	if r.isSet("commit.gpgsign") { // plumbing does not read this setting itself
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, signTimeout)
		defer cancel()
		args = append(args, "-S")
	}
	commit, err := r.git.Feed(ctx, message, args...)
	r.noteCommit(commit, tree)
	return commit, err
}

// Keep commits a tree under a new ref below refs/ralph/. That needs neither
// the user's identity nor their key, so it works when those do not.
func (r *Repo) Keep(ctx context.Context, name, tree, parent, message string) (ref, commit string, err error) {
	ref = r.unused(ctx, "refs/ralph/"+name)
	commit, err = r.KeepAt(ctx, ref, "", tree, parent, message)
	return ref, commit, err
}

// KeepAt is Keep for a ref that now has the commit old.
func (r *Repo) KeepAt(ctx context.Context, ref, old, tree, parent, message string) (commit string, err error) {
	if commit, err = r.git.WithEnv(ownIdentity...).Feed(ctx, message, "commit-tree", "-p", parent, tree+"^{tree}"); err != nil {
		return "", err
	}
	return commit, r.git.Run(ctx, "update-ref", ref, commit, old)
}

// Drop removes a ref that Keep made.
func (r *Repo) Drop(ctx context.Context, ref string) error {
	return r.git.Run(ctx, "update-ref", "-d", ref)
}

type storedBlob struct {
	data []byte
	id   string
}

// Overlay returns tree with the given files in it and the removed ones gone.
func (r *Repo) Overlay(ctx context.Context, tree string, files []folder.File, removed []string) (string, error) {
	if len(files)+len(removed) == 0 {
		return tree, nil
	}
	var changes []change
	for _, name := range removed {
		changes = append(changes, change{name: name, mode: "0", id: strings.Repeat("0", len(tree))})
	}
	for _, file := range files {
		if stored, ok := r.blobs[file.Name]; !ok || !bytes.Equal(stored.data, file.Data) {
			id, err := r.git.Feed(ctx, string(file.Data), "hash-object", "-w", "--stdin", "--path="+file.Name)
			if err != nil {
				return "", err
			}
			r.blobs[file.Name] = storedBlob{data: file.Data, id: id}
		}
		mode := "100644"
		if file.Executable {
			mode = "100755"
		}
		changes = append(changes, change{name: file.Name, mode: mode, id: r.blobs[file.Name].id})
	}

	return r.patchTree(ctx, tree, changes)
}
