package toolchains

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/shell"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const (
	nodeModules   = "node_modules"
	prettierFiles = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,json,jsonc,json5,css,scss,less,html,vue,svelte,astro," +
		"md,mdx,yaml,yml,graphql,gql,hbs}"
	// jsExt and rcExt match the endings of the two usual kinds of config file.
	jsExt = ".{js,mjs,cjs,ts,mts,cts}"
	rcExt = "{,.json,.jsonc,.json5,.yaml,.yml,.toml,.js,.cjs,.mjs}"
)

var (
	npmLocks   = []string{"package-lock.json", "npm-shrinkwrap.json"}
	nodeLocks  = slices.Concat(npmLocks, []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"})
	nodeInputs = append([]string{"package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml"}, nodeLocks...)
)

var node = &Toolchain{
	Name:      "node",
	title:     "JavaScript or TypeScript",
	manifests: []string{"package.json"},
	inputs:    nodeInputs,
	detect:    detectNode,
	formatters: []formatter{{
		program:   "prettier",
		arguments: "--write --ignore-unknown",
		files:     prettierFiles,
		config:    "{.prettierrc*,prettier.config.*}",
		mention:   lazy.Regexp(`"prettier"\s*:`),
		bin:       nodeModules + "/.bin",
	}},
	image: &imageInstall{
		markers:     []string{"package.json", ".nvmrc", ".node-version"},
		tools:       []*tool{nodeTool},
		script:      nodeScript,
		arguments:   managerArguments,
		mirrors:     []string{"NPM_CONFIG_REGISTRY"},
		usesBrowser: nodeUsesBrowser,
	},
	caches: []Cache{
		{Variable: "npm_config_cache", Folder: ".npm"},
		{Variable: "YARN_GLOBAL_FOLDER", Folder: ".yarn/berry"},
		{Variable: "BUN_INSTALL_CACHE_DIR", Folder: ".bun/install/cache"},
		// Without these, pnpm in a box keeps its store in the project.
		{Variable: "npm_config_store_dir", Folder: "pnpm", Program: "pnpm"},
		{Variable: "pnpm_config_store_dir", Folder: "pnpm", Program: "pnpm"},
	},
	env:            monorepoEnv,
	installFolders: []string{nodeModules},
	folderMarkers:  []string{"package.json"},
	tests: testFiles{
		extensions:   []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
		inSpecFolder: true,
	},
	runners: nodeRunners,
	checkers: []*Checker{
		{
			Name:          "eslint",
			Kind:          gate.Lint,
			NeedsSettings: true,
			Settings: []string{
				"eslint.config" + jsExt, ".eslintrc" + rcExt, ".eslintignore",
				"package.json#eslintConfig", "package.json#eslintIgnore",
			},
		},
		{
			Name: "prettier",
			Kind: gate.Format,
			Settings: []string{
				"prettier.config" + jsExt, ".prettierrc" + rcExt, ".prettierignore", "package.json#prettier",
			},
		},
		{Name: "biome", Kind: gate.Lint, Settings: []string{"biome.json{,c}"}},
		{
			Name:          "tsc",
			Kind:          gate.Types,
			Package:       "typescript",
			extensions:    []string{".ts", ".tsx", ".mts", ".cts", ".vue"},
			NeedsSettings: true,
			aliases:       []string{"vue-tsc", "tsgo"},
			Settings:      []string{"tsconfig.json"},
		},
		{
			Name:     "jest",
			Kind:     gate.Test,
			Settings: []string{"jest.config" + jsExt, "jest.config.json", "package.json#jest"},
		},
		{Name: "vitest", Kind: gate.Test, Settings: []string{"{vite,vitest}.{config,workspace}" + jsExt}},
		{Name: "mocha", Kind: gate.Test, Settings: []string{".mocharc" + rcExt, "package.json#mocha"}},
		{Name: "playwright", Kind: gate.Test, Settings: []string{"playwright.config" + jsExt}},
		{Name: "ava", Kind: gate.Test, Settings: []string{"ava.config" + jsExt, "package.json#ava"}},
		{Name: "node --test", Kind: gate.Test},
		{Name: "bun test", Kind: gate.Test, Settings: []string{"bunfig.toml#test"}},
		{
			Name:     "c8",
			aliases:  []string{"nyc"},
			Settings: []string{".{c8,nyc}rc" + rcExt, "package.json#c8", "package.json#nyc"},
		},
		{
			Name:    "npm",
			aliases: []string{"pnpm", "yarn"},
			Settings: []string{
				".{npm,yarn}rc#{script-shell,node-options,ignore-scripts,if-present,workspace,yarn-path}",
				"{.yarnrc.yml,pnpm-workspace.yaml}#{scriptShell,nodeOptions,yarnPath}",
				"package.json#workspaces", "pnpm-workspace.yaml#packages",
			},
		},
	},
}

// These are the scripts that can serve each purpose. The first that exists does.
var (
	gateScripts = map[gate.Kind][]string{
		gate.Format: {"format:check", "format-check", "fmt:check", "prettier:check", "check:format"},
		gate.Lint:   {"lint:check", "lint"},
		gate.Types:  {"typecheck", "type-check", "check-types", "check:types", "types", "tsc"},
		gate.Test:   {"test", "test:unit"},
	}
	formatFixScripts = []string{"format", "fmt", "format:write", "format:fix", "prettier"}
	lintFixScripts   = []string{"lint:fix", "lint-fix", "fix:lint"}
)

// A nodePackage is a folder with a package.json.
type nodePackage struct {
	directory
	root    directory // of its workspace, where dependencies are installed
	manager string
	scripts map[string]gjson.Result
}

func detectNode(d directory) *detection {
	if d.first("package.json") == "" {
		return nil
	}
	root := nodeWorkspaceRoot(d)
	n := nodePackage{directory: d, root: root, manager: packageManager(root), scripts: d.packageJSON("scripts").Map()}
	found := &detection{file: "package.json", tools: n.toolGates(), fixer: n.fixer()}
	for _, kind := range kinds {
		if g := n.scriptGate(kind); g.Command != "" || g.Fix != "" {
			found.scripts = append(found.scripts, g)
		}
	}
	isMember := root.dir != d.dir
	if !isMember {
		found.install = n.install()
	}
	// Without dependencies, nothing but an agent could have put a program there.
	if found.install != nil || isMember || len(found.tools) > 0 {
		found.bin = []string{d.path(nodeModules + "/.bin")}
	}
	return found
}

func (d directory) packageJSON(key string) gjson.Result {
	return gjson.Get(d.read("package.json"), key)
}

// firstScript returns the first of the names that is a real script, or "".
func (n nodePackage) firstScript(names []string) string {
	for _, name := range names {
		body := n.scripts[name].Str
		isStub := strings.Contains(body, "no test specified") // as `npm init` writes it
		if strings.TrimSpace(body) != "" && !isStub {
			return name
		}
	}
	return ""
}

func (n nodePackage) scriptCommand(script string) string {
	if script == "" {
		return ""
	}
	return n.manager + " run " + script
}

// toolCommand returns how to start an installed program. Yarn 2 and later keep none in a folder.
func (n nodePackage) toolCommand(command string) string {
	if n.manager == "yarn" && usesModernYarn(n.root) {
		return "yarn run " + command
	}
	return command
}

func (n nodePackage) scriptGate(kind gate.Kind) gate.Gate {
	if kind == gate.Format {
		return n.formatGate()
	}
	script := n.firstScript(gateScripts[kind])
	if script == "" {
		return newGate(kind, n.monorepoGate(kind))
	}
	g := newGate(kind, n.scriptCommand(script))
	g.OnlyPrints = isIdle(n.scripts[script].Str)
	return g
}

// formatGate runs Prettier itself where a script does no more than that, since only then can it be given the
// changed files.
func (n nodePackage) formatGate() gate.Gate {
	check := n.firstScript(gateScripts[gate.Format])
	fix := n.firstScript(formatFixScripts)
	noVariables := func(string) string { return "" }
	words, err := shell.Fields(n.scripts[cmp.Or(check, fix)].Str, noVariables)
	if len(words) > 0 && words[0] == "npx" {
		words = words[1:]
	}
	if err != nil || len(words) == 0 || words[0] != "prettier" {
		return gate.Gate{Name: string(gate.Format), Command: n.scriptCommand(check), Fix: n.scriptCommand(fix)}
	}
	return n.prettierGate(splitPrettierArguments(words[1:]))
}

var (
	// prettierModeOptions are dropped from a script, since the gate chooses its own.
	prettierModeOptions = []string{
		"--write", "-w", "--check", "-c", "--list-different", "-l", "--ignore-unknown", "-u", "--cache",
	}
	// prettierValueOptions take the next word as their value.
	prettierValueOptions = []string{
		"--config", "--ignore-path", "--plugin", "--parser", "--log-level", "--loglevel", "--print-width",
		"--tab-width", "--trailing-comma", "--end-of-line", "--arrow-parens", "--prose-wrap", "--quote-props",
		"--cache-location", "--cache-strategy",
	}
)

// splitPrettierArguments returns the options, quoted for a shell, and the patterns of files.
func splitPrettierArguments(words []string) (options, files []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case slices.Contains(prettierModeOptions, word):
		case slices.Contains(prettierValueOptions, word) && i+1 < len(words):
			i++
			options = append(options, word, gate.Quote(words[i]))
		case strings.HasPrefix(word, "-"):
			options = append(options, gate.Quote(word))
		default:
			files = append(files, word)
		}
	}
	return options, files
}

