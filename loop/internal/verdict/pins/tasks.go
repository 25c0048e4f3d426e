package pins

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

const (
	packageJSON   = "package.json"
	scriptRunners = "npm pnpm yarn bun run-s run-p npm-run-all concurrently turbo nx lerna"
	// allPackages are the words that make a script runner look beyond the nearest package.
	allPackages = "turbo nx lerna -r --recursive -w -ws --workspace --workspaces workspace workspaces -F --filter " +
		"--prefix -C --dir --cwd"
)

// recipeFiles has the files of the task runners whose recipes are told apart. A runner reads the first that exists.
var recipeFiles = map[string]string{
	"make": "GNUmakefile makefile Makefile",
	"just": "justfile Justfile .justfile",
}

// taskFiles has the files of the other task runners, which count whole.
var taskFiles = map[string]string{
	"task":       "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml",
	"tox":        "tox.ini tox.toml",
	"nox":        "noxfile.py",
	"turbo":      "turbo.json",
	"nx":         "nx.json",
	"mise":       "mise.toml .mise.toml",
	"pre-commit": ".pre-commit-config.yaml",
}

var (
	// block matches a line that starts in the first column, with the indented lines below it.
	block = lazy.Regexp(`(?m)^\S.*\n([ \t].*\n)*`)
	// blockHead matches the names of a recipe or of a variable, and the sign that tells which it is.
	blockHead = lazy.Regexp(`^@?([\w./ -]+?)(?: +[*+]?\w+=\S+| +[*+]\w+)* *([:?+!]*=|:)`)
	// directive matches the start of a block that affects every recipe, though none names it.
	directive = lazy.Regexp(`^(\.|(SHELL|MAKEFLAGS|PATH|export|override|set)\b)`)
	include   = lazy.Regexp(`(?m)^(?:-?include|import) +(.*)`)
	phony     = lazy.Regexp(`(?m)^\.PHONY *:.*\n`)
	variable  = lazy.Regexp(`(?m)^(?:export +)?(\w+) *[:?+]*= *(.*)`)
	reference = lazy.Regexp(`\$\(\w+\)|\$\{\w+\}|\$\w+|\{\{ *\w+ *\}\}`)
)

// followTasks reads the files of a task runner, and reports whether the program is one.
func (d *definition) followTasks(program string, args []string, at place) bool {
	if program == "MAKE" || program == "gmake" {
		program = "make"
	}
	for name := range strings.FieldsSeq(taskFiles[program]) {
		if file := path.Join(at.dir, name); d.isNew(file, "tasks") {
			inside := at.in(file)
			inside.unsure = true
			d.text[file] = d.tree.Read(file)
			d.read(d.text[file], inside)
		}
	}
	switch {
	case recipeFiles[program] != "":
		return d.followRecipes(program, args, at)
	case inList(scriptRunners, program):
		return d.followPackageScripts(program, args, at)
	}
	return false
}

// followPackageScripts reads the scripts that the arguments name, and reports whether there are any.
func (d *definition) followPackageScripts(program string, args []string, at place) (found bool) {
	passedOn := ""
	if i := slices.Index(args, "--"); i >= 0 && len(at.via) < 5 { // a script may pass itself more and more
		passedOn = " " + strings.Join(args[i+1:], " ")
		args = args[:i]
	}
	for _, file := range d.packages(append([]string{program}, args...), at.dir) {
		scripts := gjson.Get(d.tree.Read(file), "scripts").Map()
		if d.scripts[file] == nil {
			d.scripts[file] = map[string]string{}
		}
		for _, name := range slices.Sorted(maps.Keys(scripts)) {
			if !slices.ContainsFunc(args, func(arg string) bool { return namesScript(arg, name) }) {
				continue
			}
			found = true
			if d.isNew(file, name, passedOn) {
				inside := at.in(file)
				inside.dir = path.Dir(file)
				d.scripts[file][name] = scripts[name].Str
				d.text[file] += scripts[name].Str + "\n"
				d.read(scripts[name].Str+passedOn, inside)
			}
		}
	}
	return found
}

// namesScript reports whether an argument makes a runner start a script, as "lint:*" or "npm:test" do.
func namesScript(arg, script string) bool {
	arg = strings.TrimPrefix(arg, "npm:")
	matches, _ := path.Match(arg, script)
	return matches || script == "pre"+arg || script == "post"+arg
}

// packages returns the package.json files in which a command looks for scripts.
func (d *definition) packages(words []string, dir string) []string {
	reachesAll := slices.ContainsFunc(words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return inList(allPackages, flag)
	})
	if !reachesAll {
		return []string{path.Join(dir, packageJSON)}
	}
	return slices.DeleteFunc(slices.Clone(d.tree.Names), func(name string) bool {
		return path.Base(name) != packageJSON || !within(dir, name) || foreign.MatchString(name)
	})
}

