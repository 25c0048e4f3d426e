package task

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/box"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/host/userfiles"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

const (
	skeletonSubject = "chore: Start the project\n"
	skeletonBranch  = "chore/start"
)

// A Setup is what `ralph-box init` is asked for.
type Setup struct {
	// Requirements are what an agent is to make a plan of. Without them, the plan is a starter.
	Requirements string
	Choices      scaffold.Choices
}

// Init gives a project its plan and the other files in .ralph. The result is worth showing even if there
// is an error, provided that it has a plan.
func Init(ctx context.Context, o command.Options, setup Setup) (done terminal.InitResult, err error) {
	c := o.Config
	files, isBlank, err := firstPlan(ctx, o, setup.Requirements)
	if err != nil {
		return done, err
	}
	gates, err := detectGates(context.WithoutCancel(ctx), o)
	if err != nil {
		return done, err
	}
	files = append(files,
		folder.File{Name: scaffold.ConfigName(o.Repo.Dir), Data: scaffold.Config(setup.Choices, gates)},
		folder.File{Name: c.Progress, Data: []byte(scaffold.Progress)},
		folder.File{Name: scaffold.IgnoreFile, Data: scaffold.Ignore(c.Plan)},
	)
	for _, file := range files {
		if err := done.Add(o.Repo.Dir, file); err != nil {
			return done, err
		}
	}
	for _, g := range gates {
		done.Gates = append(done.Gates, terminal.Gate{Name: g.Name, Command: g.ShellCommand()})
	}

	store := hostfiles.Store{Layout: c.Layout(o.Repo.Dir)}
	p, err := store.ReadPlan()
	if err != nil {
		return done, err
	}
	if err := planstore.ForgetLastPlan(o.State); err != nil {
		return done, err
	}
	done.Project = string(o.Repo.Dir)
	done.Plan = new(terminal.NewPlan(c.Plan, p))
	done.Drafted = setup.Requirements != ""
	done.Offer = userfiles.Offer(c, o.Repo.Dir)
	if isBlank {
		isLeftOut := func(name string) bool { return name == c.Progress || filepath.IsAbs(name) }
		done.Commit, err = commitSkeleton(ctx, o, slices.DeleteFunc(slices.Clone(done.Written), isLeftOut))
	}
	return done, err
}

// firstPlan returns the plan file and those that come with it. isBlank means that the project had no code,
// and that the agent has written a skeleton into the working tree.
func firstPlan(
	ctx context.Context, o command.Options, requirements string,
) (files []folder.File, isBlank bool, err error) {
	t := New(ctx, o)
	defer t.Close()
	if err := box.MountPolicy(t.Cmd).Check(); err != nil {
		return nil, false, err
	}
	if requirements == "" {
		starter, err := scaffold.Starter(o.Config.Plan)
		return []folder.File{{Name: o.Config.Plan, Data: starter}}, false, err
	}
	d := planDraft{task: t, request: link.DraftRequest{Requirements: requirements}}
	files, err = d.write()
	return files, d.request.Blank, err
}

// detectGates goes by the files on disk, committed or not.
func detectGates(ctx context.Context, o command.Options) ([]gate.Gate, error) {
	head, err := o.Repo.HeadIfAny(ctx)
	if err != nil {
		return nil, err
	}
	survey, err := o.Repo.Survey(ctx, head.Commit, o.Config.Layout(o.Repo.Dir).Reserved())
	if err != nil {
		return nil, err
	}
	files := worktree.TreeOnDisk(o.Repo.Dir, survey.Present())
	return toolchains.In(files, o.Config.Gates, o.Config.Install).Gates, nil
}

// commitSkeleton tries a new project's skeleton in a box that has its toolchains, and commits it with
// the host's files of these names.
func commitSkeleton(ctx context.Context, o command.Options, hostFiles []string) (string, error) {
	t := New(ctx, o)
	defer t.Close()
	commit, err := t.checkAndCommitSkeleton(hostFiles)
	if err == nil {
		return commit, nil
	}
	const next = "the plan and the skeleton are in the folder; once `ralph-box gates` passes, commit them and run"
	if ending, ok := errors.AsType[*event.Ending](err); ok {
		message := "the skeleton is not committed: " + ending.Message
		return "", &event.Ending{Reason: ending.Reason, Message: message, Fix: next}
	}
	return "", problem.From(err).WithFix(next)
}

func (t *Task) checkAndCommitSkeleton(hostFiles []string) (string, error) {
	if err := t.Position.CheckCommitting(); err != nil {
		return "", err
	}
	if _, err := t.runGates(gateRun{Selection: Selection{Fix: true}, mayHaveNone: true}); err != nil {
		return "", err
	}
	if len(t.result.notApplied) > 0 {
		message := "your folder lacks the agent's changes to " + text.List(t.result.notApplied)
		return "", &event.Ending{Reason: event.Disturbed, Message: message}
	}
	t.Position.ProtectDefaultBranch()
	files, _ := t.Cmd.Files.ForCommit(hostFiles)
	tree, err := t.Cmd.Repo.Overlay(t.Cmd.LastingCtx, t.result.finalTree(), files, nil)
	if err != nil {
		return "", err
	}
	return t.Position.CommitCheckout(tree, skeletonSubject, skeletonBranch)
}
