package doctor

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/project"
	"github.com/ralph-box/ralph-box/internal/host/task"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A Fixer is `ralph-box doctor --fix`. It has an agent propose settings under which the project's gates pass, proves
// them, and adds them to the project's config file.
type Fixer struct {
	// Options are those of a project that the user trusts.
	Options command.Options
	Flags   *pflag.FlagSet
	// Approve asks whether the user allows these requests of a proposal.
	Approve func(requests []string) bool

	file folder.File // the config file as it was found
	// proven is set once a proposal has passed its trial.
	proven *candidate
}

// A candidate is the project's settings with a proposal added.
type candidate struct {
	proposal, content []byte
	options           command.Options
	results           event.Results
	isApproved        bool
}

// Fix writes nothing unless a proposal is proven.
func (f *Fixer) Fix(ctx context.Context) (terminal.Fix, error) {
	if err := f.readFile(); err != nil {
		return terminal.Fix{}, err
	}
	first, err := task.TrySettings(ctx, f.Options)
	if err != nil || first.Flaw == "" {
		return terminal.Fix{File: f.file.Name, Dropped: []string{}, Results: first.Results}, err
	}
	f.Options.Config.Rebuild = false // the trial has done that
	try := func(proposal []byte) (string, error) { return f.try(ctx, proposal) }
	if err := task.ProposeSettings(ctx, f.Options, first.Flaw, try); err != nil {
		return terminal.Fix{}, err
	}
	done, err := f.write()
	done.Dropped = droppedGates(first.Results, done.Results)
	return done, err
}

// droppedGates names the required gates that a proposal has turned off or made optional.
func droppedGates(before, after event.Results) []string {
	dropped := []string{}
	for _, old := range before {
		kind := gate.KindOf(old.Gate)
		isKept := func(now event.GateFinished) bool {
			return !now.Optional && (now.Gate == old.Gate || kind != gate.Other && gate.KindOf(now.Gate) == kind)
		}
		isStep := old.Gate == gate.Install || old.Gate == gate.Setup
		if !isStep && !old.Optional && !slices.ContainsFunc(after, isKept) {
			dropped = append(dropped, old.Gate)
		}
	}
	return dropped
}

func (f *Fixer) readFile() error {
	name := scaffold.ConfigName(f.Options.Repo.Dir)
	file, err := hostfiles.Read(f.Options.Repo.Dir, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return hostfiles.Unreadable(name, err)
	}
	f.file = folder.File{Name: name, Data: file.Data}
	return nil
}

// try returns why a proposal will not do, or "".
func (f *Fixer) try(ctx context.Context, proposal []byte) (flaw string, err error) {
	c, err := f.candidateWith(proposal)
	if err != nil {
		return "the settings are not valid: " + describe(err), nil
	}
	// The engine would pull a service's image with the user's logins. Debian's packages need no one's say.
	requests := slices.DeleteFunc(slices.Clone(c.options.Config.Requests), func(request string) bool {
		return slices.Contains(f.Options.Config.Requests, request)
	})
	needsUser := slices.ContainsFunc(requests, func(r string) bool { return !strings.HasPrefix(r, "image.packages:") })
	if needsUser {
		if c.isApproved = f.Approve(requests); !c.isApproved {
			return "", &event.Ending{
				Reason: event.WrongUse,
				Message: "the agent's proposal needs your trust to be tried:\n" +
					text.Indent(text.Clean(string(proposal)), "  "),
				Fix: "run this again with --trust, or put those settings in " + f.file.Name + " yourself",
			}
		}
	}

	trial, err := task.TrySettings(ctx, c.options)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil: // such as a package that does not exist, or a service that does not start
		return "no box could be set up\n" + describe(err), nil
	case trial.Flaw == "":
		c.results = trial.Results
		f.proven = c
	}
	return trial.Flaw, nil
}

func describe(err error) string {
	ending := command.AsEnding(err)
	return strings.TrimSuffix(ending.Message+"; "+ending.Fix, "; ")
}

func (f *Fixer) candidateWith(proposal []byte) (c *candidate, err error) {
	if err := config.CheckProposal(proposal); err != nil {
		return nil, err
	}
	c = &candidate{proposal: proposal, options: f.Options}
	if c.content, err = config.Merge(f.file.Data, proposal); err != nil {
		return nil, err
	}
	if c.options.Config, err = project.LoadConfigWith(f.Options.Repo.Dir, f.Flags, c.content); err != nil {
		return nil, err
	}
	for _, own := range f.Options.Config.Gates {
		weakens := func(s gate.Setting) bool { return (s.Off || s.Optional && !own.Optional) && s.AppliesTo(own.Name) }
		if own.IsGate() && slices.ContainsFunc(c.options.Config.Gates, weakens) {
			return nil, problem.Usage("the gate %s is the user's own", own.Name).WithFix("keep it required")
		}
	}
	c.options.Config.Rebuild = false
	project.ReadWorkflow(&c.options)
	project.UseTrustedWorkflow(&c.options)
	return c, nil
}

// write adds the proven proposal to the config file, unless the user has edited that meanwhile.
func (f *Fixer) write() (terminal.Fix, error) {
	c, before := f.proven, string(f.file.Data)
	if err := f.readFile(); err != nil {
		return terminal.Fix{}, err
	}
	if string(f.file.Data) != before {
		return terminal.Fix{}, problem.Failure("%s has changed meanwhile, so it is left as it is", f.file.Name).
			WithFix("add these settings, under which the gates pass:\n%s", text.Clean(string(c.proposal)))
	}
	if err := f.Options.Repo.Dir.Write(folder.File{Name: f.file.Name, Data: c.content}); err != nil {
		return terminal.Fix{}, err
	}
	f.Options.Repo.RestoreOwner()

	done := terminal.Fix{File: f.file.Name, Changed: true, Added: string(c.proposal), Results: c.results}
	if project.IsTrusted(c.options) {
		return done, nil
	}
	done.NeedsTrust = !c.isApproved && !f.Approve(project.TrustRequests(c.options))
	if done.NeedsTrust {
		return done, nil
	}
	return done, project.Trust(c.options, c.options.Config.Workflow.IsTrusted)
}
