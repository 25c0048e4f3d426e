package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const (
	claudeFile = ".claude/settings.yaml"
	// maxUntrustedAttempts is generous, since that file was written for another
	// tool, and the iteration's time limit holds all the same.
	maxUntrustedAttempts = 10
)

var verificationKeys = []string{"verification.max_iterations", "verification.required_for_completion"}

// applyVerification reads the verification block of the project's settings for
// Claude. The file has other uses, so keys that mean nothing here are no error.
func (l *loader) applyVerification() error {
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
	advisory := "" // the line that makes the gates so
	queue, err := root.children()
	for ; err == nil && len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		key := cmp.Or(spelled(e.key, verificationKeys), strings.ToLower(e.key))
		l.source = e.placeIn(claudeFile)
		name, isCommand := strings.CutPrefix(key, "verification.commands.")
		value, invalid := e.text(false)
		switch value = strings.TrimSpace(value); {
		case key == "verification" || key == "verification.commands":
			var children []entry
			children, err = e.children()
			queue = append(queue, children...)
			continue
		case !isCommand && !slices.Contains(verificationKeys, key):
			continue
		case invalid != nil, value == "":
		case isCommand:
			var s gate.Setting
			if s, invalid = newGate(name, value); invalid == nil {
				l.setGate(s)
			}
		case key == "verification.max_iterations":
			l.noteOrigin("fix_attempts", false)
			if l.FixAttempts, invalid = atLeast(0)(value); l.FixAttempts > maxUntrustedAttempts {
				l.Requests = append(l.Requests, fmt.Sprintf("%s in %s: %s", key, claudeFile, value))
			}
		default:
			var required bool
			required, invalid = boolean(value)
			if advisory = ""; !required {
				advisory = l.source
			}
		}
		if invalid != nil {
			return e.invalid(invalid)
		}
	}
	if advisory != "" {
		l.source = advisory
		l.makeAdvisory()
	}
	return err
}

// makeAdvisory covers the block's commands, and the detected gates that stand
// in for those it does not give.
func (l *loader) makeAdvisory() {
	for i := range l.Gates {
		l.Gates[i].Optional = true
	}
	for _, kind := range []gate.Kind{gate.Lint, gate.Types, gate.Test} {
		l.setGate(gate.Setting{Gate: gate.Gate{Name: string(kind), Optional: true}})
	}
}
