package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Refusal is why a tree may not go on the branch, in words for the agent.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Receive stores a tree that is only to be kept. It must be whole, but it may
// be malformed: even that work is not lost.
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
	// Strict is git fsck: every link resolves, and no name is a way into .git.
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
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		return Refusal("nothing has changed")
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

// TooLarge names the files that a tree brings beyond MaxFileSize, and that parent does not
// have so large already.
func (r *Repo) TooLarge(ctx context.Context, parent, tree string) (names []string, err error) {
	changes, err := r.diff(ctx, parent, tree)
	if err != nil {
		return nil, err
	}
	var ids strings.Builder
	for _, c := range changes {
		ids.WriteString(c.oldID + "\n" + c.id + "\n")
	}
	listed, err := r.git.Feed(ctx, ids.String(), "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	sizes := strings.Split(listed, "\n")
	isLarge := func(i int) bool {
		size, _ := strconv.ParseInt(sizes[i], 10, 64) // nothing for a file that is not there
		return size > MaxFileSize
	}
	for i, c := range changes {
		if !isLarge(2*i) && isLarge(2*i+1) {
			names = append(names, c.name)
		}
	}
	return names, nil
}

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

// Changed names the files that differ between two commits.
func (r *Repo) Changed(ctx context.Context, from, to string) (names []string, err error) {
	changes, err := r.diff(ctx, from, to)
	for _, c := range changes {
		names = append(names, c.name)
	}
	return names, err
}

// A change is a path with its new and old mode and object. Those are all zeros where there is no file.
type change struct {
	name           string
	mode, id       string
	oldMode, oldID string
}

func isAbsent(mode string) bool { return strings.Trim(mode, "0") == "" }

func (c change) isGitlink() bool { return c.mode == gitlinkMode || c.oldMode == gitlinkMode }

func (c change) reversed() change {
	return change{name: c.name, mode: c.oldMode, id: c.oldID, oldMode: c.mode, oldID: c.id}
}

// A comparison is the latest diff. To accept a feature takes the same one five
// times: for its tree, and then for that tree's commit.
type comparison struct {
	from, to, toCommit string
	changes            []change
}

func (r *Repo) diff(ctx context.Context, from, to string) ([]change, error) {
	if from == to {
		return nil, nil
	}
	if c := r.compared.Load(); c != nil && c.from == from && to != "" && (c.to == to || c.toCommit == to) {
		return c.changes, nil
	}
	records, err := r.git.List(ctx, nil, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from+"^{tree}", to+"^{tree}")
	if err != nil {
		return nil, err
	}
	var changes []change
	for record := range slices.Chunk(records, 2) {
		fields := strings.Fields(record[0]) // :old-mode new-mode old-id new-id status
		changes = append(changes, change{name: record[1], mode: fields[1], id: fields[3], oldMode: fields[0][1:], oldID: fields[2]})
	}
	if git.IsID(from) && git.IsID(to) { // and so never other than now
		r.compared.Store(&comparison{from: from, to: to, changes: changes})
	}
	return changes, nil
}

func (r *Repo) noteCommit(commit, tree string) {
	if c := r.compared.Load(); c != nil && c.to == tree {
		r.compared.Store(&comparison{from: c.from, to: tree, toCommit: commit, changes: c.changes})
	}
}
