package toolchains

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains/release"
)

// An imageInstall says when and how a toolchain is added to an image.
type imageInstall struct {
	// markers are the patterns of the files by which a project is known to need it.
	markers []string
	// onlyFor, if set, is the extension of its source. Without such files, its markers do not count in a project that
	// has other source.
	onlyFor string
	// tools are its programs from conda-forge.
	tools []*tool
	// script, if set, adds the rest once those are there. It runs as root, and can use the functions of
	// images/context/lib.sh.
	script string
	// arguments, if set, reads the script's arguments from the project's files.
	arguments func(*survey) []string
	env       []string // NAME=value entries for the image
	mirrors   []string // the host's variables that point the script's downloads at a company's mirror
	// usesBrowser, if set, reports whether the project's dependencies include a browser test tool.
	usesBrowser func(*survey) bool
}

// browserTool matches the name of a test tool that drives a browser.
var browserTool = lazy.Regexp(`(?i)\b(playwright|puppeteer|cypress)\b`)

// An ImageStep is a script that adds a tool, or the rest of a toolchain, to an image.
type ImageStep struct {
	Name    string // of the script
	Script  string
	Args    []string
	Env     []string // NAME=value entries for the image
	Mirrors []string // the host's variables that the script gets
}

// ImageInputs are all that an image's toolchains and their versions are chosen from.
type ImageInputs struct {
	Tracked []string // the project's files
	Read    func(name string) ([]byte, error)
	// Versions are the user's own choices, such as node@22.
	Versions []string
	// BaseEnv has the NAME=value entries of the base image.
	BaseEnv []string
}

// ImageNeeds is what a project needs in its image.
type ImageNeeds struct {
	Steps    []ImageStep
	Choices  []Choice // one for each tool
	Browser  bool     // the project has browser tests
	Warnings []string // of files that could not be read, and of versions that are not valid
}

// ForImage looks through a project's files for the toolchains that it needs.
func ForImage(inputs ImageInputs) ImageNeeds {
	s := newSurvey(inputs)
	var needs ImageNeeds
	for _, t := range All {
		if t.image != nil {
			needs.add(t, s)
		}
	}
	slices.Sort(s.warnings)
	needs.Warnings = slices.Compact(s.warnings)
	return needs
}

// isUsed reports whether the project's own code needs a toolchain. A build among the tests of another language is
// taken for one of their fixtures.
func (t *Toolchain) isUsed(s *survey) bool {
	markers := s.find(t.image.markers...)
	if t.needsManifest {
		markers = slices.DeleteFunc(markers, testFolder.MatchString)
	}
	return len(markers) > 0 && (t.image.onlyFor == "" || !isForOtherSource(s.Tracked, t.image.onlyFor))
}

func (needs *ImageNeeds) add(toolchain *Toolchain, s *survey) {
	install := toolchain.image
	isUsed := toolchain.isUsed(s)
	if !isUsed && !slices.ContainsFunc(install.tools, func(t *tool) bool { return t.isNamed(s) }) {
		return
	}
	for _, t := range install.tools {
		if t.usedIf != nil && !t.usedIf(s) && !t.isNamed(s) {
			continue
		}
		choice := t.choose(s, isUsed)
		needs.Choices = append(needs.Choices, choice)
		if choice.ranges != nil {
			needs.Steps = append(needs.Steps, t.step(choice.ranges))
		}
	}
	if install.script != "" {
		step := ImageStep{Name: toolchain.Name, Script: install.script, Env: install.env, Mirrors: install.mirrors}
		if install.arguments != nil {
			step.Args = install.arguments(s)
		}
		needs.Steps = append(needs.Steps, step)
	}
	needs.Browser = needs.Browser || install.usesBrowser != nil && install.usesBrowser(s)
}

// AgentsNode returns the step that adds a Node for installing and running agents. A project's own comes before it on
// the PATH.
func AgentsNode() ImageStep {
	t := &tool{name: "agents-node", packages: nodeTool.packages}
	step := t.step(release.Any.Choices(nodeTool.series, nodeTool.series[0]))
	step.Env = []string{"PATH=$PATH:/opt/" + t.name + "/bin"}
	return step
}
