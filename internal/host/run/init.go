package run

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/planstore"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/host/view/terminal"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// A Setup is what `ralph-box init` is asked for.
type Setup struct {
	Requirements string // empty for a starter plan, which needs no agent
	Choices      scaffold.Choices
}

// Init gives a project its plan and the other files in .ralph. The result is
// worth showing even if there is an error, provided that it has a plan.
func Init(ctx context.Context, o Options, setup Setup) (done terminal.Initialised, err error) {
	r := newVisit(ctx, o)
	defer r.close()
	if err := r.policy().Check(); err != nil {
		return done, err
	}
	var files []folder.File
	if setup.Requirements == "" {
		starter, err := scaffold.Starter(o.Config.Plan)
		if files = []folder.File{{Name: o.Config.Plan, Data: starter}}; err != nil {
			return done, err
		}
	} else if files, err = r.draft(setup.Requirements); err != nil {
		return done, err
	}

	gates, err := detectGates(r.lasting, o)
	if err != nil {
		return done, err
	}
	for _, file := range append(files,
		folder.File{Name: scaffold.ConfigName(o.Repo.Dir), Data: scaffold.Config(setup.Choices, gates)},
		folder.File{Name: o.Config.Progress, Data: []byte(scaffold.Progress)},
		folder.File{Name: scaffold.IgnoreFile, Data: scaffold.Ignore(o.Config.Plan)},
	) {
		if err := done.Add(o.Repo.Dir, file); err != nil {
			return done, err
		}
	}
	for _, g := range gates {
		done.Gates = append(done.Gates, terminal.Gate{Name: g.Name, Command: g.Shown()})
	}
	p, err := (&hostfiles.Store{Layout: r.files.Layout}).ReadPlan()
	if err != nil {
		return done, err
	}
	if err := planstore.ForgetLastPlan(o.State); err != nil {
		return done, err
	}
	done.Project, done.Plan, done.Drafted = string(o.Repo.Dir), new(terminal.NewPlan(o.Config.Plan, p)), setup.Requirements != ""
	if r.brief.Blank {
		done.Commit, err = found(ctx, o, slices.DeleteFunc(slices.Clone(done.Written), func(name string) bool { return name == o.Config.Progress }))
	}
	return done, err
}

// detectGates goes by the files on disk, committed or not.
func detectGates(ctx context.Context, o Options) ([]gate.Gate, error) {
	head, err := o.Repo.HeadIfAny(ctx)
	if err != nil {
		return nil, err
	}
	survey, err := o.Repo.Survey(ctx, head.Commit, o.Config.Layout(o.Repo.Dir).Reserved())
	return toolchains.In(worktree.TreeOnDisk(o.Repo.Dir, survey.Present()), o.Config.Gates, o.Config.Install).Gates, err
}

// draft returns the files that the initializer has written for .ralph.
func (r *run) draft(requirements string) ([]folder.File, error) {
	if err := r.checkRoomForPlan(); err != nil {
		return nil, err
	}
	if err := r.visit(link.JobInit, r.handleDraft, r.checkAgents, func() error {
		r.brief = link.Brief{Requirements: requirements, Blank: scaffold.IsBlank(r.survey.Present())}
		if r.brief.Blank && len(r.survey.Dirty) > 0 {
			r.noticef(event.Info, "The folder has no code, so it gets a skeleton, whose commit will also have %s", text.List(r.survey.Dirty))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	// Again, since the agent has taken a while.
	dir, name := hostfiles.Locate(r.Repo.Dir, r.Config.Plan)
	if err := r.checkRoomForPlan(); err != nil {
		return nil, errors.Join(err, r.keepDisplaced(r.drafted[0]))
	}
	return append(r.drafted, scaffold.Requirements(r.Repo.Dir, requirements)), dir.Delete(name)
}

func (r *run) checkRoomForPlan() error {
	file, err := hostfiles.Read(r.Repo.Dir, r.Config.Plan)
	if errors.Is(err, fs.ErrNotExist) || err == nil && scaffold.IsStarter(file) {
		return nil
	}
	return problem.Usage("there is a plan already, %s, and init overwrites nothing", r.Config.Plan).
		WithFix("add to it with `ralph-box plan add`, or move it away, or name another file with --plan")
}
