package loop

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/test/hosttest"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/loop/internal/proc"
)

// runFeature serves one feature to a box whose agent is a script, and whose one gate wants the file
// answer to hold 42. The host's log then tells what the box did.
func runFeature(t *testing.T, script string) *hosttest.Host {
	t.Helper()
	host := hosttest.New(t, Files{"answer": "42\n"})
	settings := host.Settings
	settings.Agents = []link.Agent{{Name: link.AgentCustom, Command: script}}
	settings.Checks.Gates = []gate.Setting{{Gate: gate.Gate{Name: "lint", Command: "cat answer; grep -q 42 answer"}}}
	settings.FixAttempts = 1
	settings.IterationTimeout = time.Minute
	settings.IdleTimeout = time.Minute
	settings.SnapshotInterval = time.Hour
	tasks := []*link.Assignment{{
		Iteration: 1,
		Feature:   plan.Feature{ID: "F1", Description: "Add a greeting"},
		Branch:    settings.Branch,
		Tip:       link.Tip{Commit: settings.Base},
	}, nil}

	server := host.Server
	answerWith(server, link.Hello, settings)
	answerWith(server, link.ReportVerdict, link.None{})
	answerWith(server, link.BeginTurn, &link.Turn{})
	answerWith(server, link.AskTraffic, link.Traffic{})
	answerWith(server, link.EndTurn, link.Interruption{})
	link.SaveLog.HandleUpload(server, func(string, io.Reader) (string, error) { return "", nil })
	link.Claim.Handle(server, func(link.None) (*link.Assignment, error) {
		task := tasks[0]
		tasks = tasks[1:]
		return task, nil
	})
	link.Reject.Handle(server, func(r link.Rejection) (link.None, error) {
		host.Logf("reject: %s", r.Cause)
		return link.None{}, nil
	})
	link.Finish.Handle(server, func(f link.FinishRequest) (link.None, error) {
		if f.Ending != nil {
			host.Logf("end: %s", f.Ending.Message)
		}
		return link.None{}, nil
	})
	host.Start()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GREETING=hello"}
	Must(t, Serve(host.Conn, "test", env))
	return host
}

func answerWith[Question, Answer any](server *link.Server, call link.Call[Question, Answer], answer Answer) {
	call.Handle(server, func(Question) (Answer, error) { return answer, nil })
}

func TestPassingWorkIsSubmitted(t *testing.T) {
	t.Parallel()
	host := runFeature(t, `grep -q "Add a greeting" && echo "$GREETING $RALPH_FEATURE_ID" > greeting`)
	Equal(t, "committed", Sh(t, host.Repo, "git show main:greeting"), "hello F1")
}

func TestFixAttemptHearsWhatFailed(t *testing.T) {
	t.Parallel()
	host := runFeature(t, `if test "$RALPH_ATTEMPT" = 1; then echo wrong-value > answer
		else cat > prompt; echo 42 > answer; fi`)
	Contains(t, Sh(t, host.Repo, "git show main:prompt"), "This is attempt 2 of 2", "wrong-value")
}

func TestWorkThatStaysRedIsSavedAndRolledBack(t *testing.T) {
	t.Parallel()
	host := runFeature(t, `echo "attempt $RALPH_ATTEMPT" > answer`)
	Contains(t, host.Log(), "save "+string(event.SaveRejected)+": answer\nreject: gate lint failed")
	Lacks(t, host.Log(), "submit")
	Equal(t, "the checkout", Sh(t, host.Settings.Dir, "cat answer"), "42")
}

func TestAgentThatChangesNothingGetsNoSecondAttempt(t *testing.T) {
	t.Parallel()
	host := runFeature(t, `test "$RALPH_ATTEMPT" = 1 || touch late`)
	Contains(t, host.Log(), "reject: the agent changed nothing")
	Lacks(t, host.Log(), "late")
}

func TestFatalEndsTheRunAndSavesTheWork(t *testing.T) {
	t.Parallel()
	host := runFeature(t, `touch half; echo "<fatal>no database</fatal>"`)
	Contains(t, host.Log(), "save "+string(event.SaveUnfinished)+": half\nend: the agent stopped the run: no database")
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"echo hello\n":                    "sh init.sh",
		"#!\n":                            "sh init.sh",
		"#!/usr/bin/env bash\necho hello": "/usr/bin/env bash init.sh",
		"#! /bin/sh -e\r\n":               "/bin/sh -e init.sh",
	} {
		args := commandLine(folder.File{Name: "init.sh", Data: []byte(script)})
		Equal(t, script, strings.Join(args, " "), want)
	}
}

func TestUnsealedEnvironmentKeepsTheUsersCaches(t *testing.T) {
	t.Parallel()
	env := &environment{cache: "/cache", inherited: []string{"PATH=/bin", "GOPATH=/mine", "GIT_DIR=/elsewhere"}}
	kept := t.TempDir()
	Must(t, env.setBasics(link.Settings{Dir: "/boxes/1", PersistentDir: kept}))
	env.setCaches(proc.NewGroupSupervisor(nil, nil))
	for name, want := range map[string]string{
		"PATH":                    kept + "/bin:/bin",
		"GOPATH":                  "/mine",
		"CARGO_HOME":              "/cache/.cargo",
		"GIT_DIR":                 "",
		"GIT_CEILING_DIRECTORIES": "/boxes",
	} {
		Equal(t, name, env.get(name), want)
	}
}
