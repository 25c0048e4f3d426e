// Package criterion reads what a feature or a spec promises, one claim at a time.
package criterion

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// A Criterion is one such claim.
type Criterion struct {
	Spec string `json:"spec"` // a feature's id, or a name made from a file's
	// Key stays the same for as long as the criterion does, wherever it moves in its spec.
	Key  string `json:"key"`
	Text string `json:"text"` // its words, or a structured check in words

	Cases []Case `json:"cases,omitempty"` // one for each variant; all must hold
	// Perturbed is the author's own equivalent of the first case.
	Perturbed *Case `json:"perturbed,omitempty"`
	// Unperturbed means that the author wants none tried.
	Unperturbed bool `json:"unperturbed,omitempty"`
}

// Of returns a feature's criteria. Failing any, its steps are one criterion
// together, since a step such as "See -5" says nothing alone.
func Of(f plan.Feature) ([]Criterion, error) {
	prose := slices.Concat(f.Criteria, f.ManualChecks)
	if len(prose) == 0 && len(f.Checks) == 0 {
		prose = []string{strings.Join(f.Steps, "; then: ")}
	}
	all, err := gather(f.ID, prose, f.Checks)
	return all, within("feature "+f.ID, err)
}

// SpelledOut returns a feature for its builder to read, with the structured checks
// among its criteria, in words. One that cannot be read is for `plan check` to name.
func SpelledOut(f plan.Feature) plan.Feature {
	checks, _ := gather(f.ID, nil, f.Checks)
	f.Criteria, f.Checks = slices.Clone(f.Criteria), nil
	for _, c := range checks {
		f.Criteria = append(f.Criteria, c.Text)
	}
	return f
}

// FromText returns a criterion in words.
func FromText(spec, text string) Criterion {
	c := proseCase(text)
	return Criterion{Spec: spec, Text: c.Text, Cases: []Case{c}}.keyed()
}

// Check finds the first structured check of a plan that cannot be carried out.
func Check(p *plan.Plan) error {
	for _, f := range p.Features {
		if len(f.Checks) > 0 && !f.Skipped {
			if _, err := Of(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func gather(spec string, prose []string, checks ...json.RawMessage) ([]Criterion, error) {
	all, seen := []Criterion{}, map[string]bool{}
	add := func(c Criterion) {
		if c.Text != "" && !seen[c.Key] {
			all, seen[c.Key] = append(all, c), true
		}
	}
	for _, words := range prose {
		add(FromText(spec, words))
	}
	for _, list := range checks {
		for i, written := range gjson.ParseBytes(list).Array() {
			c, err := expand(written)
			if err != nil {
				return nil, within(numbered("check", i), err)
			}
			c.Spec = spec
			add(c.keyed())
		}
	}
	return all, nil
}

// keyed goes by the meaning, so that another spelling or format keeps the key.
func (c Criterion) keyed() Criterion {
	meaning, _ := json.Marshal(c.Cases) // its raw values were read as JSON
	sum := sha256.Sum256(meaning)
	c.Key = hex.EncodeToString(sum[:6])
	return c
}

// within says where a mistake is.
func within(place string, err error) error {
	if err == nil {
		return nil
	}
	return problem.Usage("%s: %v", place, err).WithFix("%s", cmp.Or(problem.From(err).Fix, "see docs/guides/verify.md for the forms"))
}
