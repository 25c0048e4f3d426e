package plan

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// Each edit is of a plan's first feature.
var edits = map[string]func(*Plan) (*Plan, error){
	"done":    func(p *Plan) (*Plan, error) { return p.MarkDone(p.Features[0], 2) },
	"reopen":  func(p *Plan) (*Plan, error) { return p.Reopen(p.Features[0]) },
	"block":   func(p *Plan) (*Plan, error) { return p.Block(p.Features[0], "no key", -1) },
	"unblock": func(p *Plan) (*Plan, error) { return p.Unblock(p.Features[0]) },
	"skip":    func(p *Plan) (*Plan, error) { return p.Skip(p.Features[0]) },
	"add": func(p *Plan) (*Plan, error) {
		p, _, err := p.Add(Feature{Description: "new", Steps: []string{"s"}})
		return p, err
	},
	"add high": func(p *Plan) (*Plan, error) {
		p, _, err := p.Add(Feature{Description: "new", Priority: "high", DependsOn: []string{"#1"}})
		return p, err
	},
}

// In these files «old|new» marks what the edit changes.
func TestEditsFollowTheFile(t *testing.T) {
	for _, c := range []struct{ edit, file string }{
		{"done", `{"features":[{"description":"x","passes":«false|true»,"iterations_taken":«0|2»,"z":1.50}]}`},
		{"done", `[{"description": "x"«|, "passes": true»}]`},
		{"done", "\ufeff [\r\n\t{\r\n\t\t\"Title\" : \"caf\xe9\"«|,» // why«|\r\n\t\t\"passes\" : true»\r\n\t}\r\n]"},
		{"done", `[{"steps": [{"passes": false}], "PASSED": «"False"|"True"», "description": "\u00e9"}]`},
		{"done", `[{"title": "a", "done": «0|1», "status": «"TODO"|"DONE"»},]`},
		{"done", `[{"title": "a", "status": «"not_started"|"passing"»}, {"title": "b", "status": "passing"}]`},
		{"done", `[{"title": "a"«|, "state": "closed"»}, {"title": "b", "state": "closed"}]`},
		{"done", `[{"title": "a", "passes": «null|true»}]`},
		{"done", `[{"title": "a", "passes": «"partial"|true»}, {"title": "b", "passes": false}]`},
		{"done", `{"tasks": [«"a"|{"description": "a", "passes": true}», "b"]}`},
		{"done", "tasks:\n  - title: é\xe9 # c\n    done:   «no|yes»  # d\n"},
		{"done", "tasks:\r\n- {title: \"é\", status: «'todo'|'done'»}\r\n"},
		{"done", "tasks:\n- title: a\n  done:«| true»\n- title: b\n"},
		{"done", "tasks:\n- title: a\n  notes: |\n    one\n\n    # two«|\n  passes: true»\n\n# next\n- title: b"},
		{"done", "tasks:\n- title: a\n  steps: [\n    x, # c\n  ] # d«|\n  passes: true»\n"},
		{"done", "base: &b\n  done: false\ntasks:\n- title: a\n  <<: *b«|\n  done: true»\n- title: b\n  <<: *b\n"},
		{"done", "no: &no false\ntasks:\n- title: a\n  done: «*no|true»\n"},
		{"done", "- [« |X»] caf\xe9  \r\n  - [« |X»] s\r\n- [X] b\r\n"},
		{"done", "- [« |x»]«| »(later) a\n"},
		{"done", "### [«|x»] a\n"},
		{
			"done",
			`{"phases": [{"name": "A", "tasks": [«"a"|{"description": "a", "done": true}», "b"]}, ` +
				`{"tasks": [{"title": "c", "done": true}]}]}`,
		},
		{"done", `{"tasks": [{"title": "a"«|, "passes": true»}], "chores": [{"title": "b", "passes": false}]}`},
		{"done", "- [«IN PROGRESS|COMPLETE»] a\n- [x] b\n- [COMPLETE] c\n"},
		{"done", "-[« |x»] a\n- [ ] b"},
		{"done", "- **T4**: [«PENDING|x»] a\n- [ ] b"},
		{"done", "- «⬜\ufe0f|☑» a\n"},
		{"reopen", "- «☑|☐» a\n"},
		{"block", "- ☐ a«| - BLOCKED: no key»\n"},
		{"unblock", "- [«ON HOLD| »] a\n"},
		{"done", `[{"title": "a", "status": «"done?"|"done"»}]`},
		{"done", `[{"title": "a", "_passes": false«|, "passes": true»}]`},
		{
			"reopen",
			`[{"title": "a", "passes": «true|false», "status": «"done"|"todo"»}, {"title": "b", "status": "wip"}, ` +
				`{"title": "c", "status": "todo"}]`,
		},
		{"reopen", "- [«x| »] T001 «~~|»a«~~|»\n"},
		{"block", `[{"title": "a", "dependsOn": [], "status": «"open"|"blocked", "blockedReason": "no key"»}]`},
		{
			"block",
			`[{"title": "a", "iterations_taken": 1, "blocked": «false|true», "blocked_reason": «null|"no key"»}]`,
		},
		{"block", `[{"title": "a", "status": "done"}]`},
		{"block", "- title: a\n  blocked_reason: «>\n    old\n    words|no key»\n  done: false\n"},
		{"block", "- [« |!»] a <!-- c -->«| - BLOCKED: no key»  \n  wraps\n"},
		{
			"unblock",
			`[{"title": "a", "status": «"blocked"|"pending"», "blocked": «true|false», ` +
				`"blocked_reason": «"why"|null»}]`,
		},
		{"unblock", "- [«!| »] a« (blocked on legal)|»\r\n«  - Blocked: why\r\n|»  - s\r\n"},
		{"add", `{"userStories": [
  {
    "id": "US-004",
    "title": "a",
    "acceptanceCriteria": [
      "c"
    ],
    "passed": "true"
  }«|,
  {
    "id": "US-005",
    "title": "new",
    "steps": [
      "s"
    ],
    "acceptanceCriteria": [],
    "passed": "false"
  }»
]}`},
		{
			"add high",
			`[{"id": 9, "priority": "P0", "name": "a", "deps": [], ` +
				`"status": "Done"}«|, {"id": 10, "priority": "P1", "name": "new", "deps": [9], "status": "Pending"}»]`,
		},
		{"add", `{"0": {"title": "a", "passes": true}«|, "1": {"title": "new", "steps": ["s"], "passes": false}»}`},
		{"add", "tasks:\n  T1:\n    title: a«|\n  T2:\n    title: new\n    steps: [s]\n    passes: false»\nother: 1\n"},
		{
			"add",
			"phases:\n- priority: high\n  tasks:\n  - title: a\n    steps:\n      - x # c«|\n  - priority: null\n" +
				"    title: new\n    steps:\n      - s\n    passes: false»\n",
		},
		{"add", "1. [x] T009 a\n   - b«|\n2. [ ] T010 new\n   - [ ] s»\n\nThe end.\n"},
		{"add", "## High priority\n- [ ] a\n## Completed\n- [x] b«|\n\n## Added tasks\n\n- [ ] new\n  - [ ] s»\n"},
		{"add", "# Critical\n* [ ] a«|\n\n# Added tasks\n\n* [ ] new\n  - [ ] s»"},
		{"add high", "## Low priority\n- [ ] a«|\n- [ ] new\n  - Priority: high\n  - Depends on: 1»\n"},
	} {
		before, want := splitEdit(c.file)
		if got, err := edits[c.edit](mustParse(t, before)); err != nil {
			t.Errorf("%s of %s: %v", c.edit, before, err)
		} else {
			Equal(t, c.edit, string(got.Bytes()), want)
		}
	}
}

