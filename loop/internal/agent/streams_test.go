package agent

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// A replay is a turn with no process.
type replay struct {
	*turn
	said []event.AgentOutput
}

func newReplay(agent string) *replay {
	r := &replay{}
	record := func(p event.Payload) { r.said = append(r.said, p.(event.AgentOutput)) }
	r.turn = newTurn(Runner{Agent: link.Agent{Name: agent}, Emit: record})
	return r
}

func (r *replay) print(stdout string) *replay {
	_, _ = r.stdout.Write([]byte(stdout))
	return r
}

func (r *replay) exit(code int, stderr string) Outcome {
	_, _ = r.stderr.Write([]byte(stderr))
	return r.conclude(proc.Result{ExitCode: code})
}

func (r *replay) shown() string {
	var b strings.Builder
	for _, o := range r.said {
		fmt.Fprintf(&b, "%s %s: %s\n", o.Kind, o.Tool, o.Text)
	}
	return b.String()
}

// transcript returns a file in testdata, and the agent that printed it.
func transcript(t *testing.T, name string) (agent, stream string) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".jsonl")
	Must(t, err)
	agent, _, _ = strings.Cut(name, "-")
	return agent, string(data)
}

func play(t *testing.T, name string) *replay {
	t.Helper()
	agent, stream := transcript(t, name)
	return newReplay(agent).print(stream)
}

// verdict names what the loop acts on.
func verdict(o Outcome) string {
	switch {
	case o.Trouble != nil && o.Failed && o.Halt == nil:
		return string(o.Trouble.Kind)
	case o.Trouble != nil:
		return "contradictory"
	case o.Halt != nil:
		return "halt"
	case o.Failed:
		return "failed"
	default:
		return "finished"
	}
}

func TestStreamsBecomeCommonEvents(t *testing.T) {
	const done = "Done. <promise>COMPLETE</promise>"
	for name, want := range map[string]struct{ calls, cost string }{
		"claude-success": {"tool Bash: echo hello; id -u\ntool Write: /workspace/a.txt", "0.03684"},
		"codex-success": {
			"tool shell: /usr/bin/bash -lc 'echo hello; id -u'\n" +
				"tool shell: /usr/bin/bash -lc \"printf %s 'hi ' > /workspace/a.txt\"",
			"0.00000",
		},
		"gemini-success": {
			"tool run_shell_command: echo hello; id -u\ntool write_file: /workspace/a.txt",
			"0.00000",
		},
		"opencode-success": {"tool bash: echo hello; id -u\ntool write: /workspace/a.txt", "0.03786"},
		"copilot-success": {
			"tool bash: echo hello; id -u\ntool create: /workspace/a.txt\n" +
				"tool view: /workspace/missing.txt\ntool_error : Path does not exist",
			"0.00000",
		},
		"cursor-documented": {"tool shell: false\ntool_error : no\ntool write: a.txt", "0.00000"},
	} {
		r := play(t, name)
		outcome := r.exit(0, "")
		Equal(t, name, r.shown(), "text : Looking.\n"+want.calls+"\ntext : "+done+"\n")
		Equal(t, name, outcome, Outcome{Message: done, CostUSD: outcome.CostUSD})
		Equal(t, name+"'s cost", fmt.Sprintf("%.5f", outcome.CostUSD), want.cost)
	}
}

