package toolchains

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func describe(p Project) string {
	var lines []string
	for _, g := range p.Gates {
		line := g.Name + ": " + g.ShellCommand()
		if g.Optional {
			line += " (optional)"
		}
		lines = append(lines, line)
	}
	for _, i := range p.Installs {
		_, command, found := strings.Cut(i.Command, "; } && ")
		if !found {
			command = i.Command
		}
		lines = append(lines, "install: "+gate.Gate{Dir: i.Dir, Command: command}.ShellCommand())
	}
	return strings.Join(lines, "\n")
}

const (
	goGates = `format: ! gofmt -l {files} 2>&1 | grep .
lint: go vet ./...
types: go build -o /dev/null ./...
test: go test -v ./...`
	pip      = "install: .venv/bin/python -m pip install --disable-pip-version-check"
	withTest = `{"scripts": {"test": "x"}, "dependencies": {"a": "1"}}`
)

func TestIn(t *testing.T) {
	for name, c := range map[string]struct {
		files Files
		want  string
	}{
		"nothing": {Files{"README": ""}, ""},
		"fresh npm init": {
			Files{
				"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}, ` +
					`"dependencies": {}}`,
			},
			"",
		},
		"broken manifests": {Files{"package.json": `{"scripts`, "pyproject.toml": "[[", "Cargo.toml": "="}, ""},
		"scripts": {
			Files{
				"package.json": `{"scripts": {"test": "x", "type-check": "x", "lint": "x", ` +
					`"format:check": "x", "start": "x"}}`,
			},
			"format: npm run format:check\nlint: npm run lint\ntypes: npm run type-check\ntest: npm run test",
		},
		"tools where there is no script": {
			Files{
				"package.json":      `{"scripts": {"lint": "x"}, "devDependencies": {"prettier": "3"}}`,
				"eslint.config.js":  "",
				"tsconfig.json":     "",
				"package-lock.json": "",
			},
			"format: prettier --check --ignore-unknown {files}\nlint: npm run lint\ntypes: tsc --noEmit\n" +
				"install: npm install --no-audit --no-fund"},
		"a tool that is not configured": {
			Files{"package.json": `{"devDependencies": {"eslint": "9", "typescript": "5"}}`},
			"install: npm install --no-audit --no-fund --no-package-lock",
		},
		"prettier's script keeps its options": {
			Files{"package.json": `{"scripts": {"format": "prettier -w --config 'my rc' --no-semi \"src/**/*.ts\""}}`},
			"format: prettier --check --config 'my rc' --no-semi --ignore-unknown {files}",
		},
		"prettier among other commands": {
			Files{"package.json": `{"scripts": {"format": "prettier -w . && sort-json"}}`},
			"format: npm run format",
		},
		"project references": {
			Files{"package.json": "{}", "tsconfig.json": `{"files": [], "references": []}`},
			"types: tsc --build",
		},
		"pnpm": {Files{"package.json": `{"packageManager": "pnpm@9.0.0", ` + withTest[1:], "yarn.lock": ""},
			"test: pnpm run test\ninstall: pnpm install --no-frozen-lockfile"},
		"yarn": {Files{"package.json": withTest, "yarn.lock": ""}, "test: yarn run test\ninstall: yarn install"},
		"newer yarn": {Files{"package.json": withTest, "yarn.lock": "", ".yarnrc.yml": "", ".eslintrc.json": ""},
			"lint: yarn run eslint .\ntest: yarn run test\ninstall: yarn install --no-immutable"},
		"bun": {Files{"package.json": withTest, "bun.lock": ""}, "test: bun run test\ninstall: bun install"},

		"ruff, mypy and pytest": {
			Files{"pyproject.toml": "[tool.ruff]\n[tool.mypy]\n[tool.pytest.ini_options]\n", "tests/test_a.py": ""},
			"format: ruff format --check --force-exclude {files}\nlint: ruff check --no-fix .\n" +
				"types: python3 -m mypy .\ntest: python3 -m pytest -v",
		},
		"tools as requirements": {
			Files{
				"requirements.txt":     "blacken-docs\r\n",
				"requirements-dev.txt": "black==24.1\r\npytest\r\n",
				"requirements-gpu.txt": "torch",
				"a_test.py":            "",
			},
			"format: black --check {files}\n" +
				"test: python3 -m pytest -v\n" + pip + " -r requirements-dev.txt -r requirements.txt",
		},
		"pytest before the first test": {Files{"pytest.ini": "", "app.py": ""}, ""},
		"tests and no manifest":        {Files{"tests/test_a.py": "def test_a(): pass"}, "test: python3 -m pytest -v"},
		"unittest": {
			Files{"tests/test_a.py": "import unittest"},
			"test: python3 -m unittest discover -s tests",
		},
		"an application": {
			Files{
				"pyproject.toml": "[project]\ndependencies = ['flask>=3']\n[dependency-groups]\n" +
					"dev = ['tox', {include-group = 'x'}]",
			},
			pip + " 'flask>=3' tox",
		},
		"a package": {
			Files{
				"pyproject.toml": "[build-system]\nrequires = []\n[project.optional-dependencies]\ntest = ['x']\n" +
					"gpu = ['y']",
			},
			pip + " -e '.[test]' || " + strings.TrimPrefix(pip, "install: ") + " --no-build-isolation -e '.[test]'",
		},
		"uv": {
			Files{"pyproject.toml": "[project.optional-dependencies]\ndev = []", "uv.lock": ""},
			"install: uv sync --all-packages --extra dev",
		},
		"Poetry": {
			Files{"pyproject.toml": "[tool.poetry]\nname = 'a'"},
			"install: POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction",
		},

		"Go": {
			Files{"go.mod": "module m\nrequire a.example/b v1.0.0", "a.go": ""},
			goGates + "\ninstall: go mod download",
		},
		"Go without a package": {Files{"go.mod": "module m"}, ""},
		"Rust": {Files{"Cargo.toml": "[package]\n[dependencies]\n\n[lints.clippy]\n", "src/lib.rs": ""},
			"format: cargo fmt --all\nlint: cargo clippy --all-targets\ntypes: cargo check --all-targets\n" +
				"test: cargo test --no-fail-fast"},
		"a Rust workspace": {
			Files{"Cargo.toml": "[workspace]", "a/Cargo.toml": "[dependencies]\nb = '1'", "a/src/lib.rs": ""},
			"format: cargo fmt --all\ntypes: cargo check --all-targets --workspace\n" +
				"test: cargo test --no-fail-fast --workspace\ninstall: cargo fetch",
		},

		"Makefile": {Files{"Makefile": "types := no\ninstall deps:\nfmt:\n\tx\nlint check: all\n# test:\n"},
			"format: make fmt\nlint: make lint\ntest: make check\ninstall: make deps"},
		"a target outranks a tool": {
			Files{"Makefile": "test:", "go.mod": "", "a.go": ""},
			strings.Replace(goGates, "go test -v ./...", "make test", 1),
		},
		"a script outranks a target": {
			Files{"Makefile": "test:", "package.json": `{"scripts": {"test": "x"}}`},
			"test: npm run test",
		},
		"two languages at the root": {Files{"package.json": `{"scripts": {"test": "x"}}`, "test_a.py": "import pytest"},
			"test: npm run test\ntest:python: python3 -m pytest -v"},

		"the root's scripts win": {
			Files{
				"package.json":            `{"workspaces": ["packages/*"], "scripts": {"test": "x"}}`,
				"pnpm-lock.yaml":          "",
				"packages/a/package.json": `{"scripts": {"test": "x", "lint": "x"}}`,
			},
			"lint:packages/a: cd packages/a && pnpm run lint\ntest: pnpm run test\n" +
				"install: pnpm install --no-frozen-lockfile"},
		"subfolders": {
			Files{
				"web app/package.json":    withTest,
				"api/pyproject.toml":      "",
				"api/test_a.py":           "import pytest",
				"docs/package.json":       `{"dependencies": {"a": "1"}}`,
				"examples/x/package.json": withTest,
			},
			"test:api: cd api && python3 -m pytest -v\ntest:web app: cd 'web app' && npm run test\n" +
				"install: cd 'web app' && npm install --no-audit --no-fund --no-package-lock"},
		"a folder that the root's script enters": {
			Files{"Makefile": "test:\n\tcd web && npm test", "web/package.json": withTest},
			"test: make test\ninstall: cd web && npm install --no-audit --no-fund --no-package-lock",
		},
		"a tool at the root leaves other toolchains": {
			Files{"go.mod": "", "a.go": "", "web/package.json": `{"scripts": {"test": "x"}}`},
			goGates + "\ntest:web: cd web && npm run test",
		},
	} {
		if got := describe(In(gate.TreeOf(c.files), nil, "")); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestSettings(t *testing.T) {
	tree := gate.TreeOf(Files{
		"a/package.json": `{"scripts": {"test": "x", "lint": "x", "types": "x"}}`,
		"b/package.json": withTest,
	})
	settings := []gate.Setting{
		{Gate: gate.Gate{Name: "smoke", Command: "./smoke"}},
		{Gate: gate.Gate{Name: "e2e", Command: "./e2e"}},
		{Gate: gate.Gate{Name: "lint", Optional: true}},
		{Gate: gate.Gate{Name: "typecheck", Command: "flow"}},
		{Gate: gate.Gate{Name: "test:a"}, Off: true},
	}
	Equal(t, "gates", describe(In(tree, settings, "./bootstrap")), `lint:a: cd a && npm run lint (optional)
typecheck: flow
test:b: cd b && npm run test
e2e: ./e2e
smoke: ./smoke
install: ./bootstrap`)
	Equal(t, "installs", len(In(tree, nil, gate.Off).Installs), 0)
}

func TestChangedFilesAreHeldToTheScriptsPatterns(t *testing.T) {
	tree := gate.TreeOf(Files{
		"web/package.json": `{"scripts": {"format:check": "prettier -c 'src/**/*.{ts,css}' docs '!src/gen'"}}`,
	})
	changed := []string{"web/src/a/b.ts", "web/src/c.js", "web/docs/d.md", "web/src/gen/e.ts", "src/f.ts"}
	Equal(t, "files", strings.Join(In(tree, nil, "").Gates[0].SelectFiles(changed), " "), "src/a/b.ts docs/d.md")
}

func TestDependencyFolders(t *testing.T) {
	tree := gate.TreeOf(Files{
		"package.json": "", "a/b/c/package.json": "", "py/requirements.txt": "",
		"py/setup.py": "", "rs/Cargo.toml": "", "go.mod": "",
		"kept/package.json": "", "kept/node_modules/x/package.json": "",
	})
	Equal(t, "folders", strings.Join(DependencyFolders(tree), " "),
		"a/b/c/node_modules node_modules py/.nox py/.tox py/.venv rs/target")
}

func TestIdleScripts(t *testing.T) {
	for content, want := range map[string]bool{
		`{"scripts": {"test": "echo ok && exit 0"}}`: true,
		`{"scripts": {"test": "echo ok && jest"}}`:   false,
		"test: ; @true":                       true,
		"test:\n\t@echo ok\nother:\n\tpytest": true,
		"test:\n\t@echo ok\n\tpytest":         false,
		"test: unit e2e":                      false,
	} {
		gates := In(gate.TreeOf(Files{"package.json": content, "Makefile": content}), nil, "").Gates
		Equal(t, content, gates[0].OnlyPrints, want)
	}
}

func TestServicesFromACompose(t *testing.T) {
	file, config := Services(gate.TreeOf(Files{"docker-compose.yml": `services:
  app: {build: ., image: app}
  known: {image: redis}
  db:
    image: postgres:17
    ports: ["5432:5432"]
    environment: [POSTGRES_PASSWORD=dev]
    healthcheck: {test: [CMD, pg_isready, -d, my db]}
`}), []string{"known"})
	Equal(t, "proposal", file+"\n"+config, `docker-compose.yml
services:
  db:
    image: postgres:17
    env: [POSTGRES_PASSWORD=dev]
    ready: pg_isready -d 'my db'
`)
}

func TestFixers(t *testing.T) {
	for want, files := range map[string]Files{
		"eslint . --fix":     {"package.json": "{}", "eslint.config.js": ""},
		"eslint src --fix":   {"package.json": `{"scripts": {"lint": "eslint src"}}`, "eslint.config.js": ""},
		"npm run lint:fix":   {"package.json": `{"scripts": {"lint": "biome lint", "lint:fix": "biome lint --write"}}`},
		"":                   {"package.json": `{"scripts": {"lint": "eslint src && tsc"}}`},
		"make lint-fix":      {"Makefile": "lint:\n\tx\nlint-fix:\n\ty\n", "ruff.toml": ""},
		"ruff check --fix .": {"Makefile": "lint:\n\truff check\n", "ruff.toml": ""},

		"go tool golangci-lint run --fix": {"go.mod": "tool example.test/cmd/golangci-lint\n", "a.go": ""},

		"cargo clippy --all-targets --fix --allow-dirty --allow-staged": {
			"Cargo.toml": "", "clippy.toml": "", "src/lib.rs": "",
		},
	} {
		var got []string
		for _, g := range In(gate.TreeOf(files), nil, "").Gates {
			if g.Kind() == gate.Lint {
				got = append(got, g.LintFix)
			}
		}
		if len(got) != 1 || got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