// splitEdit returns a file with «old|new» marks as it is before and after the edit.
func splitEdit(file string) (before, after string) {
	for piece := range strings.SplitSeq(file, "»") {
		same, changed, _ := strings.Cut(piece, "«")
		old, now, _ := strings.Cut(changed, "|")
		before += same + old
		after += same + now
	}
	return before, after
}

func TestAddFirst(t *testing.T) {
	const (
		inline = `{"id": "001", "description": "a", "passes": false}`
		spread = "\n    {\n      \"id\": \"001\",\n      \"description\": \"a\",\n      \"passes\": false\n    }\n  "
		block  = "\n  - id: \"001\"\n    description: a\n    passes: false"
	)
	for name, files := range map[string][]string{
		"p.json": {
			"«|{\n  \"features\": [" + spread + "]\n}\n»",
			"\ufeff[«|" + inline + "» /* c */]",
			`{"features":[«|` + inline + `»]}`,
			`{«|"features": [` + inline + `]»}`,
			`{"bugs": [], "tasks": «null|[` + inline + `]»}`,
			`{"todos": [«|` + inline + `»]}`,
			`{"phases": [{"name": "p", "tasks": [«|` + inline + `»]}]}`,
			`{"tasks": [{"_comment": "c"}«|, ` + inline + `»]}`,
			"{\n  \"a\": 1«|,\n  \"features\": [" + spread + "]»\n}",
		},
		"p.yaml": {
			"«|features:" + block + "\n»", "tasks:« []|» # c«|" + block + "»\nb: 1\n", "tasks:«|" + block + "»\n",
			"a: 1«|\nfeatures:" + block + "»\n", "# c«|\nfeatures:" + block + "\n»",
		},
		"p.md": {
			"«|# Plan\n\n## Added tasks\n\n- [ ] **001** a\n»",
			"## Low priority\r\nProse.«|\r\n\r\n## Added tasks\r\n\r\n- [ ] **001** a»\r\n",
		},
	} {
		for _, file := range files {
			before, want := splitEdit(file)
			if got, err := (Reading{}).AddFirst(name, []byte(before), Feature{Description: "a"}); err != nil {
				t.Errorf("%s: %v", before, err)
			} else {
				Equal(t, before, string(got.Bytes()), want)
			}
		}
	}
	for source, f := range map[string]Feature{
		"{":  {Description: "a"},
		"7":  {Description: "a"},
		"[]": {},
		"{}": {Description: "a", DependsOn: []string{"z"}},
	} {
		_, err := Reading{}.AddFirst("p.json", []byte(source), f)
		Equal(t, source+" is refused", err != nil, true)
	}
}