func (n nodePackage) prettierGate(options, files []string) gate.Gate {
	arguments := strings.Join(append(options, "--ignore-unknown", gate.FilesPlaceholder), " ")
	return gate.Gate{
		Name:    string(gate.Format),
		Command: n.toolCommand("prettier --check " + arguments),
		Fix:     n.toolCommand("prettier --write " + arguments),
		Files:   files,
	}
}

func (n nodePackage) toolGates() []gate.Gate {
	var gates []gate.Gate
	if n.has(".prettierrc*", "prettier.config.*") || n.declares("prettier", "devDependencies.prettier") {
		gates = append(gates, n.prettierGate(nil, nil))
	}
	if n.has("eslint.config.*", ".eslintrc*") || n.declares("eslintConfig") {
		gates = append(gates, lintGate(n.toolCommand("eslint ."), n.toolCommand("eslint . --fix")))
	}
	if n.has("tsconfig.json") {
		command := "tsc --noEmit"
		if strings.Contains(n.read("tsconfig.json"), `"references"`) { // only a build follows those
			command = "tsc --build"
		}
		gates = append(gates, newGate(gate.Types, n.toolCommand(command)))
	}
	return gates
}

// declares reports whether package.json has any of the keys.
func (n nodePackage) declares(keys ...string) bool {
	return len(n.packageJSON("["+strings.Join(keys, ",")+"]").Array()) > 0
}

