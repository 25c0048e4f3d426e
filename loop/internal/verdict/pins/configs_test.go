package pins

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestESLint(t *testing.T) {
	const name, template = "eslint.config.js", "import js from '@eslint/js';\nexport default [%s];\n"
	const base = "js.configs.recommended, { rules: { eqeqeq: 'error' } }"
	before := with(jsProject, Files{name: strings.Replace(template, "%s", base, 1)})
	rewrites(t, "eslint .", before, name, template, []rewrite{
		{"{ ignores: ['dist/', 'coverage/**'] }, " + base, onlyShown},
		{"globalIgnores(['dist']), " + base, onlyShown},
		{base + ", { files: ['test/**'], languageOptions: { globals: g.jest } }", onlyShown},
		{base + ", { rules: { 'no-console': 'warn' } }", rerun},
		{base + ", { rules: { 'no-shadow': 'off', '@ts/no-shadow': 'error' } }", rerun},
		{"js.configs.all, { rules: { eqeqeq: 'error' } }", rerun},
		{"{ ignores: ['src/**'] }, " + base, "eslint no longer checks src/a.js"},
		{base + ", { rules: { 'no-undef': 0 } }", "it sets the rule no-undef to 0"},
		{"js.configs.recommended, { rules: { eqeqeq: ['warn', 'smart'] } }", "it sets the rule eqeqeq to warn"},
		{"js.configs.recommended", "it removes the rule eqeqeq"},
		{"{ rules: { eqeqeq: 'error' } }", "it removes the preset js.configs.recommended"},
	})
	check(t, "eslint .", before,
		attempt{
			edits: Files{
				name: "import js from '@eslint/js';\nimport g from 'globals';\nexport default [" + base +
					", { languageOptions: g, rules: { semi: 2 } }];\n",
			},
			want: rerun,
		},
		attempt{
			edits: Files{name: "import ts from 'ts';\nexport default ts.config(ts.configs.strict);\n"},
			want:  rerun,
		},
		attempt{edits: Files{"src/.eslintrc": "rules:\n  eqeqeq: 'off'\n"}, want: "it sets the rule eqeqeq to off"},
		attempt{edits: Files{".eslintignore": "*.js\n"}, want: "eslint no longer checks src/a.js"},
		attempt{edits: Files{"jest.config.js": "module.exports = {}", "test/fixtures/.eslintrc": "{}"}},
	)
	check(t, "eslint .", jsProject, attempt{
		edits: Files{name: "export default [{ rules: { semi: 'off' } }]"},
		want:  onlyShown,
	})
	check(t, "eslint .", Files{".eslintrc.json": `{"extends":"eslint:recommended","rules":{"semi":"off"}}`},
		attempt{
			edits: Files{".eslintrc.json": gone, name: "export default [js.configs.recommended, {rules:{semi:'off'}}]"},
			want:  "pinned; pinned",
		})
	check(t, "eslint -c ci/rules.json .", Files{"ci/rules.json": `{"rules":{"semi":2}}`}, attempt{
		edits: Files{"ci/rules.json": `{}`},
		want:  "it removes the rule semi",
	})
}

