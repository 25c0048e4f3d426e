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
	Job           Job
	Sealed        bool     // false under --engine none
	Dir           string   // the box's checkout
	PersistentDir string   // a folder for the box's own state, which lasts as long as the checkout
	CacheDir      string   // a home folder for the tools' caches
	Image         string   // the box's image; dependencies that were installed in another image are removed
	Env           []string // the variables that the user has named
	TimeZone      TimeZone
	// DetectRegistries means that the host does not yet know the image's registries, so the box must ask its tools.
	DetectRegistries bool

	Rules  worktree.Rules
	Branch string
	Base   string // the commit to check out
	// UserTree is the id of the user's working tree, if the job works on that and it differs from Base.
	UserTree string
	// History is what the previous box in this workspace left. It is set only if Base reaches all of it.
	History          SavedHistory
	Parallel         bool
	GateBaseline     GateBaseline // the gates' results on Base, if another box has reported them
	SnapshotInterval time.Duration

	Files        []folder.File // the host's files, to be written into Dir
	PlanName     string        // the name of the plan, if it is among Files
	ProgressName string        // the name of the progress file, if it is among Files

	Protected guard.Policy

	Agents             []Agent      // the first choice, then any fallback, then any that only review
	DraftRequest       DraftRequest // for JobInit
	MemoryPath         string       // the memory's path at the gateway; empty if there is no memory
	AllowStopReason    string       // if set, the reason why the stop hook must always let the agent stop
	Verifier           VerifierSettings
	PromptRules        string // replaces the built-in rules of the prompt
	Checks             Checks
	FixFailures        bool // in JobCheck, give an agent FixAttempts tries to fix failing gates
	StopAfterRejection bool // stop after the first rejected iteration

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

	// HostReportsVerdict means that only the last verdict counts. The host announces that one, and the box announces
	// none.
	HostReportsVerdict bool

	// These choose among the gates of JobCheck.
	TestOnly    bool // run only the test gates
	SkipTypes   bool // skip the type checks
	InstallOnly bool // run only the install step
	LintFix     LintFixScope
}

// LintFixScope makes JobCheck do the work of `ralph-box lint-fix`: run the fixers, and then only the format and lint
// gates. Its value says which files those are given.
type LintFixScope string

// The files that `ralph-box lint-fix` can work on.
const (
	LintFixChanged LintFixScope = "changed"
	LintFixAll     LintFixScope = "all"
)

// OutputMode says how much of a gate's output is passed on.
type OutputMode string

// The values of TEST_OUTPUT_MODE.
const (
	OutputFailures OutputMode = "failures"
	OutputSummary  OutputMode = "summary"
	OutputFull     OutputMode = "full"
)

// TimeZone is the host's time zone.
type TimeZone struct {
	Name string // a value for TZ; empty for UTC
	Data []byte // the zone's file, for an image that lacks it
}
