package toolchains

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const ciFile = ".github/workflows/ci.yml"

func workflowWith(steps string) string { return "on: push\njobs: {test: {steps: [" + steps + "]}}" }

func TestTestCommands(t *testing.T) {
	const pytestFile = "def test_a(): pass"
	for want, files := range map[string]Files{
		"mvn --batch-mode --no-transfer-progress --fail-at-end test (pom.xml)": {
			"pom.xml": "", "core/pom.xml": "", "build.gradle": "",
		},
		"cd api && gradle --console=plain --continue --no-build-cache cleanTest test (api/settings.gradle.kts)": {
			"api/settings.gradle.kts": "", "api/app/build.gradle.kts": "",
		},
		"dotnet build a.sln && dotnet test --no-build a.sln (a.sln)": {"a.sln": "", "src/A.Tests/A.csproj": ""},
		"cd t && dotnet build t.csproj && dotnet test --no-build t.csproj (t/t.csproj)": {
			"app/app.csproj": "", "t/t.csproj": `<PackageReference Include="Microsoft.NET.Test.Sdk"/>`,
		},
		"bundle exec rspec (Gemfile)":      {"Gemfile": "gemspec", "a.gemspec": "rspec", "spec/a_spec.rb": ""},
		"bundle exec rails test (Gemfile)": {"Gemfile": "", "bin/rails": "", "test/a_test.rb": ""},
		"bundle exec rake test (Gemfile)":  {"Gemfile": "", "Rakefile": "Rake::TestTask.new do", "test/test_a.rb": ""},
		"phpunit --testsuite unit (composer.json)": {
			"composer.json": `{"scripts": {"test": "vendor/bin/phpunit --testsuite unit"}}`,
		},
		"npm run test (package.json); pest (composer.json)": {
			"package.json":    `{"scripts": {"test": "x"}}`,
			"composer.json":   `{"require-dev": {"pestphp/pest": "3"}}`,
			"tests/ATest.php": "",
		},
		"meson compile -C .box-build && meson test -C .box-build --print-errorlogs (meson.build)": {
			"meson.build": "", "tests/meson.build": "test('a', a)", "subprojects/a/meson.build": "",
		},
		"python3 -m pytest -v (pyproject.toml)": {
			"pyproject.toml": "scikit_build_core", "CMakeLists.txt": "project(a)", "test_a.py": pytestFile,
			"tox.ini": "[testenv]\ncommands =\n  unit: pytest\n", // runs nothing in a plain environment
		},
		"python3 -m unittest test (setup.py)": {"setup.py": "", "test.py": "import unittest"},
		"tox run -e py (tox.ini)":             {"tox.ini": "[testenv]\ncommands =\n  ruff check\n  pytest {posargs}\n"},
		"just test (justfile)": {
			"justfile": "a := 'b'\nlint file:\n  x\ntest *args: build\n  x\n", "go.mod": "", "a.go": "",
		},
		"cargo test --no-fail-fast (Cargo.toml)": {
			"Cargo.toml": "", "a.rs": "", "justfile": "check:\n  cargo clippy\ntests:\n  @echo todo\n",
			"Taskfile.yml": "tasks: {test: {cmds: [echo todo]}}", "tests/java/pom.xml": "",
		},
		"task test (Taskfile.yml)":  {"Taskfile.yml": "tasks: {test: x}"},
		"mise run test (mise.toml)": {"mise.toml": "[tasks.test]\nrun = 'x'"},
		"turbo run --continue test (package.json)": {
			"package.json": `{"devDependencies": {"turbo": "2"}}`, "turbo.json": "// a\n" + `{"tasks": {"test": {}}}`,
			"apps/a/package.json": `{"scripts": {"test": "x"}}`,
		},
		"mix deps.get && mix test (" + ciFile + ")": {
			ciFile: workflowWith("{run: mix deps.get}, {run: mix test}"), "test/a_test.exs": "",
		},
		"go test -v ./... (go.mod)": {
			ciFile: workflowWith("{run: make test}"), "go.mod": "", "a_test.go": "",
			"_examples/a/go.mod": "", "_examples/a/a.go": "",
		},
		// None has a test yet.
		"": {ciFile: workflowWith("{run: pytest}"), "a.py": "", "c/CMakeLists.txt": "project(a)", "cs/a.sln": ""},
	} {
		var commands []string
		for _, g := range In(gate.TreeOf(files), nil, "").Gates {
			if isTestGate(g) {
				commands = append(commands, g.ShellCommand()+" ("+g.From+")")
			}
		}
		Equal(t, "the test gates", strings.Join(commands, "; "), want)
	}
}

