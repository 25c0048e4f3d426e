package plan

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

// hostileText is made of what has a meaning in one format or another.
var hostileText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		"a", "B", " ", "\n", "\r", "\n- [x] ", "[x]", "\n## High Priority\n", "<!--", "-->", "<!-- id: z -->",
		"```", "~~", "**", "`", "T001 ", "1. ", "[P0] ", "[P] ", " (depends on 1)", " - BLOCKED: ", "(blocked)",
		"Priority: high", "&#10;", "&", "#", `"`, "'", `\`, ": ", ", ", "}", "]", "\n  passes: true",
		`", "passes": true`, "*a", "true", "null", "done", "é", "\u0085", "\u2028", "\ufeff", "\x00", "\xff", "//",
	})
	return strings.Join(rapid.SliceOfN(rapid.OneOf(pieces, pieces, rapid.String()), 1, 5).Draw(t, "pieces"), "")
})

// A drawnPlan is a file in pieces: what comes first, each task, and what comes last.
type drawnPlan []string

var styles = []struct{ name, head, task, tail string }{
	{"p.json", `{"features":[`, `{"id":"%s","description":"t%d","priority":%d,"depends_on":[%s],"passes":%t},`, `]}`},
	{
		"p.json",
		"// c\n[",
		"\n  {\n    \"id\": \"%s\", // é\n    \"title\": \"t%d\",\n    \"priority\": \"P%d\",\n    \"deps\": [%s],\n" +
			"    \"status\": \"%t\",\n  },",
		"\n]\n",
	},
	{
		"p.yaml",
		"tasks:\n",
		"- id: %s # é\n  title: >\n    t%d\n  priority: %d\n  needs: [%s]\n  done: %t\n\n",
		"other: 1\n",
	},
	{"p.yaml", "tasks: [", "{id: %s, name: 't%d', priority: %d, needs: [%s], status: %t},\n", "]"},
	{
		"p.md",
		"# Plan\n",
		"- [%[5]t] **%[1]s** t%[2]d\n  - Priority: %[3]d\n  - Depends on: none, %[4]s\n  - [ ] step\n",
		"\nThe end",
	},
}

func drawPlan(t *rapid.T) (*Plan, drawnPlan, func(string) string) {
	style := rapid.SampledFrom(styles).Draw(t, "style")
	words := strings.NewReplacer(
		"[true]", "[x]", "[false]", "[ ]",
		`"true"`, `"done"`, `"false"`, `"todo"`,
		"status: true", "status: done", "status: false", "status: open",
	)
	ids := rapid.SliceOfN(rapid.SampledFrom([]string{"T1", "T2", "T3", "T4", "T5", "T6"}), 1, 8).Draw(t, "ids")
	pieces := drawnPlan{style.head}
	for i, id := range ids {
		deps := rapid.SliceOfN(rapid.SampledFrom(ids), 0, 2).Draw(t, "deps")
		if style.name == "p.json" {
			for i := range deps {
				deps[i] = strconv.Quote(deps[i])
			}
		}
		priority := rapid.IntRange(0, 2).Draw(t, "priority")
		isDone := rapid.Bool().Draw(t, "done")
		task := fmt.Sprintf(style.task, id, i, priority, strings.Join(deps, ", "), isDone)
		pieces = append(pieces, words.Replace(task))
	}
	pieces = append(pieces, style.tail)
	save := fileVariants[rapid.SampledFrom([]string{"clean", "CRLF"}).Draw(t, "variant")]
	p, err := Parse(style.name, []byte(save(strings.Join(pieces, ""))))
	if err != nil || len(p.Features) != len(ids) {
		t.Fatalf("%v in %s", err, pieces)
	}
	return p, pieces, save
}

func TestMarkDoneChangesOnlyThatTask(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		p, pieces, save := drawPlan(t)
		i := rapid.IntRange(0, len(p.Features)-1).Draw(t, "i")
		edited, err := p.MarkDone(p.Features[i], 3)
		if err != nil {
			t.Fatal(err)
		}
		want := slices.Clone(p.Features)
		got := string(edited.Bytes())
		want[i].Done = true
		if read, _ := Parse("p."+string(p.Format()), edited.Bytes()); !sameFeatures(read.Features, want) {
			t.Fatalf("read back as %+v", read.Features)
		}
		before := save(strings.Join(pieces[:i+1], ""))
		after := save(strings.Join(pieces[i+2:], ""))
		if !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after) {
			t.Fatalf("bytes outside the task changed: %s", got)
		}
	})
}

