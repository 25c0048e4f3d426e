package toolchains

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const venv = ".venv"

var (
	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt"}
	pythonLocks     = []string{"uv.lock", "poetry.lock"}
	pythonInputs    = slices.Concat(pythonManifests, pythonLocks)
	// pythonDependencyFiles are the files from which an image learns what a project depends on.
	pythonDependencyFiles = []string{"pyproject.toml", "requirements*.txt", "setup.py", "Pipfile"}
)

var python = &Toolchain{
	Name:      "python",
	title:     "Python",
	manifests: []string{"pyproject.toml"},
	inputs:    pythonInputs,
	detect:    detectPython,
	formatters: []formatter{
		{
			program:   "black",
			arguments: "--quiet",
			files:     "**/*.{py,pyi}",
			mention:   lazy.Regexp(`\[tool\.black|psf/black`),
			bin:       venv + "/bin",
		},
		{
			program:   "ruff",
			arguments: "format --force-exclude",
			files:     "**/*.{py,pyi}",
			config:    "{ruff.toml,.ruff.toml}",
			mention:   lazy.Regexp(`\[tool\.ruff|ruff-format`),
			bin:       venv + "/bin",
		},
	},
	image: &imageInstall{
		markers:     append([]string{".python-version", "setup.cfg", "*.py"}, pythonDependencyFiles...),
		tools:       []*tool{pythonTool},
		script:      pythonScript,
		arguments:   pythonArguments,
		env:         []string{"UV_PYTHON_DOWNLOADS=never"},
		mirrors:     []string{"PIP_INDEX_URL"},
		usesBrowser: pythonUsesBrowser,
	},
	// With bytecode on disk, Python would take two versions of a file for one if they have the same size and were
	// written in the same second.
	env:            []string{"PYTHONDONTWRITEBYTECODE=1", toxEnv},
	installFolders: []string{venv, ".tox", ".nox"},
	folderMarkers:  pythonManifests,
	foreignFolders: []string{"venv"},
	tests:          testFiles{extensions: []string{".py"}, specIsSource: true},
	runners:        pythonRunners,
	checkers: []*Checker{
		{
			Name:    "pytest",
			Kind:    gate.Test,
			aliases: []string{"py.test"},
			Settings: append([]string{
				"{,.}pytest.{ini,toml}", "pyproject.toml#tool/pytest", "setup.cfg#tool:pytest", "tox.ini#pytest",
			}, coverageSettings...),
		},
		{Name: "unittest", Kind: gate.Test},
		{Name: "coverage", Settings: coverageSettings},
		{Name: "ruff", Kind: gate.Lint, Settings: ruffSettings},
		{Name: "ruff format", Kind: gate.Format, Package: "ruff", Settings: ruffSettings},
		{Name: "black", Kind: gate.Format, Settings: []string{"pyproject.toml#tool/black"}},
		{Name: "flake8", Kind: gate.Lint, Settings: []string{".flake8", "{setup.cfg,tox.ini}#flake8"}},
		{
			Name:     "mypy",
			Kind:     gate.Types,
			Settings: []string{"{,.}mypy.ini", "pyproject.toml#tool/mypy", "setup.cfg#mypy*"},
		},
		{
			Name:     "pyright",
			Kind:     gate.Types,
			Settings: []string{"pyrightconfig.json", "pyproject.toml#tool/pyright"},
		},
		{Name: "pylint", Kind: gate.Lint, Settings: []string{"{,.}pylintrc", "pyproject.toml#tool/pylint"}},
	},
}

var (
	coverageSettings = []string{".coveragerc", "pyproject.toml#tool/coverage", "{setup.cfg,tox.ini}#coverage*"}
	ruffSettings     = []string{"{,.}ruff.toml", "pyproject.toml#tool/ruff"}
)

