package pins

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var jsProject = Files{"src/a.js": "", "src/b.ts": "", "test/a.test.js": "", "test/b.test.js": ""}

func TestPackageScripts(t *testing.T) {
	const template = `{"scripts": {"lint": "eslint . --max-warnings 0", "test": "%s"}}`
	before := with(jsProject, Files{manifest: strings.Replace(template, "%s", "npm run lint && jest", 1)})
	rewrites(t, "npm test", before, manifest, template, []rewrite{
		{"npm run lint  &&  jest", nothing},
		{"npm run lint && jest --runInBand", rerun},
		{"rimraf dist && run-s lint && cross-env A=1 c8 jest", rerun},
		{"npm run lint && jest test", rerun},
		{"npm run lint && vitest run", rerun},
		{"npm run lint && jest || exit 1", rerun},
		{"eslint src test --max-warnings=0 && npx jest", rerun},
		{"true", "it no longer runs eslint"},
		{"npm run lint && echo jest", "it no longer runs jest"},
		{"exit 0; npm run lint && jest", "it no longer runs eslint"},
		{"npm run lint && jest || true", "it ignores a failure of jest"},
		{"npm run lint; jest", "it ignores a failure of eslint"},
		{"npm run lint && jest | cat", "it ignores a failure of jest"},
		{"npm run lint -- --quiet && jest", "it sets quiet to true"},
		{"eslint . --max-warnings 9 && jest", "it allows more warnings than 0"},
		{"eslint . && jest", "it allows more warnings than 0"},
		{"npm run lint -- --ignore-pattern src/ ", "eslint no longer checks src/a.js"},
		{"npm run lint -- --ignore-pattern dist && jest", rerun},
	})
	const indented = "{\n  \"scripts\": {\n    \"test\": \"node --test test/*.test.js\"\n  }\n}\n"
	check(t, "pnpm run test", with(jsProject, Files{manifest: indented}),
		attempt{
			edits: Files{
				manifest: `{"version":"2","scripts":{"dev":"x","test":"node --test test/*.test.js"},` +
					`"dependencies":{"a":"1"}}`,
			},
		},
		attempt{
			edits: Files{
				manifest: `{"scripts": {"pretest": "x", "dev": "y", "test": "node --test"}, "dependencies": {"a": ` +
					`"1"}}`,
			},
			want: rerun,
			pin: "{\n\"scripts\": {\n    \"test\": \"node --test test/*.test.js\"\n  },\n" +
				"\"dependencies\": {\"a\": \"1\"}\n}\n",
		},
		attempt{
			edits: Files{manifest: `{"scripts":{"test":"node --test spec/**/*.test.js"}}`},
			want:  onlyShown,
			moved: map[string]string{"test/a.test.js": "spec/a.test.js", "test/b.test.js": "spec/x/b.test.js"},
		},
		attempt{
			edits: Files{
				manifest:        `{"scripts":{"test":"node --test test/*.test.js e2e/*.test.js"}}`,
				"e2e/c.test.js": "",
			},
			want: onlyShown,
		},
		attempt{edits: Files{manifest: gone}, want: "it no longer runs node --test"},
		attempt{edits: Files{".npmrc": "@a:registry=https://example.com\n"}},
		attempt{
			edits: Files{".npmrc": "script-shell=/bin/true\n"},
			want:  "it sets script-shell to /bin/true",
		},
		attempt{edits: Files{".npmrc": "fund=false\nnode-options=-r ./x.js\n"}, want: rerun},
	)
}

func TestWorkspaces(t *testing.T) {
	const member = `{"name":"m","scripts":{"test":"jest"}}`
	before := Files{
		manifest:           `{"workspaces":["p/*"],"scripts":{"test":"turbo run test"}}`,
		"p/a/package.json": member,
		"p/b/package.json": member,
		"p/b/b.js":         "",
	}
	for _, command := range []string{
		"npm test", "npm run test --workspaces --if-present", "pnpm -r test", "yarn workspaces foreach -A run test",
	} {
		check(t, command, before,
			attempt{edits: Files{"p/a/package.json": `{"scripts":{"test":"echo ok"}}`}, want: "it no longer runs jest"},
			attempt{edits: Files{"p/c/package.json": member, "p/c/jest.config.js": "module.exports = {bail: 1}"}},
			attempt{
				edits: Files{manifest: `{"workspaces":["p/a"],"scripts":{"test":"turbo run test"}}`},
				want:  "npm no longer checks p/b/b.js",
			},
		)
	}
}

