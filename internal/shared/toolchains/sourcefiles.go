package toolchains

import (
	"path"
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
