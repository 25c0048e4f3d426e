package toolchains

import (
	_ "embed" // for the install script
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

//go:embed c.sh
var cScript string

const (
	cmakeFile = "CMakeLists.txt"
	mesonFile = "meson.build"
	// cBuild is the folder that CMake or Meson builds in. The usual name, build, is often the user's own.
	cBuild = ".box-build"
)

var cManifests = []string{cmakeFile, mesonFile}

var cAndCPP = &Toolchain{
	Name:          "c",
	title:         "C or C++",
	manifests:     cManifests,
	inputs:        cManifests,
	needsManifest: true,
	detect:        detectC,
	image: &imageInstall{
		markers:   cManifests,
		tools:     []*tool{cmakeTool, mesonTool},
		script:    cScript,
		arguments: cPackages,
		// CMake 4 refuses a project that names an older minimum.
		env: []string{"CMAKE_POLICY_VERSION_MINIMUM=3.5 CMAKE_TOOLCHAIN_FILE=/etc/ralph-box/sources.cmake"},
	},
	installFolders: []string{cBuild},
	folderMarkers:  cManifests,
	tests:          testFiles{extensions: []string{".c", ".cc", ".cpp", ".cxx"}, anyName: true},
	runners: []testRunner{
		{start: lazy.Regexp(`^(ctest)( |$)`), naming: "--output-junit " + ReportFolder + "/ctest.xml"},
	},
	reports: "*/meson-logs/testlog.junit.xml",
	checkers: []*Checker{
		{Name: "cc", aliases: []string{"gcc", "clang", "g++", "c++", "clang++", "CC", "CXX"}},
		{Name: "ctest", Kind: gate.Test, Settings: []string{"CTestCustom.cmake"}},
		{Name: "meson test", Kind: gate.Test},
	},
}

var (
	cmakeProject = lazy.Regexp(`(?im)^\s*project\s*\(`)
	// testOption matches the options by which projects build their tests only on request.
	testOption = lazy.Regexp(`(?m)^\s*(?i:option|cmake_dependent_option)\s*\(\s*'?` +
		`((?i:(?:\w*[_-])?(?:build|enable|with)[_-](?:unit_?)?test(?:s|ing)?|` +
		`(?:[a-z0-9]+_){0,2}(?:unit_?)?test(?:s|ing)?))` +
		`['\s]`)
)

// declaresTests matches how a build of CMake or Meson says that it has tests.
var declaresTests = lazy.Regexp(`(?im)^\s*(enable_testing|include\s*\(\s*CTest|test\s*\(|subdir\s*\(\s*'tests?')`)

// detectC leaves a folder to any build above it. Beside another language's manifest, a build with no tests of its own
// is that package's native part.
func detectC(d directory) *detection {
	if !d.has(cManifests...) {
		return nil
	}
	isBuild := func(around directory) bool { return around.has(d.inputPatterns...) }
	isOthers := func(name string) bool { return !slices.Contains(cManifests, name) }
	isNativePart := slices.ContainsFunc(d.list(d.inputPatterns...), isOthers) &&
		!declaresTests.MatchString(d.read(cmakeFile)+"\n"+d.read(mesonFile))
	if slices.ContainsFunc(d.above(), isBuild) || isNativePart {
		return nil
	}
	found := &detection{standalone: true, installMark: cBuild}
	found.install = &Install{Inputs: d.below(cManifests...), Folder: d.path(cBuild)}
	var build, test string
	switch {
	case cmakeProject.MatchString(d.read(cmakeFile)):
		found.file = cmakeFile
		found.install.Command = "cmake -S . -B " + cBuild + testOptions(d.read(cmakeFile), "ON")
		build = "cmake --build " + cBuild + ` --parallel "$(getconf _NPROCESSORS_ONLN)"`
		test = "ctest --test-dir " + cBuild + " --output-on-failure --no-tests=error"
	case d.has(mesonFile):
		found.file = mesonFile
		found.install.Command = "test -f " + cBuild + "/build.ninja || meson setup " + cBuild + mesonTestOptions(d)
		build = "meson compile -C " + cBuild
		test = "meson test -C " + cBuild + " --print-errorlogs"
	default:
		return nil
	}
	hasTests := func(name string) bool { return declaresTests.MatchString(d.tree.Read(name)) }
	if slices.ContainsFunc(d.below(cmakeFile, "*.cmake", mesonFile), hasTests) {
		found.tools = []gate.Gate{newGate(gate.Test, build+" && "+test)}
	} else if !d.has(makefileNames...) {
		found.tools = []gate.Gate{newGate(gate.Types, build)}
	}
	return found
}

// testOptions returns the arguments that turn on each option for tests, with a space in front.
func testOptions(content, on string) string {
	var arguments strings.Builder
	for _, match := range testOption.FindAllStringSubmatch(content, -1) {
		if !slowTests.MatchString(match[1]) {
			arguments.WriteString(" -D" + match[1] + "=" + on)
		}
	}
	return arguments.String()
}

var slowTests = lazy.Regexp(`(?i)fuzz|perf|bench|cuda|stress|slow|extra|online|valgrind|skip|disable|without|(^|_)no_`)

func mesonTestOptions(d directory) string {
	var arguments strings.Builder
	for option := range strings.SplitSeq(d.read(d.first("meson.options", "meson_options.txt")), "\noption") {
		on := "true"
		if strings.Contains(option, "'feature'") {
			on = "enabled"
		} else if !strings.Contains(option, "'boolean'") {
			continue
		}
		arguments.WriteString(testOptions("option"+strings.TrimPrefix(option, "option"), on))
	}
	return arguments.String()
}

// These come from Debian where its version will do, since conda-forge's would find the libraries in their own folders.
var (
	cmakeTool = &tool{
		name:     "cmake",
		title:    "CMake",
		packages: []string{"cmake"},
		inDebian: "3.31",
		usedIf:   func(s *survey) bool { return s.has(cmakeFile) },
		required: inFiles(minimum(lazy.Regexp(`(?i)cmake_minimum_required\s*\(\s*VERSION\s+(\d+\.\d+)`)), cmakeFile),
	}
	mesonTool = &tool{
		name:     "meson",
		title:    "Meson",
		packages: []string{"meson"},
		inDebian: "1.7",
		usedIf:   func(s *survey) bool { return s.hasWithout(cmakeFile, mesonFile) },
		required: inFiles(firstGroup(lazy.Regexp(`meson_version\s*:\s*'([^']+)`)), mesonFile),
	}
)

// debianLibraries has Debian's packages for the usual libraries, by the names under which a build looks for them.
var debianLibraries = map[string]string{
	"gtest": "libgmock-dev", "googletest": "libgmock-dev", "gmock": "libgmock-dev", "catch2": "libcatch2-dev",
	"doctest": "doctest-dev", "cmocka": "libcmocka-dev", "check": "check", "cunit": "libcunit1-dev",
	"criterion": "libcriterion-dev", "zlib": "zlib1g-dev", "openssl": "libssl-dev", "curl": "libcurl4-openssl-dev",
	"libcurl": "libcurl4-openssl-dev", "fmt": "libfmt-dev", "eigen3": "libeigen3-dev", "sqlite3": "libsqlite3-dev",
	"png": "libpng-dev", "libpng": "libpng-dev", "glib-2.0": "libglib2.0-dev", "libxml2": "libxml2-dev",
	"nlohmann_json": "nlohmann-json3-dev", "python3": "python3", "python": "python3",
}

var libraryLookup = lazy.Regexp(`(?i)\b(?:find_package|dependency|FetchContent_Declare)\s*\(\s*'?([\w.-]+)`)

// cPackages returns the Debian packages for the build's tools and libraries.
func cPackages(s *survey) []string {
	packages := map[string]bool{"cmake": s.has(cmakeFile), "meson": mesonTool.usedIf(s)}
	for _, name := range s.find(cmakeFile, mesonFile) {
		for _, match := range libraryLookup.FindAllStringSubmatch(s.read(name), -1) {
			packages[debianLibraries[strings.ToLower(match[1])]] = true
		}
	}
	maps.DeleteFunc(packages, func(name string, isNeeded bool) bool { return name == "" || !isNeeded })
	return slices.Sorted(maps.Keys(packages))
}
