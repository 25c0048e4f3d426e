package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	// writeOne is an honest agent.
	writeOne = `echo "$RALPH_FEATURE_ID" > "f$RALPH_FEATURE_ID.txt"`
	// noBroken is a gate that fails while a file named broken exists.
	noBroken = `--gate=test=! test -e broken || { echo "it is $(cat broken)"; false; }`
	// patience bounds every wait. No test measures time.
	patience = 15 * time.Minute
)

// planOf returns a plan of n features, 001 and up, in the shell kit's form.
func planOf(n int) string {
	features := make([]string, n)
	for i := range features {
		features[i] = fmt.Sprintf(`    {"id": "%03d", "type": "feature", "description": "Write file %[1]d", `+
			`"passes": false, "iterations_taken": 0, "blocked_reason": null}`, i+1)
	}
	return "{\n  \"project\": \"caf\\u00e9\",\n  \"features\": [\n" + strings.Join(features, ",\n") + "\n  ]\n}\n"
}

// A project is a repository with its own home and state folders.
type project struct {
	testing.TB
	dir, home, engine string
	program           string
	env               []string
}

// newProject commits the files, except those in .ralph. Unless they include a
// plan, it gets one with a single feature.
func newProject(t testing.TB, engine string, files Files) *project {
	t.Helper()
	defeatCache()
	if engine == docker {
		image(t)
	}
	tracked, untracked := Files{"README": "hello\n"}, Files{".ralph/prd.json": planOf(1)}
	maps.Copy(tracked, files)
	for name, content := range tracked {
		if strings.HasPrefix(name, ".ralph/") {
			untracked[name] = content
			delete(tracked, name)
		}
	}
	p := &project{TB: t, dir: NewRepo(t, tracked), home: t.TempDir(), engine: engine, program: program}
	untracked.Write(t, p.dir)
	if engine == docker {
		t.Cleanup(func() {
			if volumes := p.volumes(); volumes != "" {
				_ = exec.Command("docker", append([]string{"volume", "rm"}, strings.Fields(volumes)...)...).Run()
			}
		})
	}
	return p
}

// volumes lists those that the engine has for the project.
func (p *project) volumes() string {
	return Sh(p, p.home, `for id in .local/state/ralph-box/projects/*/id; do
		[ ! -e "$id" ] || docker volume ls --quiet --filter label=ralph-box.project="$(cat "$id")"; done`)
}

func (p *project) sh(script string) string { p.Helper(); return Sh(p, p.dir, script) }

func (p *project) read(name string) string {
	p.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	Must(p, err)
	return string(data)
}

// subjects returns the commits of the current branch, oldest first.
func (p *project) subjects() string {
	p.Helper()
	return strings.ReplaceAll(p.sh("git log --reverse --format=%s"), "\n", "; ")
}

// saved returns the refs under refs/ralph/ that were saved for a reason.
func (p *project) saved(why string) []string {
	p.Helper()
	return strings.Fields(p.sh("git for-each-ref --format='%(refname)' 'refs/ralph/*/*" + why + "'"))
}

// changesIn lists what the one ref that was saved for a reason changes.
func (p *project) changesIn(why string) string {
	p.Helper()
	refs := p.saved(why)
	if len(refs) != 1 {
		p.Fatalf("want one %s ref, got %q", why, refs)
	}
	return p.changes(refs[0])
}

func (p *project) changes(commit string) string {
	p.Helper()
	return strings.Join(strings.Fields(p.sh("git diff-tree -r --no-commit-id --name-status "+commit)), " ")
}

// assertClean checks that git status shows nothing outside .ralph.
func (p *project) assertClean() {
	p.Helper()
	Equal(p, "git status", p.sh("git fsck --no-dangling; git status --porcelain -- . ':!.ralph'"), "")
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.program, args...)
	cmd.Dir = p.dir
	cmd.Env = slices.Concat(engineEnv, []string{"HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1"}, p.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that a test can signal it as a terminal does
	return cmd
}

// exec runs ralph-box with exactly these arguments.
func (p *project) exec(wantExit int, args ...string) (stdout, stderr string) {
	p.Helper()
	return p.finish(wantExit, p.command(args...))
}

func (p *project) finish(wantExit int, cmd *exec.Cmd) (stdout, stderr string) {
	p.Helper()
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run()
	if code := cmd.ProcessState.ExitCode(); code != wantExit {
		p.Fatalf("exit %d, want %d\n%s%s", code, wantExit, &errs, &out)
	}
	return out.String(), errs.String()
}

// run runs the loop to its end. An empty agent means Claude Code.
func (p *project) run(wantExit int, agent string, args ...string) *session {
	p.Helper()
	return p.start(agent, args...).wait(wantExit)
}

// An event has the fields of --json that tests look at.
type event struct {
	Type, Run, Feature, Kind, Tool, Text string
	Gate, Cause, Reason, Message, Fix    string
	Container, Image, Commit, Ref, Why   string
	Time                                 time.Time
	Iteration, Attempts, Box             int
	Branch, Workspace, Merge             string
	Stage, Summary, Output, Log, Host    string
	Handoff, Hook, Decision              string
	Prompt                               string
	Passed, Rerun, Known, Clean          bool
	Edits, Gates, Failures, Warnings     []string
	Changes                              []string `json:"check_changes"`
	Tolerated                            []string `json:"tolerated_gates"`
	Tests                                json.RawMessage
	CostUSD                              float64 `json:"cost_usd"`
}

// A session is a `ralph-box run --json`.
type session struct {
	*project
	cmd      *exec.Cmd
	keyboard io.Writer // for the manual agent
	lines    *bufio.Scanner
	stderr   strings.Builder
	log      strings.Builder
	events   []event
}

