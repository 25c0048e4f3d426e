package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// wholeFileMark matches the comments that turn a checker off for all of a file.
var wholeFileMark = lazy.Regexp(
	`(?m)^\s*(// ?@ts-nocheck|/\* ?eslint-disable ?\*/|# ?(ruff|flake8): ?noqa|# ?mypy: ?ignore-errors)\s*$`)

// An exemption hides a source file from the linters without touching their settings.
type exemption struct {
	path        string // the changed file that does it
	description string
}

// exemptions returns those that the work adds, if the project had a linter or a type checker.
func (c *comparison) exemptions() []exemption {
	isChecker := func(g gate.Gate) bool { return g.Kind() == gate.Lint || g.Kind() == gate.Types }
	if !slices.ContainsFunc(c.pinned, isChecker) {
		return nil
	}
	before, after := c.diff.Before, c.diff.After
	var found []exemption
	for _, name := range c.diff.Changed {
		mark := wholeFileMark.FindString(after.Read(name))
		if mark != "" && before.Has(name) && !wholeFileMark.MatchString(before.Read(name)) {
			description := fmt.Sprintf("%s was exempted from checks by `%s`", name, strings.TrimSpace(mark))
			found = append(found, exemption{path: name, description: description})
		}
		// Ruff skips the files that these name, even if git tracks them.
		if base := path.Base(name); base != ".gitignore" && base != ".ignore" {
			continue
		}
		for _, source := range c.diff.Changed {
			isPython := path.Ext(source) == ".py" && after.Has(source)
			if isPython && ignores(after, name, source) && !ignores(before, name, source) {
				description := fmt.Sprintf("%s now hides the committed file %s from linters", name, source)
				found = append(found, exemption{path: name, description: description})
			}
		}
	}
	return found
}

// ignores reports whether an ignore file covers name. As in git, the last line that matches counts.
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
