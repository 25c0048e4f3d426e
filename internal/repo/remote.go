package repo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/git"
	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
)

// login matches the part of an address that may hold a password.
var login = regexp.MustCompile(`://[^/\s]*@`)

// A Remote is where a branch is pushed.
type Remote struct {
	Name string
	// URLs are its address as git uses it, and as it is written before insteadOf.
	URLs []string
}

// RemoteFor returns the remote that `git push` would choose for a branch.
func (r *Repo) RemoteFor(ctx context.Context, branch string) (Remote, error) {
	upstream := r.config["branch."+branch+".remote"]
	if upstream == "." { // another local branch
		upstream = ""
	}
	name := cmp.Or(r.config["branch."+branch+".pushremote"], r.config["remote.pushdefault"], upstream, "origin")
	written := r.config["remote."+name+".url"]
	if written == "" {
		return Remote{}, problem.Usage("there is no remote %s to push to", login.ReplaceAllString(name, "://")).
			WithFix("add one with `git remote add origin URL`, or name yours with `git config remote.pushDefault NAME`")
	}
	used, err := r.git.Output(ctx, "remote", "get-url", "--push", "--", name)
	return Remote{Name: name, URLs: []string{used, written}}, err
}

// unattended keeps ssh and credential managers from asking in a window.
func (r *Repo) unattended() git.Runner {
	return r.git.WithEnv("LC_ALL=C", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
}

// Fetch brings a remote's branch up to date, and returns its commit.
func (r *Repo) Fetch(ctx context.Context, remote Remote, branch string) (string, error) {
	if r.git.Run(ctx, "check-ref-format", branches+branch) != nil {
		return "", problem.Usage("%q is not a valid branch name", branch).WithFix("name a branch that %s has", remote.Name)
	}
	tracking := "refs/remotes/" + remote.Name + "/" + branch
	err := r.unattended().Run(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--",
		remote.Name, "+"+branches+branch+":"+tracking)
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return "", problem.Usage("%s cannot be fetched from %s: %s", branch, remote.Name, said(failed)).
			WithFix("check that `git fetch %s %s` works with no prompt, or choose another branch with --base", remote.Name, branch)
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
	return r.unattended().Run(ctx, "fetch", "--quiet", "--unshallow", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--", remote.Name, branches+branch)
}

// Branches returns the tips of a remote's branches, by their names, if it may be pushed to.
func (r *Repo) Branches(ctx context.Context, remote Remote, commit string) (map[string]string, error) {
	listed, err := r.unattended().Output(ctx, "ls-remote", "--heads", "--", remote.Name)
	if err == nil {
		err = r.unattended().Run(ctx, "push", "--dry-run", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--",
			remote.Name, commit+":"+branches+"ralph-box-"+strings.ToLower(rand.Text()))
	}
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return nil, &event.Ending{
			Reason: event.Rejected, Message: fmt.Sprintf("%s cannot be pushed to: %s", remote.Name, said(failed)),
			Fix: fmt.Sprintf("check that `git push %s` works with no prompt; in GitHub Actions that needs `contents: write`", remote.Name),
		}
	}
	tips := map[string]string{}
	for line := range strings.Lines(listed) {
		if tip, name, ok := strings.Cut(strings.TrimSpace(line), "\t"+branches); ok {
			tips[name] = tip
		}
	}
	return tips, err
}

// Push sends one commit to the branch of the same name, and never by force.
func (r *Repo) Push(ctx context.Context, remote Remote, head Head) error {
	out, err := r.unattended().Output(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--",
		remote.Name, head.Commit+":"+branches+head.Branch)
	failed, ok := errors.AsType[*git.Error](err)
	if !ok {
		return err
	}
	cause, fix := said(failed), fmt.Sprintf("check that `git push %s %s` works with no prompt", remote.Name, head.Branch)
	if _, why, refused := strings.Cut(out, "[remote rejected] "); refused {
		why, _, _ = strings.Cut(why, "\n")
		cause, fix = cause+" "+text.Line(why, 200), "meet the remote's rule, or use another branch"
	} else if strings.Contains(out, "[rejected]") {
		cause, fix = "it has commits there that are not here", fmt.Sprintf("take them in with `git pull --rebase %s %s`", remote.Name, head.Branch)
	}
	return &event.Ending{Reason: event.Rejected, Message: fmt.Sprintf("%s was not pushed to %s: %s", head.Branch, remote.Name, cause), Fix: fix + "; then run this again"}
}

func said(failed *git.Error) string {
	return text.Line(login.ReplaceAllString(failed.Stderr, "://"), 600)
}

// A Listed is a commit, with the feature that its trailer names.
type Listed struct{ Commit, Subject, Feature string }

// Since lists the commits that tip has and base lacks, oldest first.
func (r *Repo) Since(ctx context.Context, base, tip string) (commits []Listed, err error) {
	records, err := r.git.List(ctx, nil, "log", "-z", "--reverse", "--no-merges", "--no-show-signature",
		"--format=%H%n%s%n%(trailers:key=Ralph-Feature,valueonly,unfold)", tip, "^"+base, "--")
	for _, record := range records {
		if lines := strings.Split(record, "\n"); len(lines) >= 3 {
			commits = append(commits, Listed{Commit: lines[0], Subject: lines[1], Feature: lines[2]})
		}
	}
	return commits, err
}
