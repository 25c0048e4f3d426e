package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestUnitOfWork(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"boxes are steps": {
			"### Task 1: a\n- [x] s\n- [x] t\n### Task 2 - b\n- [x] s\n  - [ ] t\n- [ ] u\n" +
				"## Iteration 2.5: c\n- [ ] s",
			"1=a done; 2=b; 2.5=c",
		},
		"bold tasks": {"**Task 1: a**\n\n**Files:**\n- [x] s\n\n**Task 2: b**\n- [ ] s", "1=a done; 2=b"},
		"tickets": {
			"## US-001: a\n**Acceptance Criteria:**\n- [x] c\n## BUG-7: b\n- [ ] s", "US-001=a done; BUG-7=b",
		},
		"steps in a task": {"## Task 1: a\n### Step 1.1: s\n**Status:** Done\n### Step 1.2: t", "1=a"},
		"tasks in a task": {
			"## Task 1: a\n### Task 1.1: b\n### Task 1.2: c\n## Task 2: d\nDepends on: Task 1",
			"1.1=b; 1.2=c; 2=d <1.1,1.2",
		},
		"colour codes":     {"\x1b[1m## Task 1: a\x1b[0m\n\x1b[32m- [x] s\x1b[0m", "1=a done"},
		"a file of a task": {"# Task 12: Export\n- [ ] a\n- [ ] b", "a; b"},
		"status lines": {
			"### Task 1: a\n**Status:** ✅ Complete (March)\n### Task 2: b\n- Status: in progress\n" +
				"### Task 3: c\n**Status: Blocked on the key**\n### Task 4: d\nStatus: won't do\n" +
				"### Task 5: e\n**Status**: [ ] Done\n### Task 6: f\nStatus: Complete the parser\n" +
				"### Task 7: g\nStatus: 200",
			"1=a done; 2=b; 3=c blocked(on the key); 4=d skipped; 5=e; 6=f; 7=g",
		},
		"marks in titles": {
			"### ✅ Task 1: a\n### Task 2: b (DONE)\n### Task 3: c - COMPLETE\n### ~~Task 4: d~~\n### Task 5: [x] e\n" +
				"### Task 6: Mark it DONE\n### Task 7: f (complete rewrite)\n### Task 8: g 🚧\n### Task 9: h [Blocked]",
			"1=a done; 2=b done; 3=c done; 4=d skipped; 5=e done; 6=Mark it DONE; 7=f (complete rewrite); 8=g; " +
				"9=h blocked()",
		},
		"ticks beat a stale status": {"### Task 1: a\nStatus: Pending\n- [x] s", "1=a done"},
		"a blocked step":            {"### Task 1: a\n- [!] s - BLOCKED: red\n- [x] t", "1=a blocked(red)"},
		"under completed":           {"## Open\n### Task 2: b\n## Completed\n### Task 1: a", "2=b; 1=a done"},
		"stages": {
			"## Stage 1: a\n**Status**: Complete\n## Stage 2: b\n**Status**: Not Started\n## Stage 3: c\n## Notes",
			"1=a done; 2=b; 3=c",
		},
		"phases of criteria": {
			"## Phase 1: a\n### Success Criteria\n- [x] c\n#### Manual Verification\n- [ ] m\n" +
				"## Phase 2: b\n### Success Criteria\n- [ ] c",
			"1=a done; 2=b",
		},
		"a summed-up phase":   {"## Phase 1: Base ✅\nAll there.\n## Phase 2\n- [ ] a", "a"},
		"numbered chapters":   {"## 1. Aim\n**Status:** Draft\n## 2. Users\n## 3. Work\n- [ ] a\n## 4. Risks", "a"},
		"a log of iterations": {"- [ ] a\n## Iteration 3\nFixed the build.", "a"},
		"a closing checklist": {
			"## Task 1: a\n## Task 2: b\n## Final checklist\n- [x] c\n## Done\n- [ ] d\n## Added tasks\n- [ ] e",
			"1=a; 2=b; e",
		},
		"a list of the tasks": {"- [x] Task 1: a\n- [ ] Task 2: b\n## Task 1: a\n## Task 2: b", "1=a done; 2=b"},
		"a title's words": {
			"## Task 1: a\n## Task 2: Show high priority mail\n## Task 3: c (P0)",
			"1=a; 2=Show high priority mail; 3=c !p0",
		},

		"no work": {
			"# Future plans\n- [ ] a\n## 🎯 Definition of Done\n- [ ] x\n### Backend\n- [ ] x\n" +
				"## 5. Non-Goals\n- [ ] x\n## Phase 9 (Future)\n- [ ] x\n" +
				"## Future work and ideas\n### Task 7: x\n## Known issues\n- [ ] None so far.",
			"a",
		},
		"words that only look so": {
			"## Futures trading\n- [ ] a\n## Future orders\n- [ ] b\n## Tasks & acceptance criteria\n- [ ] c\n" +
				"## Phase 6: Testing\n- [ ] d\n## Review\n- [ ] None of the tests may hang",
			"a; b; c; d; None of the tests may hang",
		},
		"labels end": {
			"Acceptance criteria:\n- [ ] x\n\nThen build:\n- [ ] a\n\n- **Done when**:\n  - [ ] x\n- [ ] b\n\n" +
				"**Success Criteria** (all of them)\n- [ ] x\n**Goal:** more\n- [ ] c",
			"a; b; c",
		},

		"groups": {
			"- [ ] 1. g\n  - _Requirements: 1_\n  - [x] 1.1 A\n  - [ ]* 1.2 B\n- [ ] 1.3 C\n- [ ] 2. d (depends on 1)",
			"1.1=A done; 1.2=B !optional; 1.3=C; 2=d <1.1,1.2,1.3",
		},
		"a ticked group":           {"- [x] 1. g\n  - [ ] 1.1 A\n  - [ ]* 1.2 B", "1.1=A done; 1.2=B done !optional"},
		"a group that Kiro ticks":  {"- [x] 1. g\n  - [x] 1.1 A\n  - [ ]* 1.2 B", "1.1=A done; 1.2=B !optional"},
		"a ticked line before":     {"- [x] 1. g\n- [ ] 1.1 A\n- [!] 2. h\n- [ ] 2.1 B", "1.1=A; 2.1=B"},
		"a line with its own work": {"- [ ] 1. a\n  - Add the table\n- [ ] 1.1 B", "1=a; 1.1=B"},
		"optional": {
			"- [ ] (Optional) a\n- [ ] Optional: b\n- [ ]\\* c\n- [ ] d (optional)\n- [ ] Make the name optional\n" +
				"- [ ] Take an (optional) name",
			"(Optional) a !optional; Optional: b !optional; c !optional; d (optional) !optional; " +
				"Make the name optional; Take an (optional) name",
		},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "read", summary(mustParse(t, c.source)), c.want) })
	}
}

