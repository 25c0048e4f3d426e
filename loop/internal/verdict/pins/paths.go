package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var (
	jsFile   = lazy.Regexp(`\.[cm]?[jt]sx?$`)
	iniFile  = lazy.Regexp(`\.(ini|cfg)$|^\.?(flake8|coveragerc|npmrc|shellcheckrc)$`)
	testFile = lazy.Regexp(`[._-](test|spec)\.\w+$|(^|/)test_[^/]*$`)
	// foreign files are not the project's own source.
	foreign = lazy.Regexp(`(^|/)(node_modules|vendor|third_party|testdata|_*fixtures_*|_*generated_*|migrations)/` +
		`|\.(min|gen|generated|pb|config|d)\.\w+$|_pb2\.py$|(^|/)\.\w+rc\.\w+$`)
	extglob = lazy.Regexp(`[?+@]\([^()]*\)`)
	// pathWord also matches a line's end, which separates one command's words from the next's.
	pathWord = lazy.Regexp(`[\w./*@+-]+|[^\s"'\\,]|\n`)
)

type set map[string]bool

func setOf(words string) set {
	s := set{}
	s.add(strings.Fields(words)...)
	return s
}

func (s set) add(words ...string) {
	for _, word := range words {
		s[word] = true
	}
}

// resolve returns a path relative to the project, whose root a leading slash stands for.
func resolve(dir, name string) string {
	if path.IsAbs(name) {
		return path.Join(".", name)
	}
	return path.Join(".", dir, name)
}

func within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func relative(dir, name string) string { return strings.TrimPrefix(name, dir+"/") }

func exists(t gate.Tree, name string) bool { return t.Has(name) || t.HasFolder(name) }

// covers reports whether a path or glob, written in dir, takes in a file.
func covers(dir, pattern, name string) bool {
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "<rootDir>"), "...")
	if !strings.ContainsAny(pattern, "*?[{(") {
		return pattern != "" && within(path.Join(dir, pattern), name)
	}
	pattern = extglob.ReplaceAllStringFunc(pattern, func(group string) string {
		choices := strings.ReplaceAll(group[2:len(group)-1], "|", ",")
		if group[0] == '?' {
			choices += ","
		}
		return "{" + choices + "}"
	})
	// Matching takes exponential time in these.
	if strings.Count(pattern, "{") > 5 || strings.Count(pattern, "*") > 10 {
		return false
	}
	pattern = path.Join(dir, pattern)
	return within(pattern, name) ||
		doublestar.MatchUnvalidated(pattern, name) ||
		doublestar.MatchUnvalidated(pattern+"/**/*", name)
}

// listed reads patterns as .gitignore does: one without a slash matches at any
// depth, and a leading "!" undoes an earlier match.
func listed(dir string, patterns []string, name string) bool {
	found := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// Most patterns are a plain name, and most files lack it.
		plain := strings.Trim(pattern, "./")
		if !strings.ContainsAny(plain, "*?[{(<") && !strings.Contains(name, plain) {
			continue
		}
		anywhere := !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && strings.Trim(pattern, "./") != ""
		if covers(dir, pattern, name) || anywhere && covers(dir, "**/"+pattern, name) {
			found = !negated
		}
	}
	return found
}

// now returns where a file of Before is in After.
func (d Diff) now(name string) string {
	if moved, ok := d.Moved[name]; ok {
		return moved
	}
	return name
}

// relocate makes the commands in old, which run in dir, name the places that
// tests have moved to. The attempt's own text may offer a better spelling.
func (d Diff) relocate(dir, old, attempt string) string {
	if len(d.Moved) == 0 {
		return old
	}
	previous := "\n"
	return pathWord.ReplaceAllStringFunc(old, func(word string) string {
		isName := namesFollow[previous] && !strings.ContainsAny(word, "./")
		previous = word
		if isName {
			return word
		}
		return d.newPlace(dir, word, pathWord.FindAllString(attempt, -1))
	})
}

// namesFollow are the words after which "test" is not a folder.
var namesFollow = func() set {
	s := setOf("run npm yarn pnpm bun deno go cargo make run-s run-p playwright if then ; & | ( ) $")
	s.add("\n")
	return s
}()

func (d Diff) newPlace(dir, word string, offered []string) string {
	var from, to []string
	for old, moved := range d.Moved {
		if covers(dir, word, old) {
			from = append(from, old)
			to = append(to, moved)
		}
	}
	findsTest := func(name string) bool {
		isLikeMoved := path.Ext(name) == path.Ext(from[0]) && !strings.HasSuffix(name, "__init__.py")
		return covers(dir, word, name) && (testFile.MatchString(name) || isLikeMoved)
	}
	// A word that still finds tests can stay.
	if len(from) == 0 || slices.ContainsFunc(d.After.Names, findsTest) {
		return word
	}
	slices.Sort(to)
	if d.Before.Has(resolve(dir, word)) {
		if strings.HasPrefix(word, "./") {
			return "./" + relative(dir, to[0])
		}
		return relative(dir, to[0])
	}
	var places []string
	for _, name := range to {
		finds := func(place string) bool { return strings.Trim(place, "./*") != "" && covers(dir, place, name) }
		if slices.ContainsFunc(places, finds) {
			continue
		}
		if i := slices.IndexFunc(offered, finds); i >= 0 {
			places = append(places, offered[i])
		} else {
			places = append(places, relative(dir, name))
		}
	}
	return strings.Join(places, " ")
}

var linkFlag = lazy.Regexp(`^-[lLI]\w`)

// sameButForLists reports whether two commands differ only in that a list of
// files or folders has gained members, or lost some that no longer exist.
func (d Diff) sameButForLists(dir, old, attempt string) bool {
	words := func(s string) []string {
		return pathWord.FindAllString(strings.ReplaceAll(strings.TrimSpace(s), "\\\n", " "), -1)
	}
	a, b := words(old), words(attempt)
	sibling := func(word string, i int) bool {
		return i >= 0 && i < len(a) && path.Ext(a[i]) == path.Ext(word) && names(d.Before, dir, a[i])
	}
	i := 0
	for _, word := range b {
		for i < len(a) && a[i] != word && names(d.Before, dir, a[i]) && !names(d.After, dir, a[i]) {
			i++
		}
		switch {
		case i < len(a) && a[i] == word:
			i++
		case linkFlag.MatchString(word) && compiles.MatchString(old):
		case !names(d.After, dir, word) || !sibling(word, i-1) && !sibling(word, i):
			return false
		}
	}
	return !slices.ContainsFunc(a[i:], func(word string) bool {
		return !names(d.Before, dir, word) || names(d.After, dir, word)
	})
}

var compiles = lazy.Regexp(`\b(g?cc|clang|CC|CXX|\w*FLAGS|\w*LIBS)\b|\+\+`)

// names reports whether a word is a file of the tree, a folder, or the object made from a file.
func names(t gate.Tree, dir, word string) bool {
	name := resolve(dir, word)
	if stem, ok := strings.CutSuffix(name, ".o"); ok {
		return t.Has(stem+".c") || t.Has(stem+".cc") || t.Has(stem+".cpp")
	}
	return exists(t, name)
}