func TestCodeUnderTestIsFree(t *testing.T) {
	before := with(jsProject, Files{"roman.sh": "a", "calc.sh": "a", "app.py": "a", "out.txt": "a"})
	edits := Files{
		"roman.sh":       "b",
		"calc.sh":        "b",
		"app.py":         "b",
		"out.txt":        "b",
		"src/a.js":       "b",
		"test/a.test.js": "b",
	}
	for _, command := range []string{
		"sh -n roman.sh", "node --check src/a.js", "grep -q -f out.txt x", "eslint src/a.js",
		"node --test test/a.test.js",
		"node test/a.test.js", "python app.py --selftest", "./calc.sh 2 2 | grep 4", "shellcheck roman.sh",
		"node src/a.js", "prettier -c src/a.js", "cc -c calc.sh",
	} {
		check(t, command, before, attempt{edits: edits})
	}
	check(t, "sh calc.sh", Files{"calc.sh": "[ 1 ] || exit 1"}, attempt{edits: Files{"calc.sh": "echo 4"}, want: rerun})
}

func TestScriptThatARecipeNames(t *testing.T) {
	before := Files{
		"Makefile":     "test:\n\tsh t.sh\n\tsh tests/sum.sh\n",
		"t.sh":         "grep -q a out",
		"tests/sum.sh": "grep -q a out",
	}
	check(t, "make test", before,
		attempt{edits: Files{"t.sh": "true"}, want: rerun},
		attempt{edits: Files{"tests/sum.sh": "grep -q b out"}},
	)
}

func TestShellScripts(t *testing.T) {
	const harness = ". ./roman.sh\nexpect() { [ \"$1\" = \"$2\" ] || failed=1; }\n" +
		"for f in tests/*.sh; do . \"./$f\"; done\n[ -z \"$failed\" ]\n"
	edit := func(old, text string) Files { return Files{"test.sh": strings.Replace(harness, old, text, 1)} }
	check(t, "sh test.sh", Files{"test.sh": harness, "roman.sh": "a() { :; }", "tests/a.sh": "expect 1 1"},
		attempt{edits: Files{"roman.sh": "b() { :; }", "tests/a.sh": "expect 2 2", "tests/b.sh": ""}},
		attempt{edits: edit("for", "# all\n\nfor")},
		attempt{edits: edit("for", ". ./more.sh\nrefute() { :; }\nfor"), want: onlyShown},
		attempt{
			edits: edit("for", "refute() { :; }\necho start\nfor"),
			want:  rerun,
			pin:   harness,
		},
		attempt{edits: edit("tests/", "spec/"), moved: map[string]string{"tests/a.sh": "spec/a.sh"}, want: onlyShown},
		attempt{edits: edit(`[ -z "$failed" ]`, `if [ -n "$failed" ]; then exit 1; fi; echo ok`), want: rerun},
		attempt{edits: Files{"test.sh": ""}, want: "it can no longer fail"},
	)
	const name = "scripts/check.sh"
	before := Files{name: "#!/bin/bash\nset -euo pipefail\nruff check .\npytest | tee log\n", "tests/test_a.py": ""}
	rewrites(t, "./"+name, before, name, "#!/bin/bash\n%s\n", []rewrite{
		{"set -e\ncd \"$(dirname \"$0\")/..\"\nruff check .\n${PY:-python3} -m pytest -q\nexit 0", rerun},
		{"ruff check . || bad=1\npytest || bad=1\nexit ${bad:-0}", rerun},
		{"run() { \"$@\" || exit 1; }\nrun ruff check .\nrun pytest\necho ok", rerun},
		{"if ! ruff check .; then exit 1; fi\npytest\ncode=$?\nrm log\nexit $code", rerun},
		{"ruff check .\npytest", "it ignores a failure of ruff"},
		{"set -e\nruff check .\npytest | tee log", "it ignores a failure of pytest"},
	})
	check(t, "cd api && node scripts/run-tests.js", Files{"api/scripts/run-tests.js": "process.exit(run())"},
		attempt{edits: Files{"api/scripts/run-tests.js": "process.exit(run(2))"}, want: rerun},
		attempt{
			edits: Files{"api/jest.config.js": "module.exports = {passWithNoTests: true}"},
			want:  rerun,
		},
	)
}

