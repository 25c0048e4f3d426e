package plan

import (
	"errors"
	"testing"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

func FuzzJSON(f *testing.F) {
	fuzzReader(f, JSON, `{"phases": [{"name": "p", "tasks": {"a": {"title": "t", "blocked": "why", /* c */},}}], `+
		`"tasks": ["x"]}`)
}

func FuzzYAML(f *testing.F) {
	fuzzReader(f, YAML, "a: &a {done: no}\ntasks:\n- <<: [*a]\n  title: |\n    t\n  status: !!str 'todo' # c\n"+
		"- {name: \"n\", steps: [s], done: }\n")
}

func FuzzMarkdown(f *testing.F) {
	fuzzReader(f, Markdown, "Legend: [-] skipped\n### [ ] T01 ~~a~~ (depends on T02)\n- Blocked: why\n## P1\n"+
		"1. [!] **2** b - BLOCKED: c <!-- id: d -->\n")
}

// fuzzReader checks that a file is refused with a fix or else can be edited,
// and that only sharing in YAML may keep a task from being marked done.
func fuzzReader(f *testing.F, format Format, seed string) {
	f.Add([]byte(seed))
	for _, row := range expectedRows(f) {
		if p, err := Parse(row[0], []byte(sample(f, row[0]))); err == nil && p.Format() == format {
			f.Add(p.Bytes())
		} else if err == nil && format == YAML {
			data, _ := Render(p.Features, YAML)
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse("plan."+string(format), data)
		if errors.Is(err, ErrNoTasks) {
			p, err = Reading{}.AddFirst("plan."+string(format), data, Feature{Description: "first"})
		}
		if err == nil {
			err = p.CheckDependencies()
		}
		if err != nil {
			if known, ok := errors.AsType[*problem.Error](err); !ok || known.Fix == "" {
				t.Fatalf("no fix for %v", err)
			}
			return
		}
		for name, edit := range edits {
			edited, err := edit(p)
			if err != nil && (problem.From(err).Fix == "" || name == "done" && format != YAML) {
				t.Fatalf("%s: %v", name, err)
			}
			if err == nil && name != "done" && edited.Counts().Done > p.Counts().Done {
				t.Fatalf("%s marked a task done: %s", name, edited.Bytes())
			}
		}
	})
}
