// Package criterion reads the acceptance criteria of a feature or a Markdown spec. A criterion is either
// prose or a structured check of a command, a request or a visit in a browser.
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

// A Criterion is one claim about the product that can be verified.
type Criterion struct {
	Spec string `json:"spec"` // a feature's id, or a name made from a file's
	// Key stays the same for as long as the criterion does, wherever it moves in its spec.
	Key  string `json:"key"`
	Text string `json:"text"` // its words, or a structured check in words

	Cases []Case `json:"cases,omitempty"` // one for each variant; all must hold
	// Perturbed is the author's equivalent of the first case. It exposes a product that only knows the example.
	Perturbed *Case `json:"perturbed,omitempty"`
	// Unperturbed means that the author wants no equivalent input tried.
	Unperturbed bool `json:"unperturbed,omitempty"`
}

// Of returns a feature's criteria. If it has none, its steps together are one criterion, since a step such
// as "See -5" says nothing alone.
func Of(f plan.Feature) ([]Criterion, error) {
	prose := slices.Concat(f.Criteria, f.ManualChecks)
	if len(prose) == 0 && len(f.Checks) == 0 {
		prose = []string{strings.Join(f.Steps, "; then: ")}
	}
	all, err := parseAll(f.ID, prose, f.Checks)
	return all, within("feature "+f.ID, err)
}

// WithChecksAsText returns the feature as its builder reads it, with the structured checks added to its criteria
// in words. Checks with a mistake are left out; `plan check` reports those.
func WithChecksAsText(f plan.Feature) plan.Feature {
	checks, _ := parseAll(f.ID, nil, f.Checks)
	f.Checks = nil
	f.Criteria = slices.Clone(f.Criteria)
	for _, c := range checks {
		f.Criteria = append(f.Criteria, c.Text)
	}
	return f
}

// FromText returns the criterion that some prose states.
func FromText(spec, text string) Criterion {
	c := proseCase(text)
	return Criterion{Spec: spec, Text: c.Text, Cases: []Case{c}}.withKey()
}

// Check returns an error for the first structured check in a plan that cannot be carried out.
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

// parseAll reads a spec's prose and its JSON lists of checks, and drops empty and repeated criteria.
func parseAll(spec string, prose []string, checks ...json.RawMessage) ([]Criterion, error) {
	all := []Criterion{}
	seen := map[string]bool{}
	add := func(c Criterion) {
		if c.Text != "" && !seen[c.Key] {
			seen[c.Key] = true
			all = append(all, c)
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
			add(c.withKey())
		}
	}
	return all, nil
}

// withKey sets the key from the parsed cases, so that another spelling or plan format keeps the key.
func (c Criterion) withKey() Criterion {
	meaning, _ := json.Marshal(c.Cases) // cannot fail: its raw values were read as JSON
	sum := sha256.Sum256(meaning)
	c.Key = hex.EncodeToString(sum[:6])
	return c
}

// within adds to an error the place where the mistake is. It returns nil for nil.
func within(place string, err error) error {
	if err == nil {
		return nil
	}
	fix := cmp.Or(problem.From(err).Fix, "see docs/guides/verify.md for the forms")
	return problem.Usage("%s: %v", place, err).WithFix("%s", fix)
}
