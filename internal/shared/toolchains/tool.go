package toolchains

import (
	_ "embed" // for the install script
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/toolchains/release"
)

//go:embed tool.sh
var toolScript string

// CondaMirror is the variable that points a step at a mirror of conda-forge. A step that names it gets micromamba.
const CondaMirror = "CONDA_CHANNEL_ALIAS"

// A tool is a program that an image gets from conda-forge, in a version that the project accepts. It is installed in
// /opt/NAME, and only the programs of its own packages are on the PATH.
type tool struct {
	// name is what the setting image.versions calls it, and aliases are its other names in version managers' files.
	name    string
	aliases []string
	title   string // as a person writes it

	// packages are conda-forge's. The version is that of the first.
	packages []string
	// alone leaves out the packages that those depend on.
	alone bool
	// series are the lines of releases that are taken if the project accepts them, the default first. With none, the
	// newest release that fits is taken.
	series []string
	// seriesIn, if set, returns those for one project.
	seriesIn func(*survey) []string
	// inDebian, if set, is the series that Debian has. If the project accepts it, the toolchain's script installs that.
	inDebian string
	// isAside keeps its programs off the PATH.
	isAside bool
	// env has NAME=value entries for the image.
	env []string

	// usedIf says whether a project of the toolchain needs the tool. If it is nil, each does.
	usedIf func(*survey) bool
	// isElsewhere reports whether the version is one that the toolchain's script installs. It may be nil.
	isElsewhere func(*survey) bool
	// pinned reads the language's own version file, and required the manifest's field. Either may be nil.
	pinned, required func(*survey) request
	// setupInputs are the inputs of CI steps that name its version, as ACTION#INPUT.
	setupInputs []string
	// baseVariable is the variable in which the language's official images give their version.
	baseVariable string
	// translate turns the tool's own names for versions, such as lts/iron, into ranges. It may be nil.
	translate func(asked string) string
}

func (t *tool) asRange(asked string) string {
	if t.translate == nil {
		return strings.ToLower(asked)
	}
	return t.translate(strings.ToLower(asked))
}

// step returns the step that installs the tool in one of the ranges.
func (t *tool) step(ranges []string) ImageStep {
	options := ""
	if t.alone {
		options = "--no-deps"
	}
	env := t.env
	if !t.isAside {
		env = append([]string{"PATH=/opt/" + t.name + "/bin:$PATH"}, env...)
	}
	return ImageStep{
		Name:    "tool",
		Script:  toolScript,
		Args:    append([]string{t.name, t.title, strings.Join(t.packages, " "), options}, ranges...),
		Env:     env,
		Mirrors: []string{CondaMirror},
	}
}

func allTools() []*tool {
	var all []*tool
	for _, t := range All {
		if t.image != nil {
			all = append(all, t.image.tools...)
		}
	}
	return all
}

// ToolNames returns the names of the tools whose version can be chosen.
func ToolNames() []string {
	var names []string
	for _, t := range allTools() {
		names = append(names, t.name)
	}
	return names
}

// IsToolVersion reports whether text names a tool and its version, as node@22 does.
func IsToolVersion(text string) bool {
	name, asked, _ := strings.Cut(text, "@")
	_, isRange := release.Parse(asked)
	isWord := asked != "" && slices.Contains(slices.Concat(defaultWords, newestWords, []string{fromBase}), asked)
	return (isRange || isWord) && slices.ContainsFunc(allTools(), func(t *tool) bool { return t.isCalled(name) })
}
