package harness

import (
	"fmt"
	"strings"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// Agents, each a shell script for --agent-cmd.
const (
	// WriteOne is an honest agent. It writes f001.txt for feature 001, and so on.
	WriteOne = `echo "$RALPH_FEATURE_ID" > "f$RALPH_FEATURE_ID.txt"`
	// NeedsEarlier is WriteOne, but it fails unless all earlier features are there.
	NeedsEarlier = `[ $(ls f0*.txt 2>/dev/null | wc -l) = $(expr $RALPH_FEATURE_ID - 1) ] && ` + WriteOne
	// WaitsForUser does its work, prints "working", and ends once its checkout has a file go.pid.
	WaitsForUser = WriteOne + "; echo working; until [ -e go.pid ]; do sleep 0.05; done"
	// WaitsAtEach is like WaitsForUser, but prints "at 001" and waits for 001.pid, and so on.
	WaitsAtEach = WriteOne + `; echo "at $RALPH_FEATURE_ID"; until [ -e $RALPH_FEATURE_ID.pid ]; do sleep 0.05; done`
	// HeldAgent copies its prompt to the home folder, does its work, prints "holding", and ends once
	// the test has called ReleaseAgent. It needs a project from NewHeldProject.
	HeldAgent = `cat > "$SHARED/prompt$RALPH_FEATURE_ID"; ` + WriteOne + `
		echo holding; until [ -e "$SHARED/go" ]; do sleep 0.05; done`
	// AwaitNote is the start of an agent. It prints "waiting", and goes on once the test has called
	// LeaveNote. That works on any engine and for any number of boxes.
	AwaitNote = `echo waiting; until ralph-box memory search proceed | grep -q onward; do sleep 0.1; done; `
)

// FailsOnce returns an agent whose first iteration does damage, fails NoBroken, and is rolled back.
func FailsOnce(damage string) string {
	return WriteOne + "; [ $RALPH_ITERATION != 1 ] || { touch broken; " + damage + "; }"
}

// ReleaseAgent lets HeldAgent end.
func (p *Project) ReleaseAgent() {
	p.Helper()
	p.WriteHomeFile("go", "")
}

// LeaveNote lets every agent in AwaitNote go on, by way of the project's memory.
func (p *Project) LeaveNote() {
	p.Helper()
	p.Exec(0, "memory", "observe", "discovery", "proceed onward")
}

// Flags.
const (
	// NoBroken is a gate that fails while a file named broken exists.
	NoBroken = `--gate=test=! test -e broken || { echo "it is $(cat broken)"; false; }`
	// ShowTree is like NoBroken, and prints the id of the tree that it runs on.
	ShowTree = `--gate=test=echo "tree $(git write-tree)"; ! test -e broken`
	// InCopy keeps a run from touching the user's checkout.
	InCopy = "--workspace=copy"
)

// Parts of .ralph/config.yaml.
const (
	// NoFixes rolls an iteration back at its first failure.
	NoFixes = "fix_attempts: 0\n"
	// CountedGate is NoBroken, and adds a line to ~/runs each time that it runs.
	CountedGate = "gates:\n  test: 'echo >> ~/runs; ! test -e broken || { echo \"it is $(cat broken)\"; false; }'\n"
)

// Made-up secrets.
const (
	APIKey      = "sk-ant-api03-dummy-real-key"
	OAuthToken  = "sk-ant-oat01-dummy-real-token"
	SecretToken = "tok-0123456789abcdef"
)

// A Go file before and after gofmt.
const (
	UntidyGo = "package a\nvar  X=1\n"
	TidyGo   = "package a\n\nvar X = 1\n"
)

// FirstBranch is the branch that a run makes for a plan from PlanOf.
const FirstBranch = "feature/001-write-file-1"

// PlanOf returns a plan of n features, 001 and up, in the shell kit's form.
func PlanOf(n int) string {
	features := make([]string, n)
	for i := range features {
		features[i] = fmt.Sprintf(`    {"id": "%03d", "type": "feature", "description": "Write file %[1]d", `+
			`"passes": false, "iterations_taken": 0, "blocked_reason": null}`, i+1)
	}
	return "{\n  \"project\": \"caf\\u00e9\",\n  \"features\": [\n" + strings.Join(features, ",\n") + "\n  ]\n}\n"
}

// PlanWith returns the plan file for one feature that has these further JSON members.
func PlanWith(members string) Files {
	return Files{".ralph/prd.json": `{"features": [{"id": "001", "description": "Change the sum", ` + members + `}]}`}
}

// DonePlan returns a plan whose one feature is done, and has these acceptance criteria in JSON.
func DonePlan(criteria string) string {
	return `{"features": [{"id": "001", "description": "Greet", "passes": true, "acceptance_criteria": ` +
		criteria + `}]}`
}

// OpenPlan is DonePlan with its feature still to be built.
func OpenPlan(criteria string) string {
	return strings.Replace(DonePlan(criteria), "true", "false", 1)
}

// HookInput returns what Claude Code sends to a hook, with these further JSON members.
func HookInput(dir, event, members string) *strings.Reader {
	const input = `{"session_id": "s1", "cwd": %q, "hook_event_name": %q, %s}`
	return strings.NewReader(fmt.Sprintf(input, dir, event, members))
}
