package plan

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Format is a language that plans are written in.
type Format string

// The formats. JSON may have comments and trailing commas.
const (
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
)

const (
	maxBytes  = 16 << 20
	maxTasks  = 50_000
	maxDepth  = 64
	maxValues = 40 * maxTasks
)

// Example is the smallest plan, for error messages.
const Example = `{"features": [{"id": "001", "description": "Say what to build", "passes": false}]}`

// ErrNoTasks is the error for a well-formed file that has no task in it.
var ErrNoTasks error = problem.Usage("no tasks were found").
	WithFix(`add one, as in %s, or in Markdown as in "- [ ] Say what to build"`, Example)

var (
	errTooLarge = problem.Usage("the file is larger than %d MB", maxBytes>>20).WithFix("move finished tasks to another file")
	errTooMany  = problem.Usage("there are more than 50,000 tasks").WithFix("split the plan into several files")
	errTooDense = problem.Usage("the file has more than 2 million values").WithFix("move what is not a task to another file")
	errTooDeep  = problem.Usage("the file is nested more than %d levels deep", maxDepth).WithFix("flatten it")
)

// Parse reads a plan in the format that the name's extension says, or else in
// the one that it looks like. A plan without tasks is an error, never a
// finished plan.
func Parse(name string, data []byte) (*Plan, error) {
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	source, encoding := text.Decode(data)
	format, ok := FormatOf(name)
	if !ok {
		format = sniff(source)
	}
	return parse(source, encoding, format)
}

// FormatOf returns the format that a file name's extension stands for.
func FormatOf(name string) (Format, bool) {
	format, ok := extensions[strings.ToLower(filepath.Ext(name))]
	return format, ok
}

var (
	extensions = map[string]Format{".json": JSON, ".jsonc": JSON, ".yaml": YAML, ".yml": YAML, ".md": Markdown, ".markdown": Markdown}

	outerBox    = lazy.Regexp(`(?m)^([-*+] +|\d+[.)] +)?\[[^\]\n]\] `)
	startOfJSON = lazy.Regexp(`^\s*(\{|\[\s*([\[\]{"/]|$)|/[/*])`)
	startOfYAML = lazy.Regexp(`^(\s|#.*\n|---)*(- +)?["']?[\w-]+["']?:\s`)
)

func sniff(source string) Format {
	source = source[:min(len(source), 256<<10)]
	switch {
	case outerBox.MatchString(source):
		return Markdown
	case startOfJSON.MatchString(source):
		return JSON
	case startOfYAML.MatchString(source):
		return YAML
	default:
		return Markdown
	}
}

func parse(source string, encoding text.Encoding, format Format) (*Plan, error) {
	p, err := parseAny(source, encoding, format)
	if err == nil && len(p.Features) == 0 {
		return nil, ErrNoTasks
	}
	return p, err
}

// parseAny also takes a file without tasks.
func parseAny(source string, encoding text.Encoding, format Format) (*Plan, error) {
	if strings.TrimSpace(source) == "" {
		return nil, problem.Usage("the file is empty").WithFix("describe the work in it, as in %s", Example)
	}
	if at := strings.IndexByte(source, 0); at >= 0 {
		return nil, problem.Usage("%s: a zero byte, which no text has", placeOf(source, at)).WithFix("save the file as UTF-8 text")
	}
	p := &Plan{Features: []Feature{}, source: source, encoding: encoding, format: format}
	read := readTree
	if format == Markdown {
		read = readChecklist
	}
	var err error
	if p.editor, err = read(p); err != nil {
		return nil, err
	}
	p.index()
	p.resolveDependencies()
	return p, nil
}

// take gives a feature from a reader its position and its defaults.
func (p *Plan) take(f Feature) error {
	f.Position, f.Unnamed = len(p.Features)+1, f.ID == ""
	f.ID, f.Type = cmp.Or(text.Line(f.ID, 100), strconv.Itoa(f.Position)), cmp.Or(f.Type, "feature")
	f.Skipped = f.Skipped && !f.Done
	switch {
	case f.Position > maxTasks:
		return errTooMany
	case f.Description == "":
		return problem.Usage(`feature %s has no "description"`, f.ID).WithFix("say in it what is to be built")
	case f.Priority != "" && rank(f.Priority) == noRank:
		p.warnf("the priority %q is not known, and counts as none", f.Priority)
	}
	p.Features = append(p.Features, f)
	return nil
}

func placeOf(source string, at int) string {
	before := source[:min(at, len(source))]
	return fmt.Sprintf("line %d, column %d", strings.Count(before, "\n")+1, utf8.RuneCountInString(before[lineStart(before, at):])+1)
}

func lineStart(s string, at int) int { return strings.LastIndexAny(s[:min(at, len(s))], "\r\n") + 1 }

func lineEnd(s string, at int) int {
	if n := strings.IndexAny(s[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(s)
}

// newline returns the file's own line ending.
func newline(s string) string {
	rest := s[lineEnd(s, 0):]
	if strings.HasPrefix(rest, "\r\n") {
		return "\r\n"
	}
	return cmp.Or(rest[:min(len(rest), 1)], "\n")
}

func oneLine(s string) string { return text.Line(s, math.MaxInt) }
