package repo

import (
	"context"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
)

// Changed names the files that differ between two commits.
func (r *Repo) Changed(ctx context.Context, from, to string) ([]string, error) {
	changes, err := r.diff(ctx, from, to)
	return namesOf(changes), err
}

// The modes that git records in a tree.
const (
	fileMode       = "100644"
	executableMode = "100755"
	linkMode       = "120000"
	gitlinkMode    = "160000" // a submodule
)

// isRegular reports whether a mode, or a line that starts with one, is that of a regular file.
func isRegular(mode string) bool { return strings.HasPrefix(mode, "100") }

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

func namesOf(changes []change) (names []string) {
	for _, c := range changes {
		names = append(names, c.name)
	}
	return names
}

// A cachedDiff is the latest diff. Accepting a feature asks for the same one five times: for its tree, and then for
// that tree's commit.
type cachedDiff struct {
	from, to, toCommit string
	changes            []change
}

// diff returns the changes between two commits or trees. The result may be shared, so the caller must not alter it.
func (r *Repo) diff(ctx context.Context, from, to string) ([]change, error) {
	if from == to {
		return nil, nil
	}
	if c := r.lastDiff.Load(); c != nil && c.from == from && to != "" && (c.to == to || c.toCommit == to) {
		return c.changes, nil
	}
	records, err := r.git.List(ctx, nil, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none",
		from+"^{tree}", to+"^{tree}")
	if err != nil {
		return nil, err
	}
	var changes []change
	for record := range slices.Chunk(records, 2) {
		fields := strings.Fields(record[0]) // :old-mode new-mode old-id new-id status
		changes = append(changes, change{
			name:    record[1],
			mode:    fields[1],
			id:      fields[3],
			oldMode: fields[0][1:],
			oldID:   fields[2],
		})
	}
	if git.IsID(from) && git.IsID(to) { // A name such as HEAD may mean another commit next time.
		r.lastDiff.Store(&cachedDiff{from: from, to: to, changes: changes})
	}
	return changes, nil
}

// cacheCommit lets the cached diff to a tree serve for a commit of that tree too.
func (r *Repo) cacheCommit(commit, tree string) {
	if c := r.lastDiff.Load(); c != nil && c.to == tree {
		r.lastDiff.Store(&cachedDiff{from: c.from, to: tree, toCommit: commit, changes: c.changes})
	}
}
