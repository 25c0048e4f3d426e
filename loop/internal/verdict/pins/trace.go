package pins

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// Scripts may call each other in a circle, or exponentially often.
const (
	maxDepth = 60
	maxSteps = 20_000
)

// A call is one program that a gate runs.
type call struct {
	tool   *tool  // nil if it is not a known one
	file   string // the project's check script or test that it runs, if any
	args   []string
	dir    string
	via    []string // the files that led to it, outermost first
	masked bool     // its failure cannot fail the gate
}

// A trace is what one gate would run in one tree, and what says so.
type trace struct {
	tree  gate.Tree
	calls []call

	scripts   map[string]set   // for each package.json, the scripts that count
	files     set              // script files that are pinned whole
	configs   map[string]*tool // files that a flag names
	makefiles []*makefile
	used      map[*tool][]string // the folders in which each tool runs

	manifests    map[string]*node
	opaque       bool // it runs a program that cannot be followed
	unread       bool // some of it could not be read at all
	depth, steps int
}

func follow(g gate.Gate, tree gate.Tree) *trace {
	t := &trace{
		tree:      tree,
		scripts:   map[string]set{},
		files:     set{},
		configs:   map[string]*tool{},
		used:      map[*tool][]string{},
		manifests: map[string]*node{},
	}
	dir := path.Clean(g.Dir)
	for _, line := range []string{g.Command, g.Fix} {
		s := shell{trace: t, dir: dir, vars: map[string]string{}, functions: map[string]*syntax.Stmt{}}
		s.run(line, false)
	}
	if t.opaque && !slices.ContainsFunc(t.calls, isCheckingTool) {
		for _, guess := range tools {
			if guess.kind == g.Kind() && guess.kind != gate.Other {
				t.use(guess, dir)
			}
		}
	}
	return t
}

func isCheckingTool(c call) bool { return c.tool != nil && c.tool.kind != gate.Other }

func (t *trace) enter() bool {
	t.steps++
	if t.depth >= maxDepth || t.steps > maxSteps {
		t.unread = true
		return false
	}
	t.depth++
	return true
}

func (t *trace) leave() { t.depth-- }

func (t *trace) use(used *tool, dir string) {
	t.used[used] = append(t.used[used], dir)
	for name := range strings.FieldsSeq(used.also) {
		t.use(byProgram[name], dir)
	}
}

// uses reports whether configuration in dir can reach the tool.
func (t *trace) uses(used *tool, dir string) bool {
	return slices.ContainsFunc(t.used[used], func(d string) bool { return within(d, dir) || within(dir, d) })
}

var (
	// chores neither check anything nor run what they are given.
	chores = setOf(": true echo printf rm rimraf mkdir cp mv touch ln chmod cat tee sed sort tail head tr cut wc " +
		"ls pwd sleep export unset shift trap read wait umask git dirname basename mktemp date which type")
	// assertions fail on data, and none of their arguments is a script.
	assertions   = setOf("test [ grep egrep diff cmp false awk jq")
	shells       = setOf("sh bash dash zsh ksh")
	interpreters = lazy.Regexp(`^(python[\d.]*|node|tsx|ts-node|ruby|perl|php|deno|bun)$`)
	managers     = setOf("npm pnpm yarn bun")
	runners      = setOf("make gmake run-s run-p npm-run-all concurrently turbo nx lerna")
	// checkName matches a file that is named for running checks, not for being checked.
	checkName = lazy.Regexp(`(?i)(^|/)(run[-_]?)?(all[-_])?` +
		`(tests?|checks?|lint|ci|verify|gates?|typecheck|presubmit)([-_][\w-]+)?(\.\w+)?$` +
		`|(^|/)(tests?|specs?)/run[^/]*$|(^|/)(ci|hack)/`)
	toolsDir   = lazy.Regexp(`(^|/)(scripts?|tools)/`)
	buildName  = lazy.Regexp(`(^|/)(src|lib)/|(^|/)(build|bundle|gen|compile|seed|migrate)[^/]*$`)
	configName = lazy.Regexp(`config|rc\b[^/]*$|\.(json|ya?ml|toml|ini|cfg)$`)
	shellFile  = lazy.Regexp(`\A#!.*\b(ba|da|z|k)?sh\b`)
)

