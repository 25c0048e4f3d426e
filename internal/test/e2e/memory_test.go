package e2e

import (
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// memory returns all that a memory command prints.
func (p *project) memory(wantExit int, args ...string) string {
	p.Helper()
	stdout, stderr := p.exec(wantExit, append([]string{"memory"}, args...)...)
	return stdout + stderr
}

func TestMemoryCommands(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{"src/a.go": ""})
	Equal(t, "context", p.memory(0, "context")+p.memory(0, "context", "--json"), "[]\n")
	Contains(t, p.memory(0, "init"), p.home, "memory.db")
	Contains(t, p.memory(0, "observe", "bugfix", "The cache\x1b[2J ignored locales", "Its key needs both", "--file", "a.go"), "#1")
	p.dir = filepath.Join(p.dir, "src")
	p.memory(0, "observe", "--type", "decision", "--title", "UTC", "--content", "In the cache too", "--concepts", "time,api")
	p.memory(0, "ralph-iteration", "--feature", "003", "--cause", "gates", "--failures", "FAIL TestCSV")
	p.memory(0, "checkpoint", "--level", "2", "--percent", "86", "Tests are next")

	ids := func(args ...string) string { return gjson.Get(p.memory(0, append(args, "--json")...), "#.id").Raw }
	Equal(t, "search", ids("search", `cache" (`, "--type", "decision"), "[2]")
	Equal(t, "no match", p.memory(0, "search", "zebra", "--json"), "[]\n")
	Equal(t, "timeline", ids("timeline", "3", "--before", "1", "--after", "0"), "[2,3]")
	Equal(t, "timeline", ids("timeline", "--anchor", "3", "--depth", "1"), "[2,3,4]")
	Equal(t, "context", ids("context", "--feature", "003", "locale"), "[3,1,2,5,4]")
	Contains(t, p.memory(0, "get", "1", "#2"), "The cache ignored locales", "> Its key needs both", "time, api", "user")
	for _, wrong := range []string{"get 99", "get x", "observe", "observe bug title", "search --type x", "context --format x", "import a.go", "forget"} {
		Contains(t, p.memory(2, strings.Fields(wrong)...), "Fix:")
	}

	file, other := filepath.Join(p.home, "memory.json"), newProject(t, none, Files{})
	p.memory(0, "export", file)
	Contains(t, other.memory(0, "import", file), "Added 5 observations")
	again := other.command("memory", "import", "-")
	again.Stdin = strings.NewReader(p.memory(0, "export"))
	stdout, _ := other.finish(0, again)
	Contains(t, stdout, "Added 0 observations")
	Equal(t, "export", other.memory(0, "export"), p.memory(0, "export"))
}

func TestMemoryFromABox(t *testing.T) {
	t.Parallel()
	defeatCache()
	db, err := memory.Open(filepath.Join(t.TempDir(), "memory.db"))
	Must(t, err)
	defer db.Close()
	host := httptest.NewServer(memory.Handler(db, secret.Set{}.Mask, func() string { return "007" }))
	defer host.Close()
	p := &project{TB: t, dir: t.TempDir(), home: t.TempDir(), program: program, env: []string{memory.EnvURL + "=" + host.URL}}

	Contains(t, p.memory(0, "init"), "the host keeps it")
	p.memory(0, "observe", "Run make gen first", "The build needs its output")
	Contains(t, p.memory(0, "search", "gen"), "agent", "[007] Run make gen first")
	Contains(t, p.memory(0, "timeline", "1"), "> #1")
	Contains(t, p.memory(0, "context"), "an agent's word")
	Contains(t, p.memory(2, "get", "2"), "no observation 2", "Fix:")
	Contains(t, p.memory(2, "import", "-"), "not import")
	Equal(t, "state", Sh(t, p.home, "ls -A"), "")
}
