package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

func mustParse(t rapid.TB, source string) *Plan {
	t.Helper()
	p, err := Parse("", []byte(source))
	if err != nil {
		t.Fatalf("%v in %s", err, source)
	}
	return p
}

// listOf builds a plan from the members of each feature, and describes them
// "f1", "f2" and so on.
func listOf(features ...string) string {
	for i, members := range features {
		features[i] = fmt.Sprintf(`{"description": "f%d", %s}`, i+1, members)
	}
	return `{"features": [` + strings.Join(features, ", ") + `]}`
}

func TestNext(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		want   int
	}{
		"words":            {listOf(`"priority": "low"`, `"priority": "Critical"`, `"priority": "high"`), 2},
		"numbers":          {listOf(`"priority": 10`, `"priority": 9`), 2},
		"zero is highest":  {listOf(`"priority": 1`, `"priority": 0`), 2},
		"none is last":     {listOf(`"id": "a"`, `"priority": "low"`), 2},
		"ties by order":    {listOf(`"priority": "high"`, `"priority": "high"`), 1},
		"skips done":       {listOf(`"passes": "true"`, `"passes": false`), 2},
		"skips blocked":    {listOf(`"blocked_reason": "why"`, `"blocked_reason": ""`), 2},
		"waits":            {listOf(`"depends_on": ["b"]`, `"id": "b"`), 2},
		"ids are text":     {listOf(`"id": "000", "passes": true`, `"depends_on": ["000a"]`, `"id": "000a"`), 3},
		"waits for a twin": {listOf(`"depends_on": "t"`, `"id": "t", "passes": true`, `"id": "t"`), 3},
		"behind a block":   {listOf(`"depends_on": ["b"]`, `"id": "b", "blocked_reason": "why"`), 0},
	} {
		if got, _ := mustParse(t, c.source).Next(); got.Position != c.want {
			t.Errorf("%s: next is %d, want %d", name, got.Position, c.want)
		}
	}
}

func TestOrderAndWaitsFor(t *testing.T) {
	p := mustParse(t, listOf(
		`"id": "a", "priority": 1, "depends_on": ["c", "s"]`,
		`"id": "b", "priority": 3`,
		`"id": "c", "priority": 2`,
		`"id": "s", "status": "cancelled"`,
		`"id": "x", "blocked": true`,
		`"id": "y", "depends_on": "x"`,
	))
	var ids []string
	for _, f := range p.BuildOrder() {
		ids = append(ids, f.ID)
	}
	testkit.Equal(t, "order", strings.Join(ids, " "), "c a b")
	testkit.Equal(t, "a waits for", strings.Join(p.UnmetDependencies(p.Features[0]), " "), "c")
	testkit.Equal(t, "counts", p.Counts(), Counts{Total: 6, Blocked: 1, Skipped: 1})
	testkit.Equal(t, "remaining", p.Counts().Remaining(), 4)
}

func TestIsComplete(t *testing.T) {
	for counts, want := range map[Counts]bool{
		{}:                              false,
		{Total: 1, Skipped: 1}:          false,
		{Total: 2, Done: 1, Blocked: 1}: false,
		{Total: 2, Done: 1, Skipped: 1}: true,
	} {
		testkit.Equal(t, fmt.Sprint(counts), counts.IsComplete(), want)
	}
}

func TestLookup(t *testing.T) {
	p := mustParse(t, listOf(`"id": "US-1"`, `"id": "twin"`, `"id": "twin"`, `"id": "2"`))
	for name, want := range map[string]int{"US-1": 1, "us-1": 1, "#3": 3, "2": 4} {
		f, err := p.Lookup(name)
		testkit.Must(t, err)
		testkit.Equal(t, name, f.Position, want)
	}
	for name, fix := range map[string]string{"twin": "#2, #3", "#5": "'#1' to '#4'", "3": "'#1' to '#4'"} {
		if _, err := p.Lookup(name); err == nil || !strings.Contains(problem.From(err).Fix, fix) {
			t.Errorf("%s: got %v, want a fix with %q", name, err, fix)
		}
	}
}

