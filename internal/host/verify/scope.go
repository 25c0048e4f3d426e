package verify

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// adHoc is the spec of a criterion from the command line.
const adHoc = "ad-hoc"

// A scope is what a tick is over.
type scope struct {
	plan     *plan.Plan            // nil if there is none
	whole    []criterion.Criterion // of its specs
	criteria []criterion.Criterion // those that it checks
	bare     []string              // the specs that have none
	named    *plan.Feature
}

func (k *tick) load() (err error) {
	if k.Plans != nil {
		if k.plan, err = k.Plans.ReadPlan(); err != nil {
			return err
		}
	}
	switch {
	case k.SpecFile != nil:
		if k.whole, err = criterion.FromMarkdown(k.SpecFile.Name, k.SpecFile.Data); len(k.whole) == 0 {
			k.bare = []string{k.SpecFile.Name}
		}
	case k.plan != nil:
		err = k.loadFeatures()
	case k.Spec != "" || k.Criterion == "":
		err = problem.Usage("there is no plan to take criteria from").WithFix("name a Markdown file with --spec, or give one with --criterion")
	}
	if err != nil {
		return err
	}
	seen := map[string]bool{} // features can share an id
	for _, c := range k.whole {
		if id := digestOf(claimOf(c)); !seen[id] && strings.Contains(strings.ToLower(c.Text), strings.ToLower(k.Criterion)) {
			seen[id], k.criteria = true, append(k.criteria, c)
		}
	}
	if k.Criterion == "" {
		return nil
	}
	if k.bare = nil; k.criteria != nil {
		return nil
	}
	if k.Spec != "" || k.SpecFile != nil {
		return problem.Usage("no criterion of that spec has %q in it", k.Criterion).WithFix("give a part of one's text, or leave out --spec to check these words themselves")
	}
	k.criteria = []criterion.Criterion{criterion.FromText(adHoc, k.Criterion)}
	return nil
}

func (k *tick) loadFeatures() error {
	features := built(k.plan)
	if k.Spec != "" {
		f, err := k.plan.Lookup(k.Spec)
		if err != nil {
			return err
		}
		features, k.named = []plan.Feature{f}, &f
	}
	for _, f := range features {
		criteria, err := criterion.Of(f)
		if err != nil {
			return err
		}
		if k.whole = append(k.whole, criteria...); len(criteria) == 0 {
			k.bare = append(k.bare, f.ID)
		}
	}
	return nil
}

// built returns the features that are done, without the correctives.
func built(p *plan.Plan) []plan.Feature {
	return slices.DeleteFunc(slices.Clone(p.Features), func(f plan.Feature) bool { return !f.Done || markPattern.MatchString(f.Description) })
}
