package harness

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the ledger's driver

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/test/sanitytest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A Project is a repository with its own home folder, and so its own state folder.
type Project struct {
	testing.TB
	Dir, Home string
	Engine    string   // the value of --engine
	Program   string   // the path of ralph-box
	Env       []string // added to BaseEnv
}

// NewFolder returns a project that is an empty folder in no repository.
func NewFolder(t testing.TB) *Project {
	DefeatCache()
	return &Project{TB: t, Dir: t.TempDir(), Home: t.TempDir(), Engine: None, Program: Binary}
}

// NewProject commits a README and the files, except those in .ralph, which it only writes. Unless
// the files include a plan, the project gets one with a single feature.
func NewProject(t testing.TB, files Files) *Project {
	t.Helper()
	DefeatCache()
	tracked := Files{"README": "hello\n"}
	untracked := Files{".ralph/prd.json": PlanOf(1)}
	for name, content := range files {
		if strings.HasPrefix(name, ".ralph/") {
			untracked[name] = content
		} else {
			tracked[name] = content
		}
	}
	p := &Project{TB: t, Dir: NewRepo(t, tracked), Home: t.TempDir(), Engine: None, Program: Binary}
	untracked.Write(t, p.Dir)
	return p
}

// NewPlanlessProject is NewProject without a plan in .ralph.
func NewPlanlessProject(t testing.TB, files Files) *Project {
	t.Helper()
	p := NewProject(t, files)
	p.Sh("rm .ralph/prd.json; rmdir .ralph 2>/dev/null || true")
	return p
}

// NewEmptyProject returns an empty folder whose user has told git a name, ready for `ralph-box init`.
func NewEmptyProject(t testing.TB) *Project {
	t.Helper()
	p := NewPlanlessProject(t, nil)
	p.Sh("rm -rf .git README")
	Files{".gitconfig": "[user]\nname = Tess\nemail = tess@example.invalid\n"}.Write(t, p.Home)
	return p
}

// NewPausableProject has two features, and ignores the *.pid files by which a test and its agent
// wait for each other.
func NewPausableProject(t testing.TB) *Project {
	t.Helper()
	return NewProject(t, Files{".gitignore": "*.pid\n", ".ralph/prd.json": PlanOf(2)})
}

// NewHeldProject is NewProject for HeldAgent. Any run that is left in it stops when the test ends.
func NewHeldProject(t testing.TB, files Files) *Project {
	t.Helper()
	p := NewProject(t, files)
	p.Env = append(p.Env, "SHARED="+p.Home)
	t.Cleanup(func() { _ = p.Command("stop").Run() })
	return p
}

// NewSanityProject keeps its plan in a stand-in for Sanity. It ignores *.pid files.
func NewSanityProject(t *testing.T, features int) (*Project, *sanitytest.Server) {
	t.Helper()
	p := NewPlanlessProject(t, Files{".gitignore": "*.pid\n"})
	server := sanitytest.New(t)
	server.Put(PlanOf(features))
	p.Env = server.Env()
	return p, server
}

// Sh runs a shell script in the project, and returns its trimmed output. The script must succeed.
func (p *Project) Sh(script string) string {
	p.Helper()
	return Sh(p, p.Dir, script)
}

// Read returns a file of the project.
func (p *Project) Read(name string) string {
	p.Helper()
	data, err := os.ReadFile(filepath.Join(p.Dir, name))
	Must(p, err)
	return string(data)
}

// WriteFile writes one file of the project.
func (p *Project) WriteFile(name, content string) {
	p.Helper()
	Files{name: content}.Write(p, p.Dir)
}

// WriteHomeFile writes one file below the home folder.
func (p *Project) WriteHomeFile(name, content string) {
	p.Helper()
	Files{name: content}.Write(p, p.Home)
}

// ShowGateOutput makes events carry the output of gates that pass, too.
func (p *Project) ShowGateOutput() { p.Env = append(p.Env, "TEST_OUTPUT_MODE=full") }

// State returns the project's part of the state folder, whether or not that exists yet.
func (p *Project) State() state.Project {
	p.Helper()
	dir, err := filepath.EvalSymlinks(p.Dir)
	Must(p, err)
	return state.ForProject(folder.Dir(filepath.Join(p.Home, ".local/state/ralph-box")), dir)
}

// StateDir returns the path of State.
func (p *Project) StateDir() string {
	p.Helper()
	return string(p.State().Dir)
}

func (p *Project) openLedger() *sql.DB {
	p.Helper()
	db, err := sql.Open("sqlite", p.State().Ledger()+"?_pragma=busy_timeout(10000)")
	Must(p, err)
	return db
}

// EditLedger runs SQL on the project's ledger.
func (p *Project) EditLedger(statement string, args ...any) {
	p.Helper()
	db := p.openLedger()
	_, err := db.Exec(statement, args...)
	Must(p, err, db.Close())
}

// QueryLedger returns the one value that a query of the project's ledger selects.
func (p *Project) QueryLedger(query string) string {
	p.Helper()
	db := p.openLedger()
	defer db.Close()
	var value string
	Must(p, db.QueryRow(query).Scan(&value))
	return value
}
