package ship

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/branch"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A destination is where a command's branch is pushed, and what it is to be merged into.
type destination struct {
	cmd      *command.Command
	position *branch.Position

	remote repo.Remote
	// forge is nil for a push without a request, and base and baseTip are then "".
	forge         forge.Forge
	base, baseTip string
}

func (d *destination) findRemote() (err error) {
	d.remote, err = d.cmd.Repo.RemoteFor(d.cmd.Ctx, cmp.Or(d.position.Name(), d.position.Checkout.Branch))
	return err
}

// findForge tries the token and the remote, so that neither fails only after the work. The base is the
// one that is asked for, or else that of the branch's open request, or else the default branch.
func (d *destination) findForge(askedBase string) (err error) {
	ctx := d.cmd.Ctx
	if err := d.findRemote(); err != nil {
		return err
	}
	if d.forge, err = OpenForge(d.cmd, d.remote, nil); err != nil {
		return err
	}
	defaultBranch, err := d.forge.DefaultBranch(ctx)
	if err != nil {
		return err
	}
	var open forge.Request
	if name := d.position.Name(); d.position.MayCommit() && cmp.Or(d.position.Wanted, name) == name {
		if open, err = d.forge.Find(ctx, name); err != nil {
			return err
		}
	}
	return d.setBase(cmp.Or(askedBase, open.Base, defaultBranch))
}

func (d *destination) setBase(base string) (err error) {
	d.base = base
	d.baseTip, err = d.cmd.Repo.Fetch(d.cmd.Ctx, d.remote, base)
	return err
}

func (d *destination) push(ctx context.Context) error {
	return Push(ctx, d.cmd, d.remote, repo.Head{Branch: d.position.Name(), Commit: d.position.Head.Commit})
}

// propose pushes the branch, on whose last commit the gates gave these results, and opens or updates its
// request. It fills in the proposal's branch, base and summary.
func (d *destination) propose(ctx context.Context, proposal forge.Proposal, results event.Results) (err error) {
	if !d.position.MayCommit() {
		return problem.Usage("%s, so it is not pushed", d.position.WhyNewBranch()).WithFix("switch to another branch")
	}
	proposal.Branch = d.position.Name()
	proposal.Base = d.base
	if proposal.Summary, err = Summarize(d.cmd, d.baseTip, d.position.Head.Commit, results); err != nil {
		return err
	}
	proposal.Summary.Left = featuresLeft(d.cmd)
	proposal.Draft = proposal.Draft || proposal.Summary.IsUnfinished()
	if err := d.push(ctx); err != nil {
		return err
	}
	if err := Publish(ctx, d.cmd, d.forge, proposal, ""); err != nil {
		d.cmd.Warnf("The branch is pushed, but its request is not up to date; "+
			"from another checkout, --branch-name %s goes on with it", proposal.Branch)
		return err
	}
	return nil
}

// OpenForge returns a remote's forge, unless its token would enter the box. wait may be nil.
func OpenForge(cmd *command.Command, remote repo.Remote, wait forge.Wait) (forge.Forge, error) {
	for _, entry := range cmd.Config.Env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(forge.Tokens(), value) {
			return nil, problem.Usage("the box would get the token with which requests are opened").
				WithFix("take %s out of env; if the project needs a token, give it one that only reads", name)
		}
	}
	return forge.ForRemote(remote.URLs, wait)
}

// Push sends a commit to a branch of the remote, never by force, and tells the user.
func Push(ctx context.Context, cmd *command.Command, remote repo.Remote, head repo.Head) error {
	cmd.Infof("Pushing %s to %s", head.Branch, remote.Name)
	if err := cmd.Repo.Push(ctx, remote, head); err != nil {
		return err
	}
	cmd.Emit(event.BranchPushed{Remote: remote.Name, Branch: head.Branch, Commit: head.Commit})
	return nil
}

// Publish opens or updates the request of a branch that is pushed, and tells the user. feature is the id of the ticket
// that it is for, or "".
func Publish(ctx context.Context, cmd *command.Command, f forge.Forge, proposal forge.Proposal, feature string) error {
	request, isNew, err := forge.Publish(ctx, f, proposal)
	if err != nil {
		return err
	}
	cmd.EmitAbout(feature, event.RequestFinished{
		URL:     request.URL,
		Number:  request.Number,
		Branch:  proposal.Branch,
		Base:    proposal.Base,
		Created: isNew,
		Draft:   request.Draft,
		Issue:   proposal.Closes,
	})
	return nil
}