// followRecipes reads the recipes that the arguments name, and reports whether there is a file of them.
func (d *definition) followRecipes(program string, args []string, at place) bool {
	names := strings.Fields(recipeFiles[program])
	for i := 1; i < len(args); i++ {
		switch args[i-1] {
		case "-C":
			at.dir = path.Join(at.dir, args[i])
		case "-f", "--justfile":
			names = []string{args[i]}
		}
	}
	for _, name := range names {
		file := path.Join(at.dir, name)
		d.text[file] += "" // so that a new file which takes precedence is noticed
		if d.tree.Has(file) {
			if d.isNew(file, strings.Join(args, " ")) {
				d.readRecipes(withIncludes(d.tree, at.dir, file), args, at)
			}
			return true
		}
	}
	return false
}

// withIncludes returns a file of recipes and all those that it includes.
func withIncludes(tree gate.Tree, dir, file string) []string {
	files := []string{file}
	for i := 0; i < len(files); i++ {
		for _, match := range include.FindAllStringSubmatch(tree.Read(files[i]), -1) {
			for _, pattern := range wordsOf(match[1]) {
				for _, name := range tree.Names {
					matches, _ := path.Match(path.Join(dir, pattern), name)
					if matches && !slices.Contains(files, name) {
						files = append(files, name)
					}
				}
			}
		}
	}
	return files
}

// A recipe is a block of a Makefile or a justfile: a target, a variable, or a directive that affects them all.
type recipe struct {
	file, text string
	names      []string // none for a directive
	isTarget   bool
}

func recipesIn(file, source string) []recipe {
	var recipes []recipe
	for _, text := range block.FindAllString(phony.ReplaceAllString(tidy(source), ""), -1) {
		r := recipe{file: file, text: text}
		head := blockHead.FindStringSubmatch(text)
		if head != nil && !directive.MatchString(text) {
			r.names = strings.Fields(head[1])
			r.isTarget = head[2] == ":"
		}
		recipes = append(recipes, r)
	}
	return recipes
}

// readRecipes reads the directives, the recipes that are wanted, and in turn all that their words name.
func (d *definition) readRecipes(files, wanted []string, at place) {
	var recipes []recipe
	var texts []string
	for _, file := range files {
		d.text[file] += ""
		texts = append(texts, tidy(d.tree.Read(file)))
		recipes = append(recipes, recipesIn(file, d.tree.Read(file))...)
	}
	all := strings.Join(texts, "")
	wanted = slices.Clone(wanted)
	isWanted := func(r recipe) bool { return len(without(r.names, wanted)) < len(r.names) }
	first := slices.IndexFunc(recipes, func(r recipe) bool { return r.isTarget })
	if first >= 0 && !slices.ContainsFunc(recipes, isWanted) {
		wanted = append(wanted, recipes[first].names...)
	}
	phonies := wordsOf(strings.ReplaceAll(expand(strings.Join(phony.FindAllString(all, -1), ""), all), ":", " "))
	for {
		i := slices.IndexFunc(recipes, func(r recipe) bool { return r.names == nil || isWanted(r) })
		if i < 0 {
			return
		}
		r := recipes[i]
		recipes = slices.Delete(recipes, i, i+1)
		d.text[r.file] += r.text
		head, body, _ := strings.Cut(r.text, "\n")
		wanted = append(wanted, wordsOf(strings.NewReplacer(":", " ", "=", " ").Replace(head))...)
		wanted = append(wanted, wordsOf(strings.Join(reference.FindAllString(body, -1), " "))...)
		if r.isTarget && body != "" && !strings.Contains(strings.ToLower(r.file), "just") {
			for _, name := range without(r.names, phonies) {
				d.targets[path.Join(at.dir, name)] = r.file
			}
		}
		overrides := func(later recipe) bool {
			return later.isTarget && slices.Equal(later.names, r.names) && strings.Count(later.text, "\n") > 1
		}
		mayHaveSeveral := strings.Contains(all, "\nelse") || strings.Contains(head, "::")
		if slices.ContainsFunc(recipes[i:], overrides) && !mayHaveSeveral {
			continue
		}
		_, inline, _ := strings.Cut(head, ";")
		for line := range strings.Lines(expand(inline+"\n"+body, all)) {
			inside := at.in(r.file)
			inside.masked = at.masked || strings.HasPrefix(strings.TrimLeft(line, " \t@"), "-")
			d.read(strings.TrimLeft(line, " \t@+-"), inside)
		}
	}
}

// expand replaces the variables in text with what source plainly assigns to them.
func expand(text, source string) string {
	values := map[string]string{}
	for _, match := range variable.FindAllStringSubmatch(source, -1) {
		values[match[1]] += " " + match[2]
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if value, found := values[strings.Trim(ref, "$(){} ")]; found {
			return strings.TrimSpace(value)
		}
		return ref
	})
}