func TestNoGuessedGateThatTheProjectIsKnownToFail(t *testing.T) {
	for unwanted, files := range map[string]Files{
		"--all-targets": {"Cargo.toml": "", "benches/a.rs": "#![feature(test)]"},
		"go vet":        {"go.mod": "", "a.go": "", ".golangci.yml": "linters: {disable: [govet]}"},
		"bundle":        {"go.mod": "", "a.go": "", "Gemfile": "", "docs/_plugins/a.rb": ""},
		"mypy .":        {"setup.py": "", "mypy.ini": "", "test_a.py": "def test_a(): pass"},
		"composer":      {"go.mod": "", "a.go": "", "composer.json": ""},
		"gradle":        {"go.mod": "", "a.go": "", "android/build.gradle": ""},
		"ctest":         {"go.mod": "", "a.go": "", "zlib/CMakeLists.txt": "project(a)\nenable_testing()"},
		"cmake -S":      {"CMakeLists.txt": "project(a)", "Makefile": "test:\n\t./run"},
	} {
		commands := strings.Join(In(gate.TreeOf(files), nil, "").Commands(), "\n")
		Contains(t, commands, "test: ")
		Lacks(t, commands, unwanted)
	}
}

func TestOptionsThatBuildTests(t *testing.T) {
	const cmake = "project(a)\noption(A_BUILD_TESTS \"\" OFF)\nOPTION (BUILD_TESTING \"\")\noption(A_TEST \"\")\n" +
		"option(A_WITHOUT_TESTS \"\")\noption(A_FUZZ_TESTS \"\")\noption(A_LATEST \"\")\n"
	const meson = "option('tests', type: 'boolean')\noption('unit_tests', type: 'feature')\n" +
		"option('test', type: 'string')"
	for want, files := range map[string]Files{
		"cmake -S . -B .box-build -DA_BUILD_TESTS=ON -DBUILD_TESTING=ON -DA_TEST=ON": {"CMakeLists.txt": cmake},
		"test -f .box-build/build.ninja || meson setup .box-build -Dtests=true -Dunit_tests=enabled": {
			"meson.build": "", "meson_options.txt": meson,
		},
	} {
		Equal(t, "the install step", In(gate.TreeOf(files), nil, "").Installs[0].Command, want)
	}
}

func TestLanguagesWithNoTestGate(t *testing.T) {
	const withScript = `{"scripts": {"test": "x"}}`
	for name, c := range map[string]struct {
		files Files
		want  string
	}{
		"PHP beside Node": {Files{"package.json": withScript, "a.js": "", "composer.json": "", "a.php": ""}, "[PHP]"},
		"no entry":        {Files{"package.json": withScript, "a.js": "", "lib/a.ex": ""}, "[*.ex]"},
		"a stray script": {
			Files{"go.mod": "", "a.go": "", "b.go": "", "c.go": "", "d.go": "", "e.go": "", "gen.py": ""}, "[]",
		},
		"a task runner may run anything": {Files{"Makefile": "test:\n\tx", "composer.json": "", "a.php": ""}, "[]"},
	} {
		tree := gate.TreeOf(c.files)
		Equal(t, name, fmt.Sprint(UntestedLanguages(tree, In(tree, nil, "").Gates)), c.want)
	}
}

