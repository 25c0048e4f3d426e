package event

import (
	"cmp"
	"fmt"

	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// RunStarted is the first event of a run.
type RunStarted struct {
	Version   string `json:"version"`
	Project   string `json:"project"`
	Plan      string `json:"plan"`       // "" under --issues
	PlanStore string `json:"plan_store"` // the same as Plan, or the service that stores it
	// PlanUnit and PlanTag say how the plan is read: what is one feature in Markdown, and Task Master's tag.
	PlanUnit  plan.Unit `json:"plan_unit,omitempty"`
	PlanTag   string    `json:"plan_tag,omitempty"`
	Engine    string    `json:"engine"`
	Workspace string    `json:"workspace"`
	Parallel  int       `json:"parallel"`
	Agent     string    `json:"agent"`
	AgentSetup
	EscalateModel string `json:"escalate_model,omitempty"` // takes over after a feature's first rollback
	Fallback      string `json:"fallback_agent,omitempty"`
	Reviewer      string `json:"reviewer,omitempty"` // the agent and its model; absent if no work is reviewed
	plan.Counts
	MaxIterations    int     `json:"max_iterations"`
	MaxCostUSD       float64 `json:"max_cost_usd,omitempty"`
	MaxTokens        int64   `json:"max_tokens,omitempty"`
	MaxTime          Seconds `json:"max_time_seconds,omitempty"`
	MaxWait          Seconds `json:"max_wait_seconds"`
	IdleTimeout      Seconds `json:"idle_timeout_seconds"`
	IterationTimeout Seconds `json:"iteration_timeout_seconds"`
	GateTimeout      Seconds `json:"gate_timeout_seconds"`
	GatesSkipped     bool    `json:"gates_skipped,omitempty"` // VERIFY_BEFORE_COMPLETE is false
}

// AgentSetup says which model and login an agent uses.
type AgentSetup struct {
	Model       string `json:"model,omitempty"`        // absent if the agent's program chooses
	ModelSource string `json:"model_source,omitempty"` // the setting, variable or file that names the model
	Login       string `json:"login,omitempty"`        // where the credentials come from, and where they go
}

// DescribeModel names the model and where that choice came from.
func (s AgentSetup) DescribeModel() string {
	if s.Model == "" {
		return "its own default model, since none is set"
	}
	return s.Model + ", from " + cmp.Or(s.ModelSource, "ralph-box's settings")
}

// ImageProgress is a line from pulling or building an image.
type ImageProgress struct {
	Text string `json:"text"`
	// Detail marks the output of a build step, as opposed to the step's name.
	Detail bool `json:"detail,omitempty"`
}

// BoxStarted says that the container runs, and within which limits.
type BoxStarted struct {
	Container   string `json:"container"`
	Image       string `json:"image"`
	ImageGiven  bool   `json:"image_given,omitempty"` // the user named the image, so it was not built
	UID         int    `json:"uid"`
	MemoryBytes int64  `json:"memory_bytes"`
	Processes   int64  `json:"processes"`
	Network     string `json:"network"`         // what it may reach besides the model
	Clean       bool   `json:"clean,omitempty"` // it runs the gates on a fresh clone, without an agent
	Role        Role   `json:"role,omitempty"`  // absent for a box that builds features
}

// A Role is what a box is for.
type Role string

// The roles.
const (
	RoleClean    Role = "clean"
	RoleProduct  Role = "product"
	RoleBrowser  Role = "browser"
	RoleObserver Role = "observe"
	RoleJudge    Role = "judge"
)

// IsBlind reports whether such a box has nothing of the project.
func (r Role) IsBlind() bool { return r == RoleBrowser || r == RoleObserver || r == RoleJudge }

// BoxLost says that the container has gone, and that another takes its place.
type BoxLost struct {
	Cause string `json:"cause"`
}

// HostRefused says that the box asked for a host that it may not reach.
type HostRefused struct {
	Host string `json:"host"`
	Why  string `json:"why"`
}

// IgnoredDeleted says that ignored files have gone from the project, and how to get them back. No run records it, but
// ledgers of format 3 hold it and their logs show it.
type IgnoredDeleted struct {
	Count   int      `json:"count"`
	Files   []string `json:"files"` // the first few
	Restore string   `json:"restore"`
}

// BranchCreated says that the work goes to a new branch from here on.
type BranchCreated struct {
	Branch string `json:"branch"`
	Why    string `json:"why"`
}

// Level is how much a Notice matters.
type Level string

// The levels of a Notice.
const (
	Debug   Level = "debug"
	Info    Level = "info"
	Warning Level = "warning"
)

// A Notice is a remark for people. Programs should not depend on its text.
type Notice struct {
	Level Level  `json:"level"`
	Text  string `json:"text"`
}

// Noticef formats a Notice.
func Noticef(level Level, format string, args ...any) Notice {
	return Notice{Level: level, Text: fmt.Sprintf(format, args...)}
}

// InitOutput is a line from .ralph/init.sh.
type InitOutput struct {
	Text string `json:"text"`
}

// SaveReason is the reason for which work was saved.
type SaveReason string

// The reasons for saving work. Each is the last part of a ref's name.
const (
	SaveRejected   SaveReason = "rejected"    // the attempt failed
	SaveUnfinished SaveReason = "unfinished"  // the run ended during the attempt
	SaveGateWrites SaveReason = "gate-writes" // files changed while the gates ran
	SaveShelved    SaveReason = "shelved"     // the agent left it in a stash or on another branch
	SaveSetAside   SaveReason = "set-aside"   // a check needs other files in the checkout; dropped afterwards
	SaveBeforeFix  SaveReason = "before-fix"  // the user's working tree, before a command changed it
	SaveCheckpoint SaveReason = "checkpoint"  // the agent's context was full
	SaveSnapshot   SaveReason = "snapshot"    // a periodic snapshot; dropped when the iteration ends
	SaveRecovered  SaveReason = "recovered"   // found in a workspace after a crash
	SaveUndone     SaveReason = "undone"      // it changed a protected file
	SaveSetBack    SaveReason = "set-back"    // it was committed, and then taken off for failing in a clean box
	SaveOutdated   SaveReason = "outdated"    // it was built for a ticket or a request that has changed since
	SaveNotApplied SaveReason = "not-applied" // a command's result, where the user changed the same lines
)

// WorkSaved says that a tree is kept under refs/ralph/.
type WorkSaved struct {
	Why    SaveReason `json:"why"`
	Ref    string     `json:"ref"`
	Commit string     `json:"commit"`
}

// RestoreCommand returns the command that brings the saved changes back into the working tree.
func (w WorkSaved) RestoreCommand() string { return "git cherry-pick --no-commit " + w.Ref }

// RunFinished is the last event of a run.
type RunFinished struct {
	Ending
	ExitCode int    `json:"exit_code"`
	Branch   string `json:"branch,omitempty"`
	// Merge is the command that brings the branch's work into the checkout, if it is not there yet.
	Merge string `json:"merge,omitempty"`
	plan.Counts
	Iterations   int  `json:"iterations"`
	Accepted     int  `json:"accepted"`
	Rejected     int  `json:"rejected"`
	SetBack      int  `json:"set_back,omitempty"` // commits taken off the branch, which Accepted leaves out
	Unchecked    int  `json:"unchecked"`          // accepted although no gate checked them
	GatesSkipped bool `json:"gates_skipped,omitempty"`
	// Grades are those of the accepted features.
	Grades Grades `json:"grades,omitzero"`
	Spent
	Duration Seconds `json:"duration_seconds"`
}

func (RunStarted) Type() string     { return "run.started" }
func (ImageProgress) Type() string  { return "image.progress" }
func (BoxStarted) Type() string     { return "box.started" }
func (BoxLost) Type() string        { return "box.lost" }
func (HostRefused) Type() string    { return "host.refused" }
func (IgnoredDeleted) Type() string { return "ignored.deleted" }
func (BranchCreated) Type() string  { return "branch.created" }
func (Notice) Type() string         { return "notice" }
func (InitOutput) Type() string     { return "init.output" }
func (WorkSaved) Type() string      { return "work.saved" }
func (RunFinished) Type() string    { return "run.finished" }
