// Package config gathers a run's settings. A flag outranks the environment,
// then come the project's .ralph/config.yaml and .claude/settings.yaml, the
// user's ralph-box/config.yaml and the defaults.
package config

import (
	"time"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	"github.com/ralph-box/ralph-box/mounts"
)

// The engines.
const (
	EngineDocker     = "docker"
	EngineKubernetes = "kubernetes"
	EngineNone       = "none"
)

// What becomes of the user's checkout.
const (
	WorkspaceAuto  = "auto"  // mount, for one box on a local engine
	WorkspaceMount = "mount" // the checkout follows the run's branch at the end
	WorkspaceCopy  = "copy"  // the checkout is never touched
)

// What a run does if the gates fail before its first iteration.
const (
	BaselineStop   = "stop"
	BaselineRepair = "repair"
	BaselineAllow  = "allow"
)

// When accepted work is tried in a clean box.
const (
	CleanAuto   = "auto"
	CleanAlways = "always"
	CleanNever  = "never"
)

// Config is every setting. A path is relative to the project if it lies in it,
// and absolute if not.
type Config struct {
	Agent, AgentCmd, Model       string
	AgentArgs                    []string
	FallbackAgent, FallbackModel string
	// EscalateModel takes a feature over after its first rollback.
	EscalateModel string
	Review        Review

	// A budget of zero means no limit.
	MaxCost   float64
	MaxTokens int64
	MaxTime   time.Duration
	Prices    model.Prices

	Gates                         []gate.Setting
	Install                       string // a command, gate.Off, or empty for the detected one
	Baseline, CleanRun            string
	TestOutput                    link.OutputMode
	Serial, AutoFix, RequireTests bool

	Plan, Progress, PromptFile string
	// FoundPlans are the plans in the usual places, if no setting names one. Plan is the first.
	FoundPlans []string
	// PlanIsDefault means that no setting names the plan.
	PlanIsDefault bool
	// PlanFoundIn is the folder in which a search has found the plan, if that is not one of the root's usual places.
	PlanFoundIn string
	// OpenPlans are the plans with open work that a search has found and not taken.
	OpenPlans []string
	PlanUnit  plan.Unit
	// StartFolder is where in the project the command was given.
	StartFolder string
	Storage     string
	Sanity      Sanity

	Once             bool
	MaxIterations    int
	FixAttempts      int
	IterationTimeout time.Duration
	IdleTimeout      time.Duration
	MaxWait          time.Duration
	StuckAfter       int // features; 0 for never
	GateTimeout      time.Duration
	InitWait         time.Duration
	Sleep            time.Duration
	Rollback         bool
	// RunGates is VERIFY_BEFORE_COMPLETE. It has nothing to do with the verifier.
	RunGates bool

	BranchName string
	Protected  []string
	AutoBranch bool
	Push, PR   bool
	Base       string // of a pull request
	// Issues is the label of the tickets that are the plan, or "".
	Issues string
	// Watch is the time between two looks at the forge, or 0 for a run that looks once.
	Watch time.Duration

	Workspace        string
	Parallel         int
	SnapshotInterval time.Duration

	Engine    string
	Image     Image
	Rebuild   bool
	Memory    int64 // in bytes; 0 for the default
	CPUs      float64
	Processes int
	Runtime   string

	Namespace   string
	OpenNetwork bool

	Network    proxy.Mode
	AllowHosts []string
	Publish    []Port
	Services   []Service
	Mounts     []mounts.Mount
	Env        []string // NAME=value
	FromHost   []string // the names in Env whose values are the host's, or would be if set
	ShowFiles  []string // patterns for the ignored files that every box gets
	Setup      []string // commands for every box
	// AllowPaths are patterns for the protected files that an agent may change.
	AllowPaths []string
	// ShareAgentFiles gives the agents that build copies of the user's own instructions and skills.
	ShareAgentFiles bool

	ContextLevels  gauge.Levels
	ContextWindow  int64 // 0 for the model's
	MaxCheckpoints int   // of a feature, in a run
	MemoryBudget   int   // in tokens, for a prompt
	// StopHook says whether the agent's Stop hook blocks while gates fail, unless ForceExit.
	StopHook, ForceExit bool
	Linear              Linear

	Verifier Verifier

	LogLevel, LogFile string
	Header            bool
	JUnit             string
	Notify            Notify

	UseWorkflow bool
	Workflow    Workflow

	// Requests are the project's settings that reach beyond the sealed box, as
	// they are shown to the user. They need trust.
	Requests []string

	origins map[string][]string // by a setting's name
}

// Notify says who is told of a run that ends, needs a person or has long to wait.
type Notify struct{ URL, Format, Command string }

// Linear says how handoffs are posted to an issue in Linear.
type Linear struct{ Key, URL string }

// Image is the settings of the box's image.
type Image struct {
	Ref, Name, Base, Network string
	Packages, CACerts        []string
	Versions                 []string // such as node@22
	// OptionalPackages are installed if Debian has them.
	OptionalPackages []string
}

func defaults() Config {
	return Config{
		Agent: agents.Default.Name,

		Baseline:     BaselineStop,
		CleanRun:     CleanAuto,
		TestOutput:   link.OutputFailures,
		AutoFix:      true,
		RequireTests: true,

		Progress: hostfiles.Folder + "/progress.txt",
		Storage:  StorageFile,
		PlanUnit: plan.UnitAuto,
		Sanity:   Sanity{Dataset: "production"},

		MaxIterations:    50,
		FixAttempts:      3,
		IterationTimeout: 2 * time.Hour,
		IdleTimeout:      10 * time.Minute,
		MaxWait:          6 * time.Hour,
		StuckAfter:       3,
		GateTimeout:      30 * time.Minute,
		InitWait:         5 * time.Second,
		Rollback:         true,
		RunGates:         true,

		Protected:  []string{"main", "master"},
		AutoBranch: true,

		Workspace:        WorkspaceAuto,
		Parallel:         1,
		SnapshotInterval: time.Minute,

		Engine:      EngineDocker,
		Image:       Image{Name: "ralph-box", Base: "debian:trixie"},
		Network:     proxy.Registries,
		UseWorkflow: true,

		ContextLevels:  gauge.DefaultLevels,
		MaxCheckpoints: 5,
		MemoryBudget:   1500,
		StopHook:       true,

		Verifier: Verifier{ReadyTimeout: 2 * time.Minute, DeployWait: 30 * time.Second, Interval: time.Minute},

		LogLevel: "info",
		Header:   true,
	}
}

// Layout says where the host's files are.
func (c Config) Layout(project folder.Dir) hostfiles.Layout {
	layout := hostfiles.Layout{Project: project, Progress: c.Progress, Log: c.LogFile, JUnit: c.JUnit}
	layout.OpenPlans = c.OpenPlans
	return layout.WithPlan(c.Plan, c.PlanUnit)
}
