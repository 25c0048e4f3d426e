package images

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// An agent can write the files that versions come from, and a build has a
// network. So nothing but a plain version passes: no address, path or option.
var (
	nodeVersion    = lazy.Regexp(`^([0-9vx*^~<>=][0-9vx.*^~<>=| -]*|lts/(\*|[a-z]+)|node|stable|latest|current)$`)
	managerVersion = lazy.Regexp(`^[0-9x*^~<>=][0-9x.*^~<>=| ]*(-[a-z]+\.[0-9]+)?$`)
	plainVersion   = lazy.Regexp(`^[0-9]+(\.[0-9]+)*(rc[0-9]+)?$`)
	rustName       = lazy.Regexp(`^[a-z0-9][a-z0-9._-]*$`)
	browserTool    = lazy.Regexp(`(?i)\b(playwright|puppeteer|cypress)\b`)
)

// notTheProject names folders whose manifests say nothing of what it needs.
var notTheProject = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "examples"}

// A survey looks through a project for the toolchains that it needs.
type survey struct {
	content  func(name string) ([]byte, error)
	files    []string // nearest to the root first
	warnings []string
}

func newSurvey(dir string, tracked []string) *survey {
	s := &survey{content: func(name string) ([]byte, error) {
		file, err := folder.Dir(dir).Read(name)
		return file.Data, err
	}}
	for _, name := range tracked {
		parts := strings.Split(name, "/")
		if len(parts) <= 3 && !slices.ContainsFunc(parts, func(p string) bool { return slices.Contains(notTheProject, p) }) {
			s.files = append(s.files, name)
		}
	}
	slices.SortStableFunc(s.files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return s
}

// find lists the files whose base name matches a pattern.
func (s *survey) find(patterns ...string) []string {
	return slices.DeleteFunc(slices.Clone(s.files), func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, path.Base(name))
			return matched
		})
	})
}

func (s *survey) has(patterns ...string) bool { return len(s.find(patterns...)) > 0 }

func (s *survey) read(name string) string {
	data, err := s.content(name)
	if err != nil {
		s.warnings = append(s.warnings, fmt.Sprintf("%v, so the image does not go by it", err))
	}
	content, _ := text.Decode(data)
	return content
}

// nearest returns the first value that extract finds, if it is a valid one.
func (s *survey) nearest(valid lazy.Pattern, extract func(content string) string, patterns ...string) string {
	for _, name := range s.find(patterns...) {
		switch value := strings.ToLower(strings.TrimSpace(extract(s.read(name)))); {
		case valid.MatchString(value):
			return value
		case value != "":
			s.warnings = append(s.warnings, fmt.Sprintf("%s asks for %q, which is not a version; the box gets the default", name, text.Line(value, 60)))
			return ""
		}
	}
	return ""
}

func firstLine(content string) string {
	for line := range strings.Lines(content) {
		if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) != "" {
			return line
		}
	}
	return ""
}

func jsonField(key string) func(string) string {
	return func(content string) string { return gjson.Get(content, key).String() }
}

func (s *survey) node() (step, bool) {
	version := s.nearest(nodeVersion, firstLine, ".nvmrc", ".node-version")
	if version == "" {
		version = s.nearest(nodeVersion, jsonField("engines.node"), "package.json")
	}
	manager, release := s.packageManager()
	return step{Script: "node.sh", args: []string{version, manager, release}}, s.has("package.json", ".nvmrc", ".node-version")
}

func (s *survey) packageManager() (name, version string) {
	managers := []struct{ name, lock string }{{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock*"}, {"npm", ""}}
	for _, m := range managers {
		declared := false
		version := s.nearest(managerVersion, func(content string) string {
			release, ok := strings.CutPrefix(gjson.Get(content, "packageManager").String(), m.name+"@")
			if !ok {
				return ""
			}
			declared = true
			release, _, _ = strings.Cut(release, "+") // a checksum follows
			return release
		}, "package.json")
		if declared {
			return m.name, version
		}
	}
	for _, m := range managers {
		if version := s.nearest(managerVersion, jsonField("engines."+m.name), "package.json"); version != "" || s.has(m.lock) {
			return m.name, version
		}
	}
	return "", ""
}

var pythonManifests = []string{"pyproject.toml", "requirements*.txt", "setup.py", "Pipfile"}

func (s *survey) python() (step, bool) {
	version := s.nearest(plainVersion, firstLine, ".python-version")
	args := []string{version, "pytest"} // a new project's first test needs it
	var settings strings.Builder
	for _, name := range s.find(slices.Concat(pythonManifests, []string{"setup.cfg", "tox.ini"})...) {
		fmt.Fprintln(&settings, s.read(name))
	}
	for _, tool := range []string{"black", "mypy", "poetry", "ruff", "uv"} {
		if s.has(tool+".lock", tool+".toml", tool+".ini", "."+tool+".toml", "."+tool+".ini") || regexp.MustCompile(`(?m)^\[(tool\.)?`+tool+`[].]`).MatchString(settings.String()) {
			args = append(args, tool)
		}
	}
	return step{Script: "python.sh", args: args}, s.has(pythonManifests...) || s.has(".python-version", "*.py")
}

func (s *survey) golang() (step, bool) {
	version := s.nearest(plainVersion, func(content string) string {
		// Only the strict parser keeps the toolchain line, and it refuses
		// directives that are newer than itself.
		file, err := modfile.Parse("go.mod", []byte(content), nil)
		if err != nil {
			file, err = modfile.ParseLax("go.mod", []byte(content), nil)
		}
		switch {
		case err != nil || file.Go == nil:
			return ""
		case file.Toolchain != nil && file.Toolchain.Name != "default":
			return strings.TrimPrefix(file.Toolchain.Name, "go")
		default:
			return file.Go.Version
		}
	}, "go.mod")
	return step{Script: "go.sh", args: []string{version}, Env: []string{"GOTOOLCHAIN=local"}}, s.has("go.mod")
}

func (s *survey) rust() (step, bool) {
	var file struct {
		Toolchain struct {
			Channel             string
			Components, Targets []string
		}
	}
	args := []string{s.nearest(rustName, func(content string) string {
		if toml.Unmarshal([]byte(content), &file) != nil {
			return firstLine(content)
		}
		return cmp.Or(file.Toolchain.Channel, "stable")
	}, "rust-toolchain", "rust-toolchain.toml")}
	add := func(option string, names []string) {
		for _, name := range names {
			if rustName.MatchString(name) {
				args = append(args, option, name)
			}
		}
	}
	add("-c", file.Toolchain.Components)
	add("-t", file.Toolchain.Targets)
	return step{Script: "rust.sh", args: args}, s.has("Cargo.toml", "rust-toolchain", "rust-toolchain.toml")
}

func (s *survey) chromium() (step, bool) {
	needed := slices.ContainsFunc(s.find("package.json"), func(name string) bool {
		return browserTool.MatchString(gjson.Get(s.read(name), "[dependencies,devDependencies]").Raw)
	}) || slices.ContainsFunc(s.find(pythonManifests...), func(name string) bool { return browserTool.MatchString(s.read(name)) })
	return step{Script: "chromium.sh", Env: []string{
		"CHROME_BIN=/usr/bin/chromium PUPPETEER_EXECUTABLE_PATH=/usr/bin/chromium PUPPETEER_SKIP_DOWNLOAD=true PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD=1",
	}}, needed
}