func TestEditsOfSharedYAMLAreRefused(t *testing.T) {
	for _, source := range []string{
		"tasks:\n- title: a\n  done: &d false\n- title: b\n  done: *d\n",
		"tasks:\n- &a {title: a, done: false}\n- {<<: *a, title: b}\n",
		"template: &a {title: a, done: false}\ntasks: [*a]\n",
	} {
		if _, err := edits["done"](mustParse(t, source)); err == nil || problem.From(err).Fix == "" {
			t.Errorf("%s: got %v, want an error with a fix", source, err)
		}
	}
}

func TestAddRefusesWhatWouldNotRun(t *testing.T) {
	p := mustParse(t, listOf(`"id": "a"`))
	for want, f := range map[string]Feature{
		"no description": {}, "is taken": {ID: "a", Description: "x"},
		"not known": {Description: "x", Priority: "soon"}, "no feature": {Description: "x", DependsOn: []string{"z"}},
	} {
		if _, _, err := p.Add(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// readableSamples calls use with each sample that has tasks.
func readableSamples(t *testing.T, save func(string) string, use func(*testing.T, *Plan)) {
	for _, row := range expectedRows(t) {
		if p, err := readingOf(row[0]).Parse(row[0], []byte(sample(t, row[0], save))); row[1] != "0" {
			Must(t, err)
			t.Run(row[0], func(t *testing.T) { use(t, p) })
		}
	}
}

func TestSamplesRunToTheEnd(t *testing.T) {
	for _, save := range fileVariants {
		readableSamples(t, save, func(t *testing.T, p *Plan) {
			var err error
			if p.Format() != BMAD {
				p, err = edits["add"](p)
				Must(t, err)
			}
			for _, f := range p.Features {
				if f.IsOpen() {
					p, err = p.Skip(f)
					Must(t, err)
					p, err = p.Reopen(f)
					Must(t, err)
				}
				p, err = p.Block(f, "why", 1)
				Must(t, err)
				p, err = p.Unblock(f)
				Must(t, err)
			}
			for _, f := range p.BuildOrder() {
				next, _ := p.Next()
				Equal(t, "next", next.Position, f.Position)
				p, err = p.MarkDone(f, 1)
				Must(t, err)
			}
			Equal(t, "complete", p.Counts().IsComplete(), true)
			for _, f := range p.Features {
				p, err = p.Reopen(f)
				Must(t, err)
			}
			Equal(t, "done after reopening", p.Counts().Done, 0)
		})
	}
}

func TestRenderHoldsEveryField(t *testing.T) {
	features := mustParse(t, `[
		{
			"id": "a b", "type": "bug", "category": "ui", "priority": 2, "title": "T", "description": "One\n\nTwo",
			"steps": ["s"], "criteria": ["c"], "manual_checks": ["m"], "test_files": ["f"], "allow_changes": ["g"],
			"regression_test": false, "ticket": "ENG-1", "iterations_taken": 3, "blocked_reason": "why",
			"depends_on": [2]
		},
		{"title": "U", "skipped": true},
		{"title": "V", "passes": true}]`).Features
	for format, lost := range map[Format]string{
		JSON:     "",
		YAML:     "",
		Markdown: "category test_files issue manual_checks allow_changes no_regression_test iterations_taken",
	} {
		data, err := Render(features, format)
		Must(t, err)
		p := mustParse(t, string(data))
		Equal(t, "format", p.Format(), format)
		Equal(t, "summary", summary(p), "a b=T blocked(why) !2 <2; U skipped; V done")
		Equal(t, "the same", sameFeatures(p.Features, features), lost == "")
		Equal(t, "lost", strings.Join(LostFields(features, format), " "), lost)
	}
}

func TestSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../../schemas/plan.schema.json")
	Must(t, err)
	validate := func(data []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		Must(t, err)
		return schema.Validate(value)
	}
	examples, _ := filepath.Glob("../../../examples/*/.ralph/prd.json")
	Equal(t, "there are examples", len(examples) > 0, true)
	for _, name := range append(examples, "testdata/plans/features-word-priority.json") {
		data, err := os.ReadFile(name)
		Must(t, err, validate(data))
	}
	Must(t, validate([]byte(examplePlan)))
	readableSamples(t, fileVariants["clean"], func(t *testing.T, p *Plan) {
		data, err := Render(p.Features, JSON)
		Must(t, err, validate(data))
	})
	for _, bad := range []string{
		`{"features": []}`, `{"features": [{"id": "1"}]}`, listOf(`"passes": "soon"`), listOf(`"steps": [1]`),
	} {
		Equal(t, bad+" is refused", json.Valid([]byte(bad)) && validate([]byte(bad)) != nil, true)
	}
}

func TestAFencedPlanKeepsItsFence(t *testing.T) {
	for name, source := range map[string]string{
		"p.json": "```json\n[{\"title\": \"a\", \"done\": false}]\n```\n",
		"p.yaml": "```\n- title: a\n  done: false\n```",
	} {
		p, err := Parse(name, []byte(source))
		Must(t, err)
		p, err = edits["done"](p)
		Must(t, err)
		Equal(t, name, string(p.Bytes()), strings.Replace(source, "false", "true", 1))
	}
}
