package config

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A Command is a set of the commands that take settings as flags.
type Command int

// The commands. Run has every flag.
const (
	ForRun Command = 1 << iota
	ForGates
	ForShell
	ForStatus
	ForImage
	ForCommit // only what commit has besides the flags of ForGates
	forVerify
	forDrop

	ForVerify = ForGates | forVerify
	ForDrop   = ForGates | forDrop
	forBoxes  = ForGates | ForShell
)

// AddFlags defines a command's flags.
func AddFlags(flags *pflag.FlagSet, command Command) {
	if command == ForRun || command == ForGates || command == ForDrop {
		flags.StringArray("gate", nil, "a check that must exit 0, as `name=command`; may be repeated")
	}
	for _, s := range settings {
		if (s.commands|ForRun)&command != 0 {
			s.addFlag(flags)
		}
	}
}

// isSetting is the annotation that tells a setting's flag from a command's own flag of the same name.
const isSetting = "setting"

func (s setting) addFlag(flags *pflag.FlagSet) {
	switch {
	case s.flag == "":
		return
	case s.commaList || s.repeatable:
		flags.StringArray(s.flag, nil, s.usage)
	case strings.Contains(s.usage, "`"):
		flags.String(s.flag, "", s.usage)
	default:
		flags.Bool(s.flag, false, s.usage)
	}
	flags.Lookup(s.flag).Annotations = map[string][]string{isSetting: nil}
}

func (l *loader) applyFlags(flags *pflag.FlagSet) error {
	if err := l.applySettingFlags(flags); err != nil {
		return err
	}
	if err := l.applyGateFlags(flags); err != nil {
		return err
	}
	return l.checkFlagsAgree(flags)
}

// applySettingFlags applies every valid flag, and reports the first that is not.
func (l *loader) applySettingFlags(flags *pflag.FlagSet) error {
	var first error
	for _, s := range l.bindSettings() {
		if !flags.Changed(s.flag) {
			continue
		}
		flag := flags.Lookup(s.flag)
		if _, ours := flag.Annotations[isSetting]; !ours {
			continue
		}
		for _, value := range valuesOf(flag) {
			if err := l.apply(s, value, "--"+s.flag); err != nil && first == nil {
				first = problem.Usage("--%s %q is not valid", s.flag, s.quotable(value)).WithFix("it must be %v", err)
			}
		}
	}
	return first
}

func valuesOf(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

func (l *loader) applyGateFlags(flags *pflag.FlagSet) error {
	if !flags.Changed("gate") {
		return nil
	}
	l.source = "--gate"
	for _, value := range valuesOf(flags.Lookup("gate")) {
		name, command, _ := strings.Cut(value, "=")
		gate, err := newGate(name, command)
		if err != nil {
			return problem.Usage("--gate %q is not NAME=COMMAND", value).
				WithFix("write it like --gate test='go test ./...'")
		}
		l.setGate(gate)
	}
	return nil
}

// checkFlagsAgree refuses flags that contradict each other.
func (l *loader) checkFlagsAgree(flags *pflag.FlagSet) error {
	const fix = "leave out one of the two"
	hasOtherBaseline := flags.Changed("baseline") &&
		!strings.EqualFold(flags.Lookup("baseline").Value.String(), BaselineRepair)
	hasCustomAgent := slices.Contains([]string{l.Agent, l.FallbackAgent, l.Review.Agent}, link.AgentCustom)
	switch {
	case flags.Changed("agent-cmd") && !hasCustomAgent:
		return problem.Usage("--agent-cmd is for the custom agent, and --agent chose %s", l.Agent).WithFix(fix)
	case flags.Changed("verbose") && flags.Changed("quiet"):
		return problem.Usage("--verbose and --quiet contradict each other").WithFix(fix)
	case flags.Changed("repair") && hasOtherBaseline:
		return problem.Usage("--repair and --baseline contradict each other").WithFix(fix)
	case flags.Changed("image") && flags.Changed("rebuild"):
		return problem.Usage("--image uses an image as it is, so there is nothing to --rebuild").WithFix(fix)
	default:
		return nil
	}
}

// Choices returns the values of each flag that has only a few, for shell completion.
func Choices() map[string][]string {
	return map[string][]string{
		"agent":          agents.Names(),
		"fallback-agent": agents.Names(),
		"review":         {ReviewOn, ReviewOff},
		"review-agent":   agents.Names(),
		"engine":         {EngineDocker, EngineKubernetes, EngineNone},
		"workspace":      {WorkspaceAuto, WorkspaceMount, WorkspaceCopy},
		"network":        {string(proxy.Registries), string(proxy.None), string(proxy.Open)},
		"baseline":       {BaselineStop, BaselineRepair, BaselineAllow},
		"clean-run":      {CleanAuto, CleanAlways, CleanNever},
	}
}
