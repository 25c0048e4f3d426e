package config

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/ralph-box/ralph-box/internal/link"
)

// A setting has up to three names: in a file, in the environment, as a flag.
type setting struct {
	key  string
	env  []string // the last that is set counts
	flag string
	// usage is the flag's help. A word in backquotes names its value; without
	// one the flag is a switch.
	usage string
	list  bool // of items between commas; an empty variable is an empty list
	box   bool // the flag shapes the box, so `shell` has it too

	set func(*loader, string) error // its error says what a value must be
	// harmless says whether a project may make this change without trust. A
	// setting that lacks it always needs trust.
	harmless func(before, after *Config) bool
}

func always(_, _ *Config) bool { return true }

func lowers[T cmp.Ordered](field func(*Config) *T) func(before, after *Config) bool {
	return func(before, after *Config) bool { return *field(after) <= *field(before) }
}

func staysInside(field func(*Config) *string) func(_, after *Config) bool {
	return func(_, after *Config) bool { return !filepath.IsAbs(*field(after)) }
}

// The fields that two of a setting's functions need.
func maxIterations(c *Config) *int              { return &c.MaxIterations }
func fixAttempts(c *Config) *int                { return &c.FixAttempts }
func iterationTimeout(c *Config) *time.Duration { return &c.IterationTimeout }
func gateTimeout(c *Config) *time.Duration      { return &c.GateTimeout }
func planFile(c *Config) *string                { return &c.Plan }
func progressFile(c *Config) *string            { return &c.Progress }
func promptFile(c *Config) *string              { return &c.PromptFile }

// settings are applied in this order within each source.
var settings = []setting{
	{
		key: "agent_cmd", env: []string{"AI_AGENT_CUSTOM_CMD"}, flag: "agent-cmd", harmless: always,
		usage: "run this shell `command` as the agent, with the prompt on stdin",
		set:   func(l *loader, value string) error { l.Agent, l.AgentCmd = link.AgentCustom, value; return nil },
	},
	{
		key: "agent", env: []string{"AI_AGENT_MODE"}, flag: "agent", harmless: always, box: true,
		usage: "the agent's `name`: claude (default) or custom",
		set:   into(func(c *Config) *string { return &c.Agent }, oneOf(link.AgentClaude, link.AgentCustom)),
	},
	{
		key: "model", env: []string{"RALPH_MODEL"}, flag: "model", harmless: always,
		usage: "the `model` for the agent to use",
		set:   into(func(c *Config) *string { return &c.Model }, word),
	},

	{
		key: "plan", env: []string{"PRD_FILE"}, flag: "plan", harmless: staysInside(planFile), box: true,
		usage: "the plan `file` (default .ralph/prd.json)", set: pathInto(planFile),
	},
	{key: "progress", env: []string{"PROGRESS_FILE"}, harmless: staysInside(progressFile), set: pathInto(progressFile)},
	{key: "prompt_file", env: []string{"AGENT_PROMPT_FILE"}, harmless: staysInside(promptFile), set: pathInto(promptFile)},
	{env: []string{"PRD_STORAGE"}, set: func(_ *loader, value string) error { _, err := oneOf("file")(value); return err }},

	{env: []string{"RUN_MODE"}, set: into(func(c *Config) *bool { return &c.Once }, isOnce)},
	{flag: "once", usage: "run one iteration, and exit 0 only if it is accepted", set: into(func(c *Config) *bool { return &c.Once }, boolean)},
	{
		key: "max_iterations", env: []string{"MAX_ITERATIONS", "RALPH_MAX_ITERATIONS"}, flag: "max-iterations",
		usage: "stop after this `number` of iterations (default 50)",
		set:   into(maxIterations, atLeast(1)), harmless: lowers(maxIterations),
	},
	{key: "fix_attempts", set: into(fixAttempts, atLeast(0)), harmless: lowers(fixAttempts)},
	{
		key: "iteration_timeout", flag: "iteration-timeout", usage: "end an iteration after this `time` (default 2h)",
		set: into(iterationTimeout, timeLimit), harmless: lowers(iterationTimeout),
	},
	{
		key: "gate_timeout", flag: "gate-timeout", usage: "fail a gate after this `time` (default 30m)",
		set: into(gateTimeout, timeLimit), harmless: lowers(gateTimeout),
	},
	{key: "init_wait", set: into(func(c *Config) *time.Duration { return &c.InitWait }, duration), harmless: always},
	{
		key: "sleep_between_iterations", env: []string{"SLEEP_BETWEEN_ITERATIONS"},
		set: into(func(c *Config) *time.Duration { return &c.Sleep }, duration),
	},
	{env: []string{"ROLLBACK_ON_FAILURE"}, set: into(func(c *Config) *bool { return &c.Rollback }, boolean)},
	{env: []string{"VERIFY_BEFORE_COMPLETE"}, set: into(func(c *Config) *bool { return &c.Verify }, boolean)},

	{flag: "branch-name", usage: "create this `branch` and commit to it", set: into(func(c *Config) *string { return &c.BranchName }, nonEmpty)},
	{
		key: "protected_branches", env: []string{"PROTECTED_BRANCHES"}, list: true,
		set: into(func(c *Config) *[]string { return &c.Protected }, listOf(word)),
	},
	{key: "auto_create_branch", env: []string{"AUTO_CREATE_BRANCH"}, set: into(func(c *Config) *bool { return &c.AutoBranch }, boolean)},
	{env: []string{"ALLOW_GIT_PUSH"}, set: into(func(c *Config) *bool { return &c.Push }, boolean)},

	{
		key: "engine", env: []string{"RALPH_ENGINE"}, flag: "engine",
		usage: "the engine's `name`: docker (default), or none to run without a container",
		set:   into(func(c *Config) *string { return &c.Engine }, oneOf(EngineDocker, EngineNone)),
	},
	{
		key: "image.ref", env: []string{"RALPH_IMAGE"}, flag: "image", box: true,
		usage: "use this `image` as it is, and build none",
		set:   into(func(c *Config) *string { return &c.Image.Ref }, imageRef),
	},
	{key: "image.name", env: []string{"DOCKER_IMAGE_NAME"}, set: into(func(c *Config) *string { return &c.Image.Name }, imageName)},
	{key: "image.base", env: []string{"RALPH_IMAGE_BASE"}, set: into(func(c *Config) *string { return &c.Image.Base }, imageRef)},
	{key: "image.packages", list: true, set: into(func(c *Config) *[]string { return &c.Image.Packages }, listOf(aptPackage))},
	{key: "image.ca_certs", list: true, set: setCACerts},
	{
		key: "image.network", env: []string{"RALPH_BUILD_NETWORK"}, flag: "build-network", box: true,
		usage: "the `network` of the image's build steps, such as host",
		set:   into(func(c *Config) *string { return &c.Image.Network }, word),
	},
	{
		env: []string{"REBUILD"}, flag: "rebuild", box: true, usage: "build the image anew, without cached layers",
		set: into(func(c *Config) *bool { return &c.Rebuild }, boolean),
	},

	{key: "log_level", env: []string{"LOG_LEVEL"}, set: into(func(c *Config) *string { return &c.LogLevel }, logLevel)},
	{key: "log_file", env: []string{"LOG_FILE"}, set: pathInto(func(c *Config) *string { return &c.LogFile })},
	{flag: "verbose", box: true, usage: "also show debug lines", set: logAt("debug")},
	{flag: "quiet", box: true, usage: "show only errors and the summary", set: logAt("error")},
}
