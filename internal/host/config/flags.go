package config

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// A Command is one of those that take settings as flags.
type Command int

// The commands. Run has every flag.
const (
	ForRun Command = 1 << iota
	ForGates
	ForShell
	ForStatus
	ForImage
	ForCommit // beside ForGates
	forVerify

	ForVerify = ForGates | forVerify
	forBoxes  = ForGates | ForShell
)

// AddFlags defines a command's flags.
func AddFlags(flags *pflag.FlagSet, command Command) {
	if command == ForRun || command == ForGates {
		flags.StringArray("gate", nil, "a check that must exit 0, as `name=command`; may be repeated")
	}
	for _, s := range settings {
		if (s.also|ForRun)&command != 0 {
			s.addFlag(flags)
		}
	}
}

// isSetting tells a setting's flag from a command's own of the same name.
const isSetting = "setting"

func (s setting) addFlag(flags *pflag.FlagSet) {
	switch {
	case s.flag == "":
		return
	case s.list || s.each:
		flags.StringArray(s.flag, nil, s.usage)
	case strings.Contains(s.usage, "`"):
		flags.String(s.flag, "", s.usage)
	default:
		flags.Bool(s.flag, false, s.usage)
	}
	flags.Lookup(s.flag).Annotations = map[string][]string{isSetting: nil}
}

func (l *loader) applyFlags(flags *pflag.FlagSet) (first error) {
	for _, s := range settings {
		if !flags.Changed(s.flag) {
			continue
		}
		flag := flags.Lookup(s.flag)
		if _, ours := flag.Annotations[isSetting]; !ours {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if err := l.apply(s, value, "--"+s.flag); err != nil && first == nil {
				first = problem.Usage("--%s %q is not valid", s.flag, s.quotable(value)).WithFix("it must be %v", err)
			}
		}
	}
	if first != nil {
		return first
	}
	if flags.Changed("gate") {
		l.source = "--gate"
		for _, value := range flags.Lookup("gate").Value.(pflag.SliceValue).GetSlice() {
			name, command, _ := strings.Cut(value, "=")
			gate, err := newGate(name, command)
			if err != nil {
				return problem.Usage("--gate %q is not NAME=COMMAND", value).WithFix("write it like --gate test='go test ./...'")
			}
			l.setGate(gate)
		}
	}

	switch {
	case flags.Changed("agent-cmd") && l.Agent != link.AgentCustom && l.FallbackAgent != link.AgentCustom:
		return problem.Usage("--agent-cmd is for the custom agent, and --agent chose %s", l.Agent).WithFix("leave out one of the two")
	case flags.Changed("verbose") && flags.Changed("quiet"):
		return problem.Usage("--verbose and --quiet contradict each other").WithFix("leave out one of the two")
	case flags.Changed("repair") && flags.Changed("baseline") && !strings.EqualFold(flags.Lookup("baseline").Value.String(), BaselineRepair):
		return problem.Usage("--repair and --baseline contradict each other").WithFix("leave out one of the two")
	case flags.Changed("image") && flags.Changed("rebuild"):
		return problem.Usage("--image uses an image as it is, so there is nothing to --rebuild").WithFix("leave out one of the two")
	default:
		return nil
	}
}

// Choices returns the values of the flags that have few.
func Choices() map[string][]string {
	return map[string][]string{
		"agent": agents.Names(), "fallback-agent": agents.Names(),
		"engine":    {EngineDocker, EngineKubernetes, EngineNone},
		"workspace": {WorkspaceAuto, WorkspaceMount, WorkspaceCopy},
		"network":   {string(proxy.Registries), string(proxy.None), string(proxy.Open)},
		"baseline":  {BaselineStop, BaselineRepair, BaselineAllow},
		"clean-run": {CleanAuto, CleanAlways, CleanNever},
	}
}
