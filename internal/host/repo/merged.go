package repo

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// maxSearched bounds how many commit messages are read in search of rebased or squashed commits.
const maxSearched = 5000

// requestNumber is what a forge adds to the subject of a squashed commit.
var requestNumber = lazy.Regexp(` \([#!]\d+\)$`)

// Unreached returns those of the commits that tip does not have in its history, whether or
// not the repository has them.
func (r *Repo) Unreached(ctx context.Context, tip string, commits []string) (map[string]bool, error) {
	known, err := r.git.OutputWithInput(ctx, asLines(commits), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	unreached := map[string]bool{}
	revisions := []string{"^" + tip}
	for line := range strings.Lines(known) {
		if id, isMissing := strings.CutSuffix(strings.TrimSpace(line), " missing"); isMissing {
			unreached[id] = true
		} else {
			revisions = append(revisions, id)
		}
	}
	beyond, err := r.git.OutputWithInput(ctx, asLines(revisions), "rev-list", "--stdin")
	for id := range strings.FieldsSeq(beyond) {
		unreached[id] = true
	}
	return unreached, err
}

// MessageLinesSince counts how often each line occurs in the messages of the commits that tip has and other lacks.
// That finds a commit whose id has changed: a rebase keeps its message, and a squash usually lists it.
func (r *Repo) MessageLinesSince(ctx context.Context, tip, other string) (map[string]int, error) {
	log, err := r.git.Output(ctx, "log", "--ignore-missing", "--no-show-signature", "--format=%B",
		"--max-count="+strconv.Itoa(maxSearched), tip, "^"+other, "--")
	counts := map[string]int{}
	for line := range strings.Lines(log) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "* ")
		counts[line]++
		if bare := requestNumber.ReplaceAllString(line, ""); bare != line {
			counts[bare]++
		}
	}
	return counts, err
}

// BranchesWith names the branches that have a commit, the latest first.
func (r *Repo) BranchesWith(ctx context.Context, commit string) []string {
	names, _ := r.git.Output(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)",
		"--contains", commit, branchPrefix)
	return strings.Fields(names)
}

// BranchesIn returns the local branches whose names start with a folder.
func (r *Repo) BranchesIn(ctx context.Context, dir string) (tips []Head, err error) {
	listed, err := r.git.Output(ctx, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", branchPrefix+dir+"/")
	for line := range strings.Lines(listed) {
		branch, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips = append(tips, Head{Branch: branch, Commit: commit})
	}
	return tips, err
}

// MainBranches returns the tips of main, master and the remotes' default branches, here and on the remotes. A branch on
// a remote is named without the remote.
func (r *Repo) MainBranches(ctx context.Context) (tips []Head, err error) {
	defaults, err := r.git.Output(ctx, "for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
	if err != nil {
		return nil, err
	}
	for _, branch := range sortedUnion([]string{"main", "master"}, strings.Fields(defaults)) {
		commits, err := r.git.Output(ctx, "rev-list", "--no-walk", "--ignore-missing",
			branchPrefix+branch, "--remotes=*/"+branch, "--")
		if err != nil {
			return nil, err
		}
		for commit := range strings.FieldsSeq(commits) {
			tips = append(tips, Head{Branch: branch, Commit: commit})
		}
	}
	return tips, nil
}

// HasWorkOf reports whether a commit has all the work of the branch that ends at tip, by a merge or a squash. Files
// for which skip is true count only if the branch has changed no others.
func (r *Repo) HasWorkOf(ctx context.Context, commit, tip string, skip func(name string) bool) bool {
	work, err := r.git.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", "--merge-base", commit, tip)
	if err != nil {
		return false
	}
	if counted := slices.DeleteFunc(slices.Clone(work), skip); len(counted) > 0 {
		work = counted
	}
	if len(work) == 0 {
		return true
	}
	// A squash may have later commits on top, so look for one that had it all.
	later, _ := r.git.Output(ctx, "rev-list", "--first-parent", "--max-count=100", commit, "^"+tip,
		"--", ":(literal)"+work[0])
	return slices.ContainsFunc(strings.Fields(later), func(candidate string) bool {
		differ, err := r.Changed(ctx, tip, candidate)
		differ = slices.DeleteFunc(differ, func(name string) bool { return !slices.Contains(work, name) })
		return err == nil && (len(differ) == 0 || r.canRevert(ctx, candidate, tip, differ))
	})
}

// canRevert reports whether what the branch at tip did to some files can be taken out of a commit again. That finds
// a squash onto other changes of the same files.
func (r *Repo) canRevert(ctx context.Context, commit, tip string, names []string) bool {
	err := r.withIndex(ctx, commit, func(scratch git.Runner) error {
		args := append([]string{"diff-tree", "-r", "--patch", "--binary", "--merge-base", commit, tip, "--"}, names...)
		patch, err := scratch.WithEnv("GIT_LITERAL_PATHSPECS=1").Output(ctx, args...)
		if err != nil {
			return err
		}
		_, err = scratch.OutputWithInput(ctx, patch+"\n", "apply", "--cached", "--reverse", "--check", "-C1")
		return err
	})
	return err == nil
}
