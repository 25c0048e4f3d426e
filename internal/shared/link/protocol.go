package link

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// Protocol changes whenever a call changes its meaning.
const Protocol = 2

// The calls, in the order in which a box makes them.
var (
	// Hello opens the conversation.
	Hello = Call[Greeting, Settings]{"hello"}
	// Connect names the registries that the image's tools use, before any code
	// of the project's has run. The host takes that once.
	Connect = Call[[]registry.Registry, Network]{"connect"}
	// Ready says that the box is set up for a shell.
	Ready = Call[Environment, None]{"ready"}
	// Log hands over a gate's whole output, and returns where it is kept.
	Log = Call[string, string]{"log"}
	// Report gives the verdict on files that are no attempt: at the baseline, in
	// a clean box, or in the working tree.
	Report = Call[Verdict, None]{"report"}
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

// A Job is what a box is started for.
type Job string

// The jobs.
const (
	JobLoop   Job = "loop"
	JobShell  Job = "shell"  // set the box up, and wait
	JobCheck  Job = "check"  // run the gates on the working tree
	JobInit   Job = "init"   // have an agent write the one file that the Brief asks for
	JobClean  Job = "clean"  // run the gates on the base commit, with nothing from earlier boxes
	JobRescue Job = "rescue" // only save the work that a killed box has left in its workspace
)

// Settings is all that a box knows of the run. It holds no secret but those
// that the user has named in Env, and Cursor's.
type Settings struct {
	Job    Job
	Sealed bool     // false under --engine none
	Dir    string   // the box's checkout
	Kept   string   // a folder that lasts as long as that checkout
	Cache  string   // a home folder for the tools' caches
	Image  string   // dependencies that were installed with another are not kept
	Env    []string // the variables that the user has named
	Zone   Zone
	// AskTools says that the host does not know the image's registries yet.
	AskTools bool

	Rules  worktree.Rules
	Branch string
	Base   string
	// GivenTree is the user's working tree, if the job is about that and it differs from Base.
	GivenTree string
	// History is what the last box in this workspace left, if Base reaches all of it.
	History          KeptHistory
	Parallel         bool
	Standing         Standing // of Base, if another box has reported it
	SnapshotInterval time.Duration

	Files        []folder.File // the host's files, to be laid into Dir
	PlanName     string        // the plan among them, if it is there
	ProgressName string        // the progress file, likewise

	Protected guard.Policy

	Agents      []Agent // the first, and any fallback
	Brief       Brief   // for JobInit
	MemoryPath  string  // at the gateway's address; empty if there is no memory
	StopWaiver  string  // why no hook is to keep an agent from stopping, if none is
	Verifying   Verifying
	PromptRules string // replaces the built-in rules
	Checks      Checks
	Mend        bool // in JobCheck, give agents FixAttempts tries
	KeepFailed  bool // stop after the first rejected iteration

	FixAttempts      int
	IterationTimeout time.Duration
	IdleTimeout      time.Duration
	InitWait         time.Duration
}

// Checks is how work is to be judged.
type Checks struct {
	Gates   []gate.Setting
	Install string   // a command, gate.Off, or empty for the detected ones
	Setup   []string // commands to run once, after those
	Timeout time.Duration
	Output  OutputMode

	Skip         bool // run no gate
	Serial       bool
	AutoFix      bool // let formatters rewrite the changed files
	RequireTests bool
	// AllowKnown lets a gate pass that fails only as it did before. A clean box
	// is told how that was, by gate.
	AllowKnown  bool
	KnownBefore map[string][]string

	// Provisional means that only the last verdict counts, and the host tells it.
	Provisional                  bool
	TestOnly, Quick, InstallOnly bool // choose among the gates of JobCheck
	Tidy                         Tidy
}

// OutputMode is how much of a gate's output is passed on.
type OutputMode string

// The values of TEST_OUTPUT_MODE.
const (
	OutputFailures OutputMode = "failures"
	OutputSummary  OutputMode = "summary"
	OutputFull     OutputMode = "full"
)

// A Verdict is what the gates made of one tree.
type Verdict struct {
	Results  event.Results
	Known    map[string][]string // the failures that later work may keep, by gate
	Changes  []string            // of gates' definitions and of tests, which were let through
	Warnings []string
	// NeedsClean means that something outside the tree may have helped it pass.
	NeedsClean bool
	Serial     bool // the gates ran one at a time
	Seen       Seen
	Standing   Standing
}

// Network is how a box's tools reach their registries.
type Network struct {
	Certificates []byte              // to trust, as PEM
	Registries   []registry.Registry // the user's own, without their credentials
}

// Environment is what a shell in the box starts with.
type Environment struct{ Variables []string }

// A Task is one iteration's work.
type Task struct {
	Iteration  int
	Feature    plan.Feature
	Repair     *Repair // if the feature is to make failing gates pass
	PlanFormat plan.Format
	Memory     string   // what is relevant to the feature
	Tolerated  []string // the gates that are red already
	Remaining  int      // open features, this one included
	LastAction string   // how the iteration before this one ended
	Branch     string
	Tip        Tip      // to start from
	Commits    string   // the latest ones, a line each
	Progress   string   // the end of the progress file
	Files      []Update // of those in this box's last task
}

// A Repair is a failure that no attempt of this run's caused directly.
type Repair struct {
	Stage  event.Stage
	Failed event.Results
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
	Base     string // the commit that the gates had under it
	Attempts int
	Verdict
}

// A Receipt says whether the tree was committed.
type Receipt struct {
	Commit, Tree string // if it was
	Refusal      string // if not: why, for the agent to fix
}

// Leftovers names a tree that will not be committed.
type Leftovers struct {
	Tree string
	Why  event.Why
	// If an earlier box has left it: the commit that the work began at, and its feature if it had one.
	Parent, Feature string
}

// A Rejection says why an iteration failed.
type Rejection struct {
	Cause  string
	Failed event.Results
}

// A Farewell says how the box ends.
type Farewell struct {
	// Settled means that the checkout holds nothing that is left to save.
	Settled bool
	History KeptHistory
	// Ending is set if the box ends the run, and not the host.
	Ending *event.Ending
}
