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
	if d.forge, err = forge.ForRemote(d.remote.URLs, nil); err != nil {
		return err
	}
	for _, entry := range d.cmd.Config.Env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(forge.Tokens(), value) {
			return problem.Usage("the box would get the token with which requests are opened").
				WithFix("take %s out of env; if the project needs a token, give it one that only reads", name)
		}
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
	head := repo.Head{Branch: d.position.Name(), Commit: d.position.Head.Commit}
	d.cmd.Infof("Pushing %s to %s", head.Branch, d.remote.Name)
	if err := d.cmd.Repo.Push(ctx, d.remote, head); err != nil {
		return err
	}
	d.cmd.Emit(event.BranchPushed{Remote: d.remote.Name, Branch: head.Branch, Commit: head.Commit})
	return nil
}

// propose pushes the branch, on whose last commit the gates gave these results, and opens or updates its
// request. It fills in the proposal's branch, base and summary.
func (d *destination) propose(ctx context.Context, proposal forge.Proposal, results event.Results) (err error) {
	if !d.position.MayCommit() {
		return problem.Usage("%s, so it is not pushed", d.position.WhyNewBranch()).WithFix("switch to another branch")
	}
	proposal.Branch = d.position.Name()
	proposal.Base = d.base
	if proposal.Summary, err = summarize(d.cmd, d.baseTip, d.position.Head.Commit, results); err != nil {
		return err
	}
	proposal.Draft = proposal.Draft || proposal.Summary.IsUnfinished()
	if err := d.push(ctx); err != nil {
		return err
	}
	request, isNew, err := forge.Publish(ctx, d.forge, proposal)
	if err != nil {
		d.cmd.Warnf("The branch is pushed, but its request is not up to date; "+
			"from another checkout, --branch-name %s goes on with it", proposal.Branch)
		return err
	}
	d.cmd.Emit(event.RequestFinished{
		URL:     request.URL,
		Number:  request.Number,
		Branch:  proposal.Branch,
		Base:    d.base,
		Created: isNew,
		Draft:   request.Draft,
	})
	return nil
}
