package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// explainedIn has the page for a setting, by its first name.
var explainedIn = map[string]string{
	"agent":                "agents.md",
	"agent_cmd":            "agents.md#a-custom-agent",
	"fallback_agent":       "failures.md#limits-and-outages",
	"plan":                 "plans.md",
	"plan_storage":         "sanity.md",
	"prompt_file":          "running.md#the-prompt",
	"max_cost":             "costs.md",
	"prices":               "costs.md#prices",
	"stuck_after":          "failures.md#a-stuck-run",
	"idle_timeout":         "failures.md#hung-agents",
	"gates":                "gates.md#configuration",
	"baseline":             "gates.md#the-baseline",
	"clean_run":            "gates.md#the-clean-box",
	"require_tests":        "gates.md#test-coverage",
	"test_output":          "gates.md#output",
	"context_levels":       "context.md",
	"memory_budget":        "memory.md",
	"stop_hook":            "hooks.md",
	"LINEAR_API_KEY":       "context.md#linear",
	"ALLOW_GIT_PUSH":       "ci.md#pushing",
	"workspace":            "workspace.md#coming-home",
	"show_files":           "workspace.md#ignored-files",
	"parallel":             "parallel.md",
	"engine":               "kubernetes.md",
	"allow_open_network":   "kubernetes.md#the-network",
	"allow_paths":          "security.md#files-that-the-host-runs-later",
	"network":              "security.md#network",
	"env":                  "security.md#secrets",
	"mounts":               "security.md#mounts",
	"services":             "security.md#services",
	"image.base":           "images.md",
	"--verify":             "verification.md",
	"notify_url":           "unattended.md#notifications",
	"--junit":              "ci.md#what-a-job-is-told",
	"show_progress_header": "running.md#on-a-terminal",
}

// TestReferenceOfSettings takes a key's words from the schema, and any other's from its usage.
func TestReferenceOfSettings(t *testing.T) {
	schema, err := os.ReadFile("../../../schemas/config.schema.json")
	Must(t, err)
	all := slices.Clone(settings)
	for _, s := range sections {
		all = append(all, setting{key: s.key, flag: map[string]string{"gates": "gate"}[s.key]})
	}
	var table strings.Builder
	table.WriteString("| Key | Variable | Flag | Default | Meaning |\n|---|---|---|---|---|\n")
	for _, s := range all {
		flag := strings.TrimSuffix("--"+s.flag, "--")
		name := cmp.Or(s.key, strings.Join(s.env, ""), flag)
		described := gjson.GetBytes(schema, "properties."+strings.ReplaceAll(s.key, ".", ".properties."))
		meaning := described.Get("description").Str
		if usage := strings.ReplaceAll(s.usage, "`", ""); s.key == "" && usage != "" {
			meaning = strings.ToUpper(usage[:1]) + usage[1:] + "."
		}
		if meaning == "" {
			t.Errorf("%s is described nowhere", name)
		}
		var values []string
		for _, value := range described.Get("enum").Array() {
			if value.Str == strings.ToLower(value.Str) {
				values = append(values, value.Str)
			}
		}
		if values != nil {
			meaning += " One of " + quoted(values...) + "."
		}
		if page := explainedIn[name]; page != "" {
			meaning += " [More](" + page + ")"
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", quoted(s.key), quoted(s.env...), quoted(flag), quoted(described.Get("default").String()), meaning)
	}
	Generated(t, "../../../docs/configuration.md", strings.ReplaceAll(table.String(), "|  ", "| "))
}

func quoted(names ...string) string {
	return strings.ReplaceAll("`"+strings.Join(names, "`, `")+"`", "``", "")
}