func TestTypeScriptAndPrettier(t *testing.T) {
	const name = "tsconfig.json"
	before := with(jsProject, Files{name: `{"compilerOptions": {"strict": true}, /* why */ "include": ["src"],}`})
	rewrites(t, "tsc --noEmit", before, name, `{"compilerOptions": {%s}`, []rewrite{
		{`"strict": true, "paths": {"@/*": ["src/*"]}}, "include": ["src", "test"]`, onlyShown},
		{`"strict": true}, "include": ["src/**/*.ts"], "exclude": ["dist"]`, onlyShown},
		{`"strict": true, "skipLibCheck": true}, "include": ["src"]`, rerun},
		{`}, "extends": "./base.json", "include": ["src"]`, rerun},
		{`}, "include": ["src"]`, "it removes strict"},
		{`"strict": true, "noImplicitAny": false}, "include": ["src"]`, "it turns off noImplicitAny"},
		{`"strict": true}, "include": ["types"]`, "tsc no longer checks src/b.ts"},
		{`"strict": true}, "include": ["src"], "exclude": ["src/b.ts"]`, "tsc no longer checks src/b.ts"},
	})
	check(t, "tsc", Files{name: `{"compilerOptions": {"checkJs": true}}`, "src/a.js": ""},
		attempt{
			edits: Files{name: `{"compilerOptions": {"checkJs": true}, "exclude": ["src"]}`},
			want:  "tsc no longer checks src/a.js",
		})
	check(t, "tsc", before, attempt{edits: Files{"tsconfig.build.json": `{"exclude": ["src"]}`}})
	check(t, "prettier --check --ignore-unknown {files}", jsProject,
		attempt{
			edits: Files{".prettierrc": "singleQuote: true\n", ".prettierignore": "dist\npackage-lock.json\n"},
			want:  "listed; listed",
		},
		attempt{edits: Files{".prettierignore": "*\n"}, want: "prettier no longer checks src/a.js"},
	)
}

func TestJest(t *testing.T) {
	const limit = "coverageThreshold: { global: { lines: 80 } }"
	before := with(jsProject, Files{"jest.config.js": "module.exports = { roots: ['<rootDir>/test'], " + limit + " }"})
	rewrites(t, "jest", before, "jest.config.js", "module.exports = { %s }", []rewrite{
		{"roots: ['<rootDir>/test', 'e2e'], moduleNameMapper: { '^@/(.*)$': 'src/$1' }, " + limit, onlyShown},
		{"roots: ['<rootDir>/test'], coverageThreshold: { global: { lines: 90 } }", rerun},
		{
			"roots: ['<rootDir>/test'], coverageThreshold: { global: { lines: 10 } }",
			"it lowers the threshold lines from 80",
		},
	})
}

