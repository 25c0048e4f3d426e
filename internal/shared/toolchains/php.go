package toolchains

import (
	"cmp"
	_ "embed" // for the install script

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

//go:embed php.sh
var phpScript string

const composerFile = "composer.json"

var phpInputs = []string{composerFile, "composer.lock"}

var php = &Toolchain{
	Name:          "php",
	title:         "PHP",
	manifests:     []string{composerFile},
	inputs:        phpInputs,
	needsManifest: true,
	detect:        detectPHP,
	image: &imageInstall{
		markers: []string{composerFile},
		onlyFor: ".php",
		tools:   []*tool{phpTool},
		script:  phpScript,
	},
	installFolders: []string{"vendor"},
	folderMarkers:  []string{composerFile},
	tests:          testFiles{extensions: []string{".php"}},
	runners: []testRunner{{
		start:    lazy.Regexp(`^(phpunit|pest|artisan test)( |$)`),
		switches: lazy.Regexp(`^--(no-coverage|testdox|verbose|(stop|fail)-on-[a-z]+)$`),
		dropped:  lazy.Regexp(`^--(coverage(-[a-z]+)?|stop-on-[a-z]+)$`),
		naming:   "--log-junit " + ReportFolder + "/phpunit.xml",
		target:   fileEndingIn("Test.php"),
		oneByOne: func(directory) bool { return true }, // before version 10 it takes one path
	}},
	checkers: []*Checker{
		{
			Name:     "phpunit",
			Kind:     gate.Test,
			aliases:  []string{"pest"},
			Settings: []string{"phpunit{,.dist}.xml{,.dist}"},
		},
		{Name: "phpstan", Kind: gate.Types, Settings: []string{"phpstan{,.dist,-baseline}.neon{,.dist}"}},
	},
}

// onlyPHPUnit matches a script that is one call of a test runner.
var onlyPHPUnit = lazy.Regexp(`^(?:@php )?(?:\./)?(?:vendor/bin/)?((?:phpunit|pest)(?: [^;&|<>\n]*)?)$`)

func detectPHP(d directory) *detection {
	if !d.has(composerFile) || isForOtherSource(d.tree.Names, ".php") {
		return nil
	}
	found := &detection{file: composerFile, standalone: true, bin: d.paths("vendor/bin")}
	found.install = &Install{
		Command: "composer install --no-interaction --no-progress",
		Inputs:  d.paths(phpInputs...),
		Locks:   d.paths("composer.lock"),
		Folder:  d.path("vendor"),
	}
	if d.has("phpstan*.neon*") && d.mentions("phpstan", composerFile) {
		found.tools = []gate.Gate{newGate(gate.Types, "phpstan analyse --no-progress --error-format=raw")}
	}
	if command := phpTestCommand(d); command != "" {
		found.tools = append(found.tools, newGate(gate.Test, command))
	}
	return found
}

// phpTestCommand prefers the runner to a script, since only then can it be asked for a report.
func phpTestCommand(d directory) string {
	script := gjson.Get(d.read(composerFile), "scripts.test")
	hasTests := len(d.below("*Test.php")) > 0
	switch call := firstGroup(onlyPHPUnit)(script.Str); {
	case call != "":
		return call
	case hasTests && d.mentions("pestphp/pest", composerFile):
		return "pest"
	case hasTests && d.has("phpunit*.xml*"):
		return "phpunit"
	case script.Exists():
		return "composer run-script --timeout=0 test"
	case hasTests && d.tree.HasFolder(d.path("tests")):
		return "phpunit --bootstrap vendor/autoload.php tests"
	default:
		return ""
	}
}

var phpTool = &tool{
	name:     "php",
	title:    "PHP",
	packages: []string{"php"},
	// conda-forge lacks several series, and has no extensions as packages.
	inDebian:     "8.4",
	pinned:       inFiles(firstLine, ".php-version"),
	required:     inFiles(phpInManifest, composerFile),
	setupInputs:  []string{"shivammathur/setup-php#php-version"},
	baseVariable: "PHP_VERSION",
}

// composerTilde matches "~8.1", which to Composer means any later 8 too.
var composerTilde = lazy.Regexp(`~(\d+\.\d+)($|[^.\d])`)

func phpInManifest(content string) string {
	asked := cmp.Or(gjson.Get(content, "require.php").Str, gjson.Get(content, "require.php-64bit").Str)
	return composerTilde.ReplaceAllString(asked, "^$1$2")
}
