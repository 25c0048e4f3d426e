package toolchains

import (
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// monorepoEnv keeps Turborepo and Nx from replaying a result out of a cache that an agent can write.
var monorepoEnv = []string{
	"TURBO_FORCE=true", "TURBO_TELEMETRY_DISABLED=1", "NX_SKIP_NX_CACHE=true", "NX_DAEMON=false", "NX_NO_CLOUD=true",
}

// monorepoGate returns the command with which Turborepo or Nx runs a kind of gate in every package, or "".
func (n nodePackage) monorepoGate(kind gate.Kind) string {
	var command string
	var tasks gjson.Result
	switch {
	case n.has("turbo.json", "turbo.jsonc") && n.declares("devDependencies.turbo", "dependencies.turbo"):
		command = "turbo run --continue "
		tasks = n.query(n.first("turbo.json", "turbo.jsonc"), "[tasks.@keys,pipeline.@keys].@flatten")
	case n.has("nx.json") && n.declares("devDependencies.nx", "dependencies.nx"):
		command = "nx run-many --output-style=static --targets "
		tasks = n.query("nx.json", "[targetDefaults.@keys,plugins.#.options.@values].@flatten:{\"deep\":true}")
	}
	for _, name := range gateScripts[kind] {
		if slices.ContainsFunc(tasks.Array(), func(task gjson.Result) bool { return task.Str == name }) {
			return n.toolCommand(command + name)
		}
	}
	return ""
}

// query reads a JSON file that may have comments.
func (d directory) query(file, path string) gjson.Result {
	return gjson.GetBytes(jsonc.ToJSON([]byte(d.read(file))), path)
}
