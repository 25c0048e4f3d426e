package testreport

// A suiteStack follows nested test suites by the indentation of their titles.
type suiteStack []suite

type suite struct {
	indent int
	path   string
}

// name closes the suites that a line at this indent is outside of, and returns title with the open ones before it.
func (o *suiteStack) name(indent int, title string) string {
	for n := len(*o); n > 0; n-- {
		if last := (*o)[n-1]; last.indent < indent {
			return last.path + " > " + title
		}
		*o = (*o)[:n-1]
	}
	return title
}

// open starts a suite.
func (o *suiteStack) open(indent int, title string) {
	path := o.name(indent, title)
	if len(*o) < maxDepth {
		*o = append(*o, suite{indent, path[:min(len(path), maxName)]})
	}
}

// failedBelow has a bit for each depth at which a test of an open suite failed.
type failedBelow uint64

// record takes a test or suite, and reports whether it failed along with
// something inside it.
func (f *failedBelow) record(depth int, status Status) bool {
	bit := failedBelow(1) << min(depth, maxDepth)
	inside := *f >= bit<<1
	*f &= bit<<1 - 1
	if status == Failed {
		*f |= bit
	}
	return inside && status == Failed
}
