package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// newRunner has a script stand in for the agent's program. No two can run at
// once, since a supervisor ends every child of this process.
func newRunner(t *testing.T, agent link.Agent, script string) Runner {
	t.Helper()
	supervisor, err := proc.NewSupervisor(nil)
	Must(t, err)
	home := t.TempDir()
	if agent.Name == link.AgentCustom {
		agent.Command = script
	} else {
		Files{agents.Named(agent.Name).Program: "#!/bin/sh\n" + script}.Write(t, home)
		t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	}
	return Runner{
		Agent: agent, Supervisor: supervisor, Dir: home, Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")},
		ModelURL: "http://gateway", IdleTimeout: time.Hour, Emit: func(event.Payload) {},
		Pulse: func() link.Traffic { return link.Traffic{Quiet: time.Hour} },
	}
}

func run(t *testing.T, r Runner, timeout time.Duration) Outcome {
	t.Helper()
	outcome, err := r.Run(t.Context(), "prompt", timeout)
	Must(t, err)
	return outcome
}

func TestEachAgentHasAParser(t *testing.T) {
	for _, entry := range agents.All {
		if entry.Program != "" && parsers[entry.Name] == nil {
			t.Errorf("the agent %s has no parser: write one, and list it in parsers.go", entry.Name)
		}
	}
}

func TestEachAgentGetsItsModelAndArguments(t *testing.T) {
	for name := range parsers {
		r := newRunner(t, link.Agent{Name: name, Model: "m", Args: []string{"--mine", "a b"}},
			`printf '[%s]' "$RALPH_MODEL" "$@" "$(cat)" > got`)
		Must(t, r.Check())
		run(t, r, time.Hour)
		Contains(t, Sh(t, r.Dir, "cat got"), "m][--mine][a b]", "[prompt]")
	}
	Must(t, Runner{Agent: link.Agent{Name: link.AgentManual}}.Check())
}

func TestVariables(t *testing.T) {
	r := Runner{ModelURL: "http://g", Env: []string{"no_proxy=x"}, Agent: link.Agent{Keys: []link.Key{
		{Vendor: model.Anthropic, Variable: "A", Value: "1"}, {Vendor: model.OpenAI, Variable: "O", Value: "2"},
		{Vendor: model.Google, Variable: "G", Value: "3"}, {Vendor: model.Cursor, Variable: "C", Value: "4"},
	}}}
	Equal(t, "variables", strings.Join(r.Variables()[1:], " "),
		"A=1 ANTHROPIC_BASE_URL=http://g O=2 OPENAI_BASE_URL=http://g/v1 "+
			"G=3 GOOGLE_GEMINI_BASE_URL=http://g C=4 NO_PROXY=x,127.0.0.1 no_proxy=x,127.0.0.1")
}

func TestGeminiLeavesNoSettingsBehind(t *testing.T) {
	r := newRunner(t, link.Agent{Name: "gemini"}, `grep -l gemini-api-key "$GEMINI_CLI_HOME"/.gemini/* > got`)
	run(t, r, time.Hour)
	Equal(t, "the user's home", Sh(t, r.Dir, `test -s got; test ! -e "$(cat got)"; ls -A`), "gemini\ngot")
}

func TestTheUsersFilesLastForABuildersTurn(t *testing.T) {
	agent := link.Agent{Name: "codex", UserFiles: []folder.File{{Name: ".codex/AGENTS.md", Data: []byte("mine")}}}
	r := newRunner(t, agent, `cat "$HOME/.codex/AGENTS.md" > got`)
	run(t, r, time.Hour)
	Equal(t, "what the builder found", Sh(t, r.Dir, "cat got"), "mine")

	r.IsReview = true // in the same home
	run(t, r, time.Hour)
	Equal(t, "what the reviewer found", Sh(t, r.Dir, "cat got"), "")
}

func TestAnAgentThatHangsIsEnded(t *testing.T) {
	ended := proc.Result{ExitCode: 143}
	sleeper := func(t *testing.T) Runner { return newRunner(t, link.Agent{Name: "codex"}, "exec sleep 600") }

	t.Run("at the idle timeout", func(t *testing.T) {
		r := sleeper(t)
		r.IdleTimeout = time.Millisecond
		Equal(t, "outcome", run(t, r, time.Hour), Outcome{Result: ended, Failed: true, Unfinished: true, Silent: true})
	})
	t.Run("at its time limit", func(t *testing.T) {
		timedOut := proc.Result{ExitCode: 143, TimedOut: true}
		want := Outcome{Result: timedOut, Failed: true, Unfinished: true}
		Equal(t, "outcome", run(t, sleeper(t), time.Millisecond), want)
	})
	t.Run("when its requests are hopeless", func(t *testing.T) {
		r := sleeper(t)
		r.Pulse = func() link.Traffic { return link.Traffic{ShouldGiveUp: true} }
		Equal(t, "outcome", run(t, r, time.Hour), Outcome{Result: ended, Failed: true, Unfinished: true})
	})
	t.Run("after its result, which stands", func(t *testing.T) {
		stream, err := filepath.Abs("testdata/codex-success.jsonl")
		Must(t, err)
		r := newRunner(t, link.Agent{Name: "codex", Args: []string{stream}},
			`shift $(($# - 2)); cat "$1"; exec sleep 600`)
		Equal(t, "outcome", run(t, r, time.Hour), Outcome{Message: "Done. <promise>COMPLETE</promise>"})
	})
}
