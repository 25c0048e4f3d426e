package gate

import (
	"strings"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestApply(t *testing.T) {
	detected := []Gate{
		{Name: "test:api", Command: "api"},
		{Name: "test:web", Command: "web"},
		{Name: "lint", Command: "vet"},
	}
	for name, c := range map[string]struct {
		setting Setting
		want    string
	}{
		"a kind replaces all its gates": {Setting{Gate: Gate{Name: "test", Command: "mine"}}, "vet mine"},
		"a full name replaces one":      {Setting{Gate: Gate{Name: "test:api", Command: "mine"}}, "vet web mine"},
		"another test name adds one":    {Setting{Gate: Gate{Name: "e2e", Command: "mine"}}, "vet api web mine"},
		"a formatter comes first":       {Setting{Gate: Gate{Name: "fmt", Fix: "mine"}}, "mine vet api web"},
		"off removes":                   {Setting{Gate: Gate{Name: "tests"}, Off: true}, "vet"},
	} {
		var commands []string
		for _, g := range Apply(detected, []Setting{c.setting}, nil) {
			commands = append(commands, g.ShellCommand())
		}
		Equal(t, name, strings.Join(commands, " "), c.want)
	}
}

func TestASettingWithoutACommandChangesOnlyItsOptions(t *testing.T) {
	detected := []Gate{{Name: "lint", Command: "vet"}, {Name: "test:api", Command: "api", JUnit: "report.xml"}}
	gates := Apply(detected, []Setting{{Gate: Gate{Name: "test", Timeout: time.Hour}}}, nil)
	Equal(t, "the other gate's timeout", gates[0].Timeout, 0)
	Equal(t, "timeout", gates[1].Timeout, time.Hour)
	Equal(t, "command", gates[1].Command, "api")
	Equal(t, "reports", gates[1].JUnit, "report.xml")
}

func TestSelect(t *testing.T) {
	changed := []string{"web/a.ts", "web/gen/b.ts", "web/c.css", "website/d.ts"}
	for patterns, want := range map[string]string{
		"":             "a.ts gen/b.ts c.css",
		"**/*.ts":      "a.ts gen/b.ts",
		"!gen":         "a.ts c.css",
		"**/*.ts !gen": "a.ts",
		"!gen **/*.ts": "a.ts gen/b.ts",
	} {
		g := Gate{Dir: "web", Files: strings.Fields(patterns)}
		Equal(t, patterns, strings.Join(g.SelectFiles(changed), " "), want)
	}
}

func TestQuoteSurvivesTheShell(t *testing.T) {
	for _, word := range []string{"", "a/b.go", "two words", "it's", "$HOME", "a;b", "*"} {
		Equal(t, "word", Sh(t, ".", "printf '[%s]' "+Quote(word)), "["+word+"]")
	}
}

func TestHasFolder(t *testing.T) {
	tree := TreeOf(map[string]string{"src.txt": "", "src/a": "", "tests-old/b": "", "z": ""})
	for dir, want := range map[string]bool{"src": true, "src/a": false, "tests": false, "z": false} {
		Equal(t, dir, tree.HasFolder(dir), want)
	}
}
