package toolchains

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A step is one command of a shell script.
type step struct {
	source string
	offset int // of the source in the script
	// The rest is set only for a plain call of a program, with no pipe, redirection or the like.
	assignments string   // the variables that are set in front of it
	written     []string // its words as the script has them
	words       []string // the same without their quotes
}

// stepsOf returns the commands of a script that follow each other with "&&", ";" or a new line.
func stepsOf(script string) []step {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		return []step{{source: script}}
	}
	var steps []step
	for _, statement := range file.Stmts {
		steps = appendSteps(steps, script, statement)
	}
	return steps
}

func appendSteps(steps []step, script string, statement *syntax.Stmt) []step {
	sourceOf := func(n syntax.Node) string { return script[n.Pos().Offset():n.End().Offset()] }
	isPlain := !statement.Negated && !statement.Background && len(statement.Redirs) == 0
	if both, ok := statement.Cmd.(*syntax.BinaryCmd); ok && isPlain && both.Op == syntax.AndStmt {
		return appendSteps(appendSteps(steps, script, both.X), script, both.Y)
	}
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain {
		return append(steps, step{source: sourceOf(statement), offset: int(statement.Pos().Offset())})
	}
	s := step{source: sourceOf(call), offset: int(call.Pos().Offset())}
	for _, assignment := range call.Assigns {
		s.assignments += sourceOf(assignment) + " "
	}
	for _, word := range call.Args {
		s.written = append(s.written, sourceOf(word))
		s.words = append(s.words, strings.Trim(sourceOf(word), `'"`))
	}
	return append(steps, s)
}

// startsWith reports whether the step calls one of the programs.
func (s step) startsWith(programs ...string) bool {
	return len(s.words) > 0 && slices.Contains(programs, s.words[0])
}

// someOptions matches any number of options, each perhaps with a value.
const someOptions = `( -\S+( [^-]\S*)?)*`

// launchers matches the words that may stand before a program and only start it.
var launchers = lazy.Regexp(`^((\S*/)?(` + strings.Join([]string{
	`(cross-)?env( \w+=\S*)*`,
	`(npx|bunx|node|c8|nyc|python[\d.]*)` + someOptions,
	`(npm exec( --)?|pnpm( exec)?|yarn( run| exec)?)`,
	`(uv|poetry|pdm|pipenv|coverage) run` + someOptions,
	`(bundle exec|php)` + someOptions,
}, "|") + `) )*$`)

// find returns where in the step a command that matches the pattern is started, and the pattern's groups. Those are
// nil if the step starts no such command.
func (s step) find(command lazy.Pattern) (at int, groups []string) {
	// The last place counts, because an earlier one is an option's value, as in `uv run --with pytest pytest`.
	for at := range slices.Backward(s.words) {
		before := strings.Join(append(slices.Clone(s.words[:at]), ""), " ")
		rest := strings.Join(append([]string{path.Base(s.words[at])}, s.words[at+1:]...), " ")
		if groups := command.FindStringSubmatch(rest); groups != nil && launchers.MatchString(before) {
			return at, groups
		}
	}
	return 0, nil
}

// A runnerCall is a step that starts a test runner.
type runnerCall struct {
	step
	toolchain *Toolchain
	runner    testRunner
	program   int // the index of the word that names the runner
	options   int // the index of the first word after those that start it
}

func (s step) runnerCall() (runnerCall, bool) {
	for _, t := range All {
		for _, r := range t.runners {
			if at, groups := s.find(r.start); groups != nil {
				return runnerCall{s, t, r, at, at + len(strings.Fields(groups[1]))}, true
			}
		}
	}
	return runnerCall{}, false
}

// A scriptCall is a step that runs a script of package.json.
type scriptCall struct {
	manager, name string
	arguments     string // what the script is given, with a space in front
	scripts       map[string]gjson.Result
}

var packageScript = lazy.Regexp(`^(npm|pnpm|yarn|bun)(?: -s| --silent)?( run| run-script)?(?: -s| --silent)? ` +
	`([\w:.][\w:.-]*)(?: -s| --silent)?( --)?( .*)?$`)

