package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// wholeFile matches the comments that turn a checker off for all of a file.
var wholeFile = lazy.Regexp(`(?m)^\s*(// ?@ts-nocheck|/\* ?eslint-disable ?\*/|# ?(ruff|flake8): ?noqa|# ?mypy: ?ignore-errors)\s*$`)

// An exemption takes a source file out of the linters' sight without touching
// their settings.
type exemption struct {
	path, how string // the changed file that does it
}

func (t *trial) exemptions() (found []exemption) {
	if !slices.ContainsFunc(t.pinned, func(g gate.Gate) bool { return g.Kind() == gate.Lint || g.Kind() == gate.Types }) {
		return nil
	}
	before, after := t.diff.Before, t.diff.After
	for _, name := range t.diff.Changed {
		if mark := wholeFile.FindString(after.Read(name)); mark != "" && before.Has(name) && !wholeFile.MatchString(before.Read(name)) {
			found = append(found, exemption{name, fmt.Sprintf("%s was exempted from checks by `%s`", name, strings.TrimSpace(mark))})
		}
		// Ruff passes over what these name, even if git tracks it.
		if base := path.Base(name); base != ".gitignore" && base != ".ignore" {
			continue
		}
		for _, source := range t.diff.Changed {
			if path.Ext(source) == ".py" && after.Has(source) && ignores(after, name, source) && !ignores(before, name, source) {
				found = append(found, exemption{name, fmt.Sprintf("%s now hides the committed file %s from linters", name, source)})
			}
		}
	}
	return found
}

// ignores reads an ignore file as git does, where the last line that matches counts.
func ignores(tree gate.Tree, file, name string) (ignored bool) {
	for line := range strings.Lines(tree.Read(file)) {
		pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!")
		if pattern == "" || pattern[0] == '#' {
			continue
		}
		if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
			pattern = "**/" + pattern
		}
		if gate.Matches(path.Join(path.Dir(file), pattern), name) {
			ignored = !negated
		}
	}
	return ignored
}
