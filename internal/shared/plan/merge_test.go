package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestMergingProgress(t *testing.T) {
	// A feature is "id:description:state", with x for done and b for blocked.
	parse := func(features string) *Plan {
		var items []string
		for feature := range strings.FieldsSeq(features) {
			part := strings.Split(feature+":", ":")
			reason := "null"
			if part[2] == "b" {
				reason = `"why"`
			}
			const format = `{"id": %q, "description": %q, "passes": %t, "blocked_reason": %s}`
			items = append(items, fmt.Sprintf(format, part[0], part[1], part[2] == "x", reason))
		}
		p, err := Parse("prd.json", []byte(`{"features": [`+strings.Join(items, ",")+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	show := func(p *Plan) (words string) {
		for _, f := range p.Features {
			words += fmt.Sprintln(f.ID, f.Description, f.Done, f.Blocked())
		}
		return words
	}
	for name, c := range map[string]struct{ base, branch, user, want string }{
		"a mark follows a rewording":    {"1:a 2:b", "1:a:x 2:b", "1:A 2:b 3:c", "1:A:x 2:b 3:c"},
		"but not a replacement":         {"1:a 2:b", "1:a:x 2:b", "1:z 2:b", "1:z 2:b"},
		"both add under one id":         {"1:a", "1:a:x 2:built:x", "1:a 2:mine", "1:a:x 2:mine 3:built:x"},
		"both add the same":             {"1:a", "1:a 2:b:x", "1:a 5:b", "1:a 5:b:x"},
		"the user removes one":          {"1:a 2:b", "1:a:x 2:b:x", "2:b", "2:b:x"},
		"the user reopens one":          {"1:a:x", "1:a:x", "1:a", "1:a"},
		"a block stays until rewritten": {"1:a 2:b", "1:a:b 2:b:b", "1:a 2:B", "1:a:b 2:B"},
		"the branch's was reopened":     {"1:a:x 2:b:b", "1:a 2:b", "1:a:x 2:b:b 3:c", "1:a 2:b 3:c"},
	} {
		got, err := parse(c.user).MergeProgress(parse(c.base), parse(c.branch))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if show(got) != show(parse(c.want)) {
			t.Errorf("%s: got\n%swant\n%s", name, show(got), show(parse(c.want)))
		}
	}
}
