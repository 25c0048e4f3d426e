package workflow

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// values has what a job's expressions can stand for, by names such as matrix.node and env.GO_VERSION.
type values map[string][]string

var expression = lazy.Regexp(`\$\{\{\s*([\w.-]+)\s*\}\}`)

func valuesOf(matrix yaml.Node, envs ...map[string]string) values {
	v := values{}
	v.add("matrix", &matrix)
	for _, env := range envs {
		for name, value := range env {
			v["env."+name] = []string{value}
		}
	}
	return v
}

// add takes every value below a node of the matrix.
func (v values) add(name string, node *yaml.Node) {
	switch node.Kind {
	case yaml.ScalarNode:
		v[name] = append(v[name], node.Value)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			v.add(name, item)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if key := pair[0].Value; key == "include" {
				v.add(name, pair[1])
			} else {
				v.add(name+"."+key, pair[1])
			}
		}
	default: // an alias may lead back to itself
	}
}

// expand replaces each expression with its first value. One that has none stays.
func (v values) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(whole string) string {
		if found := v[expression.FindStringSubmatch(whole)[1]]; len(found) > 0 {
			return found[0]
		}
		return whole
	})
}

// expandAll returns each text that a text's first expression gives, or none if that has no known value.
func (v values) expandAll(text string) []string {
	texts := []string{text}
	if match := expression.FindStringSubmatch(text); match != nil {
		texts = nil
		for _, value := range v[match[1]] {
			texts = append(texts, v.expand(strings.Replace(text, match[0], value, 1)))
		}
	}
	return slices.DeleteFunc(texts, func(each string) bool { return each == "" || strings.Contains(each, "${{") })
}

var (
	// ofRunner matches the variables that describe CI's own machine, compilers, network or log.
	ofRunner = lazy.Regexp(`(?i)^(PATH|HOME|CI|TERM|TMPDIR|SHELL|(BASH_)?ENV|CC|CXX|` +
		`(RUST|RUSTDOC|C|CXX|LD|MAKE)FLAGS|` +
		`(GITHUB|GH|RUNNER|ACTIONS|GIT|LD|XDG|DOCKER|SSL|CURL|REQUESTS)_.*|` +
		`.*(PROXY|COLORS?|_HOME|_WRAPPER|CACHE_DIR|_VERSION))$`)
	// ofTools matches those that steer the agents, package managers and test runners, which a box sets up itself.
	ofTools = lazy.Regexp(`(?i)^((RALPH|ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|` +
		`NPM|PNPM|YARN|BUN|COREPACK|PIP|UV|POETRY|` +
		`TOX|CARGO|RUSTUP|MAVEN|GRADLE|JAVA|DOTNET|NUGET|BUNDLE|COMPOSER|CMAKE|MISE|TURBO|NX|PLAYWRIGHT|PUPPETEER|` +
		`CYPRESS|CHROME)_.*|GO(PATH|ROOT|BIN|OS|ARCH|ARM|CACHE|MODCACHE|TOOLCHAIN|SUMDB|FLAGS)|TOXENV|` +
		`NODE_(OPTIONS|EXTRA_CA_CERTS)|PYTHONDONTWRITEBYTECODE|PYTEST_ADDOPTS|SPEC_OPTS|TESTOPTS)$`)
	// unusable matches an entry that needs CI to make sense, or that would leave the tools for tests uninstalled.
	unusable = lazy.Regexp(`[$\x00]|/home/runner|^NODE_ENV=production$`)
)

// plainVariables returns the NAME=value entries that mean the same in a box. Their order is that of their names.
func plainVariables(env map[string]string) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entry := name + "=" + env[name]
		if !ofRunner.MatchString(name) && !ofTools.MatchString(name) && !unusable.MatchString(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}
