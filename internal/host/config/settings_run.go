package config

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

func (l *loader) agentSettings() []setting {
	return []setting{
		{
			key: "agent_cmd", env: []string{"AI_AGENT_CUSTOM_CMD"}, flag: "agent-cmd", commands: ForGates,
			usage:    "run this shell `command` as the agent, with the prompt on stdin",
			value:    binding{write: l.setAgentCmd, show: show(&l.AgentCmd)},
			harmless: always,
		},
		{
			key: "agent", env: []string{"AI_AGENT_MODE"}, flag: "agent", commands: forBoxes | ForImage,
			usage:    "the agent's `name`: " + agentChoices(),
			value:    into(&l.Agent, agentName),
			harmless: l.addsNoDirectAgent,
		},
		{
			key: "model", env: []string{"RALPH_MODEL"}, flag: "model", commands: ForGates,
			usage:    "the `model` for the agent to use",
			value:    into(&l.Model, word),
			harmless: always,
		},
		{
			key: "agent_args", flag: "agent-arg", repeatable: true, commands: ForGates,
			usage:    "pass this `argument` to the agent; may be repeated",
			value:    addTo(&l.AgentArgs, single(nonEmpty)),
			harmless: always,
		},
		{
			key: "fallback_agent", env: []string{"RALPH_FALLBACK_AGENT"}, flag: "fallback-agent",
			commands: forBoxes | ForImage,
			usage:    "the `name` of the agent that works while the first is limited or down",
			value:    into(&l.FallbackAgent, agentName),
			harmless: l.addsNoDirectAgent,
		},
		{
			key: "escalate_model", flag: "escalate-model",
			usage:    "the `model` that takes a feature over after its first rollback",
			value:    into(&l.EscalateModel, word),
			harmless: always,
		},
		{
			key: "fallback_model", flag: "fallback-model", commands: ForGates,
			usage:    "the fallback agent's `model`",
			value:    into(&l.FallbackModel, word),
			harmless: always,
		},
	}
}

// setAgentCmd also chooses the custom agent.
func (l *loader) setAgentCmd(value string) error {
	l.Agent = link.AgentCustom
	l.AgentCmd = value
	l.setOrigin("agent")
	return nil
}