func TestFindTakesTheNearestOfTwins(t *testing.T) {
	claimed := mustParse(t, "- [x] Test it\n- [x] a\n- [x] b\n- [ ] Test it\n").Features[3]
	found, _ := mustParse(t, "- [ ] new\n- [x] Test it\n- [x] a\n- [x] b\n- [ ] Test it\n").Find(claimed)
	testkit.Equal(t, "position", found.Position, 5)
}

func TestMarkDoneFindsAMovedFeature(t *testing.T) {
	claimed := mustParse(t, `[{"description": "mine"}]`).Features[0]
	done, err := mustParse(t, `[{"description": "new"}, {"description": "mine"}]`).MarkDone(claimed, 1)
	if err != nil || done.Features[0].Done || !done.Features[1].Done {
		t.Errorf("got %s, %v", done.Bytes(), err)
	}
	if _, err := mustParse(t, `[{"description": "other"}]`).MarkDone(claimed, 1); err == nil {
		t.Error("a feature that took the position was marked done")
	}
}

func TestCompare(t *testing.T) {
	given := mustParse(t, listOf(`"id": "a"`, `"id": "b"`, `"id": "c"`, `"id": "d"`))
	edited := mustParse(t, `[
		{"id": "a", "description": "f1", "blocked_reason": "needs\na key"},
		{"id": "b", "description": "f2", "passes": true},
		{"id": "c", "description": "f3", "blocked_reason": "too hard"},
		{"id": "e", "description": "found on the way"}]`)
	got := given.Compare(edited, given.Features[0])
	want := []string{"marked feature b done", "changed feature c", "removed feature d"}
	if !slices.Equal(got.Dropped, want) {
		t.Errorf("dropped %q, want %q", got.Dropped, want)
	}
	if got.BlockedReason != "needs a key" || len(got.New) != 1 || got.New[0].ID != "e" {
		t.Errorf("got %+v", got)
	}
}

func TestAdoptTakesOnlyWhatAnAgentMaySet(t *testing.T) {
	p := mustParse(t, "[\n  {\"id\": \"007\", \"priority\": \"high\", \"description\": \"old\", \"passes\": true}\n]\n")
	got, added, err := p.AddProposed([]Feature{
		{
			ID:          "x",
			Type:        "spike",
			Priority:    "critical",
			Done:        true,
			Description: "a <b>",
			Steps:       []string{"s"},
			DependsOn:   []string{"007", "y"},
		},
		{ID: "y", Description: "c", DependsOn: []string{"x", "y"}},
		{Description: "old"},
	})
	want := `[
  {"id": "007", "priority": "high", "description": "old", "passes": true},
  {"id": "008", "priority": "low", "description": "a <b>", "steps": ["s"], "depends_on": ["007"], "passes": false},
  {"id": "009", "priority": "low", "description": "c", "depends_on": ["008"], "passes": false}
]
`
	if err != nil || string(got.Bytes()) != want || len(added) != 2 {
		t.Errorf("got %s, %d added, %v", got.Bytes(), len(added), err)
	}
}

func TestAdoptedFeaturesComeLast(t *testing.T) {
	for _, priority := range []string{`"low"`, `7`, `"P9"`, `null`, `"lowest"`, `"optional"`} {
		p, _, err := mustParse(t, listOf(`"priority": `+priority)).AddProposed([]Feature{{Description: "new"}})
		if next, _ := p.Next(); err != nil || next.Position != 1 {
			t.Errorf("it jumped ahead of priority %s: %v", priority, err)
		}
	}
}

func TestRewordedFeatureKeepsItsIdentity(t *testing.T) {
	given := mustParse(t, `[{"id": 1, "description": "one"}]`)
	edited := mustParse(t, `[{"id": 1, "description": "one (done)", "blocked_reason": "why"}]`)
	got := given.Compare(edited, given.Features[0])
	want := Proposal{BlockedReason: "why", Dropped: []string{"changed feature 1"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