func TestALegendDecidesAMark(t *testing.T) {
	const tasks = "\n\n## Work\n- [-] a\n- [!] b\n- [x] c\n- [ ] d"
	const skipped = "a skipped; b blocked(); c done; d"
	for legend, want := range map[string]string{
		"Key: `[x]` shipped, `[-]` we decided against it":                      skipped,
		"Legend: `[ ]` to do, `[x]` done, `[-]` won't do":                      skipped,
		"Tasks marked [-] are no longer needed.":                               skipped,
		"Open: [ ], finished: [x], dropped: [-]":                               skipped,
		"**Status key**\n| Mark | Meaning |\n|---|---|\n| `[-]` | Abandoned |": skipped,
		"## Legend\n- [ ] Still to do\n- [-] We decided it is not needed":      skipped,
		"- [ ] Not started\n- [x] Done\n- [-] Cancelled":                       skipped,
		"- [-] = out of scope":                                                 skipped,
		"> [-] means waiting for someone":                                      "a blocked(); b blocked(); c done; d",
		"Legend: [-] partly done, [!] urgent":                                  "a; b; c done; d",
		"Legend: [-] not yet done":                                             "a; b blocked(); c done; d",
		"Legend: [-] done, but not tested":                                     "a; b blocked(); c done; d",
		"Legend: [-] done, [x] cancelled":                                      "a done; b blocked(); c skipped; d",
		"Change [ ] to [x] when a task is done.":                               "a; b blocked(); c done; d",
	} {
		Equal(t, legend, summary(mustParse(t, legend+tasks)), want)
	}
	lettered := "Legend: [S] skipped, [B] blocked, [P] can run in parallel\n\n- [S] a\n- [B] b\n- [P] no task\n- [ ] c"
	Equal(t, "letters", summary(mustParse(t, lettered)), "a skipped; b blocked(); c")
}