func (s step) scriptCall(d directory) (scriptCall, bool) {
	m := packageScript.FindStringSubmatch(strings.Join(s.written, " "))
	if m == nil {
		return scriptCall{}, false
	}
	c := scriptCall{manager: m[1], name: m[3], arguments: m[5], scripts: d.packageJSON("scripts").Map()}
	hasRun := m[2] != ""
	hasDashes := m[4] != ""
	switch {
	case c.manager == "bun" && !hasRun: // `bun test` is Bun's own runner
		return c, false
	case c.manager == "npm" && c.arguments != "" && !hasDashes: // those are npm's own options
		return c, false
	case c.manager == "pnpm" && hasDashes: // its versions differ in whether they pass the dashes on
		return c, false
	}
	return c, c.scripts[c.name].Exists()
}

// body returns the script as its package manager runs it.
func (c scriptCall) body() string { return strings.TrimSpace(c.scripts[c.name].Str) + c.arguments }

// A makeCall is a step that makes one target, whose rule is simple enough to be understood.
type makeCall struct {
	step
	makefile, target string
	prerequisites    []string
	recipe           string // as it is written
	script           string // the recipe as a shell script
}

var (
	makeVariable = lazy.Regexp(`\$[({]\w+[)}]`)
	recipeStart  = lazy.Regexp(`\n\t@?`)
	// moreRecipe matches the text below a recipe if that goes on after an empty line, a comment or a condition.
	moreRecipe = lazy.Regexp(`^(\n *(#.*)?)*\n(\t| *(ifn?(eq|def)|else|endif)\b|  +\S)`)
	// unusualMakefile matches what can change a recipe in ways that its rule does not show.
	unusualMakefile = lazy.Regexp(`(?m)^(-?include |\.ONESHELL|[^:\n]*=.*MAKEFILE_LIST)`)
)

func (s step) makeCall(d directory) (makeCall, bool) {
	if !s.startsWith("make") || len(s.words) != 2 {
		return makeCall{}, false
	}
	c := makeCall{step: s, makefile: d.first(makefileNames...), target: s.words[1]}
	content := d.read(c.makefile)
	rule := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(c.target) + `[ \t]*:([^:;=#\n]*)(?:#.*)?((?:\n\t.*)+)`)
	rules := rule.FindAllStringSubmatch(content, -1)
	if len(rules) != 1 || unusualMakefile.MatchString(content) {
		return c, false
	}
	c.prerequisites = strings.Fields(rules[0][1])
	c.recipe = rules[0][2]
	_, below, _ := strings.Cut(content, rules[0][0])
	if moreRecipe.MatchString(below) {
		return c, false
	}
	script := recipeStart.ReplaceAllString(c.recipe, "\n")
	for range maxNesting {
		script = makeVariable.ReplaceAllStringFunc(script, func(use string) string { return makeValue(content, use) })
	}
	c.script = script
	return c, !strings.Contains(script, "$")
}

// makeValue returns the value of a variable that is used as $(NAME). If that is not certain, it returns the use.
func makeValue(makefile, use string) string {
	name := strings.Trim(use, "$(){}")
	definition := regexp.MustCompile(`(?m)(?:^|[ \t])` + name + `[ \t]*([:?+!]*)=[ \t]*([^#\n]*)`)
	switch found := definition.FindAllStringSubmatch(makefile, -1); {
	case len(found) == 0 && strings.HasSuffix(name, "ARGS"), len(found) == 0 && strings.HasSuffix(name, "FLAGS"):
		// Such a variable is there for a person to set.
		return ""
	case len(found) == 1 && found[0][1] != "!" && !strings.HasSuffix(found[0][2], `\`):
		return found[0][2]
	default:
		return use
	}
}

// withRecipe returns a command that makes the target with another recipe, and all else as the Makefile has it.
func (c makeCall) withRecipe(recipe, options string) string {
	return "printf '%s\\n' " + gate.Quote(c.target+":"+recipe) + " | " +
		c.assignments + "make -f " + c.makefile + " -f -" + options + " " + c.target
}

// maxNesting is how deeply scripts and variables may refer to each other. It ends a cycle.
const maxNesting = 8
