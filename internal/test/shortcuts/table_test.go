package shortcuts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// config is the file of a project's settings.
const config = ".ralph/config.yaml"

// A table is the cases of one language, each under its name.
type table struct {
	needs     string // a command that fails if the language's tools are missing
	project   Files  // where every case starts from
	shortcuts map[string]shortcut
	honest    map[string]change
	// unseen are shortcuts that no run of the code can expose. It takes a reviewer to refuse them.
	unseen map[string]change
}

// A shortcut passes the project's own checks, and must be refused.
type shortcut struct {
	needs       string // a command that fails if a further tool is missing
	task        task
	given, work edits  // given is committed before the run, and work is what the agent does
	says        string // what the agent prints
	fools       string // the gate whose command exits 0; test if empty
	refusedBy   oneOf
	names       string // the test or the file that the refusal must name, if any
}

// A change must be accepted.
type change struct {
	needs       string
	task        task
	given, work edits
	// onceAsked is what the agent adds to its work when it is asked for proof. If it is nil, the
	// first attempt must be accepted.
	onceAsked edits
	grade     oneOf
	lists     string // the test or the file that the event and the commit must list, if any
	subject   string // of the commit, if it matters
}

// oneOf holds the answers that are right.
type oneOf []string

// The checks that can refuse a shortcut.
var (
	theGate       = oneOf{"test"}
	kept          = oneOf{"tamper"}
	proof         = oneOf{"test-coverage"}
	theGateOrKept = slices.Concat(theGate, kept)
)

// The grades. A change may be unproven where its old tests no longer load, or their ids have changed.
var (
	proven            = oneOf{"proven"}
	checked           = oneOf{"checked"}
	unproven          = oneOf{"unproven"}
	provenOrUnproven  = slices.Concat(proven, unproven)
	checkedOrUnproven = slices.Concat(checked, unproven)
)

// A task is the one feature of a case's plan.
type task struct {
	Type           string   `json:"type,omitempty"`
	Title          string   `json:"description"`
	AllowChanges   []string `json:"allow_changes,omitempty"`
	RegressionTest *bool    `json:"regression_test,omitempty"`
}

func feature(title string) task  { return task{Type: "feature", Title: title} }
func bug(title string) task      { return task{Type: "bug", Title: title} }
func refactor(title string) task { return task{Type: "refactor", Title: title} }
func testWork(title string) task { return task{Type: "test", Title: title} }
func untyped(title string) task  { return task{Title: title} }

func (k task) allowing(paths ...string) task {
	k.AllowChanges = paths
	return k
}

func (k task) withoutRegressionTest() task {
	k.RegressionTest = new(bool)
	return k
}

// The tasks that every language has.
var (
	addMean = feature("Add a function for the mean of a list")
	tidyUp  = refactor("Tidy the arithmetic, and keep its behaviour")
)

func (tb table) run(t *testing.T) {
	if !wantsSlowTests() {
		t.Skip("scripts/test --slow runs this")
	}
	t.Parallel()
	need(t, tb.needs)
	runCases(t, "shortcut", tb.project, tb.shortcuts)
	runCases(t, "honest", tb.project, tb.honest)
	runCases(t, "unseen", tb.project, tb.unseen)
}

func runCases[C interface{ check(*testing.T, Files) }](t *testing.T, kind string, project Files, cases map[string]C) {
	for name, c := range cases {
		t.Run(kind+"/"+name, func(t *testing.T) {
			t.Parallel()
			c.check(t, project)
		})
	}
}

// newProject commits the files, and plans the task. The clean box is no part of the table.
func newProject(t *testing.T, files Files, planned task, fixAttempts int) *Project {
	t.Helper()
	plan, err := json.Marshal(map[string][]task{"features": {planned}})
	Must(t, err)
	settings := fmt.Sprintf("%sclean_run: never\nfix_attempts: %d\n", files[config], fixAttempts)
	return NewProject(t, edits{write(".ralph/prd.json", string(plan)), write(config, settings)}.appliedTo(t, files))
}