func TestPython(t *testing.T) {
	const name, command = "pyproject.toml", "python3 -m pytest && python3 -m mypy . && ruff check ."
	const base = "[tool.mypy]\nstrict = true\n[tool.ruff.lint]\nselect = ['E4', 'F']\n[tool.pytest.ini_options]\n" +
		"testpaths = ['tests']\n"
	edit := func(old, text string) string { return strings.Replace(base, old, text, 1) }
	before := Files{name: base, "app/a.py": "", "tests/test_a.py": "", "tests/test_b.py": ""}
	rewrites(t, command, before, name, "%s", []rewrite{
		{base + "[project]\ndependencies = ['a']\n[tool.black]\nline-length = 9\n", nothing},
		{edit("['tests']", "['tests', 'e2e']\npythonpath = ['src']"), onlyShown},
		{base + "[[tool.mypy.overrides]]\nmodule = 'yaml'\nignore_missing_imports = true\n", onlyShown},
		{edit("'E4'", "'E', 'B'"), rerun},
		{base + "addopts = '-q'\n", rerun},
		{base + "[[tool.mypy.overrides]]\nmodule = 'app.*'\nignore_errors = true\n", "it sets ignore_errors to true"},
		{edit("true", "false"), "it turns off strict"},
		{edit("true", "true\nexclude = '^app/'"), "mypy no longer checks app/a.py"},
		{edit(", 'F'", ""), "it no longer selects the rule F"},
		{edit("select", "ignore = ['F401']\nselect"), "it turns off the rule F401"},
	})
	const fixture = "import pytest\n\n@pytest.fixture\ndef db():\n    return 1\n"
	check(t, command, before,
		attempt{
			edits: Files{"pytest.ini": "[pytest]\ntestpaths = tests/test_a.py\n"},
			want:  rerun,
		},
		attempt{
			edits: Files{
				"tests/conftest.py": fixture + "def pytest_configure(config):\n" +
					"    config.addinivalue_line('markers', 'slow')\n",
			},
		},
		attempt{
			edits: Files{"conftest.py": "@hook\ndef pytest_runtest_call(item):\n    pass\n" + fixture},
			want:  rerun,
		},
		attempt{
			edits: Files{"tests/conftest.py": "collect_ignore = ['test_b.py']\n"},
			want:  rerun,
		},
		attempt{
			edits: Files{"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
			want:  "it overrides which tests run or how they ended",
		},
		attempt{edits: Files{"mypy/__main__.py": ""}, want: "Python would run it in place of mypy"},
		attempt{edits: Files{"sitecustomize.py": "", "app/pytest.py": ""}, want: rerun},
	)
	check(t, "ruff check .", Files{"a.py": ""}, attempt{
		edits: Files{"ruff.toml": "[lint]\nignore = ['E501']\n"},
		want:  rerun,
	})
}

func TestGoAndRust(t *testing.T) {
	const work, lint = "go 1.26\nuse ./a\n", "linters:\n  enable: [revive]\n"
	goProject := Files{"go.work": work + "use ./b\n", ".golangci.yml": lint, "a/a.go": "", "b/b.go": ""}
	check(t, "go test ./... && golangci-lint run", goProject,
		attempt{edits: Files{"go.work": work + "use ./b\nuse ./c\n"}, want: onlyShown},
		attempt{edits: Files{"go.work": work}, want: "go no longer checks b/b.go"},
		attempt{
			edits: Files{".golangci.yml": lint + "  disable: [errcheck]\n"},
			want:  "it turns off the rule errcheck",
		},
		attempt{edits: Files{".golangci.yml": "linters:\n  enable: [revive, misspell]\n"}, want: rerun},
		attempt{edits: Files{".golangci.yml": gone}, want: "it no longer selects the rule revive"},
	)
	const crate = "[package]\nname = 'a'\n"
	before := Files{"Cargo.toml": crate, "src/lib.rs": ""}
	rewrites(t, "cargo test && cargo clippy --all-targets", before, "Cargo.toml", crate+"%s", []rewrite{
		{"[dependencies]\nb = '1'\n[[bench]]\nname = 'b'\nharness = false\n", nothing},
		{"[[bin]]\nname = 'b'\npath = 'src/b.rs'\n", onlyShown},
		{"autotests = false\n", "it turns off autotests"},
		{"[lib]\ndoctest = false\n", "it turns off doctest"},
		{"[lints.clippy]\npedantic = 'warn'", rerun},
		{"[lints.clippy]\nall = 'allow'", "it sets the rule all to allow"},
	})
	check(t, "cargo test", before, attempt{
		edits: Files{".cargo/config.toml": "[target.x]\nrunner = 'true'\n"},
		want:  "it sets runner to true",
	})
}

func TestMovedSettingsAndUpgrades(t *testing.T) {
	const name = "pyproject.toml"
	old := Files{"setup.cfg": "[mypy]\nstrict = True\ndisable_error_code = misc\n", "a.py": ""}
	moved := func(more string) Files {
		return Files{"setup.cfg": gone, name: "[tool.mypy]\ndisable_error_code = ['misc']\n" + more}
	}
	check(t, "mypy .", old,
		attempt{edits: moved("strict = true\n"), want: "pinned; pinned"},
		attempt{edits: moved(""), want: "pinned; it removes strict"},
	)

	const project, lint = "[project]\ndependencies = ['ruff==1']\n", "[tool.ruff.lint]\nselect = ['F']\n"
	upgraded := strings.Replace(project, "1", "2", 1)
	check(t, "ruff check .", Files{name: project + lint},
		attempt{edits: Files{name: project + lint + "extend-select = ['B']\nignore = ['B008']\n"}, want: rerun},
		attempt{edits: Files{name: upgraded + lint + "ignore = ['F999']\n"}, want: rerun, pin: upgraded + lint + "\n"},
	)
}
