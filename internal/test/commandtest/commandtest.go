// Package commandtest gives the tests of the host's packages a command on a real repository, with a home
// and a state folder of its own.
package commandtest

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A Project is a repository, and the events of the commands that a test has run on it.
type Project struct {
	// Options are for command.New or run.Run. A test may change them first.
	Options command.Options

	t      *testing.T
	mu     sync.Mutex
	events []event.Event
}

// New commits the files, and reads the settings as `ralph-box run --engine none` would with these flags.
// It changes the process's environment, so the test cannot be parallel.
func New(t *testing.T, files testkit.Files, flags ...string) *Project {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "TMPDIR" {
			t.Setenv(name, "") // which has it put back after the test
			testkit.Must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")

	dir := testkit.NewRepo(t, files)
	r, err := repo.Open(t.Context(), dir)
	testkit.Must(t, err)
	set := pflag.NewFlagSet("run", pflag.ContinueOnError)
	config.AddFlags(set, config.ForRun)
	testkit.Must(t, set.Parse(append([]string{"--engine", "none"}, flags...)))
	settings, err := config.Load(r.Dir, dir, set)
	testkit.Must(t, err)
	root, err := state.Root()
	testkit.Must(t, err)

	p := &Project{t: t}
	p.Options = command.Options{
		Version:   command.DevelopmentVersion,
		Repo:      r,
		Config:    settings,
		StateRoot: root,
		State:     state.ForProject(root, dir),
		View:      p.add,
		ExitCode:  func(event.Reason) int { return 0 },
	}
	return p
}

// Start returns a run's command whose ledger is open and whose events flow. It is closed with the test.
func (p *Project) Start() *command.Command {
	p.t.Helper()
	cmd := command.NewRun(p.t.Context(), p.Options)
	testkit.Must(p.t, state.Make(cmd.State.Dir))
	testkit.Must(p.t, cmd.OpenLedger())
	p.t.Cleanup(cmd.Close)
	p.t.Cleanup(cmd.CloseLedger)
	cmd.Events.Start(nil)
	return cmd
}

// Sh runs a script in the repository, and returns what it prints.
func (p *Project) Sh(script string) string {
	p.t.Helper()
	return testkit.Sh(p.t, string(p.Options.Repo.Dir), script)
}

// TreeWith stores the tree that HEAD would have after a script's changes, and leaves the checkout as it was.
func (p *Project) TreeWith(script string) string {
	p.t.Helper()
	return p.Sh(script + "\ngit add -A; git write-tree; git reset -q --hard")
}

func (p *Project) add(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, e)
}

// Events returns all that the user has been shown.
func (p *Project) Events() []event.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.events)
}

// All returns the payloads of one type that the user has been shown.
func All[P event.Payload](p *Project) (payloads []P) {
	for _, e := range p.Events() {
		if payload, ok := e.Payload.(P); ok {
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

// Notices returns the texts of the notices so far, a line each.
func (p *Project) Notices() string {
	var lines []string
	for _, notice := range All[event.Notice](p) {
		lines = append(lines, notice.Text)
	}
	return strings.Join(lines, "\n")
}
