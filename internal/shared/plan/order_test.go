package plan

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// describe lists features by their descriptions, with a "!" after each that is built alone.
func describe(features []Feature) string {
	var all []string
	for _, f := range features {
		if f.Alone {
			f.Description += "!"
		}
		all = append(all, f.Description)
	}
	return strings.Join(all, " ")
}

func TestTheAuthorsOrder(t *testing.T) {
	for name, c := range map[string]struct{ source, ready, order string }{
		"priorities in phases": {
			"## Phase 1\n### Low\n- [ ] a\n### High\n- [ ] b\n## Phase 2 (P0)\n- [ ] c", "b a", "b a c",
		},
		"outside the phases": {"## Phase 1\n- [ ] a\n## Phase 2\n- [ ] b\n## Critical\n- [ ] c", "c a", "c a b"},
		"optional is last":   {"## Phase 1\n- [ ]* a\n- [ ] b\n## Phase 2\n- [ ] c", "b", "b c a"},
		"a block holds":      {"## Phase 1\n- [!] a\n- [ ] b\n## Phase 2\n- [ ] c", "b", "b"},
		"a block gone past":  {"## Phase 1\n- [!] a\n## Phase 2\n- [x] b\n- [ ] c", "c", "c"},
		"a later dependency": {"## Phase 1\n- [ ] T1 a (depends on T2)\n## Phase 2\n- [ ] T2 b", "b", "b a"},
		"parallel tags": {
			"- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [US1] [P] c", "a! b [US1] [P] c", "a! b [US1] [P] c",
		},
		"task headings": {"## Task 1: a\n## Task 2: b\n**Depends on:** none", "a! b", "a! b"},
		"parallel groups": {
			"- title: a\n  parallel_group: 2\n- {title: b, parallel_group: 1}\n- {title: c}", "b c!", "b c! a",
		},
		"a field": {`[{"title": "a", "phase": "Phase 1: UI"}, {"title": "b", "phase": 0}]`, "b", "b a"},
		"a list of phases": {
			`{"phases": [{"tasks": [{"title": "a"}]}, {"priority": "high", "tasks": [{"title": "b"}]}]}`, "a", "a b",
		},
		"epics have no order": {`{"epics": [{"tasks": [{"title": "a"}]}, {"tasks": [{"title": "b"}]}]}`, "a b", "a b"},
		"an optional flag":    {`[{"title": "a", "optional": true}, {"title": "b"}]`, "b", "b a"},
	} {
		p := mustParse(t, c.source)
		Equal(t, name+": ready", describe(p.Ready()), c.ready)
		Equal(t, name+": order", describe(p.BuildOrder()), c.order)
	}
}

func TestPhasesNeverDeadlock(t *testing.T) {
	Property(t, func(t *rapid.T) {
		order := rapid.Permutation([]int{1, 2, 3, 4, 5, 6}).Draw(t, "order") // which rules out cycles
		var tasks []string
		for i, id := range order {
			waits := "none"
			if i > 0 && rapid.Bool().Draw(t, "waits") {
				waits = fmt.Sprint(order[rapid.IntRange(0, i-1).Draw(t, "for")])
			}
			tasks = append(tasks, fmt.Sprintf(`"id": %d, "phase": %s, "optional": %t, "depends_on": %q`, id,
				rapid.SampledFrom([]string{"null", "1", "2", "3"}).Draw(t, "phase"),
				rapid.Bool().Draw(t, "optional"), waits))
		}
		p := mustParse(t, listOf(tasks...))
		for _, planned := range p.BuildOrder() {
			next, _ := p.Next()
			for _, other := range p.Features {
				if other.IsOpen() && !other.IsOptional() && other.Phase > 0 && other.Phase < next.Phase {
					t.Fatalf("%s comes before %s of an earlier phase", next.ID, other.ID)
				}
			}
			if next.ID != planned.ID {
				t.Fatalf("next is %q, and the order has %s", next.ID, planned.ID)
			}
			p, _ = p.MarkDone(next, 1)
		}
		if !p.Counts().IsComplete() {
			t.Fatalf("the order ended at %+v", p.Counts())
		}
	})
}

func TestAPlanWithUnreadWorkIsNeverComplete(t *testing.T) {
	for source, want := range map[string]string{
		"- [x] Name it\n\n| Task | Status |\n|---|---|\n| Export | Not started |":        "line 5, column 1: a table",
		"tasks: [{title: a, done: true}]\nstories:\n  log-in: done\n  log-out: backlog":  `"stories" has open work`,
		"notes: [{action: a, status: done}]\nprogress:\n  log-in: todo\n  log-out: todo": `"progress" has open work`,
		"notes: [{action: a, status: done}]\nwork: {next: [{name: b, state: started}]}":  `"work.next" has 1 open item`,
	} {
		p, err := Parse("", []byte(source))
		if err == nil {
			err = p.CheckUnderstood()
		}
		Contains(t, fmt.Sprint(err), want, "not understood")
	}
	Must(t, mustParse(t, "- [x] a\n\n| Task | Status |\n|---|---|\n| a | Done |").CheckUnderstood())
}
