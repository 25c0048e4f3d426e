package plan

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// assertReadings checks the summary of each source.
func assertReadings(t *testing.T, cases []struct{ source, want string }) {
	t.Helper()
	for _, c := range cases {
		Equal(t, c.source, summary(mustParse(t, c.source)), c.want)
	}
}

func TestALabelCoversOnlyItsOwnList(t *testing.T) {
	assertReadings(t, []struct{ source, want string }{
		{"- [x] a\n\n**Definition of Done**\n\n- [ ] x\n- [ ] y\n\n- [ ] b", "a done; b"},
		{"- [x] a\nAcceptance criteria:\n  - [ ] x\n\n  - [ ] y\n- [ ] b", "a done; b"},
		{"- [x] a\n**Acceptance Criteria:**\n- [x] AC1: x\n- [ ] AC2: y\n- [ ] Task 2: b", "a done; 2=b"},
		{"- [x] US-1: a\n**Acceptance Criteria:**\n- [x] x\n- [ ] US-2: b", "US-1=a done; US-2=b"},
		{"- [ ] T1 a\n\n**Future work:**\n- [ ] T2 x\n- [ ] T3 y", "T1=a"},
	})
}

func TestChecksDoNotStandInForWork(t *testing.T) {
	assertReadings(t, []struct{ source, want string }{
		{"### Step 1: a\ntext\n### Step 2: b\ntext\n## Final checklist\n- [x] x", "1=a; 2=b"},
		{"### Step 1: a\n**Testing**\n- [x] x\n### Step 2: b\ntext", "1=a done; 2=b"},
		{"## Release 2\n## Checklist\n- [ ] a", "a"},
		{"## 1. Aim\n## 2. Work\n### Task 1: a\n## Checklist\n- [ ] x", "1=a"},
		{"### Task 1: a\n- [x] s\n## Testing\n- [ ] API tests", "1=a done; API tests"},
		{"### Task 1: a\n- [x] s\n## Verification\n- [ ] It runs\n- [ ] Write a test", "1=a done; Write a test"},
	})
}

func TestWhatAHeadingIsFor(t *testing.T) {
	for want, headings := range map[purpose][]string{
		forWork: {
			"Phase 2: Polish & Acceptance", "Phase 4: Search (criteria, sorting)", "Phase 5: Loading (eager/deferred)",
			"Phase 3: Past/Future toggle", "2. Form validation criteria", "Input validation", "Phase 7: Acceptance",
			"Deferred/lazy loading", "Testing & Deployment", "Optional Tasks (Post-MVP)",
		},
		forCriteria: {"What success looks like", "Goals & Success Criteria", "Phase 1: Exit criteria", "4. Acceptance"},
		forLater:    {"Post-MVP", "Ideas for later", "Deferred / Future", "Out of scope / Backlog", "Phase 9 (Future)"},
	} {
		for _, heading := range headings {
			Equal(t, heading, purposeOf(headingWords(heading)), want)
		}
	}
}

func TestWhichHeadingsAreTasks(t *testing.T) {
	assertReadings(t, []struct{ source, want string }{
		{"# P\n## Out of scope\n- [ ] x\n### Task 1: a\n- [ ] s\n### Task 2: b", "1=a; 2=b"},
		{"## Task 1: Future work\n## Task 2: x (out of scope)\n## Future\n### Task 1: x", "1=Future work"},
		{"### Task: a\n- [x] s\n### Task: b\n- [ ] s\n- [ ] t", "a done; b"},
		{"### Optional Task 4: a\n- [ ] s\n### (Optional) Task 5: b", "4=a !optional; 5=b !optional"},
		{"### Task 2: a\n- [ ] s\n- [ ] t\n#### Task 2.1: b\n- [x] u", "2=a; 2.1=b done"},
		{"### Task 2: a\n- [x] s\n#### Task 2.1: b", "2=a done; 2.1=b"},
		{"### Task 2: a\n- [ ] Task 2.1: b\n#### Task 2.1: b", "2.1=b"},
	})
}

func TestWhatGivesAHeadingItsState(t *testing.T) {
	const isUnknown, isMisplaced = "is not known", "right under its heading"
	for _, c := range []struct{ rest, want, warning string }{
		{"Add the status: done\n- [ ] s", "Add the status: done", ""},
		{"Order state: COMPLETED", "Order state: COMPLETED", ""},
		{"Filter - Done", "Filter - Done", "put that in parentheses"},
		{"a - Done ✅", "a done", ""},
		{"a ✅ (except tests)", "a ✅ (except tests)", ""},
		{"a (Completed)\n- [ ] s", "a done", "though a box in it is open"},
		{"a\nThe reply must read:\n\nStatus: completed\n\n- [ ] s", "a", isMisplaced},
		{"a\nThe page shows:\n\n**Status:** Done", "a", isMisplaced},
		{"a\nSome prose.\n\n**Status:** Done", "a done", ""},
		{"a\n- Owner: Ann\n- status: done", "a done", ""},
		{"a\n**State:** Done", "a done", ""},
		{"a\n**Owner:** Ann | **Status:** Done | **Left:** not much", "a done", ""},
		{"a\n**Status:** Done in part", "a", isUnknown},
		{"a\n**Status:** ✅ Implemented, not tested", "a", isUnknown},
		{"a\n**Status:** Done in part\n- [x] s", "a done", "though its status is"},
		{"a\n**Status:** Done in March", "a done", ""},
	} {
		p := mustParse(t, "### Task 1: "+c.rest)
		Equal(t, c.rest, summary(p), "1="+c.want)
		warnings := strings.Join(p.Warnings(), "\n")
		Equal(t, c.rest+" has a warning", warnings != "", c.warning != "")
		Contains(t, warnings, c.warning)
	}
}

func TestAGroupLosesNoBox(t *testing.T) {
	p := mustParse(t, "- [ ] 2. g\n  - [x] 2.1 a\n  - [ ] 3 more docs\n    - [ ] s\n  - [x] 2.2 b")
	Equal(t, "read", summary(p), "2.1=a done; 3 more docs; 2.2=b done")

	p = mustParse(t, "- [x] 1. g\n  - [x] 1.1 a\n  - [ ] 1.2 b")
	Contains(t, strings.Join(p.Warnings(), "\n"), "feature 1.2 counts as done", "its own box is open")
}

func TestNotesAtTheEndOfABox(t *testing.T) {
	assertReadings(t, []struct{ source, want string }{
		{"- [ ] _None_\n- [ ] a (SKIPPED - not required for MVP)", "a skipped"},
		{"- [ ] a (DEFERRED to v2)", "a blocked(DEFERRED to v2)"},
		{"- [ ] Count (skipped)\n- [ ] States (SKIPPED, FAILED)", "Count (skipped); States (SKIPPED, FAILED)"},
		{"### Task 1: a\n- [x] s\n- [ ] t (SKIPPED)", "1=a done"},
	})
}

func TestPrioritiesDoNotCrossPeriods(t *testing.T) {
	for _, second := range []string{"Phase Two", "Week 2", "Days 3-4", "Sprint #2"} {
		p := mustParse(t, "## Week 1\n### Low\n- [ ] a\n## "+second+"\n### High\n- [ ] b")
		Equal(t, second, describe(p.BuildOrder()), "a b")
	}
}

func TestLookupByTheNumberThatStartsADescription(t *testing.T) {
	f, err := mustParse(t, "## 1. A\n- [ ] 1.10 ten\n- [ ] 1.1 one").Lookup("1.1")
	Must(t, err)
	Equal(t, "found", f.Key(), "2\n1.1 one")
}
