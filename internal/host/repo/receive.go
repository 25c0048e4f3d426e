package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Refusal is why a tree may not go on the branch, in words for the agent.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Receive stores a tree from a box that is only to be saved, and never checked out. All its objects must be there,
// but it may be malformed, so that even such work is not lost.
func (r *Repo) Receive(ctx context.Context, parent, tree string, pack io.Reader) error {
	if !git.IsID(tree) {
		return fmt.Errorf("%q is not an object id", text.Line(tree, 80))
	}
	if err := r.unpack(ctx, pack); err != nil {
		return err
	}
	return r.git.Run(ctx, "rev-list", "--objects", "--quiet", tree+"^{tree}", "^"+parent+"^{tree}", "--")
}

// MaxFileSize is the most that a commit may add in one file. GitHub refuses a push with a
// larger one, and only rewriting the history mends that.
const MaxFileSize = 100_000_000

// ReceiveStrict is Receive for a tree that may reach the user's files. It returns a Refusal
// for one that is malformed.
func (r *Repo) ReceiveStrict(ctx context.Context, tree string, pack io.Reader) error {
	if !git.IsID(tree) {
		return fmt.Errorf("%q is not an object id", text.Line(tree, 80))
	}
	// --strict runs git's fsck: every object that is referred to exists, and no name is a way into .git.
	err := r.unpack(ctx, pack, "--strict")
	if failed, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failed.Stderr, "fsck error") {
		return Refusal("git finds the work malformed: " + text.Line(failed.Stderr, 400))
	}
	return err
}

// CheckStorable returns a Refusal for a tree that git could not store on top of parent as
// the user's own git would.
func (r *Repo) CheckStorable(ctx context.Context, parent, tree string, s *Survey) error {
	changes, err := r.diff(ctx, parent, tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	var names, filtered []string
	for _, c := range changes {
		if s.Rules.IsReserved(c.name) || c.isGitlink() {
			return Refusal(c.name + " may not be changed from the box")
		}
		if _, wasFiltered := s.Rules.Filtered[c.name]; wasFiltered {
			filtered = append(filtered, c.name)
		} else {
			names = append(names, c.name)
		}
		s.mayFilter = s.mayFilter || isAttributesFile(c.name)
	}
	if s.mayFilter {
		more, err := r.filteredInEither(ctx, parent, tree, names)
		if err != nil {
			return err
		}
		filtered = append(filtered, more...)
	}
	if len(filtered) > 0 {
		return Refusal("a git filter such as LFS or git-crypt stores " + text.List(filtered) +
			", and filters cannot run in the box; leave such files as they were")
	}
	return nil
}

// TooLarge names the files that are larger than MaxFileSize in a tree, and were not in its parent.
func (r *Repo) TooLarge(ctx context.Context, parent, tree string) (names []string, err error) {
	changes, err := r.diff(ctx, parent, tree)
	if err != nil {
		return nil, err
	}
	var ids strings.Builder
	for _, c := range changes {
		ids.WriteString(c.oldID + "\n" + c.id + "\n")
	}
	listed, err := r.git.OutputWithInput(ctx, ids.String(), "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	sizes := strings.Split(listed, "\n") // Each change has its old size and then its new one.
	isLarge := func(i int) bool {
		size, _ := strconv.ParseInt(sizes[i], 10, 64) // A missing file has the size 0.
		return size > MaxFileSize
	}
	for i, c := range changes {
		if !isLarge(2*i) && isLarge(2*i+1) {
			names = append(names, c.name)
		}
	}
	return names, nil
}

// unpack stores the objects of a git pack, which may be nil or empty.
func (r *Repo) unpack(ctx context.Context, pack io.Reader, options ...string) error {
	if pack == nil {
		return nil
	}
	buffered := bufio.NewReader(pack)
	if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
		return nil
	}
	return r.git.WithEnv("LC_ALL=C").Stream(ctx, buffered, nil, append([]string{"unpack-objects", "-q"}, options...)...)
}
