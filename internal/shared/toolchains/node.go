package toolchains

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/shell"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const nodeModules = "node_modules"

var (
	nodeLocks  = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}
	nodeInputs = append([]string{"package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml"}, nodeLocks...)
)

// The scripts that can serve as each gate, the first that exists.
var (
	formatFixScripts = []string{"format", "fmt", "format:write", "format:fix", "prettier"}
	scriptNames      = map[gate.Kind][]string{
		gate.Format: {"format:check", "format-check", "fmt:check", "prettier:check", "check:format"},
		gate.Lint:   {"lint:check", "lint"},
		gate.Types:  {"typecheck", "type-check", "check-types", "check:types", "types", "tsc"},
		gate.Test:   {"test", "test:unit"},
	}
)

// A nodeFolder is a folder with a package.json.
type nodeFolder struct {
	place
	root    place // of its workspace, where dependencies are installed
	manager string
	scripts map[string]gjson.Result
}

func node(p place) *offer {
	if p.first("package.json") == "" {
		return nil
	}
	n := nodeFolder{place: p, root: workspaceRoot(p), scripts: p.packageJSON("scripts").Map()}
	n.manager = packageManager(n.root)
	o := &offer{ecosystem: "node", fixer: n.fixer()}
	for _, kind := range kinds {
		script := n.script(scriptNames[kind])
		g := named(kind, n.run(script))
		g.Idle = isIdle(n.scripts[script].Str)
		if kind == gate.Format {
			g = n.formatScripts()
		}
		if g.Command+g.Fix != "" {
			o.scripts = append(o.scripts, g)
		}
	}
	o.tools = n.tools()
	if n.root.dir == p.dir {
		o.install = n.install()
	}
	// Without dependencies nothing but an agent could have put a program there.
	if o.install != nil || n.root.dir != p.dir || len(o.tools) > 0 {
		o.bin = []string{p.path(nodeModules + "/.bin")}
	}
	return o
}

func (n nodeFolder) script(names []string) string {
	for _, name := range names {
		// The second is what `npm init` writes where there are no tests.
		if body := n.scripts[name].Str; strings.TrimSpace(body) != "" && !strings.Contains(body, "no test specified") {
			return name
		}
	}
	return ""
}

func (n nodeFolder) run(script string) string {
	if script == "" {
		return ""
	}
	return n.manager + " run " + script
}

// tool returns how to start an installed program. Newer Yarns keep none in a folder.
func (n nodeFolder) tool(command string) string {
	if n.manager == "yarn" && isBerry(n.root) {
		return "yarn run " + command
	}
	return command
}

// formatScripts runs Prettier itself where a script does no more than that,
// since only then can it be given the changed files.
func (n nodeFolder) formatScripts() gate.Gate {
	check, fix := n.script(scriptNames[gate.Format]), n.script(formatFixScripts)
	words, err := shell.Fields(n.scripts[cmp.Or(check, fix)].Str, func(string) string { return "" })
	if len(words) > 0 && words[0] == "npx" {
		words = words[1:]
	}
	if err != nil || len(words) == 0 || words[0] != "prettier" {
		return gate.Gate{Name: string(gate.Format), Command: n.run(check), Fix: n.run(fix)}
	}
	var options, files []string
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case slices.Contains([]string{"--write", "-w", "--check", "-c", "--list-different", "-l", "--ignore-unknown", "-u", "--cache"}, word):
		case slices.Contains(prettierValueOptions, word) && i+1 < len(words):
			i++
			options = append(options, word, gate.Quote(words[i]))
		case strings.HasPrefix(word, "-"):
			options = append(options, gate.Quote(word))
		default:
			files = append(files, word)
		}
	}
	return n.prettier(options, files)
}

var prettierValueOptions = []string{
	"--config", "--ignore-path", "--plugin", "--parser", "--log-level", "--loglevel", "--print-width", "--tab-width",
	"--trailing-comma", "--end-of-line", "--arrow-parens", "--prose-wrap", "--quote-props", "--cache-location", "--cache-strategy",
}

func (n nodeFolder) prettier(options, files []string) gate.Gate {
	rest := " " + strings.Join(append(options, "--ignore-unknown", gate.FilesMark), " ")
	return gate.Gate{Name: string(gate.Format), Command: n.tool("prettier --check" + rest), Fix: n.tool("prettier --write" + rest), Files: files}
}

func (n nodeFolder) tools() []gate.Gate {
	declares := func(keys string) bool { return len(n.packageJSON(keys).Array()) > 0 }
	var gates []gate.Gate
	if n.has(".prettierrc*", "prettier.config.*") || declares("[prettier,devDependencies.prettier]") {
		gates = append(gates, n.prettier(nil, nil))
	}
	if n.has("eslint.config.*", ".eslintrc*") || declares("[eslintConfig]") {
		gates = append(gates, linter(n.tool("eslint ."), n.tool("eslint . --fix")))
	}
	if n.has("tsconfig.json") {
		command := "tsc --noEmit"
		if strings.Contains(n.read("tsconfig.json"), `"references"`) { // which only a build follows
			command = "tsc --build"
		}
		gates = append(gates, named(gate.Types, n.tool(command)))
	}
	return gates
}

func (n nodeFolder) install() *Install {
	const needs = "[dependencies.@keys,devDependencies.@keys,optionalDependencies.@keys,peerDependencies.@keys].@flatten.#"
	if n.packageJSON(needs).Int() == 0 && !isWorkspace(n.place) {
		return nil
	}
	i := &Install{Inputs: n.below(nodeInputs...), Locks: n.paths(nodeLocks...), Folder: n.path(nodeModules)}
	switch {
	case n.manager == "pnpm":
		i.Command, i.Frozen = "pnpm install --no-frozen-lockfile", "pnpm install --frozen-lockfile"
	case n.manager == "yarn" && isBerry(n.place):
		i.Command, i.Frozen = "yarn install --no-immutable", "yarn install --immutable"
	case n.manager != "npm":
		i.Command, i.Frozen = n.manager+" install", n.manager+" install --frozen-lockfile"
	case n.has(nodeLocks[:2]...):
		i.Command, i.Frozen = "npm install --no-audit --no-fund", "npm ci --no-audit --no-fund"
	default:
		i.Command = "npm install --no-audit --no-fund --no-package-lock"
	}
	if !n.has(nodeLocks...) {
		i.Frozen = ""
	}
	return i
}

func isWorkspace(p place) bool {
	return p.first("pnpm-workspace.yaml") != "" || p.packageJSON("workspaces").Exists()
}

// workspaceRoot takes a folder with a lock file of its own for no member.
func workspaceRoot(p place) place {
	around := p.above()
	if i := slices.IndexFunc(around, isWorkspace); i >= 0 && p.first(nodeLocks...) == "" {
		return around[i]
	}
	return p
}

func isBerry(p place) bool {
	release, declared := strings.CutPrefix(p.packageJSON("packageManager").Str, "yarn@")
	return p.first(".yarnrc.yml") != "" || declared && !strings.HasPrefix(release, "1.")
}

func packageManager(p place) string {
	declared, _, _ := strings.Cut(p.packageJSON("packageManager").Str, "@")
	switch {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared):
		return declared
	case p.first("pnpm-lock.yaml", "pnpm-workspace.yaml") != "":
		return "pnpm"
	case p.first("yarn.lock") != "":
		return "yarn"
	case p.first("bun.lock", "bun.lockb") != "":
		return "bun"
	default:
		return "npm"
	}
}