func (s *shell) record(c call, masked bool) {
	c.dir = s.dir
	c.via = s.via
	c.masked = masked
	s.calls = append(s.calls, c)
}

// command follows one simple command.
func (s *shell) command(words []string, masked bool) {
	if len(words) == 0 || !s.enter() {
		return
	}
	defer s.leave()
	name, args := path.Base(words[0]), words[1:]
	switch file := resolve(s.dir, words[0]); {
	case s.functions[words[0]] != nil:
		body := s.functions[words[0]]
		delete(s.functions, words[0])
		// A function that exits on failure counts wherever it is called.
		masked = masked && !ends.MatchString(printed(body))
		s.maybe([]*syntax.Stmt{body}, masked)
		s.wrapped(args, masked)
		s.functions[words[0]] = body
	case strings.Contains(words[0], "/") && s.tree.Has(file):
		s.script(file, args, masked, nil)
	case s.builtin(name, args, masked) || chores[name]:
	case assertions[name]:
		s.record(call{}, masked)
	case shells[name]:
		s.shellCommand(args, masked)
	case s.knownTool(name, args, masked):
	case managers[name]:
		s.packageManager(name, args, masked)
	case interpreters.MatchString(name):
		s.interpreter(args, masked)
	case name == "make" || name == "gmake":
		s.make(args, masked)
	case runners[name]:
		s.scriptRunner(name, args, masked)
	case !s.wrapped(args, masked):
		s.opaque = true
		s.flagFiles(nil, args, "--config --project --require --import")
		s.record(call{args: words}, masked)
	}
}

func (s *shell) builtin(name string, args []string, masked bool) bool {
	switch name {
	case "cd", "pushd":
		if len(args) > 0 && !strings.Contains(args[len(args)-1], "$") {
			s.dir = resolve(s.dir, args[len(args)-1])
		}
	case "set":
		s.options(args)
	case "exit", "return":
		s.exited = true
		if len(args) > 0 && args[0] != "0" {
			s.record(call{}, masked)
		}
	case "exec":
		s.command(args, masked)
		s.exited = len(args) > 0
	case ".", "source":
		if len(args) > 0 && s.tree.Has(resolve(s.dir, args[0])) {
			s.script(resolve(s.dir, args[0]), nil, masked, s)
		}
	default:
		return false
	}
	return true
}

func (s *shell) options(args []string) {
	on := true
	for _, arg := range args {
		flags := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") || strings.HasPrefix(arg, "+")
		if flags {
			on = arg[0] == '-'
		}
		if arg == "errexit" || flags && strings.Contains(arg, "e") {
			s.errexit = on
		} else if arg == "pipefail" {
			s.pipefail = on
		}
	}
}

// wrapped follows the command among the arguments of env, npx, uv run, xargs and their like.
func (s *shell) wrapped(args []string, masked bool) bool {
	i := slices.IndexFunc(args, func(arg string) bool {
		isTool := byProgram[arg] != nil && arg != "coverage"
		isLauncher := shells[arg] || managers[arg] || runners[arg] || interpreters.MatchString(arg)
		isScript := strings.HasPrefix(arg, "./") && checkName.MatchString(arg) && s.tree.Has(resolve(s.dir, arg))
		return isTool || isLauncher || isScript
	})
	if i >= 0 {
		s.command(args[i:], masked)
	}
	return i >= 0
}

func (s *shell) knownTool(name string, args []string, masked bool) bool {
	t := byProgram[name]
	for i, arg := range args {
		if sub := byProgram[name+" "+arg]; sub != nil && (i == 0 || name == "cargo" || name == "node") {
			t = sub
			args = slices.Delete(slices.Clone(args), i, i+1)
			break
		}
	}
	if t == nil || t.name == "npm" {
		return false
	}
	s.use(t, s.dir)
	if t.name == "c8" || t.name == "coverage" || t.name == "go" {
		s.wrapped(args, masked)
	} else {
		s.flagFiles(t, args, "--config --config-file --rcfile --ignore-path -c -p --project -b --require --import")
	}
	if t.name == "pytest" {
		args = append(strings.Fields(s.vars["PYTEST_ADDOPTS"]), args...)
	}
	s.record(call{tool: t, args: args}, masked)
	return true
}

