package repo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// urlLogin matches the part of an address that may hold a password.
var urlLogin = lazy.Regexp(`://[^/\s]*@`)

// A Remote is where a branch is pushed.
type Remote struct {
	Name string
	// URLs are its address as git uses it, and as it is written before insteadOf.
	URLs []string
}

// RemoteFor returns the remote that `git push` would choose for a branch.
func (r *Repo) RemoteFor(ctx context.Context, branch string) (Remote, error) {
	name := r.remoteName(branch)
	written := r.config["remote."+name+".url"]
	if written == "" {
		return Remote{}, problem.Usage("there is no remote %s to push to", urlLogin.ReplaceAllString(name, "://")).
			WithFix("add one with `git remote add origin URL`, or name yours with `git config remote.pushDefault NAME`")
	}
	used, err := r.git.Output(ctx, "remote", "get-url", "--push", "--", name)
	return Remote{Name: name, URLs: []string{used, written}}, err
}

// unattended returns a git for talking to a remote. It keeps ssh and credential managers from asking in a window.
func (r *Repo) unattended() git.Runner {
	return r.git.WithEnv("LC_ALL=C", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
}

// Fetch brings a remote's branch up to date, and returns its commit.
func (r *Repo) Fetch(ctx context.Context, remote Remote, branch string) (string, error) {
	if r.git.Run(ctx, "check-ref-format", branchPrefix+branch) != nil {
		return "", problem.Usage("%q is not a valid branch name", branch).
			WithFix("name a branch that %s has", remote.Name)
	}
	tracking := "refs/remotes/" + remote.Name + "/" + branch
	err := r.fetch(ctx, "--", remote.Name, "+"+branchPrefix+branch+":"+tracking)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return "", problem.Usage("%s cannot be fetched from %s: %s", branch, remote.Name, safeStderr(failed)).
			WithFix("check that `git fetch %s %s` works with no prompt, or choose another branch with --base",
				remote.Name, branch)
	}
	if err != nil {
		return "", err
	}
	return r.git.Output(ctx, "rev-parse", "--verify", tracking)
}

// Deepen fetches the history of a remote's branch that a shallow clone lacks.
func (r *Repo) Deepen(ctx context.Context, remote Remote, branch string) error {
	if r.readCommon("shallow") == "" {
		return nil
	}
	return r.fetch(ctx, "--unshallow", "--", remote.Name, branchPrefix+branch)
}

// RemoteBranches returns the tips of a remote's branches by their names, and its default branch. It also
// tries a dry run of a push of commit, and fails if the remote would refuse that.
func (r *Repo) RemoteBranches(
	ctx context.Context, remote Remote, commit string,
) (tips map[string]string, defaultBranch string, err error) {
	listed, err := r.unattended().Output(ctx, "ls-remote", "--symref", "--", remote.Name, "HEAD", branchPrefix+"*")
	if err == nil {
		trial := branchPrefix + "ralph-box-" + strings.ToLower(rand.Text())
		err = r.unattended().Run(ctx, "push", "--dry-run", "--quiet", "--no-verify", "--no-follow-tags",
			"--recurse-submodules=no", "--", remote.Name, commit+":"+trial)
	}
	if failed, ok := errors.AsType[*git.Error](err); ok {
		const fix = "check that `git push %s` works with no prompt; in GitHub Actions that needs `contents: write`"
		return nil, "", &event.Ending{
			Reason:  event.Rejected,
			Message: fmt.Sprintf("%s cannot be pushed to: %s", remote.Name, safeStderr(failed)),
			Fix:     fmt.Sprintf(fix, remote.Name),
		}
	}
	tips = map[string]string{}
	for line := range strings.Lines(listed) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if target, isLink := strings.CutPrefix(value, "ref: "+branchPrefix); isLink && ref == "HEAD" {
			defaultBranch = target
		} else if name, isBranch := strings.CutPrefix(ref, branchPrefix); isBranch && !isLink {
			tips[name] = value
		}
	}
	return tips, defaultBranch, err
}