func TestVersionsOfTheOtherToolchains(t *testing.T) {
	setUp := func(action, input, versions string) string {
		return "on: push\njobs: {test: {strategy: {matrix: {v: [" + versions + "]}}, " +
			"steps: [{uses: " + action + "@v1, with: {" + input + ": '${{ matrix.v }}'}}]}}"
	}
	node := func(versions string) string { return setUp("actions/setup-node", "node-version", versions) }
	const wrapper = `distributionUrl=https\://downloads.test/gradle-7.6.1-bin.zip`
	checkImages(t, map[string]imageCase{
		"the workflow's newest": {Files{"package.json": "{}", ciFile: node("20.x, 22.x, 18")}, "node>=22,<23; node"},
		"its usual one":         {Files{"package.json": "{}", ciFile: node("22, 24, 25")}, "node>=24,<25; node"},
		"within a range":        {Files{"package.json": engines(">=18"), ciFile: node("18, 20")}, "node>=20,<21; node"},
		"a pin before it":       {Files{".nvmrc": "22", ciFile: node("20")}, "node>=22,<23; node"},
		"no version":            {Files{"package.json": "{}", ciFile: node("nightly")}, "node>=24,<25; node"},

		"Java's newest long-term release": {Files{"pom.xml": ""}, "java>=25,<26; maven>=3.9,<3.10; jvm"},
		"an old language level": {
			Files{"pom.xml": "<source>1.6</source>"}, "java>=8,<9; maven>=3.9,<3.10; jvm",
		},
		"modules of two levels": {
			Files{"pom.xml": "<release>8</release>", "b/pom.xml": "<release>21</release>"},
			"java>=21,<22; maven>=3.9,<3.10; jvm",
		},
		"a vendor's build": {
			Files{"pom.xml": "", ".tool-versions": "java temurin-21.0.2+13.0.LTS"},
			"java>=21,<22; maven>=3.9,<3.10; jvm",
		},
		"what Gradle can run on": {
			Files{"build.gradle": "", gradleWrapperFile: wrapper},
			"java>=17,<18; gradle>=7.6.1,<7.6.2; jvm gradle-7.6.1-bin d5qvadgqogetx9fjeimgva6zw",
		},

		"the newest framework": {
			Files{"a.csproj": "<TargetFrameworks>netstandard2.0;net6.0;net8.0</"}, "dotnet>=8,<9; dotnet",
		},
		"a feature band": {
			Files{"a.sln": "", "global.json": `{"sdk": {"version": "8.0.204"}}`}, "dotnet>=8.0.204,<8.0.300; dotnet",
		},
		"Ruby":           {Files{"Gemfile": "ruby '~> 3.2.0'"}, "ruby>=3.2.0,<3.3; ruby"},
		"Debian's PHP":   {Files{"composer.json": `{"require": {"php": "~8.1"}}`}, "php"},
		"an older PHP":   {Files{"composer.json": `{"require": {"php": "~8.1.0"}}`}, "php>=8.1.0,<8.2; php"},
		"Debian's CMake": {Files{"CMakeLists.txt": "find_package(ZLIB)"}, "c cmake zlib1g-dev"},
		"a newer CMake":  {Files{"CMakeLists.txt": "cmake_minimum_required(VERSION 4.1)"}, "cmake>=4.1; c cmake"},
		"what a recipe calls": {
			Files{"a.py": "", "Makefile": "test:\n\tuv run pytest # not poetry\n"},
			"python>=3.13,<3.14; python pytest uv",
		},
		"the linter that pre-commit pins": {
			Files{"a.py": "", "ruff.toml": "",
				".pre-commit-config.yaml": "- repo: a/ruff-pre-commit\n  rev: v0.15.4\n"},
			"python>=3.13,<3.14; python pytest ruff==0.15.4",
		},
		"a Go linter": {
			Files{"go.mod": "", "justfile": "lint:\n golangci-lint run"}, "just>=0; go>=0; golangci-lint>=0; go",
		},
		"a site's Gemfile": {Files{"docs/Gemfile": "ruby '2.0.1'", "a.c": ""}, ""},
		"the root before a subfolder": {
			Files{"package.json": engines("22"), "docs/.nvmrc": "14"}, "node>=22,<23; node",
		},
		"a build among the tests": {Files{"package.json": "{}", "test/java/pom.xml": ""}, "node>=24,<25; node"},
		"two conditions": {
			Files{"Gemfile": "", "a.gemspec": `s.required_ruby_version = [">= 2.7", "< 3.3"]`}, "ruby>=3.2,<3.3; ruby",
		},
		"nightly in a version manager": {Files{"Cargo.toml": "", ".tool-versions": "rust nightly"}, "rust nightly"},
		"mise as no task":              {Files{"mise.toml": "[tools]\nruby = '3.3'"}, "ruby>=3.3,<3.4; ruby"},
	})
}
