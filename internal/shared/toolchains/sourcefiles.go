package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var (
	// asideFolder matches the folders whose code is no part of the product.
	asideFolder = lazy.Regexp(`(^|/)(\.[^/]+|node_modules|vendor|third_party)/|` +
		`^((packages|apps|crates)/[^/]+/)?(docs?|_?examples?|samples?|demos?|bench(es|marks?)?)/`)
	// asideName matches settings that are written as code, and type declarations, which no test can run.
	asideName = lazy.Regexp(`^\.|[.-](config|conf|workspace|setup|min|d)\.[cm]?[jt]s$|` +
		`^(setup|noxfile|_?_?version_?_?|__about__)\.py$|^(?i:gulpfile|gruntfile)\.`)
)

// IsSource reports whether a file of a tree is the product's code, and not a test, a document, data or settings.
func IsSource(tree gate.Tree, name string) bool {
	if IsTestFile(name) || asideFolder.MatchString(name) || asideName.MatchString(path.Base(name)) {
		return false
	}
	switch ext := path.Ext(name); ext {
	case "":
		return strings.HasPrefix(tree.Read(name), "#!")
	case ".h", ".hpp", ".vue", ".svelte":
		return true
	default:
		_, known := testFilesFor(ext)
		return known
	}
}

// generatedName matches the files that package managers and bundlers write.
var generatedName = lazy.Regexp(`[.-]lock(\.(json|ya?ml)|b)?$|^npm-shrinkwrap\.json$|` +
	`^go(\.work)?\.sum$|\.min\.(js|css)$`)

// IsGenerated reports whether a file is a tool's to write, and so is never formatted.
func IsGenerated(name string) bool { return generatedName.MatchString(path.Base(name)) }

var (
	otherSource     = lazy.Regexp(`\.([cm]?[jt]sx?|py|go|rs|java|kt|cs|swift|c|cpp)$`)
	packagingFolder = lazy.Regexp(`(^|/)((Homebrew)?Formula|Casks|fastlane|ios)/`)
)

// isForOtherSource reports whether a project has source, but none with an extension. Its Gemfile or composer.json then
// only builds its site, or publishes it.
func isForOtherSource(names []string, ext string) bool {
	isOwn := func(name string) bool {
		return strings.HasSuffix(name, ext) &&
			!asideFolder.MatchString(name) && !helperFile.MatchString(name) && !packagingFolder.MatchString(name)
	}
	return !slices.ContainsFunc(names, isOwn) && slices.ContainsFunc(names, otherSource.MatchString)
}
