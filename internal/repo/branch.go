package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ralph-box/ralph-box/internal/lazy"

	"golang.org/x/text/unicode/norm"

	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/problem"
)

const branches = "refs/heads/"

// ErrMoved means that a branch is no longer where the run left it.
var ErrMoved = errors.New("the branch has moved")

var (
	branchKinds = map[string]string{"bug": "bugfix", "refactor": "refactor", "test": "test"}
	wordPattern = lazy.Regexp(`[A-Za-z0-9]+`)
)

// BranchFor names a branch after a feature, as in feature/001-add-two-numbers.
func BranchFor(f plan.Feature) string {
	const slugWidth = 30
	name := strings.Trim(Slug(f.ID, slugWidth)+"-"+strings.ToLower(Slug(f.Description, slugWidth)), "-")
	return cmp.Or(branchKinds[f.Type], "feature") + "/" + cmp.Or(name, fmt.Sprint(f.Position))
}

// Slug joins as many of a text's words as fit into width, for a ref's name.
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
	if strings.HasPrefix(name, "-") || name == "HEAD" || r.git.Run(ctx, "check-ref-format", branches+name) != nil {
		return problem.Usage("%q is not a valid branch name", name).WithFix("use letters, digits, dashes and slashes, as in feature/login")
	}
	switch other := r.inTheWay(ctx, branches+name); other {
	case "":
		return nil
	case branches + name:
		return problem.Usage("the branch %s exists and is not checked out", name).
			WithFix("to go on with it, run `git switch %s` first; or choose another name", name)
	default:
		return problem.Usage("git cannot have a branch %s beside %s", name, strings.TrimPrefix(other, branches)).WithFix("choose another name")
	}
}

// inTheWay returns a ref that keeps ref from being created: itself, one below
// it, or one that has the name of a folder above it.
func (r *Repo) inTheWay(ctx context.Context, ref string) string {
	parts := strings.SplitN(ref, "/", 4)
	related, _ := r.git.Output(ctx, "for-each-ref", "--format=%(refname)", strings.Join(parts[:3], "/"))
	for other := range strings.FieldsSeq(related) {
		if strings.HasPrefix(other+"/", ref+"/") || strings.HasPrefix(ref, other+"/") {
			return other
		}
	}
	return ""
}

// unused returns ref, or the nearest name that is free.
func (r *Repo) unused(ctx context.Context, ref string) string {
	for n, candidate := 2, ref; ; {
		switch other := r.inTheWay(ctx, candidate); {
		case other == "":
			return candidate
		case strings.HasPrefix(candidate, other+"/"): // a branch "test" rules out "test/x"
			ref = other + "-" + ref[len(other)+1:]
			candidate = ref
		default:
			candidate, n = fmt.Sprintf("%s-%d", ref, n), n+1
		}
	}
}

// NewBranch creates a branch at commit. If name is taken, a number is added.
func (r *Repo) NewBranch(ctx context.Context, name, commit string) (string, error) {
	ref := r.unused(ctx, branches+name)
	return strings.TrimPrefix(ref, branches), r.git.Run(ctx, "update-ref", "-m", "ralph-box: start", ref, commit, "")
}

// StartBranch is NewBranch, and makes it the current one. The index follows and
// the files stay.
func (r *Repo) StartBranch(ctx context.Context, name string, from Head, commit string) (string, error) {
	name, err := r.NewBranch(ctx, name, commit)
	if err != nil {
		return "", err
	}
	// In git's own words, by which `git switch -` finds the way back.
	reason := fmt.Sprintf("checkout: moving from %s to %s", cmp.Or(from.Branch, from.Commit), name)
	if err := r.git.Run(ctx, "symbolic-ref", "-m", reason, "HEAD", branches+name); err != nil {
		return "", err
	}
	return name, r.FollowIndex(ctx, from.Commit, commit)
}

