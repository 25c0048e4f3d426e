package verify

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// adHoc is the name of the spec of a criterion that is given on the command line.
const adHoc = "ad-hoc"

// A scope holds the specs and criteria that a tick checks. A spec is a feature or a Markdown file.
type scope struct {
	plan                 *plan.Plan            // nil if there is none
	named                *plan.Feature         // the feature that --spec names, if any
	all                  []criterion.Criterion // every criterion of the specs
	criteria             []criterion.Criterion // those that --criterion leaves to check
	specsWithoutCriteria []string              // the specs that have no criteria
}

func (t *tickRun) load() error {
	if err := t.loadSpecs(); err != nil {
		return err
	}
	wanted := strings.ToLower(t.Criterion)
	seen := map[string]bool{} // features can share an id
	for _, c := range t.all {
		id := digestOf(claimOf(c))
		if !seen[id] && strings.Contains(strings.ToLower(c.Text), wanted) {
			seen[id] = true
			t.criteria = append(t.criteria, c)
		}
	}
	if t.Criterion == "" {
		return nil
	}
	t.specsWithoutCriteria = nil
	if t.criteria != nil {
		return nil
	}
	if t.Spec != "" || t.SpecFile != nil {
		return problem.Usage("no criterion of that spec has %q in it", t.Criterion).
			WithFix("give a part of one's text, or leave out --spec to check these words themselves")
	}
	t.criteria = []criterion.Criterion{criterion.FromText(adHoc, t.Criterion)}
	return nil
}

func (t *tickRun) loadSpecs() error {
	var err error
	if t.Plans != nil {
		if t.plan, err = t.Plans.ReadPlan(); err != nil {
			return err
		}
	}
	switch {
	case t.SpecFile != nil:
		t.all, err = criterion.FromMarkdown(t.SpecFile.Name, t.SpecFile.Data)
		if len(t.all) == 0 {
			t.specsWithoutCriteria = []string{t.SpecFile.Name}
		}
		return err
	case t.plan != nil:
		return t.loadFeatures()
	case t.Spec != "" || t.Criterion == "":
		return problem.Usage("there is no plan to take criteria from").
			WithFix("name a Markdown file with --spec, or give one with --criterion")
	}
	return nil
}

func (t *tickRun) loadFeatures() error {
	features := builtFeatures(t.plan)
	if t.Spec != "" {
		f, err := t.plan.Lookup(t.Spec)
		if err != nil {
			return err
		}
		features = []plan.Feature{f}
		t.named = &f
	}
	for _, f := range features {
		criteria, err := criterion.Of(f)
		if err != nil {
			return err
		}
		t.all = append(t.all, criteria...)
		if len(criteria) == 0 {
			t.specsWithoutCriteria = append(t.specsWithoutCriteria, f.ID)
		}
	}
	return nil
}

// builtFeatures returns the features that are done, without the correctives.
func builtFeatures(p *plan.Plan) []plan.Feature {
	return slices.DeleteFunc(slices.Clone(p.Features), func(f plan.Feature) bool {
		return !f.Done || markPattern.MatchString(f.Description)
	})
}