// flagFiles pins the files that the given flags name.
func (s *shell) flagFiles(t *tool, args []string, flags string) {
	for _, o := range optionsOf(args) {
		file := resolve(s.dir, o.value)
		switch {
		case !inList(flags, o.flag) || !s.tree.Has(file):
		case t != nil && len(o.flag) == 2 && !configName.MatchString(file): // "cc -c a.c", "prettier -c a.js"
		case t != nil && len(t.configs) > 0 && o.flag != "--require" && o.flag != "--import":
			s.configs[file] = t
		case !buildName.MatchString(file):
			s.files.add(file)
		}
	}
}

func (s *shell) shellCommand(args []string, masked bool) {
	sub := s.child(s.dir, "")
	sub.via = s.via
	for i, arg := range args {
		flags := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		switch {
		case flags && strings.Contains(arg, "n"): // only the syntax is checked
			s.record(call{}, masked)
			return
		case flags && strings.Contains(arg, "c") && i+1 < len(args):
			sub.options(args[:i+1])
			sub.run(args[i+1], masked)
			return
		case s.tree.Has(resolve(s.dir, arg)):
			sub.options(args[:i])
			s.script(resolve(s.dir, arg), args[i+1:], masked, sub)
			return
		}
	}
	s.record(call{}, masked)
}

func (s *shell) interpreter(args []string, masked bool) {
	const preloads = "-r --require --import --loader"
	s.flagFiles(nil, args, preloads)
	for i, arg := range args {
		if arg == "-m" && i+1 < len(args) {
			if s.knownTool(args[i+1], args[i+2:], masked) || s.wrapped(args[i+2:], masked) {
				return
			}
		}
		if inList("-m -c -e -p --check --eval", arg) {
			break
		}
		if _, module, ok := strings.Cut(arg, "node_modules/"); ok {
			name, _, _ := strings.Cut(strings.TrimPrefix(module, ".bin/"), "/")
			if s.knownTool(name, args[i+1:], masked) {
				return
			}
		}
		if file := resolve(s.dir, arg); s.tree.Has(file) && (i == 0 || !inList(preloads, args[i-1])) {
			s.script(file, args[i+1:], masked, nil)
			return
		}
	}
	s.record(call{}, masked)
}

// script follows a file of the project's. In is the shell that reads it, if it is known to be shell.
func (s *shell) script(file string, args []string, masked bool, in *shell) {
	if slices.Contains(s.via, file) {
		return
	}
	isTest := testFile.MatchString(file) && !toolsDir.MatchString(file)
	isCheck := checkName.MatchString(file) && !isTest && !buildName.MatchString(file)
	// The further from the gate, the likelier it is that a file is the code under test.
	fromRecipe := len(s.via) == 0 || !s.files[s.via[len(s.via)-1]]
	isShellOutsideTests := path.Ext(file) == ".sh" && !strings.HasPrefix(path.Dir(file), "test")
	isTooling := toolsDir.MatchString(file) || len(args) == 0 && (len(s.via) == 0 || isShellOutsideTests)
	pin := isCheck || !isTest && fromRecipe && !buildName.MatchString(file) && isTooling
	wasPinned := s.files[file]
	s.files.add(file)

	source, start := s.tree.Read(file), len(s.calls)
	if in != nil || shellFile.MatchString(source) || path.Ext(file) == ".sh" {
		sub := s.child(s.dir, file)
		if in != nil {
			sub.errexit = in.errexit
			sub.pipefail = in.pipefail
			sub.functions = in.functions
		}
		if first, _, _ := strings.Cut(source, "\n"); in == nil && shellFile.MatchString(first) {
			sub.options(strings.Fields(first))
		}
		sub.run(source, masked)
		if in == s {
			s.errexit = sub.errexit
			s.pipefail = sub.pipefail
			s.vars = sub.vars
		}
	} else {
		s.opaque = s.opaque || pin
		sub := s.child(s.dir, file)
		sub.record(call{}, masked)
	}
	runsTool := slices.ContainsFunc(s.calls[start:], isCheckingTool)
	if !pin && !wasPinned && (isTest || !runsTool) {
		delete(s.files, file)
		s.calls = s.calls[:start]
	}
	if isTest || isCheck {
		s.record(call{file: file}, masked)
	} else {
		s.record(call{}, masked)
	}
}