// addsNoDirectAgent is true unless a change brings in an agent whose real key the box can read.
func (c *Config) addsNoDirectAgent(old *Config) bool {
	for _, name := range []string{c.Agent, c.FallbackAgent} {
		if agents.Named(name).Direct != nil && name != old.Agent && name != old.FallbackAgent {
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

func (l *loader) planSettings() []setting {
	return []setting{
		{
			key: "plan", env: []string{"PRD_FILE"}, flag: "plan", commands: forBoxes | ForStatus,
			usage:    "the plan `file` (default: .ralph/prd.json, or another in the usual places)",
			value:    l.pathInto(&l.Plan),
			harmless: isInProject(&l.Plan),
		},
		{
			key: "plan_unit", env: []string{"RALPH_PLAN_UNIT"}, flag: "plan-unit", commands: forBoxes | ForStatus,
			usage:    "the `unit` that is one feature in a Markdown plan: auto, headings or boxes",
			value:    into(&l.PlanUnit, oneOf(plan.UnitAuto, plan.UnitHeadings, plan.UnitBoxes)),
			harmless: always,
		},
		{
			key: "progress", env: []string{"PROGRESS_FILE"},
			value:    l.pathInto(&l.Progress),
			harmless: isInProject(&l.Progress),
		},
		{
			key: "prompt_file", env: []string{"AGENT_PROMPT_FILE"},
			value:    l.pathInto(&l.PromptFile),
			harmless: isInProject(&l.PromptFile),
		},
		{
			key: "plan_storage", env: []string{"PRD_STORAGE"},
			value:    into(&l.Storage, oneOf(StorageFile, StorageSanity)),
			harmless: func(old *Config) bool { return l.Storage == old.Storage || l.Storage == StorageFile },
		},
		{key: "sanity_project", env: []string{"SANITY_PROJECT_ID"}, value: into(&l.Sanity.Project, word)},
		{key: "sanity_dataset", env: []string{"SANITY_DATASET"}, value: into(&l.Sanity.Dataset, word)},
		{key: "sanity_document", env: []string{"SANITY_DOCUMENT_ID"}, value: into(&l.Sanity.Document, word)},
		{
			env: []string{"SANITY_TOKEN"}, secret: true,
			usage: "a token that may write; it stays on the host",
			value: into(&l.Sanity.Token, word),
		},
		{
			env: []string{"SANITY_API_URL"}, secret: true,
			usage: "a proxy in front of Sanity's API",
			value: into(&l.Sanity.URL, webAddress),
		},
	}
}

func (l *loader) limitSettings() []setting {
	return []setting{
		{
			env: []string{"RUN_MODE"}, aliasOf: "--once",
			usage: "set it to once for --once; the default is continuous",
			value: into(&l.Once, isOnce),
		},
		{
			flag:  "once",
			usage: "run one iteration, and exit 0 only if it is accepted",
			value: into(&l.Once, boolean),
		},
		{
			key: "max_iterations", env: []string{"MAX_ITERATIONS", "RALPH_MAX_ITERATIONS"}, flag: "max-iterations",
			usage:    "stop after this `number` of iterations (default 50)",
			value:    into(&l.MaxIterations, atLeast(1)),
			harmless: func(old *Config) bool { return l.MaxIterations <= old.MaxIterations },
		},
		{
			key: "max_cost", env: []string{"RALPH_MAX_COST"}, flag: "max-cost", commands: ForGates,
			usage:    "stop when the model's replies have cost this many US `dollars`",
			value:    into(&l.MaxCost, dollars),
			harmless: func(old *Config) bool { return tightens(old.MaxCost, l.MaxCost) },
		},
		{
			key: "max_tokens", env: []string{"RALPH_MAX_TOKENS"}, flag: "max-tokens", commands: ForGates,
			usage:    "stop after this `number` of tokens, such as 500k or 20m",
			value:    into(&l.MaxTokens, tokenCount),
			harmless: func(old *Config) bool { return tightens(old.MaxTokens, l.MaxTokens) },
		},
		{
			key: "max_time", env: []string{"RALPH_MAX_TIME"}, flag: "max-time",
			usage:    "stop after this `time`, waits included",
			value:    into(&l.MaxTime, timeLimit),
			harmless: func(old *Config) bool { return tightens(old.MaxTime, l.MaxTime) },
		},
		{
			key: "max_wait", flag: "max-wait", commands: ForGates,
			usage:    "stop if a usage limit or an outage lasts longer than this `time` (default 6h)",
			value:    into(&l.MaxWait, duration),
			harmless: func(old *Config) bool { return l.MaxWait <= old.MaxWait },
		},
		{
			key:      "stuck_after",
			value:    into(&l.StuckAfter, featureCount),
			harmless: func(old *Config) bool { return tightens(old.StuckAfter, l.StuckAfter) },
		},
		{
			key: "idle_timeout", flag: "idle-timeout", commands: ForGates,
			usage:    "end an agent that is silent for this `time` (default 10m)",
			value:    into(&l.IdleTimeout, timeLimit),
			harmless: func(old *Config) bool { return l.IdleTimeout <= old.IdleTimeout },
		},
		{
			key:      "fix_attempts",
			value:    into(&l.FixAttempts, atLeast(0)),
			harmless: func(old *Config) bool { return l.FixAttempts <= old.FixAttempts },
		},
		{
			key: "iteration_timeout", flag: "iteration-timeout",
			usage:    "end an iteration after this `time` (default 2h)",
			value:    into(&l.IterationTimeout, timeLimit),
			harmless: func(old *Config) bool { return l.IterationTimeout <= old.IterationTimeout },
		},
		{
			key: "gate_timeout", flag: "gate-timeout", commands: ForGates,
			usage:    "fail a gate after this `time` (default 30m)",
			value:    into(&l.GateTimeout, timeLimit),
			harmless: func(old *Config) bool { return l.GateTimeout <= old.GateTimeout },
		},
	}
}

func (l *loader) contextSettings() []setting {
	return []setting{
		{
			key: "context_levels", commaList: true,
			value:    into(&l.ContextLevels, contextLevels),
			harmless: always,
		},
		{key: "context_window", value: into(&l.ContextWindow, tokenCount), harmless: always},
		{
			key:      "max_checkpoints",
			value:    into(&l.MaxCheckpoints, atLeast(0)),
			harmless: func(old *Config) bool { return l.MaxCheckpoints <= old.MaxCheckpoints },
		},
		{
			key:      "memory_budget",
			value:    into(&l.MemoryBudget, atLeast(0)),
			harmless: func(old *Config) bool { return l.MemoryBudget <= old.MemoryBudget },
		},
		{
			key: "stop_hook", env: []string{"ANVIL_REQUIRE_VERIFICATION"},
			value:    into(&l.StopHook, boolean),
			harmless: always,
		},
		{
			env:   []string{"ANVIL_FORCE_EXIT"},
			usage: "if true, lets the agent stop while gates fail",
			value: into(&l.ForceExit, boolean),
		},
		{
			env: []string{"LINEAR_API_KEY"}, secret: true,
			usage: "the key for handoffs to Linear; it stays on the host",
			value: into(&l.Linear.Key, word),
		},
		{
			env: []string{"LINEAR_API_URL"}, secret: true,
			usage: "a proxy in front of Linear's API",
			value: into(&l.Linear.URL, webAddress),
		},
	}
}

func (l *loader) iterationSettings() []setting {
	return []setting{
		{key: "init_wait", value: into(&l.InitWait, duration), harmless: always},
		{
			key: "sleep_between_iterations", env: []string{"SLEEP_BETWEEN_ITERATIONS"},
			value: into(&l.Sleep, duration),
		},
		{
			env:   []string{"ROLLBACK_ON_FAILURE"},
			usage: "if false, leaves failed work in the tree, and stops",
			value: into(&l.Rollback, boolean),
		},
		{
			env:   []string{"VERIFY_BEFORE_COMPLETE"},
			usage: "if false, skips the gates and the review, and says so",
			value: into(&l.RunGates, boolean),
		},
		{key: "install", value: into(&l.Install, installCommand), harmless: always},
		{
			key: "serial", flag: "serial", commands: ForGates,
			usage:    "run the gates one at a time",
			value:    into(&l.Serial, boolean),
			harmless: always,
		},
		{
			key: "baseline", flag: "baseline", commands: forDrop,
			usage: "the `choice` if gates fail at the start: stop (default), repair, or allow work that " +
				"adds no failure",
			value:    into(&l.Baseline, oneOf(BaselineStop, BaselineRepair, BaselineAllow)),
			harmless: always,
		},
		{
			flag: "repair", aliasOf: "baseline",
			usage: "if gates fail at the start, make fixing them the first iteration",
			value: switchTo(&l.Baseline, BaselineRepair),
		},
		{
			key: "clean_run", flag: "clean-run", commands: forDrop,
			usage:    "`when` to check the last commit in a clean box: auto (default), always or never",
			value:    into(&l.CleanRun, oneOf(CleanAuto, CleanAlways, CleanNever)),
			harmless: always,
		},
		{
			key: "test_output", env: []string{"TEST_OUTPUT_MODE"},
			value:    into(&l.TestOutput, oneOf(link.OutputFailures, link.OutputSummary, link.OutputFull)),
			harmless: always,
		},
		{
			key: "autofix", env: []string{"AUTOFIX_PRETTIER"},
			value:    into(&l.AutoFix, boolean),
			harmless: always,
		},
		{
			key: "require_tests", env: []string{"TEST_REQUIRED_FOR_FEATURES"},
			value:    into(&l.RequireTests, boolean),
			harmless: always,
		},
	}
}

func (l *loader) branchSettings() []setting {
	return []setting{
		{
			flag: "branch-name", commands: ForCommit | forDrop,
			usage: "commit to this `branch`, which is created if need be",
			value: into(&l.BranchName, nonEmpty),
		},
		{
			key: "protected_branches", env: []string{"PROTECTED_BRANCHES"}, commaList: true,
			value: into(&l.Protected, listOf(word)),
		},
		{key: "auto_create_branch", env: []string{"AUTO_CREATE_BRANCH"}, value: into(&l.AutoBranch, boolean)},
		{
			env: []string{"ALLOW_GIT_PUSH"}, flag: "push",
			usage: "push the run's branch when it ends",
			value: into(&l.Push, boolean),
		},
		{
			flag:  "pr",
			usage: "push, open a pull request or continue the open one, and answer its reviews, checks and conflicts",
			value: into(&l.PR, boolean),
		},
		{
			flag:  "base",
			usage: "the `branch` that --pr and --issues start from and merge into (default the repository's own)",
			value: into(&l.Base, nonEmpty),
		},
		{
			flag:  "issues",
			usage: "build the open issues with this `label` on GitHub or GitLab, each as a request of its own",
			value: into(&l.Issues, nonEmpty),
		},
		{
			flag:  "watch",
			usage: "with --issues or --pr, look at the forge again after each `interval`, until a limit is reached",
			value: into(&l.Watch, timeLimit),
		},
	}
}

func (l *loader) outputSettings() []setting {
	return []setting{
		{
			key: "notify_url", env: []string{"RALPH_NOTIFY_URL"}, flag: "notify-url", secret: true,
			commands: forVerify,
			usage:    "post to this `webhook` when the run ends, needs a person or has long to wait",
			value:    into(&l.Notify.URL, webAddress),
		},
		{
			key: "notify_format", env: []string{"RALPH_NOTIFY_FORMAT"}, flag: "notify-format", commands: forVerify,
			usage:    "the webhook's `kind`: json, slack, discord or ntfy (default: by its host)",
			value:    into(&l.Notify.Format, oneOf("json", "slack", "discord", "ntfy")),
			harmless: always,
		},
		{
			// The command is secret because it often holds a webhook's address.
			key: "notify_cmd", env: []string{"RALPH_NOTIFY_CMD"}, flag: "notify-cmd", secret: true,
			commands: forVerify,
			usage:    "run this shell `command` on the host at those times, with the JSON on stdin",
			value:    into(&l.Notify.Command, nonEmpty),
		},
		{key: "log_level", env: []string{"LOG_LEVEL"}, value: into(&l.LogLevel, logLevel)},
		{
			key: "show_progress_header", env: []string{"SHOW_PROGRESS_HEADER"},
			value:    into(&l.Header, boolean),
			harmless: always,
		},
		{
			flag:  "junit",
			usage: "write a case for each feature and gate to this JUnit `file`",
			value: l.pathInto(&l.JUnit),
		},
		{key: "log_file", env: []string{"LOG_FILE"}, value: l.pathInto(&l.LogFile)},
		{
			flag: "verbose", aliasOf: "log_level", commands: forBoxes | ForImage,
			usage: "also show debug lines",
			value: switchTo(&l.LogLevel, "debug"),
		},
		{
			flag: "quiet", aliasOf: "log_level", commands: forBoxes | ForImage,
			usage: "show only errors and the summary",
			value: switchTo(&l.LogLevel, "error"),
		},
	}
}