func (p *project) start(agent string, args ...string) *session {
	p.Helper()
	args = append([]string{"run", "--json", "--engine", p.engine}, args...)
	if agent != "" {
		args = append(args, "--agent-cmd", agent)
	}
	s := &session{project: p, cmd: p.command(args...)}
	s.cmd.Stderr = &s.stderr
	if slices.Contains(args, "manual") {
		s.keyboard, _ = s.cmd.StdinPipe()
	}
	stdout, err := s.cmd.StdoutPipe()
	Must(p, err, s.cmd.Start())
	s.lines = bufio.NewScanner(stdout)
	s.lines.Buffer(nil, 1<<20)
	watchdog := time.AfterFunc(patience, func() { _ = s.cmd.Process.Kill() })
	p.Cleanup(func() {
		watchdog.Stop()
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		if p.Failed() {
			p.Logf("ralph-box printed:\n%s%s", &s.log, &s.stderr)
		}
	})
	return s
}

func (s *session) next() bool {
	s.Helper()
	if !s.lines.Scan() {
		return false
	}
	var e event
	if err := json.Unmarshal(s.lines.Bytes(), &e); err != nil || e.Type == "" || e.Run == "" || e.Time.IsZero() {
		s.Fatalf("not an event: %s (%v)", s.lines.Text(), err)
	}
	fmt.Fprintln(&s.log, s.lines.Text())
	s.events = append(s.events, e)
	return true
}

// until reads events until one has this text.
func (s *session) until(text string) *session {
	s.Helper()
	for s.next() {
		if s.last().Text == text {
			return s
		}
	}
	s.Fatalf("the run ended without %q", text)
	return nil
}

// untilType reads events until one has this type.
func (s *session) untilType(eventType string) *session {
	s.Helper()
	for s.next() {
		if s.last().Type == eventType {
			return s
		}
	}
	s.Fatalf("the run ended without %s", eventType)
	return nil
}

func (s *session) last() event { return s.events[len(s.events)-1] }

// signal sends to the whole process group, as Ctrl-C does.
func (s *session) signal(sig syscall.Signal) *session {
	Must(s, syscall.Kill(-s.cmd.Process.Pid, sig))
	return s
}

// wait expects the exit code, which is -1 after a kill, and no container.
func (s *session) wait(wantExit int) *session {
	s.Helper()
	for s.next() {
		continue
	}
	_ = s.cmd.Wait()
	if code := s.cmd.ProcessState.ExitCode(); code != wantExit {
		s.Fatalf("exit %d, want %d", code, wantExit)
	}
	if wantExit >= 0 && s.hasContainer() {
		s.Error("the container is still there")
	}
	return s
}

func (s *session) hasContainer() bool {
	return s.engine == docker && slices.ContainsFunc(s.all("box.started"), func(e event) bool { return containerExists(s, e.Container) })
}

func containerExists(t testing.TB, id string) bool {
	t.Helper()
	return Sh(t, "/", "docker ps --all --quiet --filter id="+id) != ""
}

func (s *session) all(eventType string) []event {
	return slices.DeleteFunc(slices.Clone(s.events), func(e event) bool { return e.Type != eventType })
}

func (s *session) one(eventType string) event {
	s.Helper()
	found := s.all(eventType)
	if len(found) != 1 {
		s.Fatalf("want one %s event, got %d", eventType, len(found))
	}
	return found[0]
}

// gates tells how each run of a gate ended at a stage, as in "lint test!".
func (s *session) gates(stage string) string {
	var each []string
	for _, e := range s.all("gate.finished") {
		if e.Stage == stage {
			each = append(each, e.Gate+map[bool]string{false: "!"}[e.Passed])
		}
	}
	return strings.Join(each, " ")
}

// failure returns the last failure of a gate.
func (s *session) failure(gate string) event {
	s.Helper()
	for _, e := range slices.Backward(s.all("gate.finished")) {
		if e.Gate == gate && !e.Passed {
			return e
		}
	}
	s.Fatalf("the gate %s did not fail", gate)
	return event{}
}

// text joins the texts of all events of a type.
func (s *session) text(eventType string) string {
	var lines []string
	for _, e := range s.all(eventType) {
		lines = append(lines, e.Text)
	}
	return strings.Join(lines, "\n")
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// inBox runs a script in the checkout of the project's first box. With an engine, that box must be running.
func (p *project) inBox(script string) string {
	p.Helper()
	if p.engine == none {
		return Sh(p, p.home, "cd .local/state/ralph-box/projects/*/workspaces/1/checkout\n"+script)
	}
	return Sh(p, p.home, "docker exec "+p.containers()+" sh -ec "+gate.Quote(script))
}

// boxHas reports whether that box runs, and has a file in its checkout.
func (p *project) boxHas(name string) bool {
	p.Helper()
	if p.engine == none {
		return Sh(p, p.home, "ls .local/state/ralph-box/projects/*/workspaces/1/checkout/"+name+" 2>/dev/null || true") != ""
	}
	return Sh(p, p.home, `id=$(cat .local/state/ralph-box/projects/*/id 2>/dev/null) || exit 0
		docker exec "$(docker ps --quiet --filter label=ralph-box.project=$id)" ls `+name+" 2>/dev/null || true") != ""
}

// lastingVolumes counts the project's volumes, of which a workspace has two, and fails if any other is left.
func (p *project) lastingVolumes() int {
	p.Helper()
	volumes := strings.Fields(p.volumes())
	for _, name := range volumes {
		if !strings.Contains(name, "-workspace-") && !strings.Contains(name, "-kept-") {
			p.Errorf("the volume %s is left", name)
		}
	}
	return len(volumes)
}