func TestOneSettingChangesTheUnit(t *testing.T) {
	for _, c := range []struct {
		source             string
		unit               Unit
		want, wantedChoice string
	}{
		{"## Task 1: a\n- [x] s\n- [ ] t", UnitAuto, "1=a", "`--plan-unit boxes` makes each box one"},
		{"## Task 1: a\n- [x] s\n- [ ] t", UnitBoxes, "s done; t", "each outermost box"},
		{"- [ ] 1. g\n  - [ ] 1.1 A", UnitAuto, "1.1=A", "each numbered subtask"},
		{"- [ ] 1. g\n  - [ ] 1.1 A", UnitBoxes, "1=g", "each outermost box"},
		{"## 1. a\n- [x] s\n## 2. b\n- [ ] t", UnitAuto, "s done; t", "`--plan-unit headings`"},
		{"# P\n## 1. a\n- [x] s\n## Ship it\n- [ ] t", UnitHeadings, "1=a done; Ship it", "each heading such as"},
		{"## Success criteria\n- [ ] a", UnitBoxes, "a", "each outermost box"},
		{"- [ ] a\n## Out of scope\n- [ ] b", UnitAuto, "a", `(under "Out of scope")`},
		{"- [ ] a\n## DoD\n- [ ] b\n## Future\n### Task 7: c", UnitAuto, "a", `(under "DoD", "Task 7: c")`},
		{"### 1. a\n### 2. b\n## Checklist\n- [x] c", UnitAuto, "1=a; 2=b", `each heading such as "1. a"`},
	} {
		p, err := Reading{Unit: c.unit}.Parse("p.md", []byte(c.source))
		Must(t, err)
		Equal(t, c.source, summary(p), c.want)
		Contains(t, strings.Join(p.Choices(), "\n"), c.wantedChoice)
	}
	Equal(t, "choices in a plain list", len(mustParse(t, "## Phase 1\n- [ ] a\n## Phase 2\n- [ ] b").Choices()), 0)

	_, err := Parse("p.md", []byte("## Success criteria\n- [x] a"))
	Equal(t, "only criteria", errors.Is(err, ErrNoTasks), true)
	Contains(t, fmt.Sprint(err), "--plan-unit boxes")
}

func TestFieldsOfATaskHeading(t *testing.T) {
	f := mustParse(t, "### Task 1: a\n\n**Status:** Open\n\nWhy.\n\n- [ ] **Step 1: s**\n  - with t\n\n"+
		"```\ncode\n```\n\n**Acceptance criteria:**\n- [ ] c\n\n**Manual verification:**\n- [ ] m\n\n---\n").Features[0]
	Equal(t, "steps", fmt.Sprintf("%q", f.Steps), `["Step 1: s; with t"]`)
	Equal(t, "criteria", fmt.Sprintf("%q %q", f.Criteria, f.ManualChecks), `["c" "m"] ["m"]`)
	Equal(t, "details", f.Details, "Why.\n\n```\ncode\n```\n\n**Acceptance criteria:**\n\n**Manual verification:**")
}

