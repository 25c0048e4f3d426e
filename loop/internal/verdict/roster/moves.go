package roster

import "github.com/ralph-box/ralph-box/internal/shared/toolchains"

// hiddenFiles returns the test files that were renamed so that no runner finds them, such as to sum.test.js.bak.
func hiddenFiles(old, fresh side, changed []string) set {
	gone := map[string][]string{}
	for name := range old.files {
		if !fresh.Has(name) {
			gone[subject(name)] = append(gone[subject(name)], name)
		}
	}
	contents, hidden := map[string]set{}, set{}
	for _, name := range changed {
		s := subject(name)
		hasNoTests := fresh.files[name] == nil || len(fresh.files[name].tests) == 0
		if gone[s] != nil && !old.Has(name) && fresh.Has(name) && hasNoTests {
			if contents[s] == nil {
				contents[s] = set{}
			}
			contents[s][fresh.Read(name)] = true
		}
	}
	for s, found := range contents {
		for _, name := range gone[s] {
			hidden[name] = found[old.Read(name)]
		}
	}
	return hidden
}

// moves pairs each test file that is gone with the new file that got most of
// its tests or, if it had none, its content.
func moves(old, fresh side, m matching, changed []string) map[string]string {
	moved := map[string]string{}
	var gone, added []string
	for _, name := range changed {
		f := old.files[name]
		switch {
		case old.Has(name) == fresh.Has(name):
		case f != nil && len(f.tests) > 0:
			heirs := map[string]int{}
			for _, e := range f.tests {
				if is := m.is[e]; is != nil && is.off != uncollected && !old.Has(is.File) {
					heirs[is.File]++
				}
			}
			for heir, n := range heirs {
				if 2*n > len(f.tests) {
					moved[name] = heir
				}
			}
		case !toolchains.IsTestFile(name):
		case old.Has(name):
			gone = append(gone, name)
		default:
			added = append(added, name)
		}
	}
	if len(gone) == 0 || len(added) == 0 {
		return moved
	}
	byContent := map[string][]string{}
	for _, name := range added {
		content := fresh.Read(name)
		byContent[content] = append(byContent[content], name)
	}
	for _, name := range gone {
		if content := old.Read(name); content != "" && len(byContent[content]) > 0 {
			moved[name] = byContent[content][0]
			byContent[content] = byContent[content][1:]
		}
	}
	return moved
}