// onlyESLint matches a script that is one call of ESLint, so that an option can be added to it.
var onlyESLint = lazy.Regexp(`^eslint( [^;&|<>#\n]*)?$`)

func (n nodePackage) fixer() string {
	if script := n.firstScript(lintFixScripts); script != "" {
		return n.scriptCommand(script)
	}
	lint := n.scripts[n.firstScript(gateScripts[gate.Lint])].Str
	if onlyESLint.MatchString(lint) {
		return n.toolCommand(lint + " --fix")
	}
	return ""
}

// dependencyCount is a gjson query.
const dependencyCount = "[dependencies.@keys,devDependencies.@keys,optionalDependencies.@keys," +
	"peerDependencies.@keys].@flatten.#"

func (n nodePackage) install() *Install {
	if n.packageJSON(dependencyCount).Int() == 0 && !isNodeWorkspace(n.directory) {
		return nil
	}
	i := &Install{Inputs: n.below(nodeInputs...), Locks: n.paths(nodeLocks...), Folder: n.path(nodeModules)}
	switch {
	case n.manager == "pnpm":
		i.Command = "pnpm install --no-frozen-lockfile"
		i.Frozen = "pnpm install --frozen-lockfile"
	case n.manager == "yarn" && usesModernYarn(n.directory):
		i.Command = "yarn install --no-immutable"
		i.Frozen = "yarn install --immutable"
	case n.manager != "npm":
		i.Command = n.manager + " install"
		i.Frozen = n.manager + " install --frozen-lockfile"
	case n.has(npmLocks...):
		i.Command = "npm install --no-audit --no-fund"
		i.Frozen = "npm ci --no-audit --no-fund"
	default:
		i.Command = "npm install --no-audit --no-fund --no-package-lock"
	}
	if !n.has(nodeLocks...) {
		i.Frozen = ""
	}
	return i
}

func isNodeWorkspace(d directory) bool {
	return d.first("pnpm-workspace.yaml") != "" || d.packageJSON("workspaces").Exists()
}

// nodeWorkspaceRoot returns the nearest workspace above a package, or else the package's own folder. A package with
// a lock file of its own is no member of a workspace.
func nodeWorkspaceRoot(d directory) directory {
	around := d.above()
	if i := slices.IndexFunc(around, isNodeWorkspace); i >= 0 && d.first(nodeLocks...) == "" {
		return around[i]
	}
	return d
}

// usesModernYarn reports whether a package is set up for Yarn 2 or later.
func usesModernYarn(d directory) bool {
	release, declared := strings.CutPrefix(d.packageJSON("packageManager").Str, "yarn@")
	return d.first(".yarnrc.yml") != "" || declared && !strings.HasPrefix(release, "1.")
}

func packageManager(d directory) string {
	declared, _, _ := strings.Cut(d.packageJSON("packageManager").Str, "@")
	switch {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared):
		return declared
	case d.first("pnpm-lock.yaml", "pnpm-workspace.yaml") != "":
		return "pnpm"
	case d.first("yarn.lock") != "":
		return "yarn"
	case d.first("bun.lock", "bun.lockb") != "":
		return "bun"
	default:
		return "npm"
	}
}
