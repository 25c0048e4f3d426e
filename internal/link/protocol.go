package link

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/event"
	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/plan"
	"github.com/ralph-box/ralph-box/internal/worktree"
)

// Protocol changes whenever anything in this file changes its meaning.
const Protocol = 1

// The calls, in the order in which a box makes them.
var (
	// Hello opens the conversation.
	Hello = Call[Greeting, Settings]{"hello"}
	// Ready says that the box is set up for a shell.
	Ready = Call[Environment, None]{"ready"}
	// Claim asks for the next feature. No task means that the run is over.
	Claim = Call[None, *Task]{"claim"}
	// Propose reports what the agent did to the host's files.
	Propose = Call[Edits, Ruling]{"propose"}
	// Submit offers a tree that has passed its gates, with its objects.
	Submit = Call[Submission, Receipt]{"submit"}
	// Save hands over a tree to keep. The box may remove it after the answer.
	Save = Call[Leftovers, None]{"save"}
	// Reject closes an iteration whose work has been saved and not committed.
	Reject = Call[Rejection, None]{"reject"}
	// Finish is the last call.
	Finish = Call[Farewell, None]{"finish"}
)

// A Greeting lets the host check that both sides are the same program.
type Greeting struct {
	Protocol int
	Version  string
}

// Settings is all that a box knows of the run. It holds no secret.
type Settings struct {
	Shell   bool   // set the box up, and run no loop
	Sealed  bool   // false under --engine none
	Dir     string // the project, as the box sees it
	GitDir  string // the agent's own git directory
	History string // a read-only object store with what the base commit reaches
	Rules   worktree.Rules
	Branch  string
	Base    string

	Files        []folder.File // the host's files, to be laid into Dir
	PlanName     string        // the plan among them, if it is there
	ProgressName string        // the progress file, likewise

	Agent       Agent
	PromptRules string // replaces the built-in rules
	Gates       []Gate // none: take them from package.json
	SkipGates   bool
	KeepFailed  bool // leave rejected work in the tree, and stop

	FixAttempts      int
	IterationTimeout time.Duration
	GateTimeout      time.Duration
	InitWait         time.Duration
}

// The agents that the loop can drive.
const (
	AgentClaude = "claude"
	AgentCustom = "custom"
)

// Agent says which agent runs and how it reaches its model.
type Agent struct {
	Name    string
	Command string // of a custom agent
	Model   string
	// The gateway swaps Placeholder, which the agent finds in KeyVariable, for
	// the real credential. Both are empty if there is none.
	KeyVariable string
	Placeholder string
}

// A Gate is a shell command that must exit 0.
type Gate struct {
	Name    string
	Command string
	Timeout time.Duration // 0: Settings.GateTimeout
}

// Environment is what a shell in the box starts with.
type Environment struct{ Variables []string }

// A Task is one iteration's work.
type Task struct {
	Iteration  int
	Feature    plan.Feature
	Remaining  int    // open features, this one included
	LastAction string // how the iteration before this one ended
	Branch     string
	Commits    string // the latest ones, a line each
	Progress   string // the end of the progress file
	Files      []folder.File
}

// Edits are the differences between the host's files and the box's copies.
type Edits struct {
	DuringGates bool // so they are not the agent's, and propose nothing
	Changed     []folder.File
	Removed     []string // or made unreadable
	Added       []string
}

// A Ruling is the host's answer to Edits.
type Ruling struct {
	Files   []folder.File // as they are now
	Blocked string        // the agent's reason for giving the feature up
}

// A Submission names the tree on which the gates ran.
type Submission struct {
	Tree     string
	Attempts int
	Gates    []event.GateFinished
}

// A Receipt says whether the tree was committed.
type Receipt struct {
	Commit  string // if it was
	Refusal string // if not: why, for the agent to fix
}

// Leftovers names a tree that will not be committed.
type Leftovers struct {
	Tree string
	Why  event.Why
}

// A Rejection says why an iteration failed.
type Rejection struct {
	Cause  string
	Failed []event.GateFinished
}

// A Farewell says how the box ends.
type Farewell struct {
	// Settled means that the project holds nothing that is left to save.
	Settled bool
	// Ending is set if the box ends the run, and not the host.
	Ending *event.Ending
}