// In these files «old|new» marks what the edit of the first feature changes.
func TestEditsOfHeadingsAndGroups(t *testing.T) {
	for _, c := range []struct{ edit, file string }{
		{"done", "## Task 1: a\n- [« |x»] s\n  - [« |x»] t\n- [ ]* o\n- [ ] ~~u~~\n## Task 2: b\n- [ ] s"},
		{"done", "## Task 1: a\n**Done when:**\n- [« |x»] c\n\n**Manual checks:**\n- [ ] m"},
		{"done", "## Task 1: a«|\r\n\r\n**Status:** Done»\r\n\r\nProse.\r\n"},
		{"done", "## Task 1: a\n**Status:** «🚧 In Progress|✅ Complete» (Ann)\n## Task 2: b\n**Status:** ✅ Complete"},
		{"done", "## Task 1: a\n**Status: «TODO|Done»**\n- [« |x»] s"},
		{"done", "## Task 1: a\nStatus: «⏳ **Pending**|Done»"},
		{"done", "## Task 1: a« 🚧| ✅»\n## Task 2: b ✅"},
		{"done", "## «|✅ »Task 1: a\n## ✅ Task 2: b"},
		{"done", "- [« |x»] Task 1: a\n## Task 1: a"},
		{"done", "## Task 1: a\n- [« |x»] s\n\nResponse:\nStatus: OK"},
		{"done", "## Task 1: a«|\n\n**Status:** Done»\nStatus: Nearly there"},
		{"done", "## Task 1: a«|\n\n**Status:** Done»\n**Status:** Implemented, not tested"},
		{"done", "## Task 1: Order state: pending«|\n\n**Status:** Done»\nIt prints:\n\nStatus: pending"},
		{"done", "### 1. a«|\n\n**Status:** Done»\n### 2. b\n## Checklist\n- [x] c"},
		{"done", "## Task 1: a\n- [« |x»] s\n### Task 1.1: b\n- [ ] t"},
		{"reopen", "## Task 1: a« ✅|» (see the log)"},
		{"done", "## Task 1: Filter - Done«|\n\n**Status:** Done»\n## Task 2: b ✅"},
		{"reopen", "## Task 1: Filter - Done\n- [«x| »] s"},
		{"reopen", "- [ ] a« (SKIPPED - not needed)|»"},
		{"unblock", "## Task 1: a\n**Status:** «Blocked on the key|Not started» | **Owner:** Ann"},
		{"add", "### 1. a\n### 2. b\n## Checklist\n- [x] c«|\n\n## Added tasks\n\n- [ ] **3** new\n  - [ ] s»"},
		{"reopen", "## Task 1: a« (DONE)|»\n- [«x| »] s"},
		{"reopen", "## Stage 1: a\nStatus: «Complete|Pending»\n## Stage 2: b\nStatus: Pending"},
		{"reopen", "## Completed\n### Task 1: a«|\n\n**Status:** Not started»"},
		{"reopen", "## «~~|»Task 1: a«~~|»"},
		{"block", "## Task 1: a 🚧«| - BLOCKED: no key»\n- [ ] s"},
		{"unblock", "## Task 1: a\n- [«!| »] s« - BLOCKED: red|»"},
		{"unblock", "## Task 1: a\n**Status:** «Blocked (no key)|Not started»"},
		{"skip", "## Task 1: a«|\n\n**Status:** Skipped»\n- [ ] s"},
		{"skip", "- [«!| »] «|~~»T001 a« - BLOCKED: why|~~»"},
		{"skip", "Legend: [-] dropped\n\n- [« |-»] a"},
		{"skip", `[{"title": "a", "status": «"todo"|"cancelled"»}]`},
		{"skip", `[{"title": "a", "passes": false«|, "skipped": true»}]`},
		{"block", "Legend: [!] urgent\n\n- [ ] a«| - BLOCKED: no key»"},
		{"add", "## Task 1: a\n- [x] s«|\n\n## Task 2: new\n\n- [ ] s»\n\n## Notes\n"},
		{"done", "- [ ] 1. g\n  - [« |x»] 1.1 A\n  - [ ] 1.2 B"},
		{"reopen", "- [«x| »] 1. g\n  - [ ] 1.1 A\n  - [« |x»] 1.2 B"},
		{"unblock", "- [«!| »] 1. g« - BLOCKED: why|»\n  - [ ] 1.1 A\n  - [« |!»] 1.2 B«| - BLOCKED: why»"},
	} {
		before, want := splitEdit(c.file)
		if got, err := edits[c.edit](mustParse(t, before)); err != nil {
			t.Errorf("%s of %s: %v", c.edit, before, err)
		} else {
			Equal(t, c.edit, string(got.Bytes()), want)
		}
	}
}

func TestTicksOfAnotherUnitSurviveAMerge(t *testing.T) {
	const source = "## Task 1: a\n- [ ] s\n- [ ] t\n"
	built := mustParse(t, strings.Replace(source, "[ ]", "[x]", 1))
	merged, err := mustParse(t, "Edited.\n"+source).MergeProgress(mustParse(t, source), built)
	Must(t, err)
	Equal(t, "merged", string(merged.Bytes()), "Edited.\n## Task 1: a\n- [x] s\n- [ ] t\n")
	Equal(t, "other lines", fmt.Sprint(merged.OtherLines()), "map[s:true t:false]")
}
