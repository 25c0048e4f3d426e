// Package config gathers a run's settings. A flag outranks the environment,
// then come the project's .ralph/config.yaml and .claude/settings.yaml, the
// user's ralph-box/config.yaml and the defaults.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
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

	// A budget of zero is none.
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
	// FoundPlans are those in the usual places, if no setting names one. Plan is the first.
	FoundPlans []string
	// PlanIsDefault means that no setting names the plan.
	PlanIsDefault bool
	Storage       string
	Sanity        Sanity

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
	Rollback, Verify bool

	BranchName string
	Protected  []string
	AutoBranch bool
	Push, PR   bool
	Base       string // of a pull request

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
	FromHost   []string // the names in it whose values are the host's, or would be if set
	ShowFiles  []string // patterns for the ignored files that every box gets
	Setup      []string // commands for every box
	// AllowPaths are patterns for the protected files that an agent may change.
	AllowPaths []string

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

	// Requests are the project's settings that reach beyond the sealed box, as
	// they are shown to the user. They need trust.
	Requests []string

	origins map[string][]string // by a setting's name
}

// Notify is who hears of a run that ends, needs a person or has long to wait.
type Notify struct{ URL, Format, Command string }

// Linear is how handoffs reach an issue.
type Linear struct{ Key, URL string }

// Image is the settings of the box's image.
type Image struct {
	Ref, Name, Base, Network string
	Packages, CACerts        []string
}

func defaults() Config {
	return Config{
		Agent: agents.Default.Name, Progress: hostfiles.Folder + "/progress.txt",
		MaxIterations: 50, FixAttempts: 3, Rollback: true, Verify: true,
		IterationTimeout: 2 * time.Hour, GateTimeout: 30 * time.Minute, InitWait: 5 * time.Second,
		IdleTimeout: 10 * time.Minute, MaxWait: 6 * time.Hour, StuckAfter: 3,
		ContextLevels: gauge.DefaultLevels, MaxCheckpoints: 5, MemoryBudget: 1500, StopHook: true,
		Verifier:  Verifier{ReadyTimeout: 2 * time.Minute, DeployWait: 30 * time.Second, Interval: time.Minute},
		Protected: []string{"main", "master"}, AutoBranch: true,
		Workspace: WorkspaceAuto, Parallel: 1, SnapshotInterval: time.Minute,
		Engine: EngineDocker, Image: Image{Name: "ralph-box", Base: "debian:trixie"},
		Baseline: BaselineStop, CleanRun: CleanAuto, TestOutput: link.OutputFailures, AutoFix: true, RequireTests: true,
		Storage: StorageFile, Sanity: Sanity{Dataset: "production"}, Network: proxy.Registries, LogLevel: "info", Header: true,
	}
}

// Layout says where the host's files are.
func (c Config) Layout(project folder.Dir) hostfiles.Layout {
	return hostfiles.Layout{Project: project, Plan: c.Plan, Progress: c.Progress, Log: c.LogFile, JUnit: c.JUnit}
}

// A loader applies one source after another, the weakest first.
type loader struct {
	Config
	project folder.Dir
	base    string // of the current source's relative paths
	source  string // the line, variable or flag that is being applied
}

func newLoader(project folder.Dir) *loader {
	l := &loader{Config: defaults(), project: project, base: string(project)}
	l.origins = map[string][]string{}
	return l
}

// Load reads the settings for a project. cwd is where the command was given.
// With an error come the settings without the file or the value at fault, which
// are good for a diagnosis and not for a run.
func Load(project folder.Dir, cwd string, flags *pflag.FlagSet) (Config, error) {
	l := newLoader(project)
	var err error
	if dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "ralph-box"); filepath.IsAbs(dir) {
		err = l.applyFolder(dir, true)
	}
	err = cmp.Or(err, l.applyWhole((*loader).applyVerification), l.applyFolder(hostfiles.Folder, false))
	l.base = cwd
	err = cmp.Or(err, l.applyEnvironment(), l.applyFlags(flags))
	l.findPlan(flags)
	return l.Config, cmp.Or(err, l.check())
}

// applyWhole applies all of a source or none of it.
func (l *loader) applyWhole(apply func(*loader) error) error {
	if err := apply(newLoader(l.project)); err != nil {
		return err
	}
	return apply(l)
}

func (l *loader) applyEnvironment() (first error) {
	for _, s := range settings {
		for _, name := range s.env {
			value, set := os.LookupEnv(name)
			if value == "" && (!set || !s.list) {
				continue
			}
			if err := l.apply(s, value, "$"+name); err != nil && first == nil {
				first = problem.Usage("%s=%s is not valid", name, s.quotable(value)).WithFix("it must be %v", err)
			}
		}
	}
	return first
}

func (l *loader) check() error {
	if l.Plan == l.Progress || l.LogFile == l.Plan || l.LogFile == l.Progress {
		return problem.Usage("the plan, the progress file and the log must be three different files").
			WithFix("correct --plan, PROGRESS_FILE or LOG_FILE")
	}
	if l.JUnit != "" && !strings.EqualFold(filepath.Ext(l.JUnit), ".xml") {
		return problem.Usage("--junit would write over %s, which is no .xml file", l.JUnit).WithFix("name one such as ralph-box.xml")
	}
	return nil
}

// name turns a path into a name as Config has them. Links are resolved on the
// way to the project, which is the user's own doing, and not inside it.
func (l *loader) name(file string) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(os.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(l.base, file)
	}
	parts := strings.Split(filepath.Clean(file), "/")
	resolved := "/"
	for i, part := range parts {
		resolved = filepath.Join(resolved, part)
		if target, err := filepath.EvalSymlinks(resolved); err == nil {
			resolved = target
		}
		if inside, err := filepath.Rel(string(l.project), resolved); err == nil && filepath.IsLocal(inside) {
			return filepath.Join(append([]string{inside}, parts[i+1:]...)...)
		}
	}
	return resolved
}
