package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// A definition is what the words of a gate's command lead to in one tree.
type definition struct {
	gate gate.Gate
	tree gate.Tree
	runs []run
	// text has, for each file of commands, the parts of it that count.
	text map[string]string
	// scripts has, for each package.json, the scripts that count.
	scripts map[string]map[string]string
	// targets has the Makefile of each target that make would skip if a file had its path.
	targets map[string]string
	// seen has all that was read. The key of a script file is its path.
	seen map[string]bool
}

// A place is where a command stands.
type place struct {
	dir    string
	via    []string // the files that led to it, outermost first
	masked bool     // it is plainly written so that its failure does not count
	unsure bool     // it is only a word in a file that is not shell, and may never run
}

// in returns the place of the commands of a file that is named here.
func (p place) in(file string) place {
	p.via = append(slices.Clone(p.via), file)
	return p
}

// A run is one program that a gate starts.
type run struct {
	place
	program string              // a checker's name, a file of the project, or else the command's first word
	checker *toolchains.Checker // nil if it is not a known one
	args    []string
}

const (
	// chores check nothing, and neither do the words that close a shell's blocks.
	chores = ": true echo printf exit set cd export rm rimraf mkdir cp mv touch ln chmod cat tee tail head ls pwd " +
		"sleep date fi done esac }"
	openers = "if then else elif do while ! { exec time env cross-env npx"
)

var (
	comment   = lazy.Regexp(`(?m)^\s*(#[^!]|#$|//).*$`)
	command   = lazy.Regexp(`(?m)(.*?)(&&|\|\||[;|]|&\s*$|$)`)
	word      = lazy.Regexp("[^\\s\"'`()\\[\\],{}]+(\\{[\\w,]+\\})?|[{}]")
	earlyExit = lazy.Regexp(`(?s)(\A|\n)exit( 0)?[ \t]*[;\n].*`)
	// keepsStatus matches the signs that a script minds the failure of a command that is not its last.
	keepsStatus = lazy.Regexp(`(set|sh) +-\w*e|errexit|exit +[^0]|\$\?|\btrap\b`)
	interpreter = lazy.Regexp(`^((ba|da|z|k)?sh|\.|source|python[\d.]*|node|tsx|ts-node|ruby|perl|php|deno|bun)$`)
	shellScript = lazy.Regexp(`\A#!.*\b(ba|da|z|k)?sh\b`)

	// checkName matches a file that is named for running checks, not for being checked.
	checkName = lazy.Regexp(`(?i)(^|/)(run[-_]?)?(all[-_])?` +
		`(tests?|checks?|lint|ci|verify|gates?|typecheck|presubmit)([-_][\w-]+)?(\.\w+)?$` +
		`|(^|/)(tests?|specs?)/run[^/]*$|(^|/)(ci|hack)/`)
	testName    = lazy.Regexp(`[._-](test|spec)\.\w+$|(^|/)test_[^/]*$`)
	toolsFolder = lazy.Regexp(`(^|/)(scripts?|tools)/`)
	productName = lazy.Regexp(`(^|/)(src|lib)/|(^|/)(build|bundle|gen|compile|seed|migrate)[^/]*$`)
)

func define(g gate.Gate, tree gate.Tree) *definition {
	d := &definition{
		gate:    g,
		tree:    tree,
		text:    map[string]string{},
		scripts: map[string]map[string]string{},
		targets: map[string]string{},
		seen:    map[string]bool{},
	}
	d.read(g.Command, place{dir: path.Clean(g.Dir)})
	d.read(g.Fix, place{dir: path.Clean(g.Dir)})
	return d
}

// isNew is true only the first time that it is given a key, so that scripts which call each other are read once.
func (d *definition) isNew(key ...string) bool {
	joined := strings.Join(key, "\x00")
	seen := d.seen[joined]
	d.seen[joined] = true
	return !seen
}

func wordsOf(text string) []string { return word.FindAllString(text, -1) }

