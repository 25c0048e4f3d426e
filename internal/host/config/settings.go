package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A setting has up to three names: in a file, in the environment, as a flag.
type setting struct {
	key  string
	env  []string // the last that is set counts
	flag string
	of   string // the name of the setting that this is another way to give
	// usage is the flag's help, or the manual's if there is no key either.
	// A word in backquotes names its value; without
	// one the flag is a switch.
	usage  string
	list   bool    // of items between commas; an empty variable is an empty list
	each   bool    // set gets each value of a list by itself, since one may hold commas
	secret bool    // nothing may print its value
	also   Command // the commands besides run that have the flag

	set binding
	// harmless says whether a project may make this change without trust. A
	// setting that lacks it always needs trust.
	harmless func(before, after *Config) bool
}

// quotable returns as much of a value as an error may show.
func (s setting) quotable(value string) string {
	if !s.secret {
		return value
	}
	if name, _, _ := strings.Cut(value, "="); s.each { // a variable
		return name
	}
	return "..."
}

func always(_, _ *Config) bool { return true }

func lowers[T cmp.Ordered](field func(*Config) *T) func(before, after *Config) bool {
	return func(before, after *Config) bool { return *field(after) <= *field(before) }
}

// tightens is lowers for a limit of which zero means none.
func tightens[T ~int | ~int64 | ~float64](field func(*Config) *T) func(before, after *Config) bool {
	return func(before, after *Config) bool {
		return *field(before) == 0 || *field(after) != 0 && *field(after) <= *field(before)
	}
}

// addsNoDirectAgent is true unless the change brings in an agent whose real key the box can read.
func addsNoDirectAgent(before, after *Config) bool {
	for _, name := range []string{after.Agent, after.FallbackAgent} {
		if agents.Named(name).Direct != nil && name != before.Agent && name != before.FallbackAgent {
			return false
		}
	}
	return true
}

// agentChoices lists the agents' names for the help text.
func agentChoices() string {
	names := agents.Names()
	names[slices.Index(names, agents.Default.Name)] += " (default)"
	return text.Series(names, "or")
}

func staysInside(field func(*Config) *string) func(_, after *Config) bool {
	return func(_, after *Config) bool { return !filepath.IsAbs(*field(after)) }
}

// The fields that two of a setting's functions need.
func maxIterations(c *Config) *int              { return &c.MaxIterations }
func fixAttempts(c *Config) *int                { return &c.FixAttempts }
func iterationTimeout(c *Config) *time.Duration { return &c.IterationTimeout }
func gateTimeout(c *Config) *time.Duration      { return &c.GateTimeout }
func idleTimeout(c *Config) *time.Duration      { return &c.IdleTimeout }
func maxWait(c *Config) *time.Duration          { return &c.MaxWait }
func maxTime(c *Config) *time.Duration          { return &c.MaxTime }
func maxCost(c *Config) *float64                { return &c.MaxCost }
func maxTokens(c *Config) *int64                { return &c.MaxTokens }
func stuckAfter(c *Config) *int                 { return &c.StuckAfter }
func maxCheckpoints(c *Config) *int             { return &c.MaxCheckpoints }
func memoryBudget(c *Config) *int               { return &c.MemoryBudget }
func parallel(c *Config) *int                   { return &c.Parallel }
func planFile(c *Config) *string                { return &c.Plan }
func progressFile(c *Config) *string            { return &c.Progress }
func promptFile(c *Config) *string              { return &c.PromptFile }

// A section is a key of a file whose own keys the user chooses.
type section struct {
	key   string
	apply func(l *loader, e entry, trusted bool) error
	show  func(*Config) string
}

var sections = []section{
	{"services", (*loader).applyServices, showServices},
	{"verify.login", (*loader).applyLogin, showLogin},
	{"prices", (*loader).applyPrices, showPrices},
	{"gates", func(l *loader, e entry, _ bool) error { return l.applyGates(e) }, showGates},
}

