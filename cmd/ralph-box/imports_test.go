package main

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// shared are the plain packages that both sides of a box's wall use.
const shared = `internal/(awake|detect|dispatch|event|evidence|folder|gate|gauge|git|guard|lazy|link|model|plan|problem|registry|text|worktree)$`

// Imports point one way: cmd, then the host's packages or the loop's, then the shared ones.
func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/ralph-box/ralph-box/"
	is := func(pattern, name string) bool { return regexp.MustCompile(`^(` + pattern + `)`).MatchString(name) }
	list := func(field string, check func(from, to string, isOurs bool)) {
		for line := range strings.Lines(Sh(t, "../..", `go list -f '{{.ImportPath}} {{join .`+field+` " "}}' ./...`)) {
			names := strings.Fields(line)
			for _, name := range names[1:] {
				to, isOurs := strings.CutPrefix(name, module)
				check(strings.TrimPrefix(names[0], module), to, isOurs)
			}
		}
	}
	list("Deps", func(from, to string, isOurs bool) {
		switch {
		case is(shared, from) && isOurs && !is(shared, to):
			t.Errorf("%s is shared, and reaches %s, which is not", from, to)
		case is("loop", from) && is(`github.com/docker/(docker|cli)/|k8s.io/|internal/(repo|host|gateway)$`, to):
			t.Errorf("%s reaches %s, and the loop has no engine, repository or gateway", from, to)
		case !is("loop|cmd/", from) && isOurs && is("loop", to):
			t.Errorf("%s reaches %s, and the host runs no gate", from, to)
		}
	})
	list("Imports", func(from, to string, isOurs bool) {
		// The hooks also serve the plugin, on the user's own machine.
		if is("loop", from) && from != "loop/internal/hooks" && isOurs && !is("loop|"+shared, to) {
			t.Errorf("%s imports %s, which is the host's", from, to)
		}
	})
}
