// Package toolchains is the table of the languages and build tools that ralph-box knows, and the code that applies
// the table to a project: it finds the gates and install steps, what the image needs, and which files are tests.
//
// To add a toolchain, write its entry and any install script here, and list the entry in All. Two things go by
// protocol and not by language, so they have lists of their own: the kinds of package registry are in
// internal/shared/registry, and the formats of test reports, which are all tried on every gate's output, are in
// loop/internal/testreport.
package toolchains

import (
	"maps"
	"path"
	"slices"
)

// All lists the toolchains. In a folder that has several, an earlier one's gate gets the plain name, such as "test".
// The order is also that of an image's layers.
var All = []*Toolchain{node, makeTool, just, goTask, mise, python, golang, rust, jvm, dotnet, ruby, php, cAndCPP}

// A Toolchain is all that ralph-box knows of one language or build tool. Only the name and detect are required.
type Toolchain struct {
	// Name tells its gate from another's in the same folder, as in "test:python", and names its install script.
	Name string

	// title names its languages for a person.
	title string

	// manifests are the files that list a package's dependencies.
	manifests []string
	// needsManifest means that source files alone give no hint of how they are built and tested.
	needsManifest bool
	// taskFiles are the files of a task runner, and nil for a language.
	taskFiles []string
	// inputs are the patterns of all its manifests and lock files. A folder that has one is looked at for gates.
	inputs []string
	// detect returns the gates and the install step of one folder, or nil if the folder does not use the toolchain.
	// It offers only the tools that the project configures, or that come with the language.
	detect func(directory) *detection
	// formatters format a single file in a project whose format gate cannot.
	formatters []formatter

	// image says how it is installed in an image. It is nil if every image has it.
	image *imageInstall
	// env has NAME=value entries for every command in a box.
	env []string
	// caches are its folders below a home.
	caches []Cache
	// wrappers has, for a program that its gates call, the script with which a project can bring its own version.
	wrappers map[string]string

	// installFolders are where dependencies are installed, and buildFolder is where build output goes, beside a file
	// that matches folderMarkers. All last from one run to the next.
	installFolders []string
	buildFolder    string
	folderMarkers  []string
	// foreignFolders are the other names of folders that hold dependencies.
	foreignFolders []string

	// tests says which of its files are tests.
	tests testFiles
	// runners are its test runners whose command lines are understood.
	runners []testRunner
	// reports is the pattern of the JUnit files that its test runners write without being asked.
	reports string
	// checkers are the programs that its gates may run.
	checkers []*Checker
}

func (t *Toolchain) runsTasks() bool { return t.taskFiles != nil }

// A Cache is a folder that install steps, agents and gates share.
type Cache struct {
	Variable string // tells the tool where it is
	// Folder is its path below a home. It is the tool's usual one, so that without a box the user's cache is used.
	Folder string
	// Program, if set, limits the variable to a sealed box that has this program.
	Program string
	// Untrusted names settings and programs that the tool keeps in the folder. An agent could make any test pass
	// with those, so they are deleted before each use.
	Untrusted []string
}

// collect joins a list from each toolchain, leaving out empty strings.
func collect(list func(*Toolchain) []string) []string {
	var all []string
	for _, t := range All {
		for _, item := range list(t) {
			if item != "" {
				all = append(all, item)
			}
		}
	}
	return all
}

// Manifests returns the names of the files that make a folder a package, such as package.json.
func Manifests() []string {
	return collect(func(t *Toolchain) []string { return t.manifests })
}

// InstallFolders returns the names of the folders that install steps fill, such as node_modules. Go projects commit
// their vendor folder, so that counts only if one of the tracked files is Composer's.
func InstallFolders(tracked []string) []string {
	usesComposer := slices.ContainsFunc(tracked, func(name string) bool { return path.Base(name) == composerFile })
	return collect(func(t *Toolchain) []string {
		if t == php && !usesComposer {
			return nil
		}
		return t.installFolders
	})
}

// ForeignFolders returns the names of all folders that hold dependencies, whether installed or vendored.
func ForeignFolders() []string {
	return collect(func(t *Toolchain) []string { return slices.Concat(t.installFolders, t.foreignFolders) })
}

// Wrappers returns, by program, the name of the script with which a project can bring its own version of it.
func Wrappers() map[string]string {
	all := map[string]string{}
	for _, t := range All {
		maps.Copy(all, t.wrappers)
	}
	return all
}

// BuildFolders returns the names of the folders that hold build output, such as target.
func BuildFolders() []string {
	return collect(func(t *Toolchain) []string { return []string{t.buildFolder} })
}

// Env returns every toolchain's variables.
func Env() []string {
	return collect(func(t *Toolchain) []string { return t.env })
}

// Caches returns every toolchain's caches, after the one that many tools share.
func Caches() []Cache {
	caches := []Cache{{Variable: "XDG_CACHE_HOME", Folder: ".cache"}}
	for _, t := range All {
		caches = append(caches, t.caches...)
	}
	return caches
}
