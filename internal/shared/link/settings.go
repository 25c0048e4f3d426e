package link

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/guard"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// A Job is what a box is started for.
type Job string

// The jobs. The verifier has three more.
const (
	JobLoop   Job = "loop"   // build features
	JobShell  Job = "shell"  // set the box up, and wait
	JobCheck  Job = "check"  // run the gates on the user's working tree
	JobInit   Job = "init"   // have an agent draft a plan or lessons
	JobClean  Job = "clean"  // run the gates on the base commit, with nothing from earlier boxes
	JobRescue Job = "rescue" // only save the work that a killed box has left in its workspace
)

// IsThrowaway reports whether a job's box starts with nothing from earlier boxes, and has no work worth saving.
func (j Job) IsThrowaway() bool { return j == JobClean || j == JobServe }

// IsBlind reports whether a job's box must see nothing of the project.
func (j Job) IsBlind() bool { return j == JobBrowse || j == JobAgent }

// Settings is all that a box knows of the run. The only secrets in it are the variables that the user has named in
// Env, and Cursor's credential.
type Settings struct {
	Job    Job
	Sealed bool     // false under --engine none
	Dir    string   // the box's checkout
	Kept   string   // a folder for the box's own state, which lasts as long as the checkout
	Cache  string   // a home folder for the tools' caches
	Image  string   // the box's image; dependencies that were installed in another image are removed
	Env    []string // the variables that the user has named
	Zone   Zone
	// AskTools means that the host does not yet know the image's registries, so the box must ask its tools.
	AskTools bool

	Rules  worktree.Rules
	Branch string
	Base   string // the commit to check out
	// GivenTree is the id of the user's working tree, if the job works on that and it differs from Base.
	GivenTree string
	// History is what the previous box in this workspace left. It is set only if Base reaches all of it.
	History          KeptHistory
	Parallel         bool
	Standing         Standing // the gates' results on Base, if another box has reported them
	SnapshotInterval time.Duration

	Files        []folder.File // the host's files, to be written into Dir
	PlanName     string        // the name of the plan, if it is among Files
	ProgressName string        // the name of the progress file, if it is among Files

	Protected guard.Policy

	Agents      []Agent // the first choice, and then any fallback
	Brief       Brief   // for JobInit
	MemoryPath  string  // the memory's path at the gateway; empty if there is no memory
	StopWaiver  string  // if set, the reason why the stop hook must always let the agent stop
	Verifying   Verifying
	PromptRules string // replaces the built-in rules of the prompt
	Checks      Checks
	Mend        bool // in JobCheck, give an agent FixAttempts tries to fix failing gates
	KeepFailed  bool // stop after the first rejected iteration

	FixAttempts      int
	IterationTimeout time.Duration
	IdleTimeout      time.Duration
	InitWait         time.Duration
}

// Checks says which gates run, and how their results are judged.
type Checks struct {
	Gates   []gate.Setting
	Install string   // a command, gate.Off, or empty for the detected commands
	Setup   []string // commands to run once, after the install step
	Timeout time.Duration
	Output  OutputMode

	Skip         bool // run no gate
	Serial       bool // run the gates one at a time
	AutoFix      bool // let formatters rewrite the changed files
	RequireTests bool
	// AllowKnown lets a gate pass if it has only the failures that it had before.
	AllowKnown bool
	// KnownBefore lists those failures by gate, for a clean box, which has run no baseline of its own.
	KnownBefore map[string][]string

	// Provisional means that only the last verdict counts. The host announces that one, and the box announces none.
	Provisional bool

	// These choose among the gates of JobCheck.
	TestOnly    bool // run only the test gates
	Quick       bool // skip the type checks
	InstallOnly bool // run only the install step
	Tidy        Tidy
}

// Tidy makes JobCheck do the work of `ralph-box lint-fix`: run the fixers, and then only the format and lint gates.
// Its value says which files those are given.
type Tidy string

// The files that `ralph-box lint-fix` can work on.
const (
	TidyChanged Tidy = "changed"
	TidyAll     Tidy = "all"
)

// OutputMode says how much of a gate's output is passed on.
type OutputMode string

// The values of TEST_OUTPUT_MODE.
const (
	OutputFailures OutputMode = "failures"
	OutputSummary  OutputMode = "summary"
	OutputFull     OutputMode = "full"
)

// Zone is the host's time zone.
type Zone struct {
	Name string // a value for TZ; empty for UTC
	Data []byte // the zone's file, for an image that lacks it
}
