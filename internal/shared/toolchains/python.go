package toolchains

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const venv = ".venv"

var (
	pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt"}
	pythonLocks     = []string{"uv.lock", "poetry.lock"}
	// forChecks are the extras and groups in which projects keep their tools.
	forChecks = []string{"dev", "develop", "development", "test", "tests", "testing", "lint", "typing"}

	pytestStyle = lazy.Regexp(`(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)`)
)

type pyproject struct {
	BuildSystem table `toml:"build-system"`
	Project     struct {
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"` // names, and tables that include other groups
	Tool   map[string]table
}

// A pythonFolder is a folder that may hold a Python project.
type pythonFolder struct {
	place
	file pyproject
}

func python(p place) *offer {
	f := pythonFolder{p, readTOML[pyproject](p, "pyproject.toml")}
	if !p.has(pythonManifests...) && (p.dir != "" || !f.isLoose()) {
		return nil
	}
	o := &offer{ecosystem: "python", install: f.install()}
	if o.install != nil {
		o.bin = []string{p.path(venv + "/bin")}
	}
	sources := []string{"**/*.py", "**/*.pyi"}
	ruff := f.configures("ruff", "ruff.toml", ".ruff.toml")
	switch {
	case f.configures("black"):
		o.tools = append(o.tools, gate.Gate{Name: string(gate.Format), Files: sources,
			Command: "black --check " + gate.FilesMark, Fix: "black --quiet " + gate.FilesMark})
	case ruff:
		o.tools = append(o.tools, gate.Gate{Name: string(gate.Format), Files: sources,
			Command: "ruff format --check --force-exclude " + gate.FilesMark, Fix: "ruff format --force-exclude " + gate.FilesMark})
	}
	if ruff {
		o.tools = append(o.tools, linter("ruff check --no-fix .", "ruff check --fix ."))
	}
	if f.configures("mypy", "mypy.ini", ".mypy.ini") && len(p.below("*.py")) > 0 {
		o.tools = append(o.tools, named(gate.Types, f.mypy()))
	}
	if command := f.tests(); command != "" {
		o.tools = append(o.tools, named(gate.Test, command))
	}
	return o
}

// isLoose reports Python at the root without a manifest. If a folder below has
// one, the tests are that folder's.
func (f pythonFolder) isLoose() bool {
	return f.has("pytest.ini", "tox.ini", "mypy.ini", "ruff.toml", ".ruff.toml", "*.py") ||
		len(f.below(pythonManifests...)) == 0 && len(f.testFiles()) > 0
}

// configures reports whether the project has settings for a tool, or depends on it.
func (f pythonFolder) configures(tool string, files ...string) bool {
	if _, ok := f.file.Tool[tool]; ok || f.has(files...) {
		return true
	}
	mention := regexp.MustCompile(`(?m)^\[(tool:)?` + tool + `\]|(^\s*|["'])` + tool + `(\[\w+\])?\s*([<>=~!;"']|$)`)
	return slices.ContainsFunc(f.all(append([]string{"tox.ini"}, pythonManifests...)...), func(name string) bool {
		return mention.MatchString(strings.ReplaceAll(f.read(name), "\r", ""))
	})
}

var mypyTargets = lazy.Regexp(`(?m)^(files|packages|modules)\s*=`)

func (f pythonFolder) mypy() string {
	own := f.file.Tool["mypy"]
	if own["files"] != nil || own["packages"] != nil || own["modules"] != nil || mypyTargets.MatchString(f.read("mypy.ini")+f.read(".mypy.ini")) {
		return "python3 -m mypy"
	}
	return "python3 -m mypy ."
}

func (f pythonFolder) testFiles() []string { return f.below("test_*.py", "*_test.py", "tests.py") }

// tests offers nothing until there is a test, since a runner fails without one.
func (f pythonFolder) tests() string {
	files := f.testFiles()
	own := f.file.Tool["pytest"] != nil && strings.Contains(f.read("pyproject.toml"), "python_files") ||
		strings.Contains(f.read("pytest.ini"), "python_files")
	switch {
	case len(files) == 0 && !own:
		return ""
	case f.configures("pytest", "pytest.ini", "pytest.toml") || len(f.below("conftest.py")) > 0,
		slices.ContainsFunc(files, func(name string) bool { return pytestStyle.MatchString(f.tree.Read(name)) }):
		return "python3 -m pytest -v" // which names the tests that pass
	case f.has("manage.py"):
		return "python3 manage.py test"
	case !strings.Contains(f.tree.Read(files[0]), "unittest"):
		return ""
	}
	dir := path.Dir(strings.TrimPrefix(files[0][len(f.dir):], "/"))
	if dir == "." || f.first(dir+"/__init__.py") != "" {
		return "python3 -m unittest discover"
	}
	return "python3 -m unittest discover -s " + gate.Quote(dir)
}

func (f pythonFolder) install() *Install {
	i := &Install{Inputs: f.below(slices.Concat(pythonManifests, pythonLocks)...), Locks: f.paths(pythonLocks...), Folder: f.path(venv)}
	var extras []string
	for _, name := range forChecks {
		if _, ok := f.file.Project.Extras[name]; ok {
			extras = append(extras, name)
		}
	}
	options := func(option string) (all string) {
		for _, extra := range extras {
			all += " " + option + " " + extra
		}
		return all
	}
	// The image's own packages stay visible, so that those need no download.
	const create = "{ test -x " + venv + "/bin/python || python3 -m venv --system-site-packages " + venv + "; } && "
	switch {
	case slices.ContainsFunc(f.above(), func(p place) bool { return readTOML[pyproject](p, "pyproject.toml").Tool["uv"]["workspace"] != nil }):
		return nil
	case f.has("uv.lock") || f.file.Tool["uv"] != nil:
		i.Command = "uv sync --all-packages" + options("--extra")
		if f.has("uv.lock") {
			i.Frozen = i.Command + " --locked"
		}
	case f.has("poetry.lock") || f.file.Tool["poetry"] != nil:
		i.Command = create + "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction" + options("--extras")
	default:
		wanted := f.forPip(extras)
		if wanted == "" {
			return nil
		}
		pip := venv + "/bin/python -m pip install --disable-pip-version-check"
		if i.Command = create + pip + wanted; strings.Contains(wanted, " -e ") {
			// Building the project itself needs no download if the image has its builder.
			i.Command += " || " + pip + " --no-build-isolation" + wanted
		}
	}
	return i
}

// forPip returns pip's arguments, or "" if there is nothing to install.
func (f pythonFolder) forPip(extras []string) (arguments string) {
	for _, name := range f.all("*requirements*.txt") {
		purpose := strings.Trim(strings.NewReplacer("requirements", "", ".txt", "").Replace(name), "-_.")
		if (purpose == "" || slices.Contains(forChecks, purpose)) && strings.TrimSpace(f.read(name)) != "" {
			arguments += " -r " + name
		}
	}
	wanted := slices.Clone(f.file.Project.Dependencies)
	for _, extra := range extras {
		wanted = append(wanted, f.file.Project.Extras[extra]...)
	}
	if f.file.BuildSystem != nil || f.has("setup.py") {
		arguments, wanted = arguments+" -e "+gate.Quote(strings.TrimSuffix(".["+strings.Join(extras, ",")+"]", "[]")), nil
	}
	for _, group := range forChecks {
		for _, entry := range f.file.Groups[group] {
			if name, ok := entry.(string); ok {
				wanted = append(wanted, name)
			}
		}
	}
	for _, name := range wanted {
		arguments += " " + gate.Quote(name)
	}
	return arguments
}
