package roster

import (
	"maps"
	"path"
	"slices"
)

// fates says how each old test was lost, if it was.
func fates(old, fresh side, m matching, changed []string) map[*entry]string {
	how := map[*entry]string{}
	gains := gainsOf(fresh.tests, m)
	hidden := hiddenFiles(old, fresh, changed)
	isKept := func(e *entry) bool { return how[e] == "" }
	for _, e := range slices.Backward(old.tests) { // subtests before their parents
		is, successor := m.is[e], fresh.files[e.File]
		switch {
		case e.off != "":
		case is != nil:
			how[e] = weakened(e, is, old.files[e.File], fresh.files[is.File])
		case e.checks == 0 && slices.ContainsFunc(e.subtests, isKept):
			// It only grouped its subtests, which live on.
		case gains.absorb(e):
		case hidden[e.File]:
			how[e] = uncollected
		case e.Name != "" || successor == nil:
			how[e] = removed
		case len(successor.tests) == 0:
			how[e] = emptied
		}
	}
	return how
}

func losses(old, fresh side, how map[*entry]string) []Loss {
	var lost []Loss
	named := map[Test]bool{}
	for _, e := range old.tests {
		if how[e] != "" {
			lost = append(lost, Loss{e.Test, how[e]})
			named[e.Test] = true
		}
	}
	off := turnedOff(old, fresh)
	for _, name := range slices.Sorted(maps.Keys(off)) {
		for _, t := range In(name, old.Read(name)) {
			if !named[t] {
				lost = append(lost, Loss{t, off[name]})
			}
		}
	}
	return lost
}

// weakened says how a test that is still there was lost, if it was.
func weakened(was, is *entry, from, to *file) string {
	if is.off != "" {
		return is.off
	}
	had := count(was.guards)
	for _, guard := range is.guards {
		had[guard]--
		if had[guard] >= 0 {
			continue
		}
		// A helper that moved here may have brought its skip along.
		cameWithHelper := guard == skipped && is.text == was.text && is.skips == 0 && tookIn(was, from, to)
		if !cameWithHelper {
			return guard
		}
	}
	if is.foreign || is.checks > 0 || len(is.subtests) > 0 {
		return ""
	}
	helpedBefore, calledBefore := reach(was, from)
	helped, called := reach(is, to)
	for name := range called {
		if !calledBefore[name] && is.hollow <= was.hollow {
			return "" // the assertions may be in there
		}
	}
	lostOwnChecks := was.checks > 0 && helped <= helpedBefore
	lostHelpersChecks := helpedBefore > 0 && helped == 0
	lostCalls := len(was.calls) > 0 && len(is.calls)+helped == 0
	if lostOwnChecks || lostHelpersChecks || lostCalls {
		return emptied
	}
	return ""
}

// tookIn reports whether a test's new file defines something that it called
// but its old file did not define.
func tookIn(was *entry, from, to *file) bool {
	return slices.ContainsFunc(to.definedAmong(was.words), func(name string) bool {
		return was.calls[name] && from.definitions[name] == nil
	})
}

// reach returns how many assertions a test's helpers make, and the functions
// from other files that it or they call.
func reach(e *entry, f *file) (checks int, calls set) {
	calls = maps.Clone(e.calls)
	for _, h := range e.helpers {
		checks += h.checks
		maps.Copy(calls, h.calls)
	}
	maps.DeleteFunc(calls, func(name string, _ bool) bool {
		_, defined := f.definitions[name]
		return defined
	})
	return checks, calls
}

// turnedOff returns the files whose tests were turned off from another file, and how.
func turnedOff(old, fresh side) map[string]string {
	off, silent := map[string]string{}, set{}
	for _, f := range old.files {
		for _, module := range f.modules {
			if old.Has(module) && fresh.Has(module) {
				off[module] = uncollected
			}
		}
	}
	for name, f := range fresh.files {
		for _, module := range f.modules {
			delete(off, module)
		}
		if f.silences {
			silent[path.Dir(name)] = true
		}
	}
	for name, f := range old.files {
		if f.silences {
			delete(silent, path.Dir(name))
		}
	}
	if len(silent) > 0 {
		for _, name := range old.Names {
			if silent[path.Dir(name)] && goCollects(name) && fresh.Has(name) {
				off[name] = silenced
			}
		}
	}
	return off
}
