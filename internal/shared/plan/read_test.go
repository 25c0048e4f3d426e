package plan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// samples is the folder of the sample plans.
const samples = folder.Dir("testdata/plans")

// sample returns a file, or the packed files of a folder, as save changes their text.
func sample(t testing.TB, name string, save ...func(string) string) string {
	t.Helper()
	read := func(name string) []byte {
		file, err := samples.Read(name)
		Must(t, err)
		for _, change := range save {
			file.Data = []byte(change(string(file.Data)))
		}
		return file.Data
	}
	var files []folder.File
	for _, entry := range samples.Entries(name) {
		files = append(files, folder.File{Name: entry, Data: read(path.Join(name, entry))})
	}
	if files != nil {
		return string(folder.Pack(name, files).Data)
	}
	return string(read(name))
}

// readingOf returns how a sample is read, with the files around it.
func readingOf(name string) Reading { return Place{samples, name}.Reading(UnitAuto) }

// expectedRows returns the rows of expected.tsv: file, total, done, blocked, next.
func expectedRows(t testing.TB) (rows [][]string) {
	for line := range strings.Lines(sample(t, "expected.tsv")) {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows[1:]
}

func inUTF16(order binary.AppendByteOrder, mark string) func(string) string {
	return func(s string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(mark + s)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
}

// fileVariants are the ways in which editors and people save the same plan.
var fileVariants = map[string]func(string) string{
	"clean":            func(s string) string { return s },
	"BOM":              func(s string) string { return "\ufeff" + s },
	"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
	"CR":               strings.NewReplacer("\n", "\r").Replace,
	"UTF-16LE":         inUTF16(binary.LittleEndian, "\ufeff"),
	"UTF-16BE":         inUTF16(binary.BigEndian, "\ufeff"),
	"UTF-16LE no mark": inUTF16(binary.LittleEndian, ""),
	"UTF-16BE no mark": inUTF16(binary.BigEndian, ""),
	"Windows-1252":     strings.NewReplacer(" a ", " \x93\xe0\x94 ").Replace,
	"no-break spaces":  strings.NewReplacer("# ", "#\u00a0", "- [", "-\u00a0[", " Priority", "\u00a0Priority").Replace,
	"lower case":       strings.ToLower,
	"upper case": func(s string) string {
		return regexp.MustCompile(`: (TRUE|FALSE|NULL)`).ReplaceAllStringFunc(strings.ToUpper(s), strings.ToLower)
	},
	"quoted flags": strings.NewReplacer(": true", `: "True"`, ": false", `: "false"`).Replace,
}

func TestSamples(t *testing.T) {
	for _, row := range expectedRows(t) {
		for variant, save := range fileVariants {
			t.Run(row[0]+"/"+variant, func(t *testing.T) {
				data := sample(t, row[0], save)
				for _, name := range []string{row[0], "unnamed"} {
					p, err := readingOf(row[0]).Parse(name, []byte(data))
					if row[1] == "0" {
						Equal(t, "is an error", err != nil, true)
						Equal(t, "is ErrNoTasks", errors.Is(err, ErrNoTasks), row[0] != "zero-bytes.json")
						continue
					}
					Must(t, err)
					Must(t, p.CheckDependencies())
					c := p.Counts()
					Equal(t, "counts", fmt.Sprint(c.Total, c.Done, c.Blocked+c.Skipped), strings.Join(row[1:4], " "))
					Equal(t, "bytes", string(p.Bytes()), data)
					next, ok := p.Next()
					if !ok {
						Equal(t, "next", "-", row[4])
						continue
					}
					if p.Format() == Markdown && !strings.Contains(row[4], ".") || p.Format() == BMAD {
						next.ID = strconv.Itoa(next.Position)
					}
					Equal(t, "next", strings.ToLower(next.ID), strings.ToLower(row[4]))
				}
			})
		}
	}
}

// summary writes each feature as id=description, with its state and priority,
// and what it depends on.
func summary(p *Plan) string {
	var all []string
	for _, f := range p.Features {
		s := f.Description
		if !f.Unnamed {
			s = f.ID + "=" + s
		}
		switch {
		case f.Done:
			s += " done"
		case f.Skipped:
			s += " skipped"
		case f.Blocked():
			s += " blocked(" + strings.TrimPrefix(f.BlockedReason, noReason) + ")"
		}
		if f.Priority != "" {
			s += " !" + f.Priority
		}
		if f.DependsOn != nil {
			s += " <" + strings.Join(f.DependsOn, ",")
		}
		all = append(all, s)
	}
	return strings.Join(all, "; ")
}

func TestShapes(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"phases": {
			`{"phases": [{"name": "One", "status": "done", "priority": "high", "tasks": [{"title": "a", ` +
				`"done": true}, {"title": "b"}]}, {"name": "Two", "tasks": []}, ` +
				`{"name": "Three", "subtasks": [{"title": "c", "status": "pending"}]}]}`,
			"a done !high; b !high; c",
		},
		"phases at the top": {
			`[{"phase": 1, "name": "One", "status": "done", "tasks": [{"title": "a", "passes": false}]}]`,
			"a",
		},
		"phases as the tasks": {
			`{"phases": [{"name": "One", "status": "done", "tasks": ["x"]}, {"name": "Two"}]}`,
			"One done; Two",
		},
		"phases as a contents": {
			`{"phases": [{"name": "One", "completed": true}], "tasks": [{"title": "a"}]}`,
			"a",
		},
		"phases as keys": {
			`{"phase1": {"name": "One", "tasks": [{"title": "a", "done": true}]}, ` +
				`"phase2": {"tasks": [{"title": "b"}]}}`,
			"a done; b",
		},
		"epics in milestones": {
			`{"milestones": [{"name": "M", "epics": [{"name": "E", "stories": [{"title": "a"}]}]}]}`,
			"a",
		},
		"categories as keys": {
			`{"features": {"core": [{"name": "a", "passes": true}], "ui": [{"name": "b", "passes": false}]}}`,
			"a done; b",
		},
		"unknown names": {
			`{"core": [{"name": "a", "passes": true}], "ui": [{"name": "b", "passes": false}]}`,
			"a done; b",
		},
		"unknown names and a decoy": {
			`{"hosts": [{"name": "h", "status": "ready"}], "work": [{"title": "a", "passes": false}]}`,
			"a",
		},
		"keyed by slug": {
			`{"login": {"title": "a", "done": true}, "logout": {"title": "b", "done": true}, ` +
				`"history": {"title": "c", "done": false}}`,
			"login=a done; logout=b done; history=c",
		},
		"a checklist in a task": {`{"tasks": [{"title": "a", "checklist": [{"text": "s", "done": true}]}]}`, "a"},
		"an unknown name in a phase": {
			`{"phases": [{"name": "One", "status": "done", "work": [{"title": "a", "passes": false}]}]}`,
			"a",
		},
		"wrapped": {
			`{"prd": {"title": "P", "status": "done", "userStories": [{"title": "a", "passes": false}]}}`,
			"a",
		},
		"keyed by id": {
			`{"tasks": {"T1": {"title": "a", "done": 1}, "T2": {"done": 0, "deps": "t1"}}}`,
			"T1=a done; T2=T2 <T1",
		},
		"tags": {`{"spike": {"tasks": [{"id": 1, "title": "x", "status": "done"}]}, "master": {"tasks": [
			{"id": 1, "title": "a", "status": "pending", "subtasks": [{"id": 1, "title": "s", "status": "done"}]},
			{"id": 2, "title": "b", "status": "deferred", "dependencies": ["1.1"]}]}}`, "1=a; 2=b blocked() <1"},
		"a summary of texts": {`{"features": ["Fast"], "work": [{"title": "a", "passes": false}]}`, "a"},
		"a decoy with flags": {
			`{"gates": [{"name": "g", "passed": true}], "releases": [{"name": "r", "done": true}], ` +
				`"tasks": [{"title": "a"}]}`,
			"a",
		},
		"flags in steps": {
			`{"stories": [{"title": "a", "passes": false, "tasks": [{"title": "s", "passes": true}]}]}`,
			"a",
		},
		"only flags in steps": {`[{"title": "a", "steps": [{"description": "s", "passes": true}]}]`, "a"},
		"a flag beats a word": {
			`[{"title": "a", "passes": false, "status": "done"}, {"title": "b", "passes": true, "status": "todo"}]`,
			"a; b done",
		},
		"flags that disagree": {
			`[{"title": "a", "implemented": true, "tested": false}, ` +
				`{"title": "b", "status": "todo", "verified": true}]`,
			"a; b",
		},
		"status words": {
			`[{"title": "a", "status": "✅ Ｄｏｎｅ"}, {"title": "b", "status": "not done"}, ` +
				`{"title": "c", "status": "Won't do"}]`,
			"a done; b; c skipped",
		},
		"blocks": {
			`[{"title": "a", "blocked": "no key"}, {"title": "b", "blockedBy": "the legal team"}, ` +
				`{"title": "c", "blocked": false, "blocker": "none"}]`,
			"a blocked(no key); b blocked(the legal team); c",
		},
		"dependencies by title": {
			`[{"id": "007", "title": "Set up"}, {"id": "b", "title": "b", "needs": ["set up", 7]}]`,
			"007=Set up; b=b <007",
		},
		"commas and comments": {"/* a */ [{\"title\": \"a /* b */\", // c\n},\n{\"_comment\": \"x\"},]", "a /* b */"},
		"stray bytes":         {"tasks:\n- title: caf\xe9 \x96 x\n", "café – x"},
		"yaml merges": {
			"base: &b {done: yes, priority: low}\ntasks:\n- <<: *b\n  title: a\n- title: b\n  done: no\n  <<: *b\n",
			"a done !low; b !low",
		},
		"yaml ids are text": {
			"- id: 010\n  title: a\n- id: 1.10\n  title: b\n  depends_on: [010]\n",
			"010=a; 1.10=b <010",
		},

		"marks": {
			"- [X] a\n* [~] b\n+ [!] c\n1. [-] d\n2) [] e\n- [ ] ~~f~~ (dropped)\n- ~~[ ] g~~\n- [✓] h\n" +
				"- [ ] ~~Sort~~ filter",
			"a done; b; c blocked(); d; e; f (dropped) skipped; g skipped; h done; ~~Sort~~ filter",
		},
		"a legend": {
			"## Legend\n- [ ] Not started\n- [x] Done\n- [-] Skipped\n\n## Work\n- [-] a\n- [ ] b",
			"a skipped; b",
		},
		"not boxes": {
			"- [x](link)\n- [1] note\n- [P] tag\n<!--\n- [ ] old\n-->\n````\n```\n- [ ] code\n```\n````\n" +
				"- [ ] a <!-- b -->\n- [ ]\n",
			"a",
		},
		"an open comment": {"- [ ] Parse <!-- well\n- [ ] b\n<!-- c -->", "Parse <!-- well; b"},
		"ids": {
			"- [ ] T001 [P] a\n- [ ] **US-2: b** (depends on T001)\n- [ ]* 2.1 Do c\n- [ ] UTF-8 input\n" +
				"- [ ] 2.5 seconds at most\n- [ ] 3 retries",
			"T001=a; US-2=b <T001; 2.1=Do c !optional; UTF-8 input; 2.5 seconds at most; 3 retries",
		},
		"reasons": {
			"- [ ] a (blocked: no key)\n- [ ] b\n  - **Blocked:** no key\n- [ ] Show the BLOCKED badge",
			"a blocked(no key); b blocked(no key); Show the BLOCKED badge",
		},
		"headings": {
			"## High-level design\n- [ ] a\n\nBugs (low)\n---\n- [ ] b\n- [ ] [P0] c\n## Priority 2: UI\n- [ ] d\n\n" +
				"**Nice to have**\n- [ ] e\n## Completed\n- [ ] f",
			"a; b !low; c !p0; d !2; e !nicetohave; f",
		},
		"phases are an order": {"## Phase 1: Setup\n- [ ] a\n## Phase 2: Story (Priority: P1)\n- [ ] b", "a; b !p1"},
		"boxes in headings":   {"### [x] a\n- [x] s\n\n### [ ] b\ntext\n- [x] s\n## Notes\n- [ ] c", "a done; b; c"},
		"underscores": {
			`[{"_key": "k", "_id": "i", "title": "a", "_done": true}, {"title": "b", "depends_on": [1], ` +
				`"_blocked_by": "the law"}]`,
			"a; b <1",
		},
		"doubt": {`[{"title": "a", "status": "done?"}, {"title": "b", "status": "!done"}]`, "a; b"},
		"corrections": {
			"- [ ] ~~a~~ JSON b\n- [ ] ~~a~~ `b` c\n- [ ] ~~a~~ (b) c (d)\n- [ ] ~~a~~ b ~~c~~\n- [ ] ~~a~~ -> b\n" +
				"- [ ] ~~a~~ Skip button\n- ~~[ ] a~~ b",
			"~~a~~ JSON b; ~~a~~ `b` c; ~~a~~ (b) c (d); ~~a~~ b ~~c~~; ~~a~~ -> b; ~~a~~ Skip button; a~~ b",
		},
		"remarks": {
			"- [ ] ~~a~~ - b\n- [ ] ~~a~~ — b\n- [ ] ~~a~~ (b (c)).\n- [ ] ~~a~~ Won't do: b\n- [ ] ~~a~~ <!-- b -->",
			"a - b skipped; a — b skipped; a (b (c)). skipped; a Won't do: b skipped; a skipped",
		},
		"loose boxes": {
			"- [x] a\n- [IN PROGRESS] b\n- [PENDING] c\n-[ ] d\n- **T4**: [ ] e\n- Task 5: [Complete] f\n- ☐ g\n" +
				"- ⬜\ufe0f h\n- [on hold] i\n- [x?] j",
			"a done; b; c; d; T4=e; 5=f done; g; h; i blocked(); j",
		},
		"not status words": {
			"## [COMPLETE] Phase 1\n- [2025-01-01] note\n- [Review](link)\n- [Testing][1]\n- [link] note\n- ✅ fast\n" +
				"- [ ] a",
			"a",
		},
		"bugs beside features": {
			`{"bugs": [{"name": "a", "passes": false}], "features": [{"title": "b", "passes": true}], ` +
				`"chores": [{"title": "c", "passes": false}]}`,
			"a; b done; c",
		},
		"bugs in an epic": {
			`{"epics": [{"name": "E", "priority": "low", "stories": [{"title": "a", "done": true}], ` +
				`"bugs": [{"title": "b", "done": false}]}]}`,
			"a done !low; b !low",
		},
		"decoys that look alike": {
			`{"tasks": [{"title": "a", "status": "done"}], "risks": [{"title": "r", "status": "open"}], ` +
				`"milestones": [{"title": "m", "status": "open"}], "hosts": [{"name": "h", "status": "ready"}]}`,
			"a done",
		},
		"a phase of texts": {
			`{"phases": [{"name": "A", "tasks": [{"title": "a", "done": true}]}, ` +
				`{"name": "B", "tasks": ["b1", "b2"]}]}`,
			"a done; b1; b2",
		},
		"under a bullet": {"- Parser\n    - [x] a\n    - [ ] b\n- [x] c\n - [ ] d", "a done; b; c done; d"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "read", summary(mustParse(t, c.source)), c.want) })
	}
}

