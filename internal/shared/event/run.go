package event

import (
	"fmt"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// RunStarted is the first event of a run.
type RunStarted struct {
	Version   string `json:"version"`
	Project   string `json:"project"`
	Plan      string `json:"plan"`
	PlanStore string `json:"plan_store"` // the file again, or what stands behind it
	Engine    string `json:"engine"`
	Workspace string `json:"workspace"`
	Parallel  int    `json:"parallel"`
	Agent     string `json:"agent"`
	Model     string `json:"model,omitempty"`
	Fallback  string `json:"fallback_agent,omitempty"`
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

// ImageProgress is a line from pulling or building an image.
type ImageProgress struct {
	Text string `json:"text"`
	// Detail marks a build step's own output, as against the step's name.
	Detail bool `json:"detail,omitempty"`
}

// BoxStarted says that the container runs, and within which limits.
type BoxStarted struct {
	Container   string `json:"container"`
	Image       string `json:"image"`
	ImageGiven  bool   `json:"image_given,omitempty"` // by the user, and not built
	UID         int    `json:"uid"`
	MemoryBytes int64  `json:"memory_bytes"`
	Processes   int64  `json:"processes"`
	Network     string `json:"network"`         // what it may reach besides the model
	Clean       bool   `json:"clean,omitempty"` // it is for the last run, and holds no agent
	Role        Role   `json:"role,omitempty"`  // of any but the builder's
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

// IgnoredDeleted says that ignored files have gone from the project, and how to get
// them back. It is found only in ledgers of format 3, whose logs still show it.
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

// Why is the occasion on which work was saved.
type Why string

// The occasions for saving. Each is the last part of a ref's name.
const (
	WhyRejected   Why = "rejected"    // the attempt failed
	WhyUnfinished Why = "unfinished"  // the run ended during the attempt
	WhyGateWrites Why = "gate-writes" // files changed while the gates ran
	WhyShelved    Why = "shelved"     // the agent left it in a stash or on another branch
	WhySetAside   Why = "set-aside"   // other files stand in its place for a while; dropped once it is back
	WhyBeforeFix  Why = "before-fix"  // the user's working tree, before a command changed it
	WhyCheckpoint Why = "checkpoint"  // the agent's context was full
	WhySnapshot   Why = "snapshot"    // the latest of an iteration; dropped once that is over
	WhyRecovered  Why = "recovered"   // found in a workspace after a crash
	WhyUndone     Why = "undone"      // it changed a protected file
	WhyNotApplied Why = "not-applied" // a command's result, where the user changed the same lines
)

// WorkSaved says that a tree is kept under refs/ralph/.
type WorkSaved struct {
	Why    Why    `json:"why"`
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

// RestoreCommand brings the saved changes back into the working tree.
func (w WorkSaved) RestoreCommand() string { return "git cherry-pick --no-commit " + w.Ref }

// Reason is why a run ended.
type Reason string

// The reasons for a run to end.
const (
	Complete      Reason = "complete"      // every feature is done
	OnceAccepted  Reason = "accepted"      // the one --once iteration was accepted
	Rejected      Reason = "rejected"      // it was not, or rollback is turned off
	Blocked       Reason = "blocked"       // all that is left is blocked, or waits for what is
	GatesPassed   Reason = "gates_passed"  // for `ralph-box gates`
	GatesFailed   Reason = "gates_failed"  // at the baseline, in the clean box, or for `ralph-box gates`
	Unverified    Reason = "unverified"    // a criterion is not confirmed, or the verifier cannot work
	NotDelivered  Reason = "not_delivered" // the push or the pull request failed
	Fatal         Reason = "fatal"         // the agent said <fatal>
	AgentFailed   Reason = "agent_failed"  // the agent could not use its model
	Disturbed     Reason = "disturbed"     // the checkout changed under `commit` or the manual agent
	Stuck         Reason = "stuck"         // one feature after another fails in the same way
	MaxIterations Reason = "max_iterations"
	MaxCost       Reason = "max_cost"
	MaxTokens     Reason = "max_tokens"
	MaxTime       Reason = "max_time"
	MaxWait       Reason = "max_wait"    // a usage limit or an outage lasts too long
	Paused        Reason = "paused"      // by `ralph-box stop --after-iteration`
	Interrupted   Reason = "interrupted" // by a signal, or by `ralph-box stop`
	WrongUse      Reason = "wrong_use"
	Failed        Reason = "failed" // ralph-box or its engine
)

// IsLimit reports whether a run was cut short with work left, and nothing wrong.
func (r Reason) IsLimit() bool {
	return slices.Contains([]Reason{MaxIterations, MaxCost, MaxTokens, MaxTime, MaxWait, Paused}, r)
}

// An Ending is why a run ends and what a person can do next.
type Ending struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// EndingOf is the end of a run that met a problem.
func EndingOf(p *problem.Error) *Ending {
	reason := Failed
	if p.Kind == problem.KindUsage {
		reason = WrongUse
	}
	return &Ending{Reason: reason, Message: p.Cause, Fix: p.Fix}
}

// Error lets an Ending travel up a call stack.
func (e *Ending) Error() string { return e.Message }

// RunFinished is the last event of a run.
type RunFinished struct {
	Ending
	ExitCode int    `json:"exit_code"`
	Branch   string `json:"branch,omitempty"`
	// Merge is the command that brings the branch's work into the checkout, if that lacks it.
	Merge string `json:"merge,omitempty"`
	plan.Counts
	Iterations   int  `json:"iterations"`
	Accepted     int  `json:"accepted"`
	Rejected     int  `json:"rejected"`
	Unchecked    int  `json:"unchecked"` // of the accepted
	GatesSkipped bool `json:"gates_skipped,omitempty"`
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
