package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/testkit"
)

func mustParse(t rapid.TB, source string) *Plan {
	t.Helper()
	p, err := Parse([]byte(source))
	if err != nil {
		t.Fatalf("%v in %s", err, source)
	}
	return p
}

// list builds a plan from the members of each feature, and describes them
// "f1", "f2" and so on.
func list(features ...string) string {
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
		"words":            {list(`"priority": "low"`, `"priority": "Critical"`, `"priority": "high"`), 2},
		"numbers":          {list(`"priority": 10`, `"priority": 9`), 2},
		"zero is highest":  {list(`"priority": 1`, `"priority": 0`), 2},
		"none is last":     {list(`"id": "a"`, `"priority": "low"`), 2},
		"ties by order":    {list(`"priority": "high"`, `"priority": "high"`), 1},
		"skips done":       {list(`"passes": "true"`, `"passes": false`), 2},
		"skips blocked":    {list(`"blocked_reason": "why"`, `"blocked_reason": ""`), 2},
		"waits":            {list(`"depends_on": ["b"]`, `"id": "b"`), 2},
		"ids are text":     {list(`"id": "000", "passes": true`, `"depends_on": ["000a"]`, `"id": "000a"`), 3},
		"waits for a twin": {list(`"depends_on": "t"`, `"id": "t", "passes": true`, `"id": "t"`), 3},
		"behind a block":   {list(`"depends_on": ["b"]`, `"id": "b", "blocked_reason": "why"`), 0},
	} {
		if got, _ := mustParse(t, c.source).Next(); got.Position != c.want {
			t.Errorf("%s: next is %d, want %d", name, got.Position, c.want)
		}
	}
}

func TestBadPlansNameCauseAndFix(t *testing.T) {
	for source, want := range map[string]string{
		" \n":                         "empty",
		`{"features": []}`:            "no features",
		`{"tasks": [{}]}`:             `no "features" list`,
		"{\n  \"é\": [1,]\n}":         "line 2, column 11",
		`{"features": [`:              "unexpected end",
		`["x"]`:                       "feature 1 is not an object",
		`[{"id": "7"}]`:               `feature 7 has no "description"`,
		list(`"passes": "soon"`):      `"passes": "soon"`,
		list(`"depends_on": ["zzz"]`): `"zzz", which is not in the plan`,
		list(`"id": "a", "depends_on": "b"`, `"id": "b", "depends_on": "c"`, `"id": "c", "depends_on": "b"`): ": b -> c -> b",
	} {
		p, err := Parse([]byte(source))
		if err == nil {
			err = p.Check()
		}
		if err == nil || !strings.Contains(err.Error(), want) || problem.From(err).Fix == "" {
			t.Errorf("%s: got %v, want %q and a fix", source, err, want)
		}
	}
}

func TestMarkDoneKeepsTheFilesLayout(t *testing.T) {
	for before, want := range map[string]string{
		`{"features":[{"description":"x","passes":false,"iterations_taken":0,"z":1.50}]}`: `{"features":[{"description":"x","passes":true,"iterations_taken":2,"z":1.50}]}`,
		`[{"description": "x"}]`:                                                     `[{"description": "x", "passes": true, "iterations_taken": 2}]`,
		"\ufeff [\r\n\t{\r\n\t\t\"Description\" : \"x\"\r\n\t}\r\n]":                 "\ufeff [\r\n\t{\r\n\t\t\"Description\" : \"x\",\r\n\t\t\"passes\" : true,\r\n\t\t\"iterations_taken\" : 2\r\n\t}\r\n]",
		`[{"steps": [{"passes": false}], "PASSES": false, "description": "\u00e9"}]`: `[{"steps": [{"passes": false}], "PASSES": true, "description": "\u00e9", "iterations_taken": 2}]`,
	} {
		p := mustParse(t, before)
		done, err := p.MarkDone(p.Features[0], 2)
		if err != nil || string(done.Bytes()) != want {
			t.Errorf("got %q, %v\nwant %q", done.Bytes(), err, want)
		}
	}
}

