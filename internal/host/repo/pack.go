package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// maxFetchRounds is enough for a clone that lacks trees as well as blobs, where each round reveals one more level.
const maxFetchRounds = 100

// Pack writes a git pack of the objects that a commit or a tree reaches, without those that the ids in has reach.
func (r *Repo) Pack(ctx context.Context, out io.Writer, id string, has ...string) error {
	has = slices.DeleteFunc(slices.Clone(has), func(id string) bool { return id == "" })
	wanted := strings.Join(append([]string{id}, has...), "\n^") + "\n"
	return r.git.Stream(ctx, strings.NewReader(wanted), out,
		"pack-objects", "--revs", "--stdout", "--delta-base-offset", "-q")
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

// FetchMissingObjects fetches the objects of a commit's history that a partial clone lacks, since a box cannot fetch
// them. It calls fetching before each fetch.
func (r *Repo) FetchMissingObjects(
	ctx context.Context, commit string, fetching func(remote string, objects int),
) error {
	remote := r.promisor()
	if remote == "" || commit == "" {
		return nil
	}
	for range maxFetchRounds {
		missing, err := r.missingObjects(ctx, commit)
		if err != nil || len(missing) == 0 {
			return err
		}
		fetching(remote, len(missing))
		if err := r.fetchObjects(ctx, remote, missing); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s does not send what this partial clone lacks", remote)
}

func (r *Repo) missingObjects(ctx context.Context, commit string) (missing []string, err error) {
	listed := text.NewLines(200, func(line []byte) {
		if id, isMissing := bytes.CutPrefix(line, []byte("?")); isMissing {
			missing = append(missing, string(id))
		}
	})
	err = r.git.Stream(ctx, nil, listed, "rev-list", "--objects", "--no-object-names", "--missing=print", commit, "--")
	return missing, err
}

func (r *Repo) fetchObjects(ctx context.Context, remote string, ids []string) error {
	// After a negotiation, the remote would assume that we have these objects.
	g := withConfig(r.unattended(), "fetch.negotiationAlgorithm=noop")
	_, err := g.OutputWithInput(ctx, asLines(ids), "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
		"--recurse-submodules=no", "--filter=blob:none", "--stdin", remote)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		cause := safeStderr(failed)
		return problem.Usage("this is a partial clone, and what it lacks cannot be fetched from %s: %s", remote, cause).
			WithFix("check that `git fetch %s` works with no prompt", remote)
	}
	return err
}
