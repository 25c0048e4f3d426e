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
	maxTests      = 50_000 // that did not fail, so they never crowd out those that did
	maxFailures   = 10_000 // and as many findings, and as many files
	maxDetails    = 50
	maxStreams    = 256
	maxDepth      = 32
	maxName       = 500
	maxLine       = 8 << 10
	maxPrintedXML = 8 << 20
	maxFiledXML   = 32 << 20
)

// results collects what the formats recognise.
type results struct {
	root               string // ends in a slash
	tools, files       []string
	totals             counts
	entries            []*entry
	findings, warnings []*Finding
	counted, partial   bool

	knownFiles    map[string]bool
	knownFindings map[sighting]bool

	// What unfinished runs hold counts too, so the bounds span all streams.
	heldTests, heldFailures, heldXML int
}

// A sighting identifies a finding, which compilers repeat for each target.
type sighting struct {
	Finding
	column string
}

func newResults(root string) *results {
	return &results{
		root:       strings.TrimSuffix(path.Clean(root), "/") + "/",
		knownFiles: map[string]bool{}, knownFindings: map[sighting]bool{},
	}
}

func (r *results) recognise(tool string) {
	if !slices.Contains(r.tools, tool) {
		r.tools = append(r.tools, tool)
	}
}

// within reports whether held is below its bound, and remembers if it is not.
func (r *results) within(held, bound int) bool {
	r.partial = r.partial || held >= bound
	return held < bound
}

func (r *results) report() Report {
	report := Report{
		Tools:  slices.Clone(r.tools),
		Passed: r.totals[Passed], Failed: r.totals[Failed], Skipped: r.totals[Skipped],
		Partial: r.partial, HasCounts: r.counted,
	}
	if len(r.tools) > 0 { // else they only looked like test files
		report.Files = slices.Clone(r.files)
	}
	for _, e := range r.entries {
		test := e.Test
		test.Detail = r.relative(e.detail.String())
		report.Tests = append(report.Tests, test)
	}
	findings := r.findings
	if len(findings) == 0 && len(report.failing()) == 0 {
		findings = r.warnings
	}
	for _, f := range findings {
		report.Findings = append(report.Findings, *f)
	}
	return report
}

// relative shortens the paths below the root wherever they stand in s.
func (r *results) relative(s string) string {
	if r.root == "/" || r.root == "./" || !strings.Contains(s, r.root) {
		return s
	}
	pieces := strings.Split(strings.ReplaceAll(s, "file://"+r.root, r.root), r.root)
	for i, piece := range pieces[:len(pieces)-1] {
		// Elsewhere the root is only the middle of a longer path.
		if piece != "" && !strings.ContainsAny(piece[len(piece)-1:], " \t\n'\"`([=:") {
			pieces[i] += r.root
		}
	}
	return strings.Join(pieces, "")
}

// tidy makes a name or message fit to keep, and frees the line it came from.
func (r *results) tidy(s string) string {
	return strings.Clone(text.Line(r.relative(s), maxName))
}

// A scope is where one stream puts its results.
type scope struct {
	*results
	dir string // that its tools run in, below the root
}

// path names a file from the root.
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
	return s.tidy(file)
}

// ran records a test file and returns its path.
func (s scope) ran(file string) string {
	file = s.path(file)
	if file != "" && !s.knownFiles[file] && s.within(len(s.files), maxFailures) {
		s.knownFiles[file] = true
		s.files = append(s.files, file)
	}
	return file
}

// merge adds a JUnit report to what is known. They are taken to tell of the
// same run, unless only the JUnit report has failures.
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
	failing := known.failing()
	switch {
	case !known.Counted() && (junit.Failed > 0 || len(failing) == 0):
		known.Tests = junit.Tests
	case !known.Counted(), junit.Failed > 0 && known.Failed+len(failing) == 0:
		known.Tests = append(known.Tests, junit.Tests...)
	default:
		// Most runners name only their failures, where JUnit names every test.
		if len(known.Tests) == len(failing) {
			known.Tests = append(known.Tests, slices.DeleteFunc(junit.Tests, func(t Test) bool { return t.Status == Failed })...)
		}
		return known
	}
	known.Passed += junit.Passed
	known.Failed += junit.Failed
	known.Skipped += junit.Skipped
	known.HasCounts, known.Partial = true, known.Partial || junit.Partial
	return known
}