func TestTextOfATask(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{
			`[{"title": "a", "description": "b\nc", "steps": [{"step": "s", "done": true}], ` +
				`"acceptanceCriteria": [{"_key": "k", "given": "g", "then": "t"}]}]`,
			`"a" "b\nc" ["s"] ["given: g; then: t"]`,
		},
		{"- description: |\n    a\n    b\n  steps: s\n", `"a" "b" ["s"] []`},
		{
			"- [ ] a\n  wraps\n  - [x] s\n    too\n  - t\n  - Acceptance: c\n\n  More.\n",
			`"a wraps" "More." ["s too" "t"] ["c"]`,
		},
	} {
		f := mustParse(t, c.source).Features[0]
		Equal(t, c.source, fmt.Sprintf("%q %q %q %q", f.Description, f.Details, f.Steps, f.Criteria), c.want)
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{listOf(`"id": "a"`, `"id": "a"`), "#1 and #2 have the same id"},
		{listOf(`"priority": "soonish"`), `priority "soonish"`},
		{listOf(`"status": "almost"`), `"almost" is not known`},
		{listOf(`"status": "done", "passes": false`), "flag is false"},
		{listOf(`"skip": true`, `"depends_on": 1`), "which is skipped"},
		{`{"tasks": [{"title": "a"}], "backlog": [{"title": "b"}]}`, `"backlog", with 1 open item, is passed over`},
		{listOf(`"status": "pending", "pass": 1`), `is done because "pass" is true`},
		{listOf(`"status": "done?"`), `"done?" is not known`},
		{
			"- [x] a [ ] b\n- c: [ ] d\n- \\[ \\] e\n- `[ ]` f\n- 🚧 g\n<!-- h --> [ ] i\n## ☐ j\n## [PENDING] k",
			"8 such lines",
		},
		{
			"Legend: [ ] open\n- [x] a `[ ]` b[] <!-- [ ] -->\n```\n[ ]\n```\n[Testing](link)\n\n> - [ ] c",
			"1 such line in",
		},
		{"- [x] a\n  - [IN PROGRESS] b", "a box in it is open"},
		{`{"tasks": [{"title": "a", "done": true}], "backlog": ["B", "C"]}`, `"backlog", with 2 open items`},
		{
			`{"epics": [{"stories": [{"title": "a", "done": true}], "bugs": [{"title": "b"}]}]}`,
			`"epics.bugs", with 1 open item`,
		},
		{
			`{"phases": [{"tasks": [{"title": "a", "done": true}]}, {"name": "B", "status": "todo", "tasks": []}]}`,
			`"phases", with 1 open item`,
		},
		{"- [Deprecated] a\n  - [ ] b", "is skipped, though a box in it is open"},
		{"- [-] a", "the mark [-] counts as open"},
		{"- [x] a\n  - [ ] b", "a box in it is open"},
		{"- [x] a\n\n| [ ] | b |", "line 3, column 3: a box that does not start a list item"},
		{"- [ ] a\n  - Depends on: the moon", `"the moon"`},
	} {
		Contains(t, strings.Join(mustParse(t, c.source).Warnings(), "\n"), c.want)
	}
	for _, row := range expectedRows(t) {
		p, err := readingOf(row[0]).Parse(row[0], []byte(sample(t, row[0])))
		if err == nil && row[0] != "duplicate-ids.json" {
			Equal(t, row[0], strings.Join(p.Warnings(), "\n"), "")
		}
	}
}