func TestMarkDoneChangesOnlyThatFeature(t *testing.T) {
	space := rapid.SampledFrom([]string{"", " ", "\n  ", "\r\n\t"})
	testkit.Property(t, func(t *rapid.T) {
		features := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			s := space.Draw(t, "space")
			id := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "id")
			return fmt.Sprintf(`%s{%[1]s"id":%[1]s%q,"description":%s,"passes":%[1]sfalse%[1]s}`, s, id, quote("x"+rapid.String().Draw(t, "text")))
		}), 1, 6).Draw(t, "features")
		p := mustParse(t, space.Draw(t, "lead")+`{"features":[`+strings.Join(features, ",")+`]}`)
		i := rapid.IntRange(0, len(features)-1).Draw(t, "i")

		done, err := p.MarkDone(p.Features[i], 3)
		if err != nil {
			t.Fatal(err)
		}
		want := slices.Clone(p.Features)
		want[i].Done, want[i].IterationsTaken = true, 3
		if !reflect.DeepEqual(done.Features, want) {
			t.Fatalf("read back as %+v", done.Features)
		}
		if !strings.HasPrefix(done.source, p.source[:p.spans[i].start]) || !strings.HasSuffix(done.source, p.source[p.spans[i].end:]) {
			t.Fatalf("bytes outside the feature changed: %s", done.source)
		}
	})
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
	given := mustParse(t, list(`"id": "a"`, `"id": "b"`, `"id": "c"`, `"id": "d"`))
	edited := mustParse(t, `[
		{"id": "a", "description": "f1", "blocked_reason": "needs\na key"},
		{"id": "b", "description": "f2", "passes": true},
		{"id": "c", "description": "f3", "blocked_reason": "too hard"},
		{"id": "e", "description": "found on the way"}]`)
	got := given.Compare(edited, given.Features[0])
	if want := []string{"marked feature b done", "changed feature c", "removed feature d"}; !slices.Equal(got.Dropped, want) {
		t.Errorf("dropped %q, want %q", got.Dropped, want)
	}
	if got.BlockedReason != "needs a key" || len(got.New) != 1 || got.New[0].ID != "e" {
		t.Errorf("got %+v", got)
	}
}

func TestAdoptTakesOnlyWhatAnAgentMaySet(t *testing.T) {
	p := mustParse(t, "[\n  {\"id\": \"007\", \"priority\": \"high\", \"description\": \"old\"}\n]\n")
	got, added, err := p.Adopt([]Feature{
		{ID: "x", Type: "spike", Priority: "critical", Done: true, Description: "a <b>", Steps: []string{"s"}, DependsOn: []string{"007", "y"}},
		{ID: "y", Description: "c", DependsOn: []string{"x", "y"}},
		{Description: "old"},
	})
	want := `[
  {"id": "007", "priority": "high", "description": "old"},
  {"id": "008", "type": "feature", "priority": "low", "description": "a <b>", "steps": ["s"], "depends_on": ["007"], "passes": false, "iterations_taken": 0, "blocked_reason": null},
  {"id": "009", "type": "feature", "priority": "low", "description": "c", "steps": [], "depends_on": ["008"], "passes": false, "iterations_taken": 0, "blocked_reason": null}
]
`
	if err != nil || string(got.Bytes()) != want || len(added) != 2 {
		t.Errorf("got %s, %d added, %v", got.Bytes(), len(added), err)
	}
}

func TestAdoptedFeaturesComeLast(t *testing.T) {
	for _, priority := range []string{`"low"`, `7`, `"P9"`, `null`} {
		p, _, err := mustParse(t, list(`"priority": `+priority)).Adopt([]Feature{{Description: "new"}})
		if next, _ := p.Next(); err != nil || next.Position != 1 {
			t.Errorf("it jumped ahead of priority %s: %v", priority, err)
		}
	}
}

func TestRewordedFeatureKeepsItsIdentity(t *testing.T) {
	given := mustParse(t, `[{"id": 1, "description": "one"}]`)
	got := given.Compare(mustParse(t, `[{"id": 1, "description": "one (done)", "blocked_reason": "why"}]`), given.Features[0])
	if want := (Proposal{BlockedReason: "why", Dropped: []string{"changed feature 1"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