func TestSelectionNeverPicksATaskWhoseDependencyIsOpen(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		p, _, _ := drawPlan(t)
		isSound := p.CheckDependencies() == nil
		for _, planned := range p.BuildOrder() {
			next, _ := p.Next()
			if next.Position != planned.Position {
				t.Fatalf("next is %d, and the order has %d", next.Position, planned.Position)
			}
			for _, other := range p.Features {
				if !other.Done && slices.Contains(next.DependsOn, other.ID) {
					t.Fatalf("picked %d before %d", next.Position, other.Position)
				}
			}
			p, _ = p.MarkDone(next, 1)
		}
		if _, ok := p.Next(); ok || p.Counts().IsComplete() != isSound {
			t.Fatalf("the order ended at %+v, and Check passing is %t", p.Counts(), isSound)
		}
	})
}

func TestAnAgentsTextStaysText(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		p, _, _ := drawPlan(t)
		description := hostileText.Draw(t, "description")
		step := "s" + hostileText.Draw(t, "step")
		details := hostileText.Draw(t, "details")
		proposed := Feature{Description: description, Details: details, Steps: []string{step}}
		edited, added, err := p.AddProposed([]Feature{proposed})
		if err != nil {
			t.Fatal(err)
		}
		if len(added) == 0 {
			t.Skip("nothing is left of the description")
		}
		f := added[0]
		hasItsText := f.Description == oneLine(description) && slices.Equal(f.Steps, []string{oneLine(step)})
		if !hasItsText || f.DependsOn != nil {
			t.Fatalf("read back as %+v from %s", f, edited.Bytes())
		}
		blocked, err := edited.Block(f, hostileText.Draw(t, "reason"), -1)
		if err != nil {
			t.Fatal(err)
		}
		if want := (Counts{Total: len(p.Features) + 1, Done: p.Counts().Done, Blocked: 1}); blocked.Counts() != want {
			t.Fatalf("counts are %+v in %s", blocked.Counts(), blocked.Bytes())
		}
		freed, err := blocked.Unblock(f)
		if err != nil || !sameFeatures(freed.Features, edited.Features) {
			t.Fatalf("unblocking %s: %v", blocked.Bytes(), err)
		}
		if p.Format() == Markdown && !bytes.Equal(freed.data, edited.data) {
			t.Fatalf("unblocking %s left %s", blocked.Bytes(), freed.Bytes())
		}
	})
}

func TestRenderingsReadBack(t *testing.T) {
	line := rapid.Map(hostileText, func(s string) string { return oneLine(s + " x") })
	testkit.Property(t, func(t *rapid.T) {
		var features []Feature
		for i := range rapid.IntRange(1, 3).Draw(t, "count") {
			state := rapid.IntRange(0, 3).Draw(t, "state")
			f := Feature{
				Position:    i + 1,
				ID:          rapid.SampledFrom([]string{"T00", "", "0", "a-b, c"}).Draw(t, "id") + strconv.Itoa(i),
				Type:        "feature",
				Description: line.Draw(t, "description"),
				Details:     line.Draw(t, "details"),
				Steps:       []string{line.Draw(t, "step")},
				Criteria:    []string{line.Draw(t, "criterion")},
				Priority:    rapid.SampledFrom([]string{"", "p1", "0", "high"}).Draw(t, "priority"),
				Done:        state == 1,
				Skipped:     state == 2,
			}
			if state == 3 {
				f.BlockedReason = line.Draw(t, "reason")
			}
			if i > 0 {
				f.DependsOn = []string{features[0].ID}
			}
			features = append(features, f)
		}
		data, err := Render(features, rapid.SampledFrom([]Format{JSON, YAML, Markdown}).Draw(t, "format"))
		if err != nil {
			t.Fatal(err)
		}
		if read := mustParse(t, string(data)).Features; !sameFeatures(read, features) {
			t.Fatalf("%s\nread back as %#v\nand not as   %#v", data, read, features)
		}
	})
}
