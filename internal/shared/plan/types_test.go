package plan

import (
	"fmt"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestATypeIsTheSameInEveryFormat(t *testing.T) {
	for _, c := range []struct{ field, title, want string }{
		{"", "Add sums", "feature, untyped"},
		{"", "test:unit is too slow", "feature, untyped"},
		{"", "Parser: accept tabs", "feature, untyped"},
		{"", "Research: add a search box", "feature, untyped"},
		{"feature", "Add sums", "feature"},
		{"Story", "Add sums", "feature"},
		{"Defect", "Sums are wrong", "bug"},
		{"tech-debt", "Split the parser", "refactor"},
		{"", "feat: Add sums", "feature"},
		{"", "FIX(parser)!: Refuse tabs", "bug"},
		{"", "Refactor: Split the parser", "refactor"},
		{"", "chore(deps): Raise the versions", "chore"},
		{"bug", "refactor: Split the parser", "bug"},
		{"feature", "docs: Serve the manual", "feature"},
	} {
		features := mustParse(t, fmt.Sprintf(`[{"type": %q, "description": %q}]`, c.field, c.title)).Features
		for _, format := range []Format{JSON, YAML, Markdown, JSON} {
			p, err := render(features, format)
			Must(t, err)
			features = p.Features
			got := features[0].StandardType()
			if features[0].Untyped {
				got += ", untyped"
			}
			Equal(t, c.title+" in "+string(format), got, c.want)
			Equal(t, "key", features[0].Key(), "1\n"+c.title)
		}
	}
}

func TestAnAddedFeatureDoesNotTakeATypeFromItsNeighbours(t *testing.T) {
	p := mustParse(t, `[{"id": "1", "type": "feature", "description": "Add sums"}]`)
	_, added, err := p.Add(Feature{Description: "Add products"})
	Must(t, err)
	Equal(t, "untyped", added.Untyped, true)
}

func TestAnAgentCannotChangeItsFeaturesType(t *testing.T) {
	p := mustParse(t, `[{"id": "1", "description": "Add sums"}]`)
	for _, edited := range []string{
		`[{"id": "1", "type": "chore", "description": "Add sums"}]`,
		`[{"id": "1", "description": "chore: Add sums"}]`,
	} {
		proposal := p.Compare(mustParse(t, edited), p.Features[0])
		Equal(t, edited, fmt.Sprint(proposal.Dropped, len(proposal.New)), "[changed feature 1] 0")
	}
}

func TestATitleWithAPrefixNeedsNoQuotesInYAML(t *testing.T) {
	p := mustParse(t, "tasks:\n  - Add sums\n  - fix(api): Refuse tabs\n")
	p, err := p.MarkDone(p.Features[1], 1)
	Must(t, err)
	f := p.Features[1]
	Equal(t, "feature", fmt.Sprint(f.Type, ", ", f.Description, ", ", f.Done), "bug, fix(api): Refuse tabs, true")
}
