package verdict

import (
	"maps"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/worktree"
	"github.com/ralph-box/ralph-box/loop/internal/verdict/code"
)

// The variants below mix the old files and the new ones. All keep the work's dependencies, so none needs an install.

// oldTestsOnNewCode is the work with the tests and the gates' definitions as they were. What the feature is allowed
// to change stays new.
func (c *comparison) oldTestsOnNewCode() worktree.Overlay {
	overlay, _ := c.workWithOldDefinitions()
	for _, name := range c.testFiles {
		if _, isDefinition := overlay.Write[name]; !isDefinition && !c.allows(name) {
			overlay.Copy = append(overlay.Copy, name)
		}
	}
	for _, file := range c.inlineTests() {
		if !c.allows(file.Name) {
			overlay.Write[file.Name] = withTestsOf(file.Name, file.After, file.Before)
		}
	}
	return overlay
}

// withRemovedCode adds to a variant of the work the declarations that the work has removed or renamed, so that the
// old tests build and only the code that remains can fail them.
func (c *comparison) withRemovedCode(variant worktree.Overlay) worktree.Overlay {
	variant.Write = maps.Clone(variant.Write)
	for _, file := range c.sources {
		if file.Before == "" {
			continue
		}
		content := file.Before
		if c.diff.After.Has(file.Name) {
			content = withTestsOf(file.Name, code.WithDeclarationsOf(file.Name, file.After, file.Before), file.Before)
		}
		variant.Write[file.Name] = content
	}
	return variant
}

// oldCode is the files that the agent was given, with the work's dependencies.
func (c *comparison) oldCode() worktree.Overlay {
	overlay := worktree.Overlay{Onto: c.before, From: c.work, Write: map[string]string{}}
	overlay.Copy = filter(c.diff.Changed, func(name string) bool {
		return path.Base(name) == ".gitignore" || slices.Contains(c.manifests, name)
	})
	return overlay
}

// newTestsOnOldCode is oldCode with the work's tests, and with what it takes to run them.
func (c *comparison) newTestsOnOldCode() worktree.Overlay {
	overlay := c.oldCode()
	overlay.Copy = append(overlay.Copy, c.testFiles...)
	for _, edit := range c.edits {
		overlay.Copy = append(overlay.Copy, edit.Path)
	}
	if slices.ContainsFunc(c.testGates(), c.isNew) {
		overlay.Copy = append(overlay.Copy, filter(c.diff.Changed, mayDefineGate)...)
	}
	for _, file := range c.inlineTests() {
		overlay.Write[file.Name] = withTestsOf(file.Name, file.Before, file.After)
	}
	return overlay
}

func mayDefineGate(name string) bool {
	return slices.Contains([]string{"package.json", "Makefile", "pyproject.toml", "go.mod"}, path.Base(name))
}

// withAddedCode adds to a variant of the old code the declarations that the work has added, so that the new tests
// build and only the old behaviour can fail them.
func (c *comparison) withAddedCode(variant worktree.Overlay) worktree.Overlay {
	variant.Write = maps.Clone(variant.Write)
	for _, file := range c.sources {
		switch {
		case !c.diff.Before.Has(file.Name):
			variant.Write[file.Name] = file.After
		case file.After != "":
			base, isWritten := variant.Write[file.Name]
			if !isWritten {
				base = file.Before
			}
			variant.Write[file.Name] = code.WithDeclarationsOf(file.Name, base, file.After)
		}
	}
	return variant
}

// inlineTests returns the source files that hold tests too, and whose tests the work has changed.
func (c *comparison) inlineTests() []code.File {
	return filter(c.sources, func(file code.File) bool {
		_, before := code.SplitTests(file.Name, file.Before)
		_, after := code.SplitTests(file.Name, file.After)
		return before != after && file.Before != "" && file.After != ""
	})
}

// withTestsOf returns one version of a source file with the inline tests of another.
func withTestsOf(name, content, other string) string {
	source, _ := code.SplitTests(name, content)
	_, tests := code.SplitTests(name, other)
	return source + tests
}
