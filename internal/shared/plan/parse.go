package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A Format is a language that plans are written in, or the format of one tool.
type Format string

// The formats. JSON may have comments and trailing commas.
const (
	JSON     Format = "json"
	YAML     Format = "yaml"
	Markdown Format = "markdown"
	Beads    Format = "beads"
	BMAD     Format = "bmad"
	Backlog  Format = "backlog"
)

// IsOfATool reports whether a plan in this format is kept by a tool, and not edited by hand.
func (f Format) IsOfATool() bool { return f == Beads || f == BMAD || f == Backlog }

// The limits on a plan.
const (
	maxBytes  = 16 << 20
	maxTasks  = 50_000
	maxDepth  = 64
	maxValues = 40 * maxTasks
)

// examplePlan is the smallest plan, for error messages.
const examplePlan = `{"features": [{"id": "001", "description": "Say what to build", "passes": false}]}`

// ErrNoTasks is the error for a well-formed file that has no task in it.
var ErrNoTasks error = problem.Usage("no tasks were found").
	WithFix(`add one, as in %s, or in Markdown as in "- [ ] Say what to build"`, examplePlan)

var (
	errTooLarge = problem.Usage("the file is larger than %d MB", maxBytes>>20).
			WithFix("move finished tasks to another file")
	errTooMany = problem.Usage("there are more than 50,000 tasks").
			WithFix("split the plan into several files")
	errTooDense = problem.Usage("the file has more than 2 million values").
			WithFix("move what is not a task to another file")
	errTooDeep = problem.Usage("the file is nested more than %d levels deep", maxDepth).
			WithFix("flatten it")
)

// Parse reads a plan in the usual way.
func Parse(name string, data []byte) (*Plan, error) { return Reading{}.Parse(name, data) }

// Parse reads a plan. The extension of name gives the format; with an unknown extension, the content does. A plan
// without tasks is an error, so that it cannot be mistaken for a finished plan.
func (r Reading) Parse(name string, data []byte) (*Plan, error) {
	return r.parse(name, data, "")
}

// parse is Parse, but goes by format unless that is "".
func (r Reading) parse(name string, data []byte, format Format) (*Plan, error) {
	p, err := r.parseAllowingNoTasks(name, data, format)
	if err != nil || len(p.Features) > 0 {
		return p, err
	}
	if len(p.choices) > 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoTasks, strings.Join(p.choices, "; "))
	}
	return nil, ErrNoTasks
}

// parseAllowingNoTasks is like parse, but a file without tasks gives a plan without features.
func (r Reading) parseAllowingNoTasks(name string, data []byte, format Format) (_ *Plan, err error) {
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	p := &Plan{Features: []Feature{}, name: name, data: data, reading: r, format: format}
	if files, isFolder := folder.Unpack(data); isFolder {
		p.file, err = readBacklog(p, files)
	} else {
		p.file, err = readDocument(p, decode(data))
	}
	if err != nil {
		return nil, err
	}
	p.buildIndexes()
	p.resolveDependencies()
	p.settlePhases()
	return p, nil
}

// readDocument fills in the features of a plan that is one file.
func readDocument(p *Plan, d document) (file, error) {
	if strings.TrimSpace(d.source) == "" {
		return nil, problem.Usage("the file is empty").WithFix("describe the work in it, as in %s", examplePlan)
	}
	if at := strings.IndexByte(d.source, 0); at >= 0 {
		return nil, problem.Usage("%s: a zero byte, which no text has", describePosition(d.source, at)).
			WithFix("save the file as UTF-8 text")
	}
	if p.format == "" {
		p.format = detectFormat(p.name, d.source)
	}
	switch p.format {
	case Markdown:
		return readChecklist(p, d)
	case Beads:
		return readBeads(p, d)
	default:
		return readTree(p, d)
	}
}

// FormatOf returns the format that a file name's extension stands for.
func FormatOf(name string) (Format, bool) {
	format, ok := extensions[strings.ToLower(filepath.Ext(name))]
	return format, ok
}

var (
	extensions = map[string]Format{
		".json": JSON, ".jsonc": JSON,
		".yaml": YAML, ".yml": YAML,
		".md": Markdown, ".markdown": Markdown,
		".jsonl": Beads,
	}

	unindentedCheckbox = lazy.Regexp(`(?m)^([-*+] +|\d+[.)] +)?\[[^\]\n]\] `)
	taskHeadingLine    = lazy.Regexp(`(?m)^##+ (Task|Stage|Phase|Step) \d+:`)
	startOfJSON        = lazy.Regexp(`^\s*(\{|\[\s*([\[\]{"/]|$)|/[/*])`)
	startOfJSONLines   = lazy.Regexp(`^\s*\{.*\}[ \t]*[\r\n]+\{|^\{"id":.*"issue_type":.*\}\s*$`)
	startOfYAML        = lazy.Regexp(`^(\s|#[^\r\n]*[\r\n]|---)*(- +)?["']?[\w-]+["']?:\s`)
)

func detectFormat(name, source string) Format {
	if format, isKnown := FormatOf(name); isKnown {
		return format
	}
	source = source[:min(len(source), 256<<10)]
	switch {
	case unindentedCheckbox.MatchString(source), taskHeadingLine.MatchString(source):
		return Markdown
	case startOfJSONLines.MatchString(source):
		return Beads
	case startOfJSON.MatchString(source):
		return JSON
	case startOfYAML.MatchString(source):
		return YAML
	default:
		return Markdown
	}
}

// appendFeature adds a feature that a reader has found, and gives it its position and its defaults.
func (p *Plan) appendFeature(f Feature) error {
	f.Position = len(p.Features) + 1
	f.Unnamed = f.ID == ""
	f.ID = cmp.Or(text.Line(f.ID, 100), strconv.Itoa(f.Position))
	f = f.withType()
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
