package roster

import (
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// OnOldCode says how to turn before into the old code with the new tests. take
// are the paths to copy from after, or to remove if it lacks them. spliced are
// the contents of files that hold both code and tests, as Rust's do.
func OnOldCode(before, after gate.Tree, changed []string) (take []string, spliced map[string]string) {
	changed = slices.Compact(slices.Sorted(slices.Values(changed)))
	var mixed []string
	taken := set{}
	for _, name := range changed {
		if toolchains.IsTestFile(name) {
			taken[name] = true
		} else if path.Ext(name) == ".rs" {
			mixed = append(mixed, name)
		}
	}
	for _, name := range mixed {
		for _, module := range read(name, contentOf(after, name)).modules {
			taken[module] = true
		}
	}
	spliced = map[string]string{}
	moved := Compare(before, after, mixed).Moved
	for _, name := range mixed {
		successor := name
		if to, ok := moved[name]; ok {
			successor = to
		}
		if taken[name] || !before.Has(name) || !after.Has(successor) {
			continue
		}
		old, fresh := before.Read(name), after.Read(successor)
		code := lexRust(old)
		// Splicing moves the tests to the end, so compare like with like.
		withNewTests := spliceRust(old, 0, len(old), code, fresh, lexRust(fresh))
		withOldTests := spliceRust(old, 0, len(old), code, old, code)
		if withNewTests != withOldTests {
			spliced[name] = withNewTests
		}
	}
	return slices.DeleteFunc(changed, func(name string) bool { return !taken[name] }), spliced
}