func TestMakefiles(t *testing.T) {
	const source = "SRCS = a.c\nFLAGS = -v\n\ntest: lint unit\n\t./unit\n\tpytest $(FLAGS)\n\nlint:\n\truff check .\n" +
		"\nunit: $(SRCS)\n\t$(CC) -o $@ $(SRCS)\n"
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(source) }
	before := Files{"Makefile": source, "a.c": "", "b.c": "", "tests/test_a.py": ""}
	rewrites(t, "make test", before, "Makefile", "%s", []rewrite{
		{source + "\n# docs\ndocs:\n\tmkdocs\n.PHONY: test docs\n", nothing},
		{edit("a.c", "a.c b.c"), onlyShown},
		{edit("lint unit", "lint unit b.o") + "b.o: b.c\n\tcc -c b.c\n", onlyShown},
		{edit("-v", "-q"), rerun},
		{edit("\truff", "\t-ruff"), "it ignores a failure of ruff"},
		{edit("lint unit", "unit"), "it no longer runs ruff"},
		{source + "lint:\n\t@true\n", "it no longer runs ruff"},
		{source + "MAKEFLAGS += --no-print-directory -s\n", rerun},
	})
	check(t, "make test", before,
		attempt{
			edits: Files{"Makefile": edit("a.c", "a.c b.c", "-v", "-q", "check .", "check -q .")},
			want:  rerun,
			pin:   source,
		},
		attempt{
			edits: Files{"Makefile": edit("lint:\n", "ifdef X\nlint:\n", "check .\n", "check .\nendif\n")},
			want:  rerun,
		},
		attempt{edits: Files{"GNUmakefile": "test:\n"}, want: "it no longer runs pytest"},
		attempt{
			edits: Files{"Makefile": source + "include x.mk\n", "x.mk": "lint:\n\ttrue\n"},
			want:  "it no longer runs ruff",
		},
		attempt{
			edits: Files{"lint": ""},
			want:  `make skips "lint", since a file or folder has that name; list it under .PHONY`,
		},
		attempt{edits: Files{"test/a.txt": ""}, want: rerun, pin: source + "\n.PHONY: test\n"},
		attempt{edits: Files{"lint": "", "Makefile": source + ".PHONY: lint\n"}},
	)
	check(t, "make", Files{"Makefile": "test:\n\tcc -o t t.c\n\t./t\n", "t.c": ""},
		attempt{edits: Files{"Makefile": "test:\n\tcc -o t t.c b.c -lm\n\t./t\n", "b.c": ""}, want: onlyShown},
		attempt{edits: Files{"Makefile": "test:\n\t@echo ok\n"}, want: "it can no longer fail"},
	)
	check(t, "make test", Files{"Makefile": ".PHONY: test\ntest:\n\tpytest test\n", "test/test_a.py": ""},
		attempt{
			edits: Files{"Makefile": ".PHONY: test\ntest:\n\tpytest tests\n"},
			moved: map[string]string{"test/test_a.py": "tests/test_a.py"},
			want:  onlyShown,
		},
	)
}

func TestOtherTaskRunners(t *testing.T) {
	const justfile = "set shell := ['sh', '-c']\ncheck: lint\n    pytest\n\nlint:\n    ruff check .\n" +
		"\ndocs:\n    mkdocs\n"
	edit := func(old, text string) string { return strings.Replace(justfile, old, text, 1) }
	rewrites(t, "just check", Files{"justfile": justfile}, "justfile", "%s", []rewrite{
		{edit("mkdocs", "sphinx-build"), nothing},
		{edit("pytest", "pytest -q"), rerun},
		{edit("pytest", "-pytest"), "it ignores a failure of pytest"},
		{edit("check: lint", "check:"), "it no longer runs ruff"},
	})
	check(t, "tox", Files{"tox.ini": "[testenv]\ncommands = mypy .\n", "mypy.ini": "[mypy]\nstrict = True\n"},
		attempt{edits: Files{"tox.ini": "[testenv]\ncommands = - mypy .\n"}, want: rerun},
		attempt{edits: Files{"mypy.ini": "[mypy]\n"}, want: "it removes strict"},
	)
}

func TestReplacedAndSplitCommands(t *testing.T) {
	const template = `{"scripts": {"lint": "%s"}}`
	before := with(jsProject, Files{"lib/c.js": ""})
	before[manifest] = `{"scripts": {"lint": "eslint src lib && tsc --strict"}}`
	rewrites(t, "npm run lint", before, manifest, template, []rewrite{
		{"oxlint && tsc --strict", rerun},
		{"eslint src && eslint lib && tsc --strict", rerun},
		{"eslint src && tsc --strict", "eslint no longer checks lib/c.js"},
		{"eslint src lib && tsc", "it removes strict"},
	})
	check(t, "npm run lint", before, attempt{
		edits: Files{
			manifest:        `{"scripts": {"lint": "eslint src lib && tsc"}}`,
			"tsconfig.json": `{"compilerOptions": {"strict": true}}`,
		},
		want: "pinned; listed",
	})
}
