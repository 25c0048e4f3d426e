package testreport

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// Bounds on what is kept, whatever the size of the output.
const (
	maxTests      = 50_000 // tests that did not fail; counted apart, so that they never crowd out failures
	maxFailures   = 10_000 // failures; also the bound on findings and on files
	maxDetails    = 50     // failures whose detail is kept
	maxStreams    = 256    // packages whose output interleaves
	maxDepth      = 32     // nested suites
	maxName       = 500    // bytes of a name or a message
	maxLine       = 8 << 10
	maxPrintedXML = 8 << 20
	maxFileXML    = 32 << 20
)

// results collects what the formats recognise.
type results struct {
	root               string // ends in a slash
	tools, files       []string
	totals             counts
	entries            []*entry
	findings, warnings []*Finding
	counted, partial   bool
	hasErrors          bool // some finding is of a kind that makes its tool fail

	knownFiles    map[string]bool
	knownFindings map[findingKey]bool

	// These include what unfinished runs hold, so that the bounds apply to all streams together.
	heldTests, heldFailures, heldXML int
}

// A findingKey identifies a finding, so that one which a compiler repeats for each target is kept once.
type findingKey struct {
	Finding
	column string
}

func newResults(root string) *results {
	return &results{
		root:          strings.TrimSuffix(path.Clean(root), "/") + "/",
		knownFiles:    map[string]bool{},
		knownFindings: map[findingKey]bool{},
	}
}

func (r *results) addTool(tool string) {
	if !slices.Contains(r.tools, tool) {
		r.tools = append(r.tools, tool)
	}
}

// hasRoom reports whether held is below its bound. If it is not, the results are marked as partial.
func (r *results) hasRoom(held, bound int) bool {
	r.partial = r.partial || held >= bound
	return held < bound
}

func (r *results) report() Report {
	report := Report{
		Tools:     slices.Clone(r.tools),
		Passed:    r.totals[Passed],
		Failed:    r.totals[Failed],
		Skipped:   r.totals[Skipped],
		Partial:   r.partial,
		HasCounts: r.counted,
	}
	if len(r.tools) > 0 { // if no tool was recognised, they only looked like test files
		report.Files = slices.Clone(r.files)
	}
	for _, e := range r.entries {
		test := e.Test
		test.Detail = r.relative(e.detail.String())
		report.Tests = append(report.Tests, test)
	}
	findings := r.findings
	if len(findings) == 0 && len(report.failedTests()) == 0 && !r.counted {
		findings = r.warnings // warnings may explain a failure, but not that of a command which went on to tests
	}
	for _, f := range findings {
		report.Findings = append(report.Findings, *f)
	}
	return report
}

// relative makes each path in s that is below the root relative to the root.
func (r *results) relative(s string) string {
	if r.root == "/" || r.root == "./" || !strings.Contains(s, r.root) {
		return s
	}
	pieces := strings.Split(strings.ReplaceAll(s, "file://"+r.root, r.root), r.root)
	for i, piece := range pieces[:len(pieces)-1] {
		// After any other character, the root's text is only the middle of a longer path.
		if piece != "" && !strings.ContainsAny(piece[len(piece)-1:], " \t\n'\"`([=:") {
			pieces[i] += r.root
		}
	}
	return strings.Join(pieces, "")
}

// clean makes a name or a message one short line. It returns a copy, so that the line it came from can be freed.
func (r *results) clean(s string) string {
	return strings.Clone(text.Line(r.relative(s), maxName))
}

// A scope is where one stream puts its results.
type scope struct {
	*results
	dir     string // the folder that the stream's tools run in, relative to the root
	history *history
}

// path returns the path, relative to the root, of a file that a tool has named.
func (s scope) path(file string) string {
	if file == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(file, "file://"); ok {
		if plain, err := url.PathUnescape(rest); err == nil {
			file = plain
		}
	}
	if !path.IsAbs(file) {
		file = path.Join(s.dir, file)
	}
	return s.clean(file)
}

// recordFile notes that a test file ran, and returns its path.
func (s scope) recordFile(file string) string {
	file = s.path(file)
	if file != "" && !s.knownFiles[file] && s.hasRoom(len(s.files), maxFailures) {
		s.knownFiles[file] = true
		s.files = append(s.files, file)
	}
	return file
}

// merge adds a JUnit report to what is known. The two are taken to describe the same run, and so are not added up,
// unless known has no counts or only the JUnit report has failures.
func merge(known, junit Report) Report {
	if !junit.Counted() {
		known.Partial = known.Partial || junit.Partial
		return known
	}
	for _, tool := range junit.Tools {
		if !slices.Contains(known.Tools, tool) {
			known.Tools = append(known.Tools, tool)
		}
	}
	if len(known.Files) == 0 {
		known.Files = junit.Files
	}
	failing := known.failedTests()
	switch {
	case !known.Counted() && (junit.Failed > 0 || len(failing) == 0):
		known.Tests = junit.Tests
	case !known.Counted(), junit.Failed > 0 && known.Failed+len(failing) == 0:
		known.Tests = append(known.Tests, junit.Tests...)
	default:
		// Most runners name only their failures, where JUnit names every test.
		switch {
		case len(known.Tests) > len(failing):
		case known.Passed > 0 && junit.Failed >= len(failing):
			known.Tests = junit.Tests // so that a test has the same name whether it passes or fails
		default:
			known.Tests = append(known.Tests, junit.WithoutFailedTests().Tests...)
		}
		return known
	}
	known.Passed += junit.Passed
	known.Failed += junit.Failed
	known.Skipped += junit.Skipped
	known.HasCounts = true
	known.Partial = known.Partial || junit.Partial
	return known
}