func TestErrorEventsAreSorted(t *testing.T) {
	for name, want := range map[string]struct {
		exit    int
		verdict string
	}{
		"claude-two-results":     {0, "finished"},
		"claude-sigint":          {0, "failed"},
		"claude-401":             {1, "refused"},
		"claude-404":             {1, "halt"},
		"claude-429-usage-limit": {1, "limit"},
		"claude-overflow":        {1, "failed"},
		"codex-401":              {1, "refused"},
		"codex-404":              {1, "halt"},
		"codex-429":              {1, "limit"},
		"codex-500":              {1, "outage"},
		"codex-503":              {1, "outage"},
		"codex-overflow":         {1, "failed"},
		"codex-quota":            {1, "no_credit"},
		"codex-usage-limit":      {1, "limit"},
		"copilot-401":            {1, "refused"},
		"copilot-402":            {1, "no_credit"},
		"copilot-unknown-model":  {1, "halt"},
		"gemini-400-key":         {144, "refused"},
		"gemini-401":             {145, "refused"},
		"gemini-404":             {1, "halt"},
		"gemini-429":             {173, "limit"},
		"gemini-overflow":        {144, "failed"},
		"opencode-401":           {1, "refused"},
		"opencode-429":           {1, "limit"},
		"opencode-overflow":      {1, "failed"},
		"opencode-unknown-model": {1, "halt"},
	} {
		Equal(t, name, verdict(play(t, name).exit(want.exit, "")), want.verdict)
	}
	Contains(t, play(t, "codex-404").exit(1, "").Halt.Error(), "Codex could not use its model", "`nope` does not exist")
}

func TestAStatedResetIsKept(t *testing.T) {
	Equal(t, "Claude's", play(t, "claude-429-usage-limit").exit(1, "").Trouble.Reset, time.Unix(1798184557, 0))
	Equal(t, "Codex's", play(t, "codex-usage-limit").exit(1, "").Trouble.Reset.Format(time.Kitchen), "4:48PM")
	Equal(t, "Gemini's is missing", play(t, "gemini-429").exit(173, "").Trouble.Reset.IsZero(), false)
	Equal(t, "opencode's is missing", play(t, "opencode-429").exit(1, "").Trouble.Reset.IsZero(), false)
}

func TestAnAgentThatWritesARateLimiterIsNotLimited(t *testing.T) {
	for _, name := range []string{
		"claude-success", "codex-success", "gemini-success", "opencode-success", "copilot-success", "cursor-documented",
	} {
		agent, stream := transcript(t, name)
		stream = strings.NewReplacer("Done.", "429 Too Many Requests", "hello", "usage limit reached").Replace(stream)
		Equal(t, name, verdict(newReplay(agent).print(stream+"rate limit exceeded\n").exit(1, "")), "failed")
	}
}

func TestAnAgentThatPrintsNoEventDidNotStart(t *testing.T) {
	for agent := range parsers {
		if agent == link.AgentCustom {
			continue
		}
		outcome := newReplay(agent).print("Usage:\n").exit(2, "unknown option")
		Contains(t, outcome.Halt.Error(), "did not start", "unknown option")
		outcome = newReplay(agent).conclude(proc.Result{ExitCode: 143, TimedOut: true})
		Equal(t, "after a timeout", verdict(outcome), "failed")
	}
}

func TestOnlyAGoodResultOutlivesTheTimeLimit(t *testing.T) {
	timedOut := proc.Result{ExitCode: 143, TimedOut: true}
	Equal(t, "after a result", verdict(play(t, "claude-success").conclude(timedOut)), "finished")
	Equal(t, "a result that the signal caused", play(t, "claude-sigint").conclude(timedOut).Result, timedOut)
}

func TestCursorFailsOnStderr(t *testing.T) {
	for stderr, want := range map[string]string{
		"Error: Authentication required. Please run 'agent login' first": "refused",
		"You've hit your usage limit":                                    "limit",
		"Cannot use this model: nope":                                    "halt",
	} {
		started := newReplay("cursor").print(`{"type":"system","subtype":"init"}` + "\n")
		Equal(t, stderr, verdict(started.exit(1, stderr)), want)
	}
}

func TestCallsAndHooksOpenAndClose(t *testing.T) {
	// After each event: how many are running, or ! once it has given its result.
	for name, want := range map[string]string{
		"claude-success":    "0010100!",
		"claude-hook":       "0010!",
		"codex-success":     "00010100!",
		"gemini-success":    "00010100!",
		"opencode-success":  "111011011!",
		"cursor-documented": "000010100!",
	} {
		agent, stream := transcript(t, name)
		r, got := newReplay(agent), ""
		for line := range strings.Lines(stream) {
			if r.print(line).finished {
				got += "!"
			} else {
				got += fmt.Sprint(len(r.running))
			}
		}
		Equal(t, name, got, want)
	}
}
