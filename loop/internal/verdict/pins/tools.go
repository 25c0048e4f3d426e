package pins

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A role is what a configuration key means for a check. A key without one is
// pinned, and never said to weaken.
type role int

const (
	pinned       role = iota
	harmless          // carried over to the pinned run
	includes          // globs of what is checked
	excludes          // globs of what is not
	excludesLike      // the same, as regular expressions
	strict            // weakens when it stops being true
	lenient           // weakens when it is set
	enabled           // weakens when it is set to false
	floor             // a number that must not fall
	selects           // rules that are on
	deselects         // rules that are off
	severity          // one rule's level
	arguments         // more of the command line
)

// keys gives for each role a regular expression of how a dotted key ends. The lowest role wins.
type keys map[role]string

// A tool is a program that checks something, or that stands between a gate and one that does.
type tool struct {
	name     string
	kind     gate.Kind
	programs string // what else it is called
	reads    string // the extensions of the files that it checks
	also     string // the tools whose configuration it obeys too
	keys     keys
	lenient  string // flags that make it check less
	strict   string // flags without which it checks less
	// needsConfig is set if it does nothing useful unconfigured, so a first configuration cannot be pinned away.
	needsConfig bool

	// init fills these in.
	configs []string // from toolchains.GateFiles
	roles   map[role]lazy.Pattern
}

const (
	scripts   = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"
	threshold = `lines|branches|functions|statements`
)

