package link

import (
	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// Protocol is the version of the calls. It changes whenever a call changes its meaning.
const Protocol = 2

// The main calls, in the order in which a box makes them.
var (
	// Hello is the first call. The response is all that the box knows of the run.
	Hello = Call[HelloRequest, Settings]{"hello"}
	// ReportRegistries tells the host which package registries the image's tools use. The host accepts it once, before
	// any of the project's code has run.
	ReportRegistries = Call[[]registry.Registry, RegistryAccess]{"connect"}
	// ShellReady says that the box is set up for `ralph-box shell`.
	ShellReady = Call[ShellEnvironment, None]{"ready"}
	// SaveLog uploads the whole output of the named gate. The response is the path of the log on the host.
	SaveLog = Call[string, string]{"log"}
	// ReportVerdict sends the verdict on files that are not an agent's attempt: the baseline, the last commit in a
	// clean box, or the user's working tree.
	ReportVerdict = Call[Verdict, None]{"report"}
	// Claim asks for the next feature. A nil task means that the run is over.
	Claim = Call[None, *Assignment]{"claim"}
	// ReportEdits reports what has changed in the box's copies of the host's files, such as the plan.
	ReportEdits = Call[Edits, EditsResult]{"propose"}
	// Submit asks the host to commit a tree that has passed its gates, and uploads the tree's objects.
	Submit = Call[Submission, SubmitResult]{"submit"}
	// Save uploads a tree for the host to keep under a ref. The box may remove its files after the response.
	Save = Call[SaveRequest, None]{"save"}
	// Reject ends an iteration whose work has been saved but not committed.
	Reject = Call[Rejection, None]{"reject"}
	// Finish is the last call.
	Finish = Call[FinishRequest, None]{"finish"}
)

// HelloRequest lets the host check that both sides are the same build of the program.
type HelloRequest struct {
	Protocol int
	Version  string
}

// RegistryAccess is what the tools in a box need in order to reach their package registries.
type RegistryAccess struct {
	Certificates []byte               // to trust, as PEM
	Ecosystems   []registry.Ecosystem // those that the image has tools for
	Registries   []registry.Registry  // the user's own, without their credentials
}

// ShellEnvironment holds the variables that a shell in the box starts with.
type ShellEnvironment struct{ Variables []string }

// A Verdict is the result of running the gates on one tree.
type Verdict struct {
	Results  event.Results
	Known    map[string][]string // by gate, the failures that later work need not fix
	Changes  []string            // the changes to tests and gate definitions that were allowed
	Warnings []string
	Proof    event.Proof // only of an agent's attempt
	// NeedsClean means that something outside the tree may have helped it to pass, so the gates should run again in
	// a clean box.
	NeedsClean   bool
	Serial       bool        // the gates ran one at a time
	CheckedTree  CheckedTree // only for JobCheck
	GateBaseline GateBaseline
	// PlanMovedTo is where the agent has moved the plan. The work has neither the move nor the copy.
	PlanMovedTo string
	// ClosingWords are the last message of each attempt that an agent has finished.
	ClosingWords []string
}

// CheckedTree describes the files on which JobCheck ran the gates.
type CheckedTree struct {
	Tree      string   // the tree that the gates were given
	Rewritten []string // those of its files that changed while a gate ran
}

// A Assignment is the work of one iteration.
type Assignment struct {
	Iteration  int
	Feature    plan.Feature
	Context    plan.Context
	Repair     *Repair    // set if the feature is to make failing gates pass
	Redo       *Redo      // set if the user has sent the feature back
	Drop       *Drop      // set if the work is to take a feature off the branch
	Forge      *ForgeWork // set if the feature comes from a forge
	PlanFormat plan.Format
	Memory     string   // what the project's memory has on the feature
	Tolerated  []string // the gates that failed before this iteration
	Remaining  int      // the number of open features, this one included
	LastAction string   // how the previous iteration ended
	Branch     string
	Tip        Tip         // the commit to start from
	Commits    string      // the latest commits, one a line
	Progress   string      // the end of the progress file
	Files      []FileDelta // the host's files, relative to those in this box's previous task
}

// A Repair describes failing gates that an iteration is to fix, and that no attempt in this run caused directly.
type Repair struct {
	Stage  event.Stage
	Failed event.Results
}

// A Redo describes a feature that was accepted, and that the user wants changed.
type Redo struct {
	Comments []string
	// Commits have the earlier work, the oldest first. There are none if that was squashed or written by hand.
	Commits []string
	// OwnTests are the test files that hold only the feature's own tests, which may change freely.
	OwnTests []string
}

// A Drop is a revert, which is the first attempt of its iteration.
type Drop struct {
	Commits []string // to revert, the oldest first
	// HasAgent means that an agent may mend a revert that conflicts or fails.
	HasAgent bool
}

// Edits lists the differences between the host's files and the box's copies of them.
type Edits struct {
	DuringGates bool // the gates made the edits and not the agent, so the host adopts none of them
	Changed     []folder.File
	Removed     []string // deleted or made unreadable
	Added       []string
}

// EditsResult is the host's response to a report of edits to its files.
type EditsResult struct {
	Files   []folder.File // the host's files as they are now
	Blocked string        // the agent's reason, if it has marked its feature as blocked
}

// A Submission names a tree that has passed its gates.
type Submission struct {
	Tree     string
	Base     string // the commit on top of which the gates ran
	Attempts int
	Verdict
}

// SubmitResult says whether a submitted tree was committed.
type SubmitResult struct {
	Commit, Tree string // set if it was
	Refusal      string // set if it was not: the reason, for the agent to fix
}

// SaveRequest names a tree that is to be saved and not committed.
type SaveRequest struct {
	Tree string
	Why  event.SaveReason
	// Parent and Feature are set for work that an earlier box left behind. They are the commit at which the work
	// began, and its feature if it had one.
	Parent, Feature string
}

// A Rejection says why an iteration failed.
type Rejection struct {
	Cause  string
	Failed event.Results
	Needs  Needs
	// NoReview means that the work has passed its gates, and the reviewer gave no readable answer.
	NoReview bool
	// Question is what the agent has stopped to ask.
	Question string
	// NoChange is the agent's reason why no change is needed, if the gates pass and there is no reviewer to rule on it.
	NoChange string
}

// NeedsUser reports whether the feature waits for the user, while nothing may be wrong with it.
func (r Rejection) NeedsUser() bool {
	return r.Question != "" || r.NoChange != "" || !r.Needs.IsEmpty()
}

// OtherReviewer is the fix for a reviewer that cannot do its job.
const OtherReviewer = "choose another reviewer with --review-agent or --review-model, or none with --review off"

// Needs are the changes that a feature cannot do without, and that no agent may make.
type Needs struct {
	Paths      []string // protected ones, which --allow-path allows
	Submodules []string
}

// IsEmpty reports whether the feature needs none.
func (n Needs) IsEmpty() bool { return len(n.Paths)+len(n.Submodules) == 0 }

// FinishRequest describes the state in which a box ends.
type FinishRequest struct {
	// AllSaved means that the checkout holds no work that still has to be saved.
	AllSaved bool
	History  SavedHistory
	// Ending is set if it is the box, and not the host, that ends the run.
	Ending *event.Ending
}
