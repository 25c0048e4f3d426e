package config

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const (
	claudeFile = ".claude/settings.yaml"
	// maxUntrustedAttempts is how many fix attempts that file may ask for without trust. It is generous, since the
	// file was written for another tool and the iteration's time limit holds all the same.
	maxUntrustedAttempts = 10
)

// The keys of that file that count.
const (
	attemptsKey = "verification.max_iterations"
	requiredKey = "verification.required_for_completion"
	commandsKey = "verification.commands"
)

// applyClaudeSettings reads the "verification" block of the project's .claude/settings.yaml. The file has other uses,
// so keys that mean nothing here are no error.
func (l *loader) applyClaudeSettings() error {
	if _, err := os.Stat(l.project.Path(claudeFile)); err != nil {
		return nil
	}
	file, err := hostfiles.Read(l.project, claudeFile)
	if err != nil {
		return hostfiles.Unreadable(claudeFile, err)
	}
	content, _ := text.Decode(file.Data)
	if !strings.Contains(strings.ToLower(content), "verification") {
		return nil
	}
	root, err := parse(file.Data)
	if err == nil {
		err = l.applyVerificationBlock(root)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", claudeFile, err)
	}
	return nil
}

func (l *loader) applyVerificationBlock(root entry) error {
	queue, err := root.children()
	if err != nil {
		return err
	}
	advisoryAt := "" // the line that says that the gates are not required
	for ; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		key := cmp.Or(spellingOf(e.key, []string{attemptsKey, requiredKey}), strings.ToLower(e.key))
		if key == "verification" || key == commandsKey {
			children, err := e.children()
			if err != nil {
				return err
			}
			queue = append(queue, children...)
			continue
		}
		name, isCommand := strings.CutPrefix(key, commandsKey+".")
		if !isCommand && key != attemptsKey && key != requiredKey {
			continue
		}

		l.source = e.placeIn(claudeFile)
		value, err := scalar(e.value)
		value = strings.TrimSpace(value)
		switch {
		case err != nil, value == "":
		case isCommand:
			err = l.setClaudeGate(name, value)
		case key == attemptsKey:
			err = l.setClaudeAttempts(value)
		default:
			var required bool
			required, err = boolean(value)
			advisoryAt = l.source
			if required {
				advisoryAt = ""
			}
		}
		if err != nil {
			return e.invalid(err)
		}
	}
	if advisoryAt != "" {
		l.source = advisoryAt
		l.makeAdvisory()
	}
	return nil
}

func (l *loader) setClaudeGate(name, command string) error {
	s, err := newGate(name, command)
	if err != nil {
		return err
	}
	l.setGate(s)
	return nil
}

func (l *loader) setClaudeAttempts(value string) error {
	attempts, err := atLeast(0)(value)
	if err != nil {
		return err
	}
	l.FixAttempts = attempts
	l.setOrigin("fix_attempts")
	if attempts > maxUntrustedAttempts {
		l.requestTrust("%s in %s: %s", attemptsKey, claudeFile, value)
	}
	return nil
}

// makeAdvisory makes optional the block's commands, and the detected gates that stand in for those it does not give.
func (l *loader) makeAdvisory() {
	for i := range l.Gates {
		l.Gates[i].Optional = true
	}
	for _, kind := range []gate.Kind{gate.Lint, gate.Types, gate.Test} {
		l.setGate(gate.Setting{Gate: gate.Gate{Name: string(kind), Optional: true}})
	}
}