var tools = []*tool{
	{
		name: "eslint", kind: gate.Lint, reads: scripts, needsConfig: true,
		lenient: "--quiet --no-eslintrc --no-config-lookup --rule", strict: "--max-warnings",
		keys: keys{
			harmless: `languageOptions|globals|env|parser|parserOptions|settings|plugins|\$schema`,
			excludes: `ignores|ignorePatterns|eslintIgnore`, selects: `extends`, severity: `rules\.[^.]+`,
		},
	},
	{
		name: "prettier", kind: gate.Format, reads: scripts + " .css .scss .html", strict: "--check",
		keys: keys{harmless: `plugins|\$schema`, excludes: `ignores`, lenient: `requirePragma`},
	},
	{
		name: "biome", kind: gate.Lint, reads: scripts, lenient: "--skip --only", strict: "--error-on-warnings",
		keys: keys{
			harmless: `globals|parser|\$schema`, includes: `files\.includes?`, excludes: `ignore`,
			enabled: `(linter|formatter)\.enabled|recommended`, severity: `rules\.\w+\.\w+(\.level)?`,
		},
	},
	{
		name: "tsc", kind: gate.Types, programs: "vue-tsc tsgo", reads: ".ts .tsx .mts .cts .vue", needsConfig: true,
		lenient: "--noCheck --listFilesOnly --showConfig", strict: "--strict",
		keys: keys{
			harmless: `paths|baseUrl|lib|types|typeRoots|target|jsx\w*|module\w*|rootDirs?|outDir|references|` +
				`resolveJsonModule|esModuleInterop|allow(Js|SyntheticDefaultImports|ImportingTsExtensions)|` +
				`\w*Decorator\w*|declaration\w*|sourceMap|composite|incremental|\$schema`,
			includes: `include|files`, excludes: `exclude`, lenient: `noCheck`,
			strict: `strict\w*|alwaysStrict|checkJs|no(Implicit|Unused|Unchecked|Fallthrough)\w+|` +
				`exactOptionalPropertyTypes`,
		},
	},
	{
		name: "jest", kind: gate.Test, reads: scripts,
		lenient: "--passWithNoTests -t --testNamePattern --testPathPattern --testPathPatterns -o --onlyChanged " +
			"--changedSince --listTests --shard",
		keys: keys{
			harmless: `module\w+|transform\w*|testEnvironment\w*|extensionsToTreatAsEsm|preset`,
			includes: `testMatch|roots`, excludesLike: `testPathIgnorePatterns`,
			lenient: `passWithNoTests|testNamePattern`, floor: `coverageThreshold\..+`,
		},
	},
	{
		name: "vitest", kind: gate.Test, reads: scripts,
		lenient: "--passWithNoTests -t --testNamePattern --changed --shard --dangerouslyIgnoreUnhandledErrors",
		keys: keys{
			harmless: `resolve|alias|plugins|environment\w*|globals|server|build|preview|base|css|define|esbuild|` +
				`optimizeDeps`,
			includes: `test\.include`, excludes: `test\.exclude`, floor: threshold,
			lenient: `passWithNoTests|testNamePattern|dangerouslyIgnoreUnhandledErrors`,
		},
	},
	{
		name: "mocha", kind: gate.Test, reads: scripts,
		lenient: "-g --grep -f --fgrep --dry-run --pass-on-failing-test-suite",
		keys: keys{
			harmless: `extension|recursive|loader`,
			includes: `spec`,
			excludes: `ignore|exclude`,
			lenient:  `f?grep|dry-?[rR]un`,
		},
	},
	{
		name: "playwright", kind: gate.Test, reads: scripts,
		lenient: "-g --grep --grep-invert --pass-with-no-tests --list --shard",
		keys: keys{
			harmless: `use|webServer`,
			includes: `testDir`,
			excludes: `testIgnore`,
			lenient:  `grep|grepInvert`,
		},
	},
	{
		name:    "ava",
		kind:    gate.Test,
		reads:   scripts,
		lenient: "-m --match",
		keys:    keys{includes: `files`, lenient: `match`},
	},
	{name: "c8", programs: "nyc", strict: "--check-coverage", keys: keys{strict: `check-coverage`, floor: threshold}},
	{
		name:    "node --test",
		kind:    gate.Test,
		reads:   scripts,
		lenient: "--test-name-pattern --test-skip-pattern --test-only --test-shard",
	},
	{name: "bun test", kind: gate.Test, reads: scripts, lenient: "-t --test-name-pattern"},
	{
		name: "npm", keys: keys{lenient: `if-present`},
	},
	{name: "workspaces", reads: scripts, keys: keys{includes: `workspaces|packages`}},
	{
		name: "pytest", kind: gate.Test, programs: "py.test", reads: ".py", also: "coverage",
		lenient: "-k -m --deselect --co --collect-only --lf --last-failed --setup-only --setup-plan --no-cov " +
			"--noconftest",
		strict: "--cov-fail-under",
		keys: keys{
			harmless: `pythonpath|markers|asyncio_\w+|log_\w+|minversion|DJANGO_SETTINGS_MODULE`,
			includes: `testpaths|python_files`, excludes: `norecursedirs`, strict: `xfail_strict`, arguments: `addopts`,
		},
	},
	{name: "unittest", kind: gate.Test, reads: ".py", lenient: "-k"},
	{
		name: "coverage", reads: ".py", strict: "--fail-under",
		keys: keys{floor: `fail_under`},
	},
	{
		name: "ruff", kind: gate.Lint, reads: ".py",
		lenient: "-e --ignore --extend-ignore --per-file-ignores --isolated --fix-only",
		keys: keys{
			harmless: `src|target-version|known-[\w-]+|builtins`, includes: `include`, excludes: `(extend-)?exclude`,
			selects: `(extend-)?select`, deselects: `(extend-)?ignore|(extend-)?per-file-ignores\..+`,
		},
	},
	{name: "ruff format", kind: gate.Format, reads: ".py", also: "ruff", strict: "--check"},
	{
		name:   "black",
		kind:   gate.Format,
		reads:  ".py",
		strict: "--check",
		keys:   keys{harmless: `target-version`, excludesLike: `(\w+-)?exclude`},
	},
	{
		name:    "flake8",
		kind:    gate.Lint,
		reads:   ".py",
		lenient: "--ignore --extend-ignore --per-file-ignores --isolated",
		keys: keys{
			excludes:  `(extend.)?exclude`,
			selects:   `(extend.)?select`,
			deselects: `(extend.)?ignore|per.file.ignores`,
		},
	},
	{
		name: "mypy", kind: gate.Types, reads: ".py",
		lenient: "--disable-error-code --no-strict-optional --allow-untyped-defs", strict: "--strict",
		keys: keys{
			harmless: `mypy_path|python_version|plugins|namespace_packages|explicit_package_bases|(overrides|` +
				`mypy-.+)\.(ignore_missing_imports|follow_untyped_imports)`,
			includes: `files`, excludesLike: `exclude`, lenient: `ignore_errors`, deselects: `disable_error_code`,
			strict: `strict\w*|disallow_\w+|check_untyped_defs|warn_return_any`,
		},
	},
	{
		name:  "pyright",
		kind:  gate.Types,
		reads: ".py",
		keys: keys{
			harmless: `extraPaths|venv\w*`,
			includes: `include`,
			excludes: `exclude|ignore`,
			severity: `report\w+|typeCheckingMode`,
		},
	},
	{
		name:    "pylint",
		kind:    gate.Lint,
		reads:   ".py",
		lenient: "-d --disable -E --errors-only",
		keys:    keys{deselects: `disable`},
	},
	{name: "go", reads: ".go", needsConfig: true, keys: keys{includes: `use`}},
	{
		name:     "go test",
		kind:     gate.Test,
		programs: "gotestsum",
		reads:    ".go",
		also:     "go",
		lenient:  "-run -skip -short -list -exec -c -n",
	},
	{name: "go vet", kind: gate.Lint, reads: ".go", also: "go"},
	{name: "gofmt", kind: gate.Format, programs: "gofumpt goimports", reads: ".go"},
	{
		name: "golangci-lint", kind: gate.Lint, reads: ".go", also: "go",
		lenient: "-D --disable --disable-all --enable-only -n --new --new-from-rev --issues-exit-code",
		keys: keys{
			harmless: `timeout|go|local-prefixes`, excludesLike: `exclusions\.paths|(skip|exclude)-(dirs|files)`,
			lenient:   `disable-all|new|new-from-rev`,
			enabled:   `run\.tests|issues-exit-code|linters\.default`,
			selects:   `enable`,
			deselects: `linters\.disable`,
		},
	},
	{
		name: "cargo", reads: ".rs",
		keys: keys{harmless: `linker|jobs|target-dir`, includes: `members|default-members`, excludes: `exclude`},
	},
	{
		name:    "cargo test",
		kind:    gate.Test,
		reads:   ".rs",
		also:    "cargo",
		lenient: "--no-run --skip --lib --doc --test --list",
		keys:    keys{harmless: `name|path`, enabled: `(lib|bin|test)\.(test|doctest)|lib\.harness|autotests`},
	},
	{
		name:    "cargo clippy",
		kind:    gate.Lint,
		reads:   ".rs",
		also:    "cargo",
		lenient: "-A --allow --cap-lints",
		strict:  "-D",
		keys:    keys{severity: `lints\.\w+\.[\w-]+(\.level)?`},
	},
	{
		name:   "cargo fmt",
		kind:   gate.Format,
		reads:  ".rs",
		also:   "cargo",
		strict: "--check",
		keys:   keys{harmless: `edition`, excludes: `ignore`, lenient: `disable_all_formatting`},
	},
	{
		name:    "shellcheck",
		kind:    gate.Lint,
		reads:   ".sh",
		lenient: "-e --exclude -S --severity",
		keys:    keys{harmless: `source-path|external-sources|shell`, deselects: `disable`},
	},
	{name: "cc", programs: "gcc clang g++ c++ clang++", strict: "-Werror"},
}

// byProgram finds a tool by any of its names.
var byProgram = map[string]*tool{}

func init() {
	for _, t := range tools {
		for _, program := range append(strings.Fields(t.programs), t.name) {
			byProgram[program] = t
		}
		t.configs = toolchains.GateFiles(t.name)
		t.roles = map[role]lazy.Pattern{}
		for r, pattern := range t.keys {
			t.roles[r] = lazy.Regexp(`\.(` + pattern + `)$`)
		}
	}
}

func (t *tool) roleOf(key string) role {
	for r := harmless; r <= arguments; r++ {
		if pattern := t.roles[r]; pattern != nil && pattern.MatchString(key) {
			return r
		}
	}
	return pinned
}

func inList(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