// Advance moves a branch from one commit to the next, unless it already has
// that commit. If it is somewhere else, Advance returns ErrMoved.
func (r *Repo) Advance(ctx context.Context, branch, from, to string) error {
	ref := branches + branch
	err := r.git.Run(ctx, "update-ref", "-m", "ralph-box: accept", ref, to, from)
	if err == nil || r.Reaches(ctx, ref, to) {
		return nil
	}
	if now, _ := r.git.Output(ctx, "rev-parse", "--quiet", "--verify", ref); now != from {
		return ErrMoved
	}
	return err
}

// Reaches reports whether a commit is in the history of tip.
func (r *Repo) Reaches(ctx context.Context, tip, commit string) bool {
	return r.git.Run(ctx, "merge-base", "--is-ancestor", commit, tip) == nil
}

// FreeBranch returns name, or the nearest that neither this repository nor taken has.
func (r *Repo) FreeBranch(ctx context.Context, name string, taken map[string]string) string {
	for n, candidate := 2, name; ; n++ {
		if free := strings.TrimPrefix(r.unused(ctx, branches+candidate), branches); taken[free] == "" {
			return free
		}
		candidate = fmt.Sprintf("%s-%d", name, n)
	}
}

// Tip returns a branch's commit, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) string {
	commit, _ := r.git.Output(ctx, "rev-parse", "--quiet", "--verify", branches+branch)
	return commit
}

// IsCheckedOut reports whether a branch is the current one of any working tree.
func (r *Repo) IsCheckedOut(ctx context.Context, branch string) bool {
	where, _ := r.git.Output(ctx, "for-each-ref", "--format=%(worktreepath)", branches+branch)
	return strings.TrimSpace(where) != ""
}

// Absorbs reports whether a commit has all of a branch's work, by a merge or a
// squash. Files for which skip is true do not count.
func (r *Repo) Absorbs(ctx context.Context, commit, tip string, skip func(name string) bool) bool {
	work, err := r.git.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", "--merge-base", commit, tip)
	if work = slices.DeleteFunc(work, skip); err != nil || len(work) == 0 {
		return err == nil
	}
	// A squash may have later commits on top, so look for one that had it all.
	later, _ := r.git.Output(ctx, "rev-list", "--first-parent", "--max-count=100", commit, "^"+tip, "--", ":(literal)"+work[0])
	return slices.ContainsFunc(strings.Fields(later), func(candidate string) bool {
		differ, err := r.Changed(ctx, tip, candidate)
		differ = slices.DeleteFunc(differ, func(name string) bool { return !slices.Contains(work, name) })
		return err == nil && (len(differ) == 0 || r.hasChanges(ctx, candidate, tip, differ))
	})
}

// hasChanges reports whether what a branch did to some files can be taken out of a
// commit again. That finds a squash onto other changes of the same files.
func (r *Repo) hasChanges(ctx context.Context, commit, tip string, names []string) bool {
	temp, err := os.MkdirTemp("", "ralph-box-index-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(temp)
	scratch := r.git.WithEnv("GIT_INDEX_FILE="+filepath.Join(temp, "index"), "GIT_LITERAL_PATHSPECS=1")
	patch, err := scratch.Output(ctx, append([]string{"diff-tree", "-r", "--patch", "--binary", "--merge-base", commit, tip, "--"}, names...)...)
	if err != nil || scratch.Run(ctx, "read-tree", commit) != nil {
		return false
	}
	_, err = scratch.Feed(ctx, patch+"\n", "apply", "--cached", "--reverse", "--check", "-C1")
	return err == nil
}

// Switch checks a commit out, and sets the branch to it if there is one. It
// overwrites no file that git does not have.
func (r *Repo) Switch(ctx context.Context, to Head) error {
	how := "--detach"
	if to.Branch != "" {
		how = "--force-create=" + to.Branch
	}
	err := r.git.Run(ctx, "switch", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", how, to.Commit)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return problem.Usage("%s cannot be checked out: %s", cmp.Or(to.Branch, git.Short(to.Commit)), said(failed)).WithFix("deal with that, and run again")
	}
	return err
}
