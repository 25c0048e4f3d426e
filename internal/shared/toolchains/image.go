package toolchains

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// An imageInstall says when and how a toolchain is added to an image.
type imageInstall struct {
	// markers are the patterns of the files by which a project is known to need it.
	markers []string
	// script runs as root, and can use the functions of images/context/lib.sh.
	script string
	// arguments reads the script's arguments, such as the version, from the project's files.
	arguments func(*survey) []string
	env       []string // NAME=value entries for the image
	mirrors   []string // the host's variables that point the script's downloads at a company's mirror
	needsNPM  bool     // the script runs npm
	// usesBrowser, if set, reports whether the project's dependencies include a browser test tool.
	usesBrowser func(*survey) bool
}

// browserTool matches the name of a test tool that drives a browser.
var browserTool = lazy.Regexp(`(?i)\b(playwright|puppeteer|cypress)\b`)

// An ImageStep adds one toolchain to an image.
type ImageStep struct {
	Name    string // the toolchain's
	Script  string
	Args    []string
	Env     []string // NAME=value entries for the image
	Mirrors []string // the host's variables that the script gets
}

// ImageNeeds is what a project needs in its image.
type ImageNeeds struct {
	Steps    []ImageStep
	NPM      bool     // one of the steps runs npm
	Browser  bool     // the project has browser tests
	Warnings []string // of files that could not be read, and of versions that are not valid
}

// ForImage looks through a project's tracked files, which read returns by name, for the toolchains that it needs.
func ForImage(tracked []string, read func(name string) ([]byte, error)) ImageNeeds {
	s := newSurvey(tracked, read)
	var needs ImageNeeds
	for _, t := range All {
		install := t.image
		if install == nil {
			continue
		}
		args := install.arguments(s)
		if !s.has(install.markers...) {
			continue
		}
		needs.Steps = append(needs.Steps, ImageStep{
			Name:    t.Name,
			Script:  install.script,
			Args:    args,
			Env:     install.env,
			Mirrors: install.mirrors,
		})
		needs.NPM = needs.NPM || install.needsNPM
		needs.Browser = needs.Browser || install.usesBrowser != nil && install.usesBrowser(s)
	}
	slices.Sort(s.warnings)
	needs.Warnings = slices.Compact(s.warnings)
	return needs
}
