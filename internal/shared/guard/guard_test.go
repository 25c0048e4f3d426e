package guard

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestProtects(t *testing.T) {
	policy := Policy{Paths: []string{"tools/hooks"}, Allowed: []string{".vscode/settings.json"}}
	for name, want := range map[string]bool{
		".envrc": true, "app/.VSCode/x": true, "tools/hooks/pre-commit": true, ".github/workflows/ci.yml": true,
		".claude": true, "tools": true, // as links, they would replace all that is below
		"tools/other": false, "node_modules/a/.envrc": false,
		".vscode/settings.json": false, ".github/CODEOWNERS": false,
	} {
		Equal(t, name, policy.Protects(name), want)
	}
}

func TestPlantedRepository(t *testing.T) {
	lister := func(names string) Lister {
		return func(dir string) (entries []string) {
			for name := range strings.FieldsSeq(names) {
				prefix := strings.TrimSuffix("/"+dir, "/") + "/"
				if rest, isInside := strings.CutPrefix("/"+name, prefix); isInside {
					entries = append(entries, strings.Split(rest, "/")[0])
				}
			}
			return entries
		}
	}
	const bare = "r/HEAD r/objects/a r/refs/b "
	for name, c := range map[string]struct{ before, changed, want string }{
		"a new one":                 {"README", bare, "r"},
		"its last part":             {"r/objects/a r/refs/b", "r/head", "r"},
		"at the top":                {"README", "HEAD commondir", "."},
		"the settings of a fixture": {bare, "r/config", "r"},
		"more objects in a fixture": {bare, "r/objects/c", ""},
		"ordinary folders":          {"src/objects/a", "src/hooks/use.js src/config/x src/refs/y", ""},
		"with permission":           {"", "ok/HEAD ok/commondir", ""},
	} {
		policy := Policy{Allowed: []string{"ok"}}
		got, _ := policy.PlantedRepository(strings.Fields(c.changed), lister(c.before), lister(c.before+" "+c.changed))
		Equal(t, name, got, c.want)
	}
}

func TestLeadsOut(t *testing.T) {
	for target, want := range map[string]bool{
		"b":              false,
		"../b":           false,
		"../../b":        true,
		"/b":             true,
		"up/../b":        true,
		"../.git/config": true,
	} {
		Equal(t, target, leadsOut("dir/link", target), want)
	}
}
