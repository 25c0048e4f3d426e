package run

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/task/scaffold"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func (r *run) handleDraft(s *session) {
	before, _ := r.Repo.Dir.Read(link.DraftPlan)
	handle(r, s, link.Offer, func(d link.Draft, _ *upload) (refusal string, err error) {
		if d.Main == nil || bytes.Equal(d.Main, before.Data) {
			return "it wrote no plan at " + link.DraftPlan, nil
		}
		d.Main, d.Init = r.secrets.Mask(d.Main), r.secrets.Mask(d.Init)
		p, flaw := checkDraft(d.Main)
		if flaw != nil {
			described := problem.From(flaw)
			return text.Line(strings.TrimSuffix(fmt.Sprintf("in %s, %s; %s", link.DraftPlan, described.Cause, described.Fix), "; "), 1000),
				r.keepDisplaced(folder.File{Name: link.DraftPlan, Data: d.Main})
		}
		file := folder.File{Name: r.Config.Plan, Data: d.Main}
		if format, known := plan.FormatOf(file.Name); known && format != p.Format() {
			if file.Data, err = scaffold.Render(file.Name, p.Features); err != nil {
				return "", err
			}
		}
		if r.drafted = []folder.File{file}; r.brief.Blank && len(d.Init) > 0 {
			r.drafted = append(r.drafted, folder.File{Name: link.DraftInit, Data: d.Init, Executable: true})
		}
		return "", nil
	})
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
			return nil, problem.Usage("feature %s is not open", f.ID).WithFix("only the loop marks a feature, so leave out what needs no building")
		case f.AllowChanges != nil || f.NoRegressionTest:
			return nil, problem.Usage("feature %s excuses itself from a check", f.ID).WithFix(`leave "allow_changes" and "regression_test" to the user`)
		case seen[f.ID]:
			return nil, problem.Usage("two features have the id %s", f.ID).WithFix("give each its own")
		}
		seen[f.ID] = true
	}
	return p, p.Check()
}
