package plan

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

// chain renders n features, each of which depends on the next.
func chain(b *testing.B, n int, format Format) []byte {
	features := make([]Feature, n)
	for i := range features {
		features[i] = Feature{
			ID:          "T" + strconv.Itoa(i),
			Description: "Build part " + strconv.Itoa(i),
			Priority:    "high",
			Steps:       []string{"Try it"},
		}
		if i+1 < n {
			features[i].DependsOn = []string{"T" + strconv.Itoa(i+1)}
		}
	}
	data, err := Render(features, format)
	testkit.Must(b, err)
	return data
}

func BenchmarkParse(b *testing.B) {
	for _, format := range []Format{JSON, YAML, Markdown} {
		for _, n := range []int{10, 5000, 50_000} {
			b.Run(fmt.Sprint(format, "/", n), func(b *testing.B) {
				data := chain(b, n, format)
				for b.Loop() {
					_, err := Parse("plan."+string(format), data)
					testkit.Must(b, err)
				}
			})
		}
	}
}

func BenchmarkChain(b *testing.B) {
	for _, n := range []int{4900, 49_000} {
		p := mustParse(b, string(chain(b, n, JSON)))
		reworded := mustParse(b, strings.ReplaceAll(string(p.data), "Build", "Make"))
		for _, c := range []struct {
			name string
			run  func() bool
		}{
			{"Check", func() bool { return p.CheckDependencies() == nil }},
			{"Order", func() bool { return len(p.BuildOrder()) == n }},
			{"Compare", func() bool { return len(p.Compare(reworded, p.Features[0]).Dropped) == n }},
			{"Adopt", func() bool {
				_, added, _ := p.AddProposed(reworded.Features[:n/49])
				return len(added) == n/49
			}},
			{"MarkDone", func() bool {
				_, err := p.MarkDone(p.Features[n/2], 1)
				return err == nil
			}},
		} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					testkit.Equal(b, "worked", c.run(), true)
				}
			})
		}
	}
}

func BenchmarkHostile(b *testing.B) {
	for _, c := range []struct{ name, head, repeated, tail string }{
		{"brackets.md", "- [ ] a", "[(", ""},
		{"comments.md", "- [ ] a", "<!-- `", "-->"},
		{"notes.md", "- [ ] a", " (blocked by (deps ~~", ""},
		{"wrapped.md", "- [ ] a\n", "  more\n", ""},
		{"steps.md", "- [ ] a\n", "  - [ ] s\n  - Blocked: b\n", ""},
		{"headings.md", "- [ ] a\n", "## P1\n| [ ] |\n```\n```\n", ""},
		{"keys.json", `[{"title": "a"`, `, "done": 0`, "}]"},
		{"lists.json", `{"tasks": [{"title": "a"}]`, `, "x": {"items": [{"name": "n"}]}`, "}"},
		{"line.yaml", "tasks: [{title: a, steps: [", "é, ", "]}]"},
		{"comments.yaml", "tasks:\n- title: a\n", "  # c\n\n# d\n", ""},
	} {
		for _, size := range []int{100 << 10, 1000 << 10} {
			b.Run(fmt.Sprint(c.name, "/", size>>10, "KB"), func(b *testing.B) {
				data := []byte(c.head + strings.Repeat(c.repeated, size/len(c.repeated)) + c.tail)
				for b.Loop() {
					_, err := Parse(c.name, data)
					testkit.Must(b, err)
				}
			})
		}
	}
}
