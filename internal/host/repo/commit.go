package repo

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// signTimeout leaves time to touch a hardware key.
const signTimeout = time.Minute

// ownIdentity is the author and committer of the commits that are not made in the user's name.
var ownIdentity = []string{
	"GIT_AUTHOR_NAME=ralph-box", "GIT_AUTHOR_EMAIL=ralph-box@localhost",
	"GIT_COMMITTER_NAME=ralph-box", "GIT_COMMITTER_EMAIL=ralph-box@localhost",
}

// EnsureIdentity reports whether git knows the user. If not, commits bear
// ralph-box's name from here on.
func (r *Repo) EnsureIdentity(ctx context.Context) (known bool) {
	if r.git.Run(ctx, "var", "GIT_AUTHOR_IDENT") == nil && r.git.Run(ctx, "var", "GIT_COMMITTER_IDENT") == nil {
		return true
	}
	r.git = r.git.WithEnv(ownIdentity...)
	return false
}

// CheckSigning checks that commits can be signed with nobody there, if the user's config asks for signatures. A run
// should learn that at its start, and not after its first feature.
func (r *Repo) CheckSigning(ctx context.Context, head Head) error {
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
	return r.CommitWithParents(ctx, tree, strings.Fields(parent), message)
}

// CommitWithParents is Commit for any number of parents.
func (r *Repo) CommitWithParents(ctx context.Context, tree string, parents []string, message string) (string, error) {
	args := commitTreeArgs(tree, parents)
	if r.isSet("commit.gpgsign") { // commit-tree does not read this setting itself.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, signTimeout)
		defer cancel()
		args = append(args, "-S")
	}
	commit, err := r.git.OutputWithInput(ctx, message, args...)
	r.cacheCommit(commit, tree)
	return commit, err
}

func commitTreeArgs(tree string, parents []string) []string {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return args
}

// A storedBlob is the content that was last stored for a file name, with its id. It spares storing it again.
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
			content := string(file.Data)
			id, err := r.git.OutputWithInput(ctx, content, "hash-object", "-w", "--stdin", "--path="+file.Name)
			if err != nil {
				return "", err
			}
			r.blobs[file.Name] = storedBlob{data: file.Data, id: id}
		}
		mode := fileMode
		if file.Executable {
			mode = executableMode
		}
		changes = append(changes, change{name: file.Name, mode: mode, id: r.blobs[file.Name].id})
	}
	return r.patchTree(ctx, tree, changes)
}

// CommitOnNewBranch commits one file, byte for byte, on a new branch from parent. If name
// is taken, a number is added. HEAD, the index and the working tree stay.
func (r *Repo) CommitOnNewBranch(
	ctx context.Context, name, parent string, file folder.File, message string,
) (branch, commit string, err error) {
	// The blob is stored here, since Overlay would convert its line endings.
	id, err := r.git.OutputWithInput(ctx, string(file.Data), "hash-object", "-w", "--stdin", "--no-filters")
	if err != nil {
		return "", "", err
	}
	r.blobs[file.Name] = storedBlob{data: file.Data, id: id}
	tree, err := r.Overlay(ctx, parent, []folder.File{file}, nil)
	if err != nil {
		return "", "", err
	}
	if commit, err = r.Commit(ctx, tree, parent, message); err != nil {
		return "", "", err
	}
	ref := r.unusedRef(ctx, branchPrefix+name)
	err = r.git.Run(ctx, "update-ref", "-m", "ralph-box: propose", ref, commit, "")
	return strings.TrimPrefix(ref, branchPrefix), commit, err
}
