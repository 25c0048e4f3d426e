package toolchains

import (
	"cmp"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// onlyESLint matches a script to which an option can be added.
var onlyESLint = lazy.Regexp(`^eslint( [^;&|<>#\n]*)?$`)

func linter(command, fixer string) gate.Gate {
	return gate.Gate{Name: string(gate.Lint), Command: command, Fixer: fixer}
}

// fixerFor prefers the project's own command to a tool's. A script that has no
// such companion is taken to run the linter that its folder configures.
func fixerFor(g gate.Gate, from *offer, script bool, offers []*offer) string {
	own, tools := from.fixer, g.Fixer
	for _, o := range offers {
		if o.dir != from.dir || o != from && o.ecosystem != "make" && from.ecosystem != "make" {
			continue
		}
		own = cmp.Or(own, o.fixer)
		for _, tool := range o.tools {
			if script {
				tools = cmp.Or(tools, tool.Fixer)
			}
		}
	}
	return cmp.Or(own, tools)
}

func (n nodeFolder) fixer() string {
	if script := n.script([]string{"lint:fix", "lint-fix", "fix:lint"}); script != "" {
		return n.run(script)
	}
	if body := n.scripts[n.script(scriptNames[gate.Lint])].Str; onlyESLint.MatchString(body) {
		return n.tool(body + " --fix")
	}
	return ""
}