// settings are applied in this order within each source.
var settings = slices.Concat(commonSettings, verifierSettings)

var commonSettings = []setting{
	{
		key: "agent_cmd", env: []string{"AI_AGENT_CUSTOM_CMD"}, flag: "agent-cmd", harmless: always, also: ForGates,
		usage: "run this shell `command` as the agent, with the prompt on stdin",
		set:   binding{write: setAgentCmd, show: func(c *Config) string { return c.AgentCmd }},
	},
	{
		key: "agent", env: []string{"AI_AGENT_MODE"}, flag: "agent", harmless: addsNoDirectAgent, also: forBoxes | ForImage,
		usage: "the agent's `name`: " + agentChoices(),
		set:   into(func(c *Config) *string { return &c.Agent }, agentName),
	},
	{
		key: "model", env: []string{"RALPH_MODEL"}, flag: "model", harmless: always, also: ForGates,
		usage: "the `model` for the agent to use",
		set:   into(func(c *Config) *string { return &c.Model }, word),
	},
	{
		key: "agent_args", flag: "agent-arg", each: true, harmless: always, also: ForGates,
		usage: "pass this `argument` to the agent; may be repeated",
		set:   addTo(func(c *Config) *[]string { return &c.AgentArgs }, single(nonEmpty)),
	},
	{
		key: "fallback_agent", env: []string{"RALPH_FALLBACK_AGENT"}, flag: "fallback-agent", harmless: addsNoDirectAgent, also: forBoxes | ForImage,
		usage: "the `name` of the agent that works while the first is limited or down",
		set:   into(func(c *Config) *string { return &c.FallbackAgent }, agentName),
	},
	{
		key: "fallback_model", flag: "fallback-model", harmless: always, also: ForGates,
		usage: "the fallback agent's `model`",
		set:   into(func(c *Config) *string { return &c.FallbackModel }, word),
	},

	{
		key: "plan", env: []string{"PRD_FILE"}, flag: "plan", harmless: staysInside(planFile), also: forBoxes | ForStatus,
		usage: "the plan `file` (default: .ralph/prd.json, or another in the usual places)", set: pathInto(planFile),
	},
	{key: "progress", env: []string{"PROGRESS_FILE"}, harmless: staysInside(progressFile), set: pathInto(progressFile)},
	{key: "prompt_file", env: []string{"AGENT_PROMPT_FILE"}, harmless: staysInside(promptFile), set: pathInto(promptFile)},
	{
		key: "plan_storage", env: []string{"PRD_STORAGE"},
		set: into(func(c *Config) *string { return &c.Storage }, oneOf(StorageFile, StorageSanity)),
		harmless: func(before, after *Config) bool {
			return after.Storage == before.Storage || after.Storage == StorageFile
		},
	},
	{key: "sanity_project", env: []string{"SANITY_PROJECT_ID"}, set: into(func(c *Config) *string { return &c.Sanity.Project }, word)},
	{key: "sanity_dataset", env: []string{"SANITY_DATASET"}, set: into(func(c *Config) *string { return &c.Sanity.Dataset }, word)},
	{key: "sanity_document", env: []string{"SANITY_DOCUMENT_ID"}, set: into(func(c *Config) *string { return &c.Sanity.Document }, word)},
	{env: []string{"SANITY_TOKEN"}, usage: "a token that may write; it stays on the host", secret: true, set: into(func(c *Config) *string { return &c.Sanity.Token }, word)},
	{env: []string{"SANITY_API_URL"}, usage: "a proxy in front of Sanity's API", secret: true, set: into(func(c *Config) *string { return &c.Sanity.URL }, webAddress)},

	{env: []string{"RUN_MODE"}, usage: "set it to once for --once; the default is continuous", of: "--once", set: into(func(c *Config) *bool { return &c.Once }, isOnce)},
	{flag: "once", usage: "run one iteration, and exit 0 only if it is accepted", set: into(func(c *Config) *bool { return &c.Once }, boolean)},
	{
		key: "max_iterations", env: []string{"MAX_ITERATIONS", "RALPH_MAX_ITERATIONS"}, flag: "max-iterations",
		usage: "stop after this `number` of iterations (default 50)",
		set:   into(maxIterations, atLeast(1)), harmless: lowers(maxIterations),
	},
	{
		key: "max_cost", env: []string{"RALPH_MAX_COST"}, flag: "max-cost", also: ForGates,
		usage: "stop when the model's replies have cost this many US `dollars`",
		set:   into(maxCost, dollars), harmless: tightens(maxCost),
	},
	{
		key: "max_tokens", env: []string{"RALPH_MAX_TOKENS"}, flag: "max-tokens", also: ForGates,
		usage: "stop after this `number` of tokens, such as 500k or 20m",
		set:   into(maxTokens, tokenCount), harmless: tightens(maxTokens),
	},
	{
		key: "max_time", env: []string{"RALPH_MAX_TIME"}, flag: "max-time", usage: "stop after this `time`, waits included",
		set: into(maxTime, timeLimit), harmless: tightens(maxTime),
	},
	{
		key: "max_wait", flag: "max-wait", also: ForGates, usage: "stop if a usage limit or an outage lasts longer than this `time` (default 6h)",
		set: into(maxWait, duration), harmless: lowers(maxWait),
	},
	{key: "stuck_after", set: into(stuckAfter, featureCount), harmless: tightens(stuckAfter)},
	{
		key: "idle_timeout", flag: "idle-timeout", also: ForGates, usage: "end an agent that is silent for this `time` (default 10m)",
		set: into(idleTimeout, timeLimit), harmless: lowers(idleTimeout),
	},
	{key: "fix_attempts", set: into(fixAttempts, atLeast(0)), harmless: lowers(fixAttempts)},
	{
		key: "iteration_timeout", flag: "iteration-timeout", usage: "end an iteration after this `time` (default 2h)",
		set: into(iterationTimeout, timeLimit), harmless: lowers(iterationTimeout),
	},
	{
		key: "gate_timeout", flag: "gate-timeout", also: ForGates, usage: "fail a gate after this `time` (default 30m)",
		set: into(gateTimeout, timeLimit), harmless: lowers(gateTimeout),
	},
	{key: "context_levels", list: true, set: into(func(c *Config) *gauge.Levels { return &c.ContextLevels }, levels), harmless: always},
	{key: "context_window", set: into(func(c *Config) *int64 { return &c.ContextWindow }, tokenCount), harmless: always},
	{key: "max_checkpoints", set: into(maxCheckpoints, atLeast(0)), harmless: lowers(maxCheckpoints)},
	{key: "memory_budget", set: into(memoryBudget, atLeast(0)), harmless: lowers(memoryBudget)},
	{key: "stop_hook", env: []string{"ANVIL_REQUIRE_VERIFICATION"}, set: into(func(c *Config) *bool { return &c.StopHook }, boolean), harmless: always},
	{env: []string{"ANVIL_FORCE_EXIT"}, usage: "if true, lets the agent stop while gates fail", set: into(func(c *Config) *bool { return &c.ForceExit }, boolean)},
	{env: []string{"LINEAR_API_KEY"}, usage: "the key for handoffs to Linear; it stays on the host", secret: true, set: into(func(c *Config) *string { return &c.Linear.Key }, word)},
	{env: []string{"LINEAR_API_URL"}, usage: "a proxy in front of Linear's API", secret: true, set: into(func(c *Config) *string { return &c.Linear.URL }, webAddress)},
	{key: "init_wait", set: into(func(c *Config) *time.Duration { return &c.InitWait }, duration), harmless: always},
	{
		key: "sleep_between_iterations", env: []string{"SLEEP_BETWEEN_ITERATIONS"},
		set: into(func(c *Config) *time.Duration { return &c.Sleep }, duration),
	},
	{env: []string{"ROLLBACK_ON_FAILURE"}, usage: "if false, leaves failed work in the tree, and stops", set: into(func(c *Config) *bool { return &c.Rollback }, boolean)},
	{env: []string{"VERIFY_BEFORE_COMPLETE"}, usage: "if false, skips the gates, and says so", set: into(func(c *Config) *bool { return &c.Verify }, boolean)},

	{key: "install", set: into(func(c *Config) *string { return &c.Install }, installCommand), harmless: always},
	{
		key: "serial", flag: "serial", also: ForGates, usage: "run the gates one at a time",
		set: into(func(c *Config) *bool { return &c.Serial }, boolean), harmless: always,
	},
	{
		key: "baseline", flag: "baseline", harmless: always,
		usage: "the `choice` if gates fail at the start: stop (default), repair, or allow work that adds no failure",
		set:   into(func(c *Config) *string { return &c.Baseline }, oneOf(BaselineStop, BaselineRepair, BaselineAllow)),
	},
	{
		flag: "repair", of: "baseline", usage: "if gates fail at the start, make fixing them the first iteration",
		set: switchTo(func(c *Config) *string { return &c.Baseline }, BaselineRepair),
	},
	{
		key: "clean_run", flag: "clean-run", harmless: always,
		usage: "`when` to check the last commit in a clean box: auto (default), always or never",
		set:   into(func(c *Config) *string { return &c.CleanRun }, oneOf(CleanAuto, CleanAlways, CleanNever)),
	},
	{
		key: "test_output", env: []string{"TEST_OUTPUT_MODE"}, harmless: always,
		set: into(func(c *Config) *link.OutputMode { return &c.TestOutput }, oneOf(link.OutputFailures, link.OutputSummary, link.OutputFull)),
	},
	{key: "autofix", env: []string{"AUTOFIX_PRETTIER"}, set: into(func(c *Config) *bool { return &c.AutoFix }, boolean), harmless: always},
	{
		key: "require_tests", env: []string{"TEST_REQUIRED_FOR_FEATURES"}, harmless: always,
		set: into(func(c *Config) *bool { return &c.RequireTests }, boolean),
	},

	{flag: "branch-name", also: ForCommit, usage: "commit to this `branch`, which is created if need be", set: into(func(c *Config) *string { return &c.BranchName }, nonEmpty)},
	{
		key: "protected_branches", env: []string{"PROTECTED_BRANCHES"}, list: true,
		set: into(func(c *Config) *[]string { return &c.Protected }, listOf(word)),
	},
	{key: "auto_create_branch", env: []string{"AUTO_CREATE_BRANCH"}, set: into(func(c *Config) *bool { return &c.AutoBranch }, boolean)},
	{env: []string{"ALLOW_GIT_PUSH"}, flag: "push", usage: "push the run's branch when it ends", set: into(func(c *Config) *bool { return &c.Push }, boolean)},
	{flag: "pr", usage: "push, and open a pull request or continue the one that is open", set: into(func(c *Config) *bool { return &c.PR }, boolean)},
	{flag: "base", usage: "the `branch` that --pr starts from and merges into (default the repository's own)", set: into(func(c *Config) *string { return &c.Base }, nonEmpty)},

	{
		key: "workspace", env: []string{"RALPH_WORKSPACE"}, flag: "workspace",
		usage: "`what` becomes of your checkout: with mount it follows the run at the end, and copy leaves it alone (default: mount for one local box)",
		set:   into(func(c *Config) *string { return &c.Workspace }, oneOf(WorkspaceAuto, WorkspaceMount, WorkspaceCopy)),
		harmless: func(before, after *Config) bool {
			return after.Workspace == before.Workspace || after.Workspace == WorkspaceCopy
		},
	},
	{
		key: "parallel", env: []string{"RALPH_PARALLEL"}, flag: "parallel", usage: "build up to this `number` of features at once, each in a box of its own",
		set: into(parallel, atLeast(1)), harmless: lowers(parallel),
	},
	{key: "snapshot_interval", set: into(func(c *Config) *time.Duration { return &c.SnapshotInterval }, timeLimit), harmless: always},
	{
		key: "engine", env: []string{"RALPH_ENGINE"}, flag: "engine", also: ForGates,
		usage: "the engine's `name`: docker (default), kubernetes, or none to run without a container",
		set:   into(func(c *Config) *string { return &c.Engine }, oneOf(EngineDocker, EngineKubernetes, EngineNone)),
	},
	{
		key: "namespace", env: []string{"RALPH_NAMESPACE"}, flag: "namespace", also: forVerify, usage: "the Kubernetes `namespace` for the pods (default: the kubeconfig's)",
		set: into(func(c *Config) *string { return &c.Namespace }, word),
	},
	{
		key: "allow_open_network", flag: "allow-open-network", also: forVerify, usage: "go on in a cluster that may not enforce network policies",
		set: into(func(c *Config) *bool { return &c.OpenNetwork }, boolean),
	},
	{
		key: "memory", flag: "memory", also: forBoxes, usage: "the box's memory, a `size` such as 4g (default 75% of the engine's)",
		set: binding{write: into(func(c *Config) *int64 { return &c.Memory }, byteSize).write, show: showMemory},
	},
	{
		key: "cpus", flag: "cpus", also: forBoxes, usage: "the `number` of processors that the box may use, such as 1.5 (default all)",
		set:      into(func(c *Config) *float64 { return &c.CPUs }, share),
		harmless: func(before, after *Config) bool { return before.CPUs == 0 || after.CPUs <= before.CPUs },
	},
	{
		key: "pids", flag: "pids", also: forBoxes, usage: "the `number` of processes that the box may have (default 4096)",
		set:      into(func(c *Config) *int { return &c.Processes }, atLeast(64)),
		harmless: func(before, after *Config) bool { return after.Processes <= cmp.Or(before.Processes, 4096) },
	},
	{
		key: "runtime", flag: "runtime", also: forBoxes, usage: "the engine's `runtime` for the box, such as runsc or kata",
		set: into(func(c *Config) *string { return &c.Runtime }, word),
	},
	{
		key: "allow_paths", flag: "allow-path", list: true, also: ForGates,
		usage: "let the agent change this protected `path`, such as .github/workflows, or add it though it is over 100 MB; may be repeated",
		set:   addTo(func(c *Config) *[]string { return &c.AllowPaths }, listOf(nonEmpty)),
	},
	{
		key: "network", flag: "network", also: forBoxes,
		usage: "the `hosts` that the box may reach besides the model: registries (default), none or open",
		set:   into(func(c *Config) *proxy.Mode { return &c.Network }, oneOf(proxy.Registries, proxy.None, proxy.Open)),
		harmless: func(before, after *Config) bool {
			return after.Network == before.Network || after.Network == proxy.None
		},
	},
	{
		key: "allow_hosts", flag: "allow-host", list: true, also: forBoxes,
		usage: "let the box reach this `host`, or *.domain; may be repeated",
		set:   addTo(func(c *Config) *[]string { return &c.AllowHosts }, listOf(hostPattern)),
	},
	{
		key: "env", flag: "env", each: true, secret: true, also: forBoxes, set: binding{write: addVariable, show: showVariables, adds: true},
		usage:    "give the box this `variable`: NAME for the host's, or NAME=value; may be repeated",
		harmless: func(before, after *Config) bool { return len(after.FromHost) == len(before.FromHost) },
	},
	{key: "show_files", list: true, set: addTo(func(c *Config) *[]string { return &c.ShowFiles }, listOf(nonEmpty))},
	{
		key: "setup", each: true, harmless: always,
		set: addTo(func(c *Config) *[]string { return &c.Setup }, single(nonEmpty)),
	},
	{
		key: "mounts", flag: "mount", each: true, also: forBoxes, set: binding{write: addMount, show: showMounts, adds: true},
		usage: "show the box a host path, as `src:dst[:rw]`; may be repeated",
	},
	{
		key: "publish", flag: "publish", each: true, also: forBoxes, set: binding{write: addPort, show: showPorts, adds: true},
		usage: "open the box's `port` on the host's loopback, or HOST_PORT:BOX_PORT; may be repeated",
	},
	{
		key: "image.ref", env: []string{"RALPH_IMAGE"}, flag: "image", also: forBoxes | ForImage,
		usage: "use this `image` as it is, and build none",
		set:   into(func(c *Config) *string { return &c.Image.Ref }, imageRef),
	},
	{key: "image.name", env: []string{"DOCKER_IMAGE_NAME"}, set: into(func(c *Config) *string { return &c.Image.Name }, imageName)},
	{key: "image.base", env: []string{"RALPH_IMAGE_BASE"}, set: into(func(c *Config) *string { return &c.Image.Base }, imageRef)},
	{key: "image.packages", list: true, set: into(func(c *Config) *[]string { return &c.Image.Packages }, listOf(aptPackage))},
	{key: "image.ca_certs", list: true, set: binding{write: setCACerts, show: shown(func(c *Config) *[]string { return &c.Image.CACerts })}},
	{
		key: "image.network", env: []string{"RALPH_BUILD_NETWORK"}, flag: "build-network", also: forBoxes | ForImage,
		usage: "the `network` of the image's build steps, such as host",
		set:   into(func(c *Config) *string { return &c.Image.Network }, word),
	},
	{
		env: []string{"REBUILD"}, flag: "rebuild", also: forBoxes | ForImage, usage: "build the image anew, without cached layers",
		set: into(func(c *Config) *bool { return &c.Rebuild }, boolean),
	},

	{
		key: "notify_url", env: []string{"RALPH_NOTIFY_URL"}, flag: "notify-url", also: forVerify, secret: true,
		usage: "post to this `webhook` when the run ends, needs a person or has long to wait",
		set:   into(func(c *Config) *string { return &c.Notify.URL }, webAddress),
	},
	{
		key: "notify_format", env: []string{"RALPH_NOTIFY_FORMAT"}, flag: "notify-format", also: forVerify, harmless: always,
		usage: "the webhook's `kind`: json, slack, discord or ntfy (default: by its host)",
		set:   into(func(c *Config) *string { return &c.Notify.Format }, oneOf("json", "slack", "discord", "ntfy")),
	},
	{
		key: "notify_cmd", env: []string{"RALPH_NOTIFY_CMD"}, flag: "notify-cmd", also: forVerify, secret: true, // it often holds a webhook's address
		usage: "run this shell `command` on the host at those times, with the JSON on stdin",
		set:   into(func(c *Config) *string { return &c.Notify.Command }, nonEmpty),
	},

	{key: "log_level", env: []string{"LOG_LEVEL"}, set: into(func(c *Config) *string { return &c.LogLevel }, logLevel)},
	{key: "show_progress_header", env: []string{"SHOW_PROGRESS_HEADER"}, set: into(func(c *Config) *bool { return &c.Header }, boolean), harmless: always},
	{flag: "junit", usage: "write a case for each feature and gate to this JUnit `file`", set: pathInto(func(c *Config) *string { return &c.JUnit })},
	{key: "log_file", env: []string{"LOG_FILE"}, set: pathInto(func(c *Config) *string { return &c.LogFile })},
	{flag: "verbose", of: "log_level", also: forBoxes | ForImage, usage: "also show debug lines", set: switchTo(func(c *Config) *string { return &c.LogLevel }, "debug")},
	{flag: "quiet", of: "log_level", also: forBoxes | ForImage, usage: "show only errors and the summary", set: switchTo(func(c *Config) *string { return &c.LogLevel }, "error")},
}
