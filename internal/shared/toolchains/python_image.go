package toolchains

import (
	"cmp"
	_ "embed" // for the install script
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

//go:embed python.sh
var pythonScript string

var pythonTool = &tool{
	name:         "python",
	title:        "Python",
	packages:     []string{"python", "pip", "setuptools", "wheel"},
	series:       []string{"3.13", "3.12", "3.11", "3.10", "3.9", "3.14"},
	pinned:       inFiles(firstLine, ".python-version"),
	required:     pythonInManifest,
	setupInputs:  []string{"actions/setup-python#python-version", "astral-sh/setup-uv#python-version"},
	baseVariable: "PYTHON_VERSION",
	translate:    strings.NewReplacer("cpython-", "", "cpython@", "").Replace,
}

var (
	// pythonRange matches the field of the standard, of setuptools and of Poetry.
	pythonRange = lazy.Regexp(`(?m)(?:^requires-python|\bpython_requires|^python)\s*=\s*["']?([\d<>=~^!.*, |]+)`)
	pipenvRange = lazy.Regexp(`(?m)^python_version\s*=\s*["']([\d.]+)`)
)

func pythonInManifest(s *survey) request {
	return cmp.Or(
		s.first(firstGroup(pythonRange), "pyproject.toml", "setup.cfg", "setup.py"),
		s.first(firstGroup(pipenvRange), "Pipfile"),
	)
}

// pythonArguments returns the tools to install with Python.
func pythonArguments(s *survey) []string {
	args := []string{"pytest"} // a new project's first test needs pytest
	var settings strings.Builder
	for _, name := range s.find(append([]string{"setup.cfg", "tox.ini"}, pythonDependencyFiles...)...) {
		settings.WriteString(s.read(name) + "\n")
	}
	for _, tool := range []string{"black", "flake8", "hatch", "isort", "mypy", "pdm", "poetry", "ruff", "uv"} {
		hasFile := s.has(tool+".lock", tool+".toml", tool+".ini", "."+tool+".toml", "."+tool+".ini")
		section := regexp.MustCompile(`(?m)^\[(tool\.)?` + tool + `[].]`)
		isForGates := !slices.Contains([]string{"flake8", "hatch", "isort", "pdm"}, tool)
		if isForGates && (hasFile || section.MatchString(settings.String())) || s.tasksMention(tool) {
			args = append(args, tool+preCommitPin(s, tool))
		}
	}
	if s.has("tox.toml") || toxSection.MatchString(settings.String()) || s.tasksMention("tox") {
		args = append(args, "tox")
	}
	if s.has("noxfile.py") {
		args = append(args, "nox")
	}
	return args
}

// preCommitPin returns "==" and the release of a tool that pre-commit runs, or "". A linter's next release finds more.
func preCommitPin(s *survey, tool string) string {
	pinned := lazy.Regexp(`repo: \S+/(?:mirrors-)?` + tool + `(?:-pre-commit)?(?:-mirror)?\s+` +
		`rev: (?:\w{40}\s+# frozen: )?["']?v?(\d+(?:\.\d+)+)["'\s]`)
	if version := s.first(firstGroup(pinned), ".pre-commit-config.yaml").asked; version != "" {
		return "==" + version
	}
	return ""
}

func pythonUsesBrowser(s *survey) bool {
	return slices.ContainsFunc(s.find(pythonDependencyFiles...), func(name string) bool {
		return browserTool.MatchString(s.read(name))
	})
}
