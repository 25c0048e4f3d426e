// Package branch is the host's side of git: it chooses the run's branch, judges each tree that a box
// submits, makes the commits, saves the work that is not committed, clears up after a crash, and
// brings the user's checkout to the result. No other package of a run moves a ref.
package branch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// ErrCheckoutChanged ends a command whose result was meant for a checkout that is no longer there.
var ErrCheckoutChanged = &event.Ending{
	Reason:  event.Disturbed,
	Message: "another branch or commit was checked out meanwhile",
	Fix:     "look at `git status`, then run this again",
}

// A Position is the commit that a command builds on, and the branch that its commits are for.
type Position struct {
	// Checkout is what the user had checked out when the command began.
	Checkout repo.Head
	// Head is the last accepted commit, and the branch that the command moves. It may have no branch yet.
	Head repo.Head
	// Target is the user's own branch, if that is to get the work when the run ends. The commits go
	// to a temporary branch meanwhile, since no branch may move under a checkout.
	Target string
	// Wanted is the branch that --branch-name or the plan asks for, or "".
	Wanted string
	// Follows means that the user's checkout is to come to the run's last commit.
	Follows bool

	cmd       *command.Command
	protected []string
}

// NewPosition returns a position that is nowhere yet. AtCheckout or Branch.Find places it.
func NewPosition(cmd *command.Command) *Position {
	return &Position{cmd: cmd, Wanted: cmd.Config.BranchName, protected: slices.Clone(cmd.Config.Protected)}
}

// AtCheckout has the command build on what the user has checked out.
func (p *Position) AtCheckout() (err error) {
	p.Checkout, err = p.cmd.Repo.HeadIfAny(p.cmd.Ctx)
	p.Head = p.Checkout
	return err
}

// Name returns the branch that the user will know the work by, or "" if there is none yet.
func (p *Position) Name() string { return cmp.Or(p.Target, p.Head.Branch) }

// IsProtected reports whether a branch is one that ralph-box never commits to.
func (p *Position) IsProtected(name string) bool { return slices.Contains(p.protected, name) }

// MayCommit reports whether the work has a branch that commits may go to.
func (p *Position) MayCommit() bool { return p.Name() != "" && !p.IsProtected(p.Name()) }

// WhyNewBranch says why the commits do not go to the checkout's branch.
func (p *Position) WhyNewBranch() string {
	switch {
	case p.Checkout.Branch == "":
		return "HEAD is detached"
	case p.IsProtected(p.Checkout.Branch):
		return fmt.Sprintf("the branch %s is protected", p.Checkout.Branch)
	default:
		return "your checkout is left alone"
	}
}

func (p *Position) whyWanted() string {
	if p.cmd.Config.BranchName == "" {
		return "the plan's branchName asks for it"
	}
	return "--branch-name asks for it"
}

// ProtectDefaultBranch protects the remote's default branch, unless the user has said which are protected.
func (p *Position) ProtectDefaultBranch() {
	startsNewBranch := p.IsProtected(p.Checkout.Branch) && p.Wanted == "" && p.Head.Commit == p.Checkout.Commit
	if p.cmd.Config.SetsProtected() || startsNewBranch {
		return
	}
	if name := p.cmd.Repo.DefaultBranch(p.cmd.Ctx, p.Checkout.Branch); name != "" {
		p.protected = append(p.protected, name)
	}
}

// ProtectRemote protects the branch that a request is to be merged into, and the remote's default
// branch unless the user protects none. Either may be "". Work that was to go to them gets a new branch.
func (p *Position) ProtectRemote(defaultBranch, base string) {
	if defaultBranch != "" && len(p.protected) > 0 {
		p.protected = append(p.protected, defaultBranch)
	}
	if base != "" {
		p.protected = append(p.protected, base)
	}
	if p.IsProtected(p.Target) {
		p.Target = ""
	}
	if p.IsProtected(p.Head.Branch) {
		p.Head.Branch = ""
	}
}

// CheckName refuses a branch that the settings forbid, or that git could not make.
func (p *Position) CheckName() error {
	switch {
	case p.IsProtected(p.Wanted):
		return problem.Usage("the branch %s is protected", p.Wanted).
			WithFix("choose another name, or take it out of PROTECTED_BRANCHES")
	case p.Wanted != "" && p.Wanted != p.Name():
		return p.cmd.Repo.CheckNewBranch(p.cmd.Ctx, p.Wanted)
	case p.cmd.Config.AutoBranch || p.MayCommit():
		return nil
	default:
		return problem.Usage("%s, and AUTO_CREATE_BRANCH is off", p.WhyNewBranch()).
			WithFix("switch to another branch, or name a new one with --branch-name")
	}
}

// CheckCommitting finds out, before any work is done, whether git could make and sign a commit.
func (p *Position) CheckCommitting() error {
	if !p.cmd.Repo.EnsureIdentity(p.cmd.Ctx) {
		p.cmd.Warnf("git has no user.name and user.email, so commits will bear ralph-box's name")
	}
	return p.cmd.Repo.CheckSigning(p.cmd.Ctx, p.Head)
}

// CheckClean refuses a start from which the checkout could not be expected to follow.
// dirty are the paths with uncommitted changes.
func (p *Position) CheckClean(dirty []string) error {
	if !p.Follows {
		return nil
	}
	if err := p.cmd.Repo.CheckNoMergeInProgress(); err != nil || len(dirty) == 0 {
		return err
	}
	names := text.Line(text.List(dirty), 400)
	if p.Checkout.Commit == "" { // git cannot stash without a commit
		return problem.Usage("the branch has no commit yet, and a run builds only on what is committed: %s", names).
			WithFix("ignore those that are private in .gitignore, " +
				"then run `git add -A && git commit -m 'First commit'`")
	}
	return problem.Usage("the working tree has uncommitted changes, which a run would not see: %s", names).
		WithFix("commit them, ignore them in .gitignore, or set them aside with `git stash -u -- . ':!%s'`; "+
			"or pass --workspace copy, which builds on the last commit and leaves your checkout alone",
			hostfiles.Folder)
}

// CheckUnmoved returns ErrCheckoutChanged if the user has checked out something else since the command began.
func (p *Position) CheckUnmoved() error {
	now, err := p.cmd.Repo.HeadIfAny(p.cmd.LastingCtx)
	if err == nil && now != p.Checkout {
		return ErrCheckoutChanged
	}
	return err
}

// FetchMissing completes the history of Head in a partial clone.
func (p *Position) FetchMissing() error {
	return p.cmd.Repo.FetchMissingObjects(p.cmd.Ctx, p.Head.Commit, func(remote string, objects int) {
		p.cmd.Infof("Fetching %s that this partial clone lacks from %s", text.Count(objects, "object"), remote)
	})
}
