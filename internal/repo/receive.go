package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/text"
	"github.com/ralph-box/ralph-box/internal/worktree"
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

// ReceiveChecked stores a tree that is to be committed on top of parent. It
// returns a Refusal for one that must not be.
func (r *Repo) ReceiveChecked(ctx context.Context, parent, tree string, pack io.Reader, rules worktree.Rules) error {
	if !git.IsID(tree) {
		return fmt.Errorf("%q is not an object id", text.Line(tree, 80))
	}
	// Strict is git fsck: every link resolves, and no name is a way into .git.
	err := r.unpack(ctx, pack, "--strict")
	if failed, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failed.Stderr, "fsck error") {
		return Refusal("git finds the work malformed: " + text.Line(failed.Stderr, 400))
	}
	if err != nil {
		return err
	}
	changes, err := r.diff(ctx, parent, tree)
	if err != nil {
		return err
	}

	var names, pinned []string
	for _, c := range changes {
		_, wasFiltered := rules.Filtered[c.name]
		switch {
		case rules.IsReserved(c.name), c.mode == gitlinkMode, slices.Contains(rules.Submodules, c.name):
			return Refusal(c.name + " may not be changed from the box")
		case wasFiltered:
			pinned = append(pinned, c.name)
		default:
			names = append(names, c.name)
		}
	}
	filtered, err := r.filtered(ctx, names)
	switch pinned = append(pinned, filtered...); {
	case err != nil:
		return err
	case len(pinned) > 0:
		return Refusal("a git filter such as LFS or git-crypt stores " + text.List(pinned) +
			", and filters cannot run in the box; leave such files as they were")
	case len(changes) == 0:
		return Refusal("nothing has changed")
	default:
		return nil
	}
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

// A change is a path with its new mode and object, all zeros if it has gone.
type change struct{ name, mode, id string }

// A comparison is the latest diff. To accept a feature takes the same one five
// times: for its tree, and then for that tree's commit.
type comparison struct {
	from, to, toCommit string
	changes            []change
}

func (r *Repo) diff(ctx context.Context, from, to string) ([]change, error) {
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
		changes = append(changes, change{name: record[1], mode: fields[1], id: fields[3]})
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
