package hooks

import (
	"bytes"
	"encoding/json"
	"os"
	"os/signal"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/claudehook"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// The tests do not run in parallel, since a hook that runs gates ends all children of the process.

// A fixture is a project in a box, with the loop's server for its hooks.
type fixture struct {
	t         *testing.T
	server    *Server
	settings  link.HookSettings
	decisions chan event.HookDecided
	queries   []MemoryQuery
}

func start(t *testing.T, advice link.ContextAdvice, gates ...gate.Gate) *fixture {
	t.Helper()
	t.Cleanup(func() { signal.Reset() })
	f := &fixture{t: t, decisions: make(chan event.HookDecided, 20)}
	f.settings = link.HookSettings{
		Dir:       NewRepo(t, Files{"a.txt": "a\n"}),
		Env:       os.Environ(),
		Feature:   plan.Feature{ID: "F1", Description: "Add sums"},
		MemoryURL: "memory",
		Install:   gate.Off,
		Timeout:   time.Minute,
		AutoFix:   true,
	}
	for _, g := range gates {
		f.settings.Gates = append(f.settings.Gates, gate.Setting{Gate: g})
	}
	emit := func(payload event.Payload) { f.decisions <- payload.(event.HookDecided) }
	var err error
	f.server, err = NewServer(func() link.ContextAdvice { return advice }, emit)
	Must(t, err)
	t.Cleanup(func() { f.server.Close() })
	f.server.BeginTurn(f.settings)
	return f
}

func (f *fixture) sh(script string) string {
	f.t.Helper()
	return Sh(f.t, f.settings.Dir, script)
}

func (f *fixture) recall(_ string, query MemoryQuery) (string, error) {
	f.queries = append(f.queries, query)
	return "remember this", nil
}

func (f *fixture) call(name string, input claudehook.Input) claudehook.Answer {
	f.t.Helper()
	input.Cwd = f.settings.Dir
	stdin, err := json.Marshal(input)
	Must(f.t, err)
	var stdout bytes.Buffer
	options := Options{BoxURL: f.server.URL, Recall: f.recall}
	Must(f.t, Run(f.t.Context(), name, options, bytes.NewReader(stdin), &stdout))
	var answer claudehook.Answer
	if stdout.Len() > 0 {
		Must(f.t, json.Unmarshal(stdout.Bytes(), &answer))
	}
	return answer
}

func (f *fixture) stop(lastMessage string) claudehook.Answer {
	f.t.Helper()
	return f.call(Stop, claudehook.Input{Event: "Stop", LastMessage: lastMessage})
}

var failingTest = gate.Gate{Name: "test", Command: "echo wrong sum; exit 1"}

func TestStopIsBlockedOnlyAFewTimesEachTurn(t *testing.T) {
	f := start(t, link.ContextAdvice{}, failingTest)
	f.sh("echo b > a.txt")
	for range claudehook.MaxBlocks {
		answer := f.stop("Done.")
		Equal(t, "decision", answer.Decision, "block")
		Contains(t, answer.Reason, "Required gates fail: test", "wrong sum")
	}
	Equal(t, "after the last block", f.stop("Done.").Decision, "")
	f.server.BeginTurn(f.settings)
	Equal(t, "for a fresh agent", f.stop("Done.").Decision, "block")
}

func TestStopsThatNeedNoGates(t *testing.T) {
	f := start(t, link.ContextAdvice{}, failingTest)
	reason := func(lastMessage string) string {
		Equal(t, "decision", f.stop(lastMessage).Decision, "")
		return (<-f.decisions).Reason
	}
	Equal(t, "before any change", reason("Done."), "nothing has changed")
	f.sh("echo b > a.txt")
	Equal(t, "with a handoff", reason("<handoff>Half done.</handoff>"), "the last message has <handoff>")
	f.settings.Tolerated = []string{"test"}
	f.server.BeginTurn(f.settings)
	Equal(t, "with a gate that was red", reason("Done."), "no gate is required")
}

func TestStopPutsBackWhatGatesWrite(t *testing.T) {
	f := start(t, link.ContextAdvice{}, gate.Gate{Name: "test", Command: "echo gate > a.txt; touch report"})
	f.sh("echo agent > a.txt")
	f.stop("Done.")
	Equal(t, "files", f.sh("ls; cat a.txt"), "a.txt\nagent")
	Equal(t, "saved", f.sh("git show $(git rev-parse --branches=gate-writes):a.txt"), "gate")
}

func TestEditedFileIsFormatted(t *testing.T) {
	const files = gate.FilesPlaceholder
	format := gate.Gate{Name: "format", Command: "true " + files, Fix: "sed -i s/untidy/tidy/ " + files}
	f := start(t, link.ContextAdvice{}, format)
	f.sh(`echo untidy > old.txt; git add old.txt; git commit -qm old
		mkdir vendor; echo untidy | tee a.txt vendor/b.txt yarn.lock >> old.txt`)
	edit := func(name string) string {
		toolInput := json.RawMessage(`{"file_path": "` + name + `"}`)
		input := claudehook.Input{Event: "PostToolUse", Tool: "Edit", ToolInput: toolInput}
		return f.call(PostToolUse, input).ForAgent.Text
	}
	Contains(t, edit("a.txt"), "has rewritten a.txt")
	Equal(t, "for files that the project does not format", edit("vendor/b.txt")+edit("yarn.lock")+edit("old.txt"), "")
	Equal(t, "files", f.sh("cat *.txt vendor/b.txt yarn.lock | xargs"), "tidy untidy untidy untidy untidy")
}

func TestFullContextEndsTheTurnButNotASubagents(t *testing.T) {
	f := start(t, link.ContextAdvice{Message: "Wrap up.", EndTurn: true})
	Equal(t, "a subagent's answer", f.call(PostToolUse, claudehook.Input{Subagent: "1"}), claudehook.Answer{})
	answer := f.call(PostToolUse, claudehook.Input{})
	Equal(t, "advice", answer.ForAgent.Text, "Wrap up.")
	Equal(t, "ends the turn", answer.Continue != nil && !*answer.Continue, true)
}

func TestFeaturesMemoryComesBackAfterACompaction(t *testing.T) {
	f := start(t, link.ContextAdvice{})
	for _, source := range []string{"startup", "compact"} {
		Equal(t, source, f.call(SessionStart, claudehook.Input{Source: source}).ForAgent.Text, "remember this")
	}
	Equal(t, "at the start", f.queries[0], MemoryQuery{Budget: 500})
	Equal(t, "after a compaction", f.queries[1], MemoryQuery{Feature: "F1", About: "Add sums", Budget: 1000})
}