// ReachesOnRemote reports whether a commit is in the history of a tip that only the remote may have.
func (r *Repo) ReachesOnRemote(ctx context.Context, remote Remote, tip, commit string) bool {
	if !git.IsID(tip) {
		return false
	}
	if tip != commit {
		_ = r.fetch(ctx, "--", remote.Name, tip) // If this fails, the answer is no.
	}
	return r.Reaches(ctx, tip, commit)
}

// IsPublished reports whether a remote is known to have a commit.
func (r *Repo) IsPublished(ctx context.Context, commit string) bool {
	refs, _ := r.git.Output(ctx, "for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
	return refs != ""
}

// BaseChanged reports whether base has changed a file since tip forked from it.
func (r *Repo) BaseChanged(ctx context.Context, tip, base, name string) bool {
	changed, _ := r.git.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", "--merge-base", tip, base)
	return slices.Contains(changed, name)
}

func (r *Repo) fetch(ctx context.Context, args ...string) error {
	command := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"}
	return r.unattended().Run(ctx, append(command, args...)...)
}

// Push sends one commit to the branch of the same name, and never by force.
func (r *Repo) Push(ctx context.Context, remote Remote, head Head) error {
	out, err := r.unattended().Output(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags",
		"--recurse-submodules=no", "--", remote.Name, head.Commit+":"+branchPrefix+head.Branch)
	failed, ok := errors.AsType[*git.Error](err)
	if !ok {
		return err
	}
	cause := safeStderr(failed)
	fix := fmt.Sprintf("check that `git push %s %s` works with no prompt", remote.Name, head.Branch)
	if _, why, refused := strings.Cut(out, "[remote rejected] "); refused {
		why, _, _ = strings.Cut(why, "\n")
		cause += " " + text.Line(why, 200)
		fix = "meet the remote's rule, or use another branch"
	} else if strings.Contains(out, "[rejected]") {
		cause = "it has commits there that are not here"
		fix = fmt.Sprintf("take them in with `git pull --rebase %s %s`", remote.Name, head.Branch)
	}
	return &event.Ending{
		Reason:  event.Rejected,
		Message: fmt.Sprintf("%s was not pushed to %s: %s", head.Branch, remote.Name, cause),
		Fix:     fix + "; then run this again",
	}
}

// safeStderr returns what git printed as one line, without any password in an address.
func safeStderr(failed *git.Error) string {
	return text.Line(urlLogin.ReplaceAllString(failed.Stderr, "://"), 600)
}

// askTimeout is how long a run waits for a remote to name its default branch.
const askTimeout = 5 * time.Second

// DefaultBranch returns the default branch of the remote to which branch is pushed, or "" if there is none. A
// repository that was not cloned does not know it. The remote is then asked, but only if the answer could be branch
// itself.
func (r *Repo) DefaultBranch(ctx context.Context, branch string) string {
	remote := r.remoteName(branch)
	if r.config["remote."+remote+".url"] == "" {
		return ""
	}
	tracking := "refs/remotes/" + remote + "/"
	if known, err := r.git.Output(ctx, "symbolic-ref", "--quiet", tracking+"HEAD"); err == nil {
		return strings.TrimPrefix(known, tracking)
	}
	if branch == "" || r.git.Run(ctx, "show-ref", "--verify", "--quiet", tracking+branch) != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	listed, _ := r.unattended().Output(ctx, "ls-remote", "--symref", "--", remote, "HEAD")
	if rest, isLink := strings.CutPrefix(listed, "ref: "+branchPrefix); isLink {
		name, _, _ := strings.Cut(rest, "\t")
		return name
	}
	return ""
}

// remoteName chooses the remote for a branch in the order that `git push` does.
func (r *Repo) remoteName(branch string) string {
	upstream := r.config["branch."+branch+".remote"]
	if upstream == "." { // The upstream is another local branch.
		upstream = ""
	}
	return cmp.Or(r.config["branch."+branch+".pushremote"], r.config["remote.pushdefault"], upstream, "origin")
}
