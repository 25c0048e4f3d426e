package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// proposalKeys are the settings that an agent may propose.
var proposalKeys = []string{"image.packages", "image.versions", "install", "setup", "env", "services", "gates"}

// CheckProposal refuses settings that are not valid, or that are not an agent's to choose.
func CheckProposal(content []byte) error {
	root, err := parse(content)
	if err != nil {
		return err
	}
	found, err := flatten(root)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return problem.Usage("there is no setting")
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		if !slices.Contains(proposalKeys, key) {
			return problem.Usage("%s is for the user to set", key).
				WithFix("use only %s", strings.Join(proposalKeys, ", "))
		}
	}
	l := newLoader("/")
	if err := l.applyContent(folder.File{Data: content}, true); err != nil {
		return err
	}
	if len(l.FromHost) > 0 {
		return problem.Usage("the variable %s has no value", l.FromHost[0]).WithFix("give it one, or leave it out")
	}
	weakensTests := func(s gate.Setting) bool { return s.Kind() == gate.Test && (s.Off || s.Optional) }
	if slices.ContainsFunc(l.Gates, weakensTests) {
		return problem.Usage("a test gate is off or optional").WithFix("give it a command that passes")
	}
	return nil
}