func TestNoTasks(t *testing.T) {
	for _, source := range []string{
		`{}`,
		`{"features": []}`,
		`{"prd": {"overview": {"goal": "g"}}}`,
		`{"tasks": [], "releases": [{"name": "r", "done": true}]}`,
		"tasks:\n",
		`{"project": {"name": "p", "status": "complete"}}`,
		`{"gates": [{"name": "g", "status": "done"}]}`,
		"```\n- [x] a\n```\n",
	} {
		if _, err := Parse("", []byte(source)); !errors.Is(err, ErrNoTasks) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestBadPlansNameCauseAndFix(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x]\n")
	for i := range 20 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 8))
	}
	var stairs strings.Builder
	for i := range 70 {
		stairs.WriteString(strings.Repeat("  ", i) + "- [ ] a\n")
	}
	for _, c := range []struct{ source, want string }{
		{" \n", "empty"},
		{"{\n  \"é\": [1 2]\n}", "line 2, column 11"},
		{`{"features": [`, "unexpected end"},
		{"tasks:\n  - title: a\n  - title: b: c\n", "line 3, column 13"},
		{"tasks: [{title: a}]\n---\ntasks: [{title: b}]\n", "a second YAML document"},
		{"- [x] a\n```\n- [ ] b\n", "line 2, column 1: this is never closed"},
		{"- [x] a\x00\n- [ ] bc", "zero byte"},
		{`{"tasks": [{"title": "a"}, 7]}`, "feature 2 is not an object"},
		{`[{"id": "7"}]`, `feature 7 has no "description"`},
		{listOf(`"passes": "soon"`), `"passes": "soon"`},
		{listOf(`"allow_changes": true`), `"allow_changes": true`},
		{listOf(`"depends_on": ["zzz"]`), `"zzz", which is not in the plan`},
		{
			listOf(`"id": "a", "depends_on": "b"`, `"id": "b", "depends_on": "c"`, `"id": "c", "depends_on": "b"`),
			": b -> c -> b",
		},
		{bomb.String(), "aliases expand"},
		{"a: &a [*a]", "64 levels"},
		{strings.Repeat("[", 65) + strings.Repeat("]", 65), "64 levels"},
		{strings.Repeat("[", 1e6), "64 levels"},
		{"a: " + strings.Repeat("[", 1e6), "64 levels"},
		{stairs.String(), "64 levels"},
		{strings.Repeat("- [ ] a\n", maxTasks+1), "50,000"},
		{"[" + strings.Repeat(`{"title": "a"},`, maxTasks+1) + "]", "50,000"},
		{"tasks:\n" + strings.Repeat("- title: a\n", maxTasks+1), "50,000"},
		{"[[" + strings.Repeat("0,", maxValues) + "0]]", "2 million values"},
		{"a:\n" + strings.Repeat("  b:\n", maxValues), "2 million values"},
		{strings.Repeat(" ", maxBytes+1), "16 MB"},
	} {
		p, err := Parse("", []byte(c.source))
		if err == nil {
			err = p.CheckDependencies()
		}
		isRefused := err != nil && !errors.Is(err, ErrNoTasks)
		if !isRefused || !strings.Contains(err.Error(), c.want) || problem.From(err).Fix == "" {
			t.Errorf("%.80s: got %v, want %q and a fix", c.source, err, c.want)
		}
	}
}
