package task

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A planDraft is a plan that an agent writes from the user's requirements.
type planDraft struct {
	task    *Task
	request link.DraftRequest
	// before is what was in the draft's place when the agent started.
	before []byte
	// files are what the agent has handed in, the plan first.
	files []folder.File
}

// write returns the files for .ralph, and removes a starter plan that is in their way.
func (d *planDraft) write() ([]folder.File, error) {
	cmd := d.task.Cmd
	if err := checkRoomForPlan(cmd); err != nil {
		return nil, err
	}
	if err := d.task.draft(&d.request, d.prepare, d.review); err != nil {
		return nil, err
	}
	if err := checkRoomForPlan(cmd); err != nil { // again, since the agent has taken a while
		return nil, errors.Join(err, cmd.BackUp(d.files[0]))
	}
	files := append(slices.Clone(d.files), scaffold.Requirements(cmd.Repo.Dir, d.request.Requirements))
	dir, name := hostfiles.Locate(cmd.Repo.Dir, cmd.Config.Plan)
	return files, dir.Delete(name)
}

func checkRoomForPlan(cmd *command.Command) error {
	file, err := hostfiles.Read(cmd.Repo.Dir, cmd.Config.Plan)
	if errors.Is(err, fs.ErrNotExist) || err == nil && scaffold.IsStarter(file) {
		return nil
	}
	return problem.Usage("there is a plan already, %s, and init overwrites nothing", cmd.Config.Plan).
		WithFix("add to it with `ralph-box plan add`, or move it away, or name another file with --plan")
}

func (d *planDraft) prepare() error {
	cmd, survey := d.task.Cmd, d.task.Source.Survey
	before, _ := cmd.Repo.Dir.Read(link.DraftPlan)
	d.before = before.Data
	d.request.Blank = scaffold.IsBlank(survey.Present())
	if d.request.Blank && len(survey.Dirty) > 0 {
		cmd.Infof("The folder has no code, so it gets a skeleton, whose commit will also have %s",
			text.List(survey.Dirty))
	}
	return nil
}

func (d *planDraft) review(draft link.Draft) (refusal string, err error) {
	cmd := d.task.Cmd
	if draft.Main == nil || bytes.Equal(draft.Main, d.before) {
		return "it wrote no plan at " + link.DraftPlan, nil
	}
	data := cmd.Secrets.Mask(draft.Main)
	p, flaw := checkDraft(data)
	if flaw != nil {
		described := problem.From(flaw)
		refusal = strings.TrimSuffix(fmt.Sprintf("in %s, %s; %s", link.DraftPlan, described.Cause, described.Fix), "; ")
		return text.Line(refusal, 1000), cmd.BackUp(folder.File{Name: link.DraftPlan, Data: data})
	}
	name := cmd.Config.Plan
	if format, isKnown := plan.FormatOf(name); isKnown && format != p.Format() {
		if data, err = scaffold.Render(name, p.Features); err != nil {
			return "", err
		}
	}
	d.files = []folder.File{{Name: name, Data: data}}
	if d.request.Blank && len(draft.Init) > 0 {
		script := folder.File{Name: link.DraftInit, Data: cmd.Secrets.Mask(draft.Init), Executable: true}
		d.files = append(d.files, script)
	}
	return "", nil
}

// checkDraft asks more of an agent's plan than of a person's.
func checkDraft(data []byte) (*plan.Plan, error) {
	p, err := plan.Parse(link.DraftPlan, data)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, f := range p.Features {
		switch {
		case !f.IsOpen() || f.Blocked():
			return nil, problem.Usage("feature %s is not open", f.ID).
				WithFix("only the loop marks a feature, so leave out what needs no building")
		case f.AllowChanges != nil || f.NoRegressionTest:
			return nil, problem.Usage("feature %s excuses itself from a check", f.ID).
				WithFix(`leave "allow_changes" and "regression_test" to the user`)
		case seen[f.ID]:
			return nil, problem.Usage("two features have the id %s", f.ID).WithFix("give each its own")
		}
		seen[f.ID] = true
	}
	return p, p.CheckDependencies()
}
