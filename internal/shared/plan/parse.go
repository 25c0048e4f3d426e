package plan

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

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

// Parse reads a plan. The extension of name gives the format; with an unknown extension, the content does. A plan
// without tasks is an error, so that it cannot be mistaken for a finished plan.
func Parse(name string, data []byte) (*Plan, error) {
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	source, encoding := text.Decode(data)
	format, ok := FormatOf(name)
	if !ok {
		format = detectFormat(source)
	}
	return parse(source, encoding, format)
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
	}

	unindentedCheckbox = lazy.Regexp(`(?m)^([-*+] +|\d+[.)] +)?\[[^\]\n]\] `)
	startOfJSON        = lazy.Regexp(`^\s*(\{|\[\s*([\[\]{"/]|$)|/[/*])`)
	startOfYAML        = lazy.Regexp(`^(\s|#.*\n|---)*(- +)?["']?[\w-]+["']?:\s`)
)

func detectFormat(source string) Format {
	source = source[:min(len(source), 256<<10)]
	switch {
	case unindentedCheckbox.MatchString(source):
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
	p, err := parseAllowingNoTasks(source, encoding, format)
	if err == nil && len(p.Features) == 0 {
		return nil, ErrNoTasks
	}
	return p, err
}

// parseAllowingNoTasks is like parse, but a file without tasks gives a plan without features.
func parseAllowingNoTasks(source string, encoding text.Encoding, format Format) (*Plan, error) {
	if strings.TrimSpace(source) == "" {
		return nil, problem.Usage("the file is empty").WithFix("describe the work in it, as in %s", examplePlan)
	}
	if at := strings.IndexByte(source, 0); at >= 0 {
		return nil, problem.Usage("%s: a zero byte, which no text has", describePosition(source, at)).
			WithFix("save the file as UTF-8 text")
	}
	p := &Plan{Features: []Feature{}, source: source, encoding: encoding, format: format}
	read := readTree
	if format == Markdown {
		read = readChecklist
	}
	var err error
	p.editor, err = read(p)
	if err != nil {
		return nil, err
	}
	p.buildIndexes()
	p.resolveDependencies()
	return p, nil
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
