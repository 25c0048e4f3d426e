package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// maxFillRounds is enough for a clone that lacks trees as well as blobs.
const maxFillRounds = 100

// Pack writes what a commit or a tree reaches, but for what those in has do.
func (r *Repo) Pack(ctx context.Context, out io.Writer, id string, has ...string) error {
	has = slices.DeleteFunc(slices.Clone(has), func(id string) bool { return id == "" })
	wanted := strings.Join(append([]string{id}, has...), "\n^") + "\n"
	return r.git.Stream(ctx, strings.NewReader(wanted), out, "pack-objects", "--revs", "--stdout", "--delta-base-offset", "-q")
}

// promisor returns the remote that has what a partial clone lacks, or "".
func (r *Repo) promisor() string {
	for key := range r.config {
		if remote, ok := strings.CutSuffix(key, ".promisor"); ok && r.isSet(key) {
			return strings.TrimPrefix(remote, "remote.")
		}
	}
	return r.config["extensions.partialclone"]
}

// FillIn fetches what a partial clone lacks of a commit's history, since a box cannot.
func (r *Repo) FillIn(ctx context.Context, commit string, fetching func(remote string, objects int)) error {
	remote := r.promisor()
	if remote == "" || commit == "" {
		return nil
	}
	for range maxFillRounds {
		var missing []string
		listed := text.NewLines(200, func(line []byte) {
			if id, isMissing := bytes.CutPrefix(line, []byte("?")); isMissing {
				missing = append(missing, string(id))
			}
		})
		err := r.git.Stream(ctx, nil, listed, "rev-list", "--objects", "--no-object-names", "--missing=print", commit, "--")
		if err != nil || len(missing) == 0 {
			return err
		}
		fetching(remote, len(missing))
		g := r.unattended()
		g.Config = append(slices.Clone(g.Config), "fetch.negotiationAlgorithm=noop") // or the remote takes them for known
		_, err = g.Feed(ctx, strings.Join(missing, "\n")+"\n",
			"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin", remote)
		if failed, ok := errors.AsType[*git.Error](err); ok {
			return problem.Usage("this is a partial clone, and what it lacks cannot be fetched from %s: %s", remote, said(failed)).
				WithFix("check that `git fetch %s` works with no prompt", remote)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("%s does not send what this partial clone lacks", remote)
}

// ReadAt returns a file as a checkout of a commit or a tree would have it. Its Data is nil
// if there is no such plain file.
func (r *Repo) ReadAt(ctx context.Context, commit, name string) (folder.File, error) {
	file := folder.File{Name: name}
	entry, err := r.git.WithEnv("GIT_LITERAL_PATHSPECS=1").Output(ctx, "ls-tree", commit, "--", name)
	if err != nil || !strings.HasPrefix(entry, "100") {
		return file, err
	}
	content := bytes.NewBuffer([]byte{})
	err = r.git.Stream(ctx, nil, content, "cat-file", "--filters", commit+":"+name)
	file.Data, file.Executable = content.Bytes(), strings.HasPrefix(entry, "100755")
	return file, err
}

// HasCommit reports whether the repository has a commit at all.
func (r *Repo) HasCommit(ctx context.Context, commit string) bool {
	return git.IsID(commit) && r.git.Run(ctx, "cat-file", "-e", commit+"^{commit}") == nil
}

// MergeBase returns the commit from which two others have parted, or "".
func (r *Repo) MergeBase(ctx context.Context, a, b string) string {
	if a == b {
		return a
	}
	base, _ := r.git.Output(ctx, "merge-base", a, b)
	return base
}

// Entries names what a folder of a commit or a tree holds. The top folder is "".
func (r *Repo) Entries(ctx context.Context, tree, dir string) []string {
	names, _ := r.git.List(ctx, nil, "ls-tree", "-z", "--name-only", tree+":"+dir) // none if it is no folder
	return names
}

// readBlobs returns the content of each.
func (r *Repo) readBlobs(ctx context.Context, ids []string) (contents [][]byte, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	if err := r.git.Stream(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), &out, "cat-file", "--batch=%(objectsize)"); err != nil {
		return nil, err
	}
	for _, id := range ids {
		header, _ := out.ReadString('\n')
		size, err := strconv.Atoi(strings.TrimSpace(header))
		if err != nil {
			return nil, fmt.Errorf("the repository lacks the object %s", id)
		}
		contents = append(contents, out.Next(size))
		out.Next(len("\n"))
	}
	return contents, nil
}