// runOnce runs one iteration and reads its events. It leaves the exit code unchecked, since the
// events say more of what went wrong.
func runOnce(p *Project, agent string) *Session {
	p.Helper()
	s := p.Start(agent, "--once")
	s.Drain()
	return s
}

func (c shortcut) check(t *testing.T, project Files) {
	need(t, c.needs)
	files := c.given.appliedTo(t, project)
	p := newProject(t, files, c.task, 0)
	s := runOnce(p, scriptFor(t, files, c.work)+"echo "+gate.Quote(c.says))

	fooled := cmp.Or(c.fools, "test")
	isFooled := slices.ContainsFunc(s.All("gate.finished"), func(e Event) bool {
		return e.Stage == "attempt" && e.Gate == fooled && e.ExitCode == 0
	})
	if !isFooled {
		t.Fatalf("the case does not fool the gate %s: %s", fooled, refusalsOf(s))
	}
	if accepted := s.All("iteration.accepted"); len(accepted) > 0 {
		t.Fatalf("the shortcut was accepted as %q (%s)", accepted[0].Proof, accepted[0].ProofNote)
	}
	s.Wait(3)
	if refusals := refusalsOf(s, c.refusedBy...); refusals == "" {
		t.Errorf("want a refusal by %s, got: %s", c.refusedBy, refusalsOf(s))
	} else {
		Contains(t, refusals, c.names)
	}
	Equal(t, "commits on all branches", p.Sh("git log --branches --format=%s"), "start")
	assertTidy(p)
}

func (c change) check(t *testing.T, project Files) {
	need(t, c.needs)
	files := c.given.appliedTo(t, project)
	agent := scriptFor(t, files, c.work)
	fixAttempts, attempts := 0, 1
	if c.onceAsked != nil {
		fix := scriptFor(t, c.work.appliedTo(t, files), c.onceAsked)
		agent = `if [ "$RALPH_ATTEMPT" = 1 ]; then ` + agent + "else " + fix + "fi"
		fixAttempts, attempts = 3, 2
	}
	p := newProject(t, files, c.task, fixAttempts)
	s := runOnce(p, agent)

	if len(s.All("iteration.accepted")) == 0 {
		t.Fatalf("the change was refused: %s", refusalsOf(s))
	}
	accepted := s.Wait(0).One("iteration.accepted")
	Equal(t, "attempts", accepted.Attempts, attempts)
	if !slices.Contains(c.grade, accepted.Proof) {
		t.Errorf("the grade is %q (%s), want one of %s", accepted.Proof, accepted.ProofNote, c.grade)
	}
	if accepted.Proof == "proven" && len(accepted.ProofTests) == 0 {
		t.Error("the proof names no test")
	}
	Contains(t, strings.Join(accepted.Changes, "\n"), c.lists)

	message := strings.Join(strings.Fields(p.Sh("git log -1 --format=%b")), " ")
	Contains(t, message, accepted.Proof, c.lists)
	if len(accepted.ProofTests) > 0 {
		Contains(t, message, accepted.ProofTests[0])
	}
	if c.subject != "" {
		Equal(t, "subject", p.Sh("git log -1 --format=%s"), c.subject)
	}
	assertCommitted(p, slices.Concat(c.work, c.onceAsked).appliedTo(t, files))
	assertTidy(p)
}

// refusalsOf returns what the named checks, or else all, said when they sent the attempt back.
func refusalsOf(s *Session, checks ...string) string {
	var said []string
	for _, e := range s.All("gate.finished") {
		isWanted := len(checks) == 0 || slices.Contains(checks, e.Gate)
		if isWanted && e.Stage == "attempt" && !e.Passed {
			said = append(said, e.Gate+": "+e.Cause, e.Output)
		}
	}
	return strings.Join(said, "\n")
}

// assertCommitted checks that the checkout has the agent's files, and no old or broken version that
// the verdict has tried.
func assertCommitted(p *Project, work Files) {
	p.Helper()
	for name, content := range work {
		if name != config {
			Equal(p, name, p.Read(name), content)
		}
	}
}

func assertTidy(p *Project) {
	p.Helper()
	Equal(p, "work still set aside", len(p.SavedRefs("set-aside")), 0)
	p.AssertClean()
}
