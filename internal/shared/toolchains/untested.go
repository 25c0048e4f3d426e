package toolchains

import (
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// Untested is a project's source, for which there is no test gate and no agent can bring one.
type Untested struct {
	Example string // one of its files
	// Command is how such a project's tests are usually run, or "" if that is not known.
	Command string
	// IsTurnedOff means that a gate would be detected, if the user's settings did not remove it.
	IsTurnedOff bool
}

// A foreignBuild is a build tool that has no entry in All.
type foreignBuild struct {
	manifests  []string // at the root
	extensions []string
	command    string
}

var foreignBuilds = []foreignBuild{
	{[]string{"build.sbt"}, []string{".scala"}, "sbt test"},
	{[]string{"mix.exs"}, []string{".ex"}, "mix test"},
	{[]string{"Package.swift"}, []string{".swift"}, "swift test"},
	{[]string{"pubspec.yaml"}, []string{".dart"}, "dart test"},
}

var (
	// helperFile matches the scripts that build, set up or ship a project, and so say nothing of its language.
	helperFile = lazy.Regexp(`^(scripts?|tools?|ci|hack)/|(^|/)(gradlew|mvnw|configure|` +
		`(init|build|setup|install|bootstrap|deploy|release|publish|(docker-)?entrypoint)\.(sh|bash|ps1))$`)
	// scriptExtensions are those of the files that projects in every language have beside their own.
	scriptExtensions = []string{"", ".sh", ".bash", ".zsh", ".fish", ".ps1", ".sql"}
	// makeExtensions are those of the languages whose usual build tool is make.
	makeExtensions = []string{"", ".sh", ".bash", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"}
)

// FindUntested returns nil if a tree has a test gate or no source, or if tests that are added in its language's
// usual way would be detected as a gate. gates are the tree's, under the user's settings.
func FindUntested(tree gate.Tree, gates []gate.Gate, settings []gate.Setting) *Untested {
	if slices.ContainsFunc(gates, runsTests) {
		return nil
	}
	root := rootOf(tree)
	source := mainSource(tree)
	if len(source) == 0 {
		return nil
	}
	for _, build := range foreignBuilds {
		isBuilt := func(name string) bool { return slices.Contains(build.extensions, path.Ext(name)) }
		if i := slices.IndexFunc(source, isBuilt); i >= 0 && root.has(build.manifests...) {
			return &Untested{Example: source[i], Command: build.command}
		}
	}

	// Otherwise the project is in the language of most of its files.
	found := detectAll(root)
	hasMakefile := root.first(makefileNames...) != ""
	unknown := slices.DeleteFunc(slices.Clone(source), func(name string) bool {
		ext := path.Ext(name)
		return found.canTest(ext) || hasMakefile && slices.Contains(makeExtensions, ext)
	})
	if 2*len(unknown) >= len(source) {
		return &Untested{Example: unknown[0]}
	}
	if !slices.ContainsFunc(gate.Apply([]gate.Gate{newGate(gate.Test, "test")}, settings, nil), runsTests) {
		return &Untested{Example: source[0], IsTurnedOff: true}
	}
	return nil
}

// runsTests reports whether a gate is named for tests, or is a required one with a name of the user's own.
func runsTests(g gate.Gate) bool {
	isCandidate := g.Kind() == gate.Test || g.Kind() == gate.Other && !g.Optional
	return isCandidate && g.Command != "" && !g.OnlyPrints
}

// mainSource returns the source files that tell a project's language. Scripts do so only if there is nothing else.
func mainSource(tree gate.Tree) []string {
	var programs, scripts []string
	for _, name := range tree.Names {
		if slices.Contains(scriptExtensions, path.Ext(name)) {
			scripts = append(scripts, name)
		} else if !helperFile.MatchString(name) && IsSource(tree, name) {
			programs = append(programs, name)
		}
	}
	if programs != nil {
		return programs
	}
	return slices.DeleteFunc(scripts, func(name string) bool {
		return helperFile.MatchString(name) || !IsSource(tree, name)
	})
}

// canTest reports whether a first test in the language of an extension would be detected as a gate.
func (found detections) canTest(ext string) bool {
	t := toolchainFor(ext)
	switch {
	case ext == ".h" || ext == ".hpp":
		t = cAndCPP
	case t == nil:
		return ext == ".vue" || ext == ".svelte"
	}
	return !t.needsManifest || slices.ContainsFunc(found, func(d *detection) bool { return d.toolchain == t })
}
