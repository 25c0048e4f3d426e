package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// branchPrefix turns a branch's name into its ref.
const branchPrefix = "refs/heads/"

// ErrMoved means that a branch is no longer where the run left it.
var ErrMoved = errors.New("the branch has moved")

var (
	// branchKinds holds the types of features whose branches are not under feature/.
	branchKinds = map[string]string{"bug": "bugfix", "refactor": "refactor", "test": "test"}
	wordPattern = lazy.Regexp(`[A-Za-z0-9]+`)
)

// BranchFor names a branch after a feature, as in feature/001-add-two-numbers.
func BranchFor(f plan.Feature) string {
	const slugWidth = 30
	headline := plan.ReadHeadline(f.Description)
	words := strings.ToLower(Slug(headline.Scope+" "+headline.Text, slugWidth))
	name := strings.Trim(Slug(f.ID, slugWidth)+"-"+words, "-")
	return cmp.Or(branchKinds[f.StandardType()], "feature") + "/" + cmp.Or(name, fmt.Sprint(f.Position))
}

// Slug joins as many of a text's words as fit into width with dashes, for use in a ref's name.
func Slug(s string, width int) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(s))
	slug := ""
	for _, word := range wordPattern.FindAllString(unaccented, width) {
		longer := strings.TrimPrefix(slug+"-"+word, "-")
		if len(longer) > width {
			return cmp.Or(slug, longer[:width])
		}
		slug = longer
	}
	return slug
}

// CheckNewBranch refuses a name that the user chose and git would not create.
func (r *Repo) CheckNewBranch(ctx context.Context, name string) error {
	if strings.HasPrefix(name, "-") || name == "HEAD" || r.git.Run(ctx, "check-ref-format", branchPrefix+name) != nil {
		return problem.Usage("%q is not a valid branch name", name).
			WithFix("use letters, digits, dashes and slashes, as in feature/login")
	}
	switch other := r.conflictingRef(ctx, branchPrefix+name); other {
	case "":
		return nil
	case branchPrefix + name:
		return problem.Usage("the branch %s exists and is not checked out", name).
			WithFix("to go on with it, run `git switch %s` first; or choose another name", name)
	default:
		return problem.Usage("git cannot have a branch %s beside %s", name, strings.TrimPrefix(other, branchPrefix)).
			WithFix("choose another name")
	}
}

// conflictingRef returns a ref that keeps ref from being created, or "". That is ref itself, one below it, or one that
// has the name of a folder above it.
func (r *Repo) conflictingRef(ctx context.Context, ref string) string {
	parts := strings.SplitN(ref, "/", 4)
	related, _ := r.git.Output(ctx, "for-each-ref", "--format=%(refname)", strings.Join(parts[:3], "/"))
	for other := range strings.FieldsSeq(related) {
		if strings.HasPrefix(other+"/", ref+"/") || strings.HasPrefix(ref, other+"/") {
			return other
		}
	}
	return ""
}

// unusedRef returns ref, or the nearest name that is free.
func (r *Repo) unusedRef(ctx context.Context, ref string) string {
	candidate := ref
	number := 2
	for {
		switch other := r.conflictingRef(ctx, candidate); {
		case other == "":
			return candidate
		case strings.HasPrefix(candidate, other+"/"): // A branch "test" rules out "test/x", so try "test-x".
			ref = other + "-" + ref[len(other)+1:]
			candidate = ref
		default:
			candidate = fmt.Sprintf("%s-%d", ref, number)
			number++
		}
	}
}

// NewBranch creates a branch at commit. If name is taken, a number is added.
func (r *Repo) NewBranch(ctx context.Context, name, commit string) (string, error) {
	ref := r.unusedRef(ctx, branchPrefix+name)
	err := r.git.Run(ctx, "update-ref", "-m", "ralph-box: start", ref, commit, "")
	return strings.TrimPrefix(ref, branchPrefix), err
}

// StartBranch makes a branch at HEAD as NewBranch does, and makes it the current one.
func (r *Repo) StartBranch(ctx context.Context, name string, head Head) (string, error) {
	name, err := r.NewBranch(ctx, name, head.Commit)
	if err != nil {
		return "", err
	}
	// `git switch -` finds the way back by these very words in the reflog.
	reason := fmt.Sprintf("checkout: moving from %s to %s", cmp.Or(head.Branch, head.Commit), name)
	return name, r.git.Run(ctx, "symbolic-ref", "-m", reason, "HEAD", branchPrefix+name)
}

// DropBranch deletes a branch, unless it has moved.
func (r *Repo) DropBranch(ctx context.Context, branch Head) error {
	return r.git.Run(ctx, "update-ref", "-d", branchPrefix+branch.Branch, branch.Commit)
}

// Advance moves a branch from one commit to the next, unless it already has
// that commit. If it is somewhere else, Advance returns ErrMoved.
func (r *Repo) Advance(ctx context.Context, branch, from, to string) error {
	ref := branchPrefix + branch
	err := r.git.Run(ctx, "update-ref", "-m", "ralph-box: accept", ref, to, from)
	if err == nil || r.Reaches(ctx, ref, to) {
		return nil
	}
	if now, _ := r.git.Output(ctx, "rev-parse", "--quiet", "--verify", ref); now != from {
		return ErrMoved
	}
	return err
}

// Rewind moves a branch back from one commit to an earlier one. If it is somewhere else, Rewind returns ErrMoved.
func (r *Repo) Rewind(ctx context.Context, branch, from, to string) error {
	err := r.git.Run(ctx, "update-ref", "-m", "ralph-box: set back", branchPrefix+branch, to, from)
	if err != nil && r.Tip(ctx, branch) != from {
		return ErrMoved
	}
	return err
}

// Reaches reports whether a commit is in the history of tip.
func (r *Repo) Reaches(ctx context.Context, tip, commit string) bool {
	return git.IsID(tip) && tip == commit || r.git.Run(ctx, "merge-base", "--is-ancestor", commit, tip) == nil
}

// UnusedBranchName returns name, or the nearest one that is neither a branch of this repository nor a key of taken.
func (r *Repo) UnusedBranchName(ctx context.Context, name string, taken map[string]string) string {
	candidate := name
	for n := 2; ; n++ {
		free := strings.TrimPrefix(r.unusedRef(ctx, branchPrefix+candidate), branchPrefix)
		if taken[free] == "" {
			return free
		}
		candidate = fmt.Sprintf("%s-%d", name, n)
	}
}

// Tip returns a branch's commit, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) string {
	commit, _ := r.git.Output(ctx, "rev-parse", "--quiet", "--verify", branchPrefix+branch)
	return commit
}

// IsCheckedOut reports whether a branch is the current one of any working tree.
func (r *Repo) IsCheckedOut(ctx context.Context, branch string) bool {
	// Without linked worktrees, the HEAD file answers without a process.
	if _, err := os.Lstat(filepath.Join(r.CommonDir, "worktrees")); err != nil {
		if head, ok := r.looseHead(); ok && head.Branch != branch {
			return false
		}
	}
	where, _ := r.git.Output(ctx, "for-each-ref", "--format=%(worktreepath)", branchPrefix+branch)
	return strings.TrimSpace(where) != ""
}