// read follows each command of a script.
func (d *definition) read(script string, at place) {
	goesOn := !keepsStatus.MatchString(script)
	losesPipes := !strings.Contains(script, "pipefail")
	script = earlyExit.ReplaceAllString(tidy(script), "")
	commands := command.FindAllStringSubmatch(script, -1)
	commands = slices.DeleteFunc(commands, func(match []string) bool { return len(wordsOf(match[1])) == 0 })
	for i, match := range commands {
		words := wordsOf(match[1])
		if words[0] == "cd" && len(words) == 2 && d.tree.HasFolder(path.Join(at.dir, words[1])) {
			at.dir = path.Join(at.dir, words[1])
		}
		next := ""
		if i+1 < len(commands) {
			next = strings.TrimSpace(commands[i+1][1])
		}
		nextProgram, _, _ := strings.Cut(next, " ")
		here := at
		switch strings.TrimSpace(match[2]) {
		case "||":
			here.masked = at.masked || inList("true :", nextProgram) || next == "exit 0"
		case "|":
			here.masked = at.masked || losesPipes && inList("cat tee tail head", nextProgram)
		case ";", "":
			here.masked = at.masked || goesOn && len(toolchains.CheckersIn(wordsOf(next))) > 0
		}
		d.follow(words, here)
	}
}

// tidy drops a script's comments and empty lines, and joins the lines that are continued.
func tidy(script string) string {
	script = strings.NewReplacer("\\\n", " ", "&&\n", "&& ", "\r", "").Replace(comment.ReplaceAllString(script, ""))
	isEmpty := func(line string) bool { return strings.TrimSpace(line) == "" }
	return strings.Join(slices.DeleteFunc(strings.Split(script, "\n"), isEmpty), "\n") + "\n"
}

// follow records what one command runs, and reads the files that it names.
func (d *definition) follow(words []string, at place) {
	for len(words) > 0 && (inList(openers, words[0]) || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	if len(words) == 0 || strings.HasPrefix(words[0], "#") {
		return
	}
	failsOnPurpose := words[0] == "exit" && len(words) > 1 && words[1] != "0"
	if inList(chores, words[0]) && !failsOnPurpose {
		return
	}
	count := len(d.runs)
	for _, checker := range toolchains.CheckersIn(words) {
		d.runs = append(d.runs, run{place: at, program: checker.Name, checker: checker, args: words[1:]})
	}
	delegates := false
	for i, name := range words {
		delegates = d.followTasks(path.Base(name), words[i+1:], at) || delegates
		if file := path.Join(at.dir, name); d.tree.Has(file) && isStarted(words[:i], name) {
			d.followScript(file, words[i+1:], at)
		}
	}
	if len(d.runs) == count && !delegates {
		d.runs = append(d.runs, run{place: at, program: words[0]})
	}
}

// isStarted reports whether a file is run or loaded, and not only read, given the words that come before it.
func isStarted(earlier []string, name string) bool {
	if len(earlier) == 0 {
		return strings.Contains(name, "/")
	}
	last := earlier[len(earlier)-1]
	switch {
	case inList("--require --import --loader run", last):
		return true
	case inList("-n -c --check --test", last):
		return false
	case strings.HasPrefix(last, "-") && len(earlier) > 1:
		return isStarted(earlier[:len(earlier)-1], name)
	}
	return interpreter.MatchString(path.Base(last)) && (last != "." || len(earlier) == 1)
}

// followScript reads a file that a command starts, unless it is a test or the product itself.
func (d *definition) followScript(file string, args []string, at place) {
	d.runs = append(d.runs, run{place: at, program: file})
	source := d.tree.Read(file)
	isShell := inList(".sh .bash", path.Ext(file)) || shellScript.MatchString(source)
	isTooling := toolsFolder.MatchString(file)
	if productName.MatchString(file) || testName.MatchString(file) && !isTooling {
		return
	}
	// The further from the gate, the likelier it is that a file is the code under test.
	isNear := !slices.ContainsFunc(at.via, func(name string) bool { return d.seen[name] })
	isPlainCall := len(args) == 0 && (len(at.via) == 0 || isShell && !toolchains.IsTestFile(file))
	runsChecker := isShell && slices.ContainsFunc(toolchains.CheckersIn(wordsOf(tidy(source))), hasKind)
	if (checkName.MatchString(file) || runsChecker || isNear && (isTooling || isPlainCall)) && d.isNew(file) {
		at.unsure = at.unsure || !isShell
		d.text[file] = source
		d.read(expand(source, source), at.in(file))
	}
}

func hasKind(checker *toolchains.Checker) bool { return checker.Kind != gate.Other }
