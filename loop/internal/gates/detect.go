package gates

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/link"
	"github.com/ralph-box/ralph-box/internal/text"
)

// scriptNames gives the package.json scripts that can serve as each gate. A
// plain "format" is not among them, since it rewrites files and checks nothing.
var scriptNames = []struct {
	gate    string
	scripts []string
}{
	{"format", []string{"format:check", "format-check", "fmt:check", "prettier:check"}},
	{"lint", []string{"lint"}},
	{"types", []string{"typecheck", "type-check", "check-types", "types"}},
	{"test", []string{"test"}},
}

// Detect adds to known the gates that the project's package.json offers. A
// gate stays even if its script has gone, and then fails.
func Detect(dir folder.Dir, known []link.Gate) []link.Gate {
	file, err := dir.Read("package.json")
	if err != nil {
		return known
	}
	manifest, _ := text.Decode(file.Data)
	scripts := gjson.Get(manifest, "scripts").Map()

	gates := slices.Clone(known)
	for _, candidate := range scriptNames {
		i := slices.IndexFunc(candidate.scripts, func(name string) bool {
			// The second is what `npm init` writes where there are no tests.
			return strings.TrimSpace(scripts[name].Str) != "" && !strings.Contains(scripts[name].Str, "no test specified")
		})
		if i >= 0 && !slices.ContainsFunc(known, func(g link.Gate) bool { return g.Name == candidate.gate }) {
			gates = append(gates, link.Gate{Name: candidate.gate, Command: packageManager(dir, manifest) + " run " + candidate.scripts[i]})
		}
	}
	return gates
}

func packageManager(dir folder.Dir, manifest string) string {
	declared, _, _ := strings.Cut(gjson.Get(manifest, "packageManager").Str, "@")
	if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared) {
		return declared
	}
	for _, m := range []struct{ name, lock string }{
		{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock"}, {"bun", "bun.lockb"},
	} {
		if _, err := dir.Read(m.lock); err == nil {
			return m.name
		}
	}
	return "npm"
}