type pyproject struct {
	BuildSystem tomlTable `toml:"build-system"`
	Project     struct {
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"` // names, and tables that include other groups
	Tool   map[string]tomlTable
}

// A tomlTable is a table of which only the keys matter.
type tomlTable map[string]any

// readPyproject fills in what it can. A malformed file is for Python's tools to complain of.
func readPyproject(d directory) pyproject {
	var file pyproject
	_ = toml.Unmarshal([]byte(d.read("pyproject.toml")), &file)
	return file
}

// A pythonProject is a folder that may hold a Python project.
type pythonProject struct {
	directory
	file pyproject
}

func detectPython(d directory) *detection {
	p := pythonProject{d, readPyproject(d)}
	if !d.has(pythonManifests...) && !p.isRootWithoutManifest() {
		return nil
	}
	found := &detection{file: d.first(append(d.list(pythonManifests...), d.list("*.py")...)...)}
	found.tools = p.toolGates()
	found.install = p.install()
	if found.install != nil {
		found.bin = []string{d.path(venv + "/bin")}
	}
	return found
}

// isRootWithoutManifest reports whether the root holds Python although it has no manifest. If a folder below has
// one, the tests are that folder's.
func (p pythonProject) isRootWithoutManifest() bool {
	if p.dir != "" {
		return false
	}
	return p.has("pytest.ini", "tox.ini", "mypy.ini", "ruff.toml", ".ruff.toml", "*.py") ||
		len(p.below(pythonManifests...)) == 0 && len(p.testFiles()) > 0
}

func (p pythonProject) toolGates() []gate.Gate {
	var gates []gate.Gate
	usesRuff := p.uses("ruff", "ruff.toml", ".ruff.toml")
	switch {
	case p.uses("black"):
		gates = append(gates, pythonFormatGate("black --check", "black --quiet"))
	case usesRuff:
		gates = append(gates, pythonFormatGate("ruff format --check --force-exclude", "ruff format --force-exclude"))
	}
	if usesRuff {
		gates = append(gates, lintGate("ruff check --no-fix .", "ruff check --fix ."))
	}
	if p.uses("mypy", "mypy.ini", ".mypy.ini") && len(p.below("*.py")) > 0 {
		gates = append(gates, newGate(gate.Types, p.mypyCommand()))
	}
	if command, file := p.taskCommand(); command != "" {
		gates = append(gates, gate.Gate{Name: string(gate.Test), Command: command, From: p.path(file)})
	} else if command := p.testCommand(); command != "" {
		gates = append(gates, newGate(gate.Test, command))
	}
	return gates
}

func pythonFormatGate(check, fix string) gate.Gate {
	return gate.Gate{
		Name:    string(gate.Format),
		Files:   []string{"**/*.py", "**/*.pyi"},
		Command: check + " " + gate.FilesPlaceholder,
		Fix:     fix + " " + gate.FilesPlaceholder,
	}
}

// uses reports whether the project has settings for a tool, such as one of its config files, or depends on it.
func (p pythonProject) uses(tool string, configFiles ...string) bool {
	if _, ok := p.file.Tool[tool]; ok || p.has(configFiles...) {
		return true
	}
	section := `^\[(tool:)?` + tool + `\]`
	requirement := `(^\s*|["'])` + tool + `(\[\w+\])?\s*([<>=~!;"']|$)`
	mention := regexp.MustCompile(`(?m)` + section + `|` + requirement)
	for _, name := range p.list(append([]string{"tox.ini"}, pythonManifests...)...) {
		if mention.MatchString(strings.ReplaceAll(p.read(name), "\r", "")) {
			return true
		}
	}
	return false
}

var mypyTargets = lazy.Regexp(`(?m)^(files|packages|modules)\s*=`)

// mypyCommand checks the whole folder, unless the project's settings say what to check.
func (p pythonProject) mypyCommand() string {
	settings := p.file.Tool["mypy"]
	inPyproject := settings["files"] != nil || settings["packages"] != nil || settings["modules"] != nil
	if inPyproject || mypyTargets.MatchString(p.read("mypy.ini")+p.read(".mypy.ini")) {
		return "python3 -m mypy"
	}
	if p.has("setup.py") || len(p.child("docs").below("*.py")) > 0 { // nobody gives those types
		return `python3 -m mypy --exclude '^(setup\.py|docs/)' .`
	}
	return "python3 -m mypy ."
}

func (p pythonProject) testFiles() []string { return p.below("test_*.py", "*_test.py", "tests.py") }

// testCommand returns "" until there is a test, since a runner fails without one.
func (p pythonProject) testCommand() string {
	files := p.testFiles()
	switch {
	case len(files) == 0 && strings.Contains(p.read("test.py"), "unittest"): // which pytest would not find
		return "python3 -m unittest test"
	case len(files) == 0 && !p.hasOwnTestPattern():
		return ""
	case p.usesPytest(files):
		return "python3 -m pytest -v" // without -v it names no test that passes
	case p.has("manage.py"):
		return "python3 manage.py test"
	case !strings.Contains(p.tree.Read(files[0]), "unittest"):
		return ""
	}
	dir := path.Dir(strings.TrimPrefix(files[0][len(p.dir):], "/"))
	if dir == "." || p.first(dir+"/__init__.py") != "" {
		return "python3 -m unittest discover"
	}
	return "python3 -m unittest discover -s " + gate.Quote(dir)
}

// hasOwnTestPattern reports whether the project tells pytest how its test files are named.
func (p pythonProject) hasOwnTestPattern() bool {
	inPyproject := p.file.Tool["pytest"] != nil && strings.Contains(p.read("pyproject.toml"), "python_files")
	return inPyproject || strings.Contains(p.read("pytest.ini"), "python_files")
}

var pytestStyle = lazy.Regexp(`(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)`)

func (p pythonProject) usesPytest(testFiles []string) bool {
	if p.uses("pytest", "pytest.ini", "pytest.toml") || len(p.below("conftest.py")) > 0 {
		return true
	}
	return slices.ContainsFunc(testFiles, func(name string) bool { return pytestStyle.MatchString(p.tree.Read(name)) })
}

// checkGroups are the extras and groups in which projects keep their checking tools.
var checkGroups = []string{"dev", "develop", "development", "test", "tests", "testing", "lint", "typing"}

const (
	// createVenv leaves the image's own packages visible, so that those need no download.
	createVenv = "{ test -x " + venv + "/bin/python || python3 -m venv --system-site-packages " + venv + "; } && "
	pipInstall = venv + "/bin/python -m pip install --disable-pip-version-check"
)

func (p pythonProject) install() *Install {
	if slices.ContainsFunc(p.above(), isUVWorkspace) {
		return nil
	}
	var extras []string
	for _, name := range checkGroups {
		if _, ok := p.file.Project.Extras[name]; ok {
			extras = append(extras, name)
		}
	}
	i := &Install{Inputs: p.below(pythonInputs...), Locks: p.paths(pythonLocks...), Folder: p.path(venv)}
	switch {
	case p.has("uv.lock") || p.file.Tool["uv"] != nil:
		i.Command = "uv sync --all-packages" + repeatOption("--extra", extras)
		if p.has("uv.lock") {
			i.Frozen = i.Command + " --locked"
		}
	case p.has("poetry.lock") || p.file.Tool["poetry"] != nil:
		i.Command = createVenv + "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction" +
			repeatOption("--extras", extras)
	default:
		arguments := p.pipArguments(extras)
		if arguments == "" {
			return nil
		}
		i.Command = createVenv + pipInstall + arguments
		if strings.Contains(arguments, " -e ") {
			// Building the project itself needs no download if the image has its builder.
			i.Command += " || " + pipInstall + " --no-build-isolation" + arguments
		}
	}
	return i
}

func isUVWorkspace(d directory) bool { return readPyproject(d).Tool["uv"]["workspace"] != nil }

// repeatOption returns the option with each of the values, and a space before each word.
func repeatOption(option string, values []string) string {
	var all strings.Builder
	for _, value := range values {
		all.WriteString(" " + option + " " + value)
	}
	return all.String()
}

// pipArguments returns pip's arguments with a space before each, or "" if there is nothing to install.
func (p pythonProject) pipArguments(extras []string) string {
	var arguments strings.Builder
	arguments.WriteString(repeatOption("-r", p.requirementFiles()))

	var packages []string
	if p.file.BuildSystem != nil || p.has("setup.py") {
		project := "."
		if len(extras) > 0 {
			project = ".[" + strings.Join(extras, ",") + "]"
		}
		arguments.WriteString(" -e " + gate.Quote(project))
	} else {
		packages = slices.Clone(p.file.Project.Dependencies)
		for _, extra := range extras {
			packages = append(packages, p.file.Project.Extras[extra]...)
		}
	}
	for _, group := range checkGroups {
		for _, entry := range p.file.Groups[group] {
			if name, ok := entry.(string); ok {
				packages = append(packages, name)
			}
		}
	}
	for _, name := range packages {
		arguments.WriteString(" " + gate.Quote(name))
	}
	return arguments.String()
}

// requirementFiles returns the project's main requirements file and those of its checking tools, unless empty.
func (p pythonProject) requirementFiles() []string {
	var files []string
	for _, name := range p.list("*requirements*.txt") {
		purpose := strings.Trim(strings.NewReplacer("requirements", "", ".txt", "").Replace(name), "-_.")
		if (purpose == "" || slices.Contains(checkGroups, purpose)) && strings.TrimSpace(p.read(name)) != "" {
			files = append(files, name)
		}
	}
	return files
}
