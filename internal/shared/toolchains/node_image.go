package toolchains

import (
	"cmp"
	_ "embed" // for the install script
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

//go:embed node.sh
var nodeScript string

var nodeTool = &tool{
	name:         "node",
	aliases:      []string{"nodejs"},
	title:        "Node",
	packages:     []string{"nodejs"},
	series:       []string{"24", "22", "20", "18", "26"},
	pinned:       inFiles(firstLine, ".nvmrc", ".node-version"),
	required:     inFiles(nodeInManifest, "package.json"),
	setupInputs:  []string{"actions/setup-node#node-version"},
	baseVariable: "NODE_VERSION",
	translate:    func(asked string) string { return cmp.Or(nodeCodenames[asked], asked) },
}

var nodeCodenames = map[string]string{
	"lts/dubnium": "10", "lts/erbium": "12", "lts/fermium": "14", "lts/gallium": "16", "lts/hydrogen": "18",
	"lts/iron": "20", "lts/jod": "22", "lts/krypton": "24", "lts/lithium": "26",
}

func nodeInManifest(content string) string {
	return gjson.Get(content, `[volta.node,devEngines.runtime.version,engines.node].0`).String()
}

var (
	managerVersion = lazy.Regexp(`^([0-9x*^~<>=][0-9x.*^~<>=| ]*(-[a-z]+\.[0-9]+)?|latest)$`)

	// imageManagers are the package managers that an image can have, in the order in which they are looked for. They
	// come from npm's registry, which has each of their releases.
	imageManagers = []struct {
		name  string
		locks []string
	}{
		{"pnpm", []string{"pnpm-lock.yaml"}},
		{"yarn", []string{"yarn.lock"}},
		{"bun", []string{"bun.lock*"}},
		{"npm", nil},
	}
)

// managerArguments returns the package manager and its version, either of which may be empty. It goes by the
// "packageManager" field, or else by the version managers' files, "engines" and the lock files.
func managerArguments(s *survey) []string {
	for _, m := range imageManagers {
		readRelease := func(content string) string {
			release, ok := strings.CutPrefix(gjson.Get(content, "packageManager").String(), m.name+"@")
			if !ok {
				return ""
			}
			release, _, _ = strings.Cut(release, "+") // a checksum follows
			return release
		}
		if declared := s.first(readRelease, "package.json"); declared.asked != "" {
			return []string{m.name, s.argument(declared, managerVersion)}
		}
	}
	for _, m := range imageManagers {
		manager := tool{name: m.name, required: inFiles(jsonField("engines."+m.name), "package.json")}
		version := s.argument(manager.request(s), managerVersion)
		if version != "" || s.has(m.locks...) {
			return []string{m.name, version}
		}
	}
	return []string{"", ""}
}

func jsonField(key string) func(content string) string {
	return func(content string) string { return gjson.Get(content, key).String() }
}

func nodeUsesBrowser(s *survey) bool {
	return slices.ContainsFunc(s.find("package.json"), func(name string) bool {
		return browserTool.MatchString(gjson.Get(s.read(name), "[dependencies,devDependencies]").Raw)
	})
}
