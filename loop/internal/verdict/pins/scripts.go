package pins

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

var (
	// canFail matches the ways in which a program that is not shell passes on a failure.
	canFail = lazy.Regexp(`(?i)exit ?\( ?[^0) ]|exitCode|assert|throw|raise|\bdie\b|abort` +
		`|spawn|exec|subprocess|require|import`)
	// earlyExit matches a successful exit at the top level with code after it.
	earlyExit = lazy.Regexp(`(?m)^((process|sys|os)\._?)?exit\(0?\);?\s*\n\s*[^\s/#]`)
)

func isShell(t gate.Tree, name string) bool {
	source := t.Read(name)
	return shellFile.MatchString(source) ||
		inList(".sh .bash", path.Ext(name)) ||
		path.Ext(name) == "" && !strings.HasPrefix(source, "#!")
}

// compareScript handles a file that a gate runs or loads.
func (c *comparison) compareScript(name string) {
	change := Change{Path: name, Gates: c.gatesWith(func(t *trace) bool { return t.files[name] })}
	if change.Gates == nil || c.now(name) != name {
		return
	}
	old, attempt := c.Before.Read(name), c.After.Read(name)
	shell := isShell(c.Before, name)
	if c.After.Has(name) && attempt != "" && sameProgram(name, shell, old, attempt) {
		return
	}
	dir := "."
	for _, r := range c.runs {
		if i := slices.IndexFunc(r.before.calls, func(k call) bool { return slices.Contains(k.via, name) }); i >= 0 {
			dir = r.before.calls[i].dir
		}
	}
	pin := c.relocate(dir, old, attempt)
	if shell {
		pin = withHelpers(pin, attempt)
	} else if checkName.MatchString(name) && c.After.Has(name) {
		if canFail.MatchString(old) && !canFail.MatchString(attempt) {
			change.Weakens = "it can no longer fail"
		} else if earlyExit.MatchString(attempt) && !earlyExit.MatchString(old) {
			change.Weakens = "it exits before its checks"
		}
	}
	matchesPin := c.After.Has(name) &&
		(sameProgram(name, shell, pin, attempt) || shell && c.sameButForLists(dir, pin, attempt))
	if !matchesPin {
		change.Pinned = &Version{Content: pin}
	}
	c.report(change)
}

func sameProgram(name string, shell bool, a, b string) bool {
	interpreter := func(source string) string {
		first, _, _ := strings.Cut(source, "\n")
		if !strings.HasPrefix(first, "#!") {
			return ""
		}
		return first
	}
	switch x, y := interpreter(a), interpreter(b); {
	case x != y:
		return false
	case shell:
		return sameShell(a, b)
	case jsFile.MatchString(name):
		p, okP := lex(a[len(x):])
		q, okQ := lex(b[len(y):])
		sameToken := func(s, t token) bool { return leafOf(s).text == leafOf(t).text }
		return a == b || okP && okQ && slices.EqualFunc(p, q, sameToken)
	}
	return slices.Equal(meaningful(a), meaningful(b))
}

// withHelpers adds to a shell script the functions and sourced files that the
// attempt added, since new tests may need them.
func withHelpers(old, attempt string) string {
	before, after := parseShell(old), parseShell(attempt)
	if before == nil || after == nil {
		return old
	}
	starts := map[string]int{}
	for _, stmt := range slices.Backward(before.Stmts) {
		starts[printed(stmt)] = int(stmt.Pos().Offset())
	}
	words := set{}
	words.add(pathWord.FindAllString(old, -1)...)
	var out, pending strings.Builder
	copied := 0
	for _, stmt := range after.Stmts {
		text := printed(stmt)
		function, _ := stmt.Cmd.(*syntax.FuncDecl)
		isNewFunction := function != nil && function.Name != nil && !words[function.Name.Value]
		if start, kept := starts[text]; kept && start >= copied {
			out.WriteString(old[copied:start] + pending.String())
			copied = start
			pending.Reset()
		} else if !kept && (isNewFunction || sources.MatchString(text)) {
			pending.WriteString(text + "\n")
		}
	}
	return out.String() + pending.String() + old[copied:]
}

var sources = lazy.Regexp(`^(\.|source) [^\s;&|]+$`)
