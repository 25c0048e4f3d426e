package scenario

import (
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/host/secret"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// runMemory returns all that a memory command prints.
func runMemory(p *Project, wantExit int, args ...string) string {
	p.Helper()
	stdout, stderr := p.Exec(wantExit, append([]string{"memory"}, args...)...)
	return stdout + stderr
}

func TestMemoryCommands(t *testing.T) {
	t.Parallel()
	p := NewProject(t, Files{"src/a.go": ""})
	Equal(t, "context", runMemory(p, 0, "context")+runMemory(p, 0, "context", "--json"), "[]\n")
	Contains(t, runMemory(p, 0, "init"), p.Home, "memory.db")
	Contains(t, runMemory(p, 0, "observe", "bugfix", "The cache\x1b[2J ignored locales", "Its key needs both",
		"--file", "a.go"), "#1")
	p.Dir = filepath.Join(p.Dir, "src")
	runMemory(p, 0, "observe", "--type", "decision", "--title", "UTC", "--content", "In the cache too",
		"--concepts", "time,api")
	runMemory(p, 0, "ralph-iteration", "--feature", "003", "--cause", "gates", "--failures", "FAIL TestCSV")
	runMemory(p, 0, "checkpoint", "--level", "2", "--percent", "86", "Tests are next")

	ids := func(args ...string) string { return gjson.Get(runMemory(p, 0, append(args, "--json")...), "#.id").Raw }
	Equal(t, "search", ids("search", `cache" (`, "--type", "decision"), "[2]")
	Equal(t, "no match", runMemory(p, 0, "search", "zebra", "--json"), "[]\n")
	Equal(t, "timeline", ids("timeline", "3", "--before", "1", "--after", "0"), "[2,3]")
	Equal(t, "timeline", ids("timeline", "--anchor", "3", "--depth", "1"), "[2,3,4]")
	Equal(t, "context", ids("context", "--feature", "003", "locale"), "[3,1,2,5,4]")
	Contains(t, runMemory(p, 0, "get", "1", "#2"), "The cache ignored locales", "> Its key needs both",
		"time, api", "user")
	for _, wrong := range []string{
		"get 99", "get x", "observe", "observe bug title", "search --type x", "context --format x",
		"import a.go", "forget",
	} {
		Contains(t, runMemory(p, 2, strings.Fields(wrong)...), "Fix:")
	}

	file := filepath.Join(p.Home, "memory.json")
	other := NewProject(t, nil)
	runMemory(p, 0, "export", file)
	Contains(t, runMemory(other, 0, "import", file), "Added 5 observations")
	again := other.Command("memory", "import", "-")
	again.Stdin = strings.NewReader(runMemory(p, 0, "export"))
	stdout, _ := other.ExecCommand(0, again)
	Contains(t, stdout, "Added 0 observations")
	Equal(t, "export", runMemory(other, 0, "export"), runMemory(p, 0, "export"))
}

func TestMemoryFromABox(t *testing.T) {
	t.Parallel()
	db, err := memory.Open(filepath.Join(t.TempDir(), "memory.db"))
	Must(t, err)
	defer db.Close()
	host := httptest.NewServer(memory.Handler(db, secret.Set{}.Mask, func() string { return "007" }))
	defer host.Close()
	p := NewFolder(t)
	p.Env = []string{memory.EnvURL + "=" + host.URL}

	Contains(t, runMemory(p, 0, "init"), "the host keeps it")
	runMemory(p, 0, "observe", "Run make gen first", "The build needs its output")
	Contains(t, runMemory(p, 0, "search", "gen"), "agent", "[007] Run make gen first")
	Contains(t, runMemory(p, 0, "timeline", "1"), "> #1")
	Contains(t, runMemory(p, 0, "context"), "an agent's word")
	Contains(t, runMemory(p, 2, "get", "2"), "no observation 2", "Fix:")
	Contains(t, runMemory(p, 2, "import", "-"), "not import")
	Equal(t, "state", Sh(t, p.Home, "ls -A"), "")
}
