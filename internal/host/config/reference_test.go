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

// topicOf names the settings that begin a topic. Each following setting has the same topic.
var topicOf = map[string]string{
	"agent_cmd":      "Agent",
	"plan":           "Plan",
	"RUN_MODE":       "Limits",
	"context_levels": "Context, memory and hooks",
	"init_wait":      "Iterations and gates",
	"--branch-name":  "Branches",
	"parallel":       "Engine and resources",
	"allow_paths":    "What the box may see and change",
	"image.ref":      "Image",
	"notify_url":     "Output and notifications",
	"--verify":       "Verification",
	"services":       "What the box may see and change",
	"verify.login":   "Verification",
	"prices":         "Limits",
	"gates":          "Iterations and gates",
}

// explainedIn has the page that says more about a setting, relative to the configuration page.
var explainedIn = map[string]string{
	"agent":              "agents.md",
	"agent_cmd":          "agents.md#a-custom-agent",
	"review":             "../explanation/verdict.md#review",
	"plan":               "plans.md#finding-the-plan",
	"plan_unit":          "plans.md#what-is-one-feature",
	"plan_storage":       "plans.md#a-plan-in-sanity",
	"prompt_file":        "agents.md#the-prompt",
	"max_cost":           "../guides/first-night.md#set-a-budget",
	"max_wait":           "../guides/troubleshooting.md#what-a-run-handles-by-itself",
	"prices":             "agents.md#prices",
	"gates":              "#gates",
	"baseline":           "../explanation/verdict.md#the-baseline",
	"clean_run":          "../explanation/verdict.md#the-clean-box",
	"require_tests":      "../explanation/verdict.md#proof",
	"context_levels":     "agents.md#a-full-context",
	"memory_budget":      "agents.md#memory-and-lessons",
	"stop_hook":          "../guides/own-work.md#the-claude-code-plugin",
	"ALLOW_GIT_PUSH":     "../guides/ci.md#pushing",
	"workspace":          "../guides/first-night.md#where-the-work-lands",
	"share_agent_files":  "agents.md#your-own-instructions-and-skills",
	"show_files":         "box.md#ignored-files",
	"parallel":           "../guides/server.md#several-boxes",
	"engine":             "box.md#engines",
	"allow_open_network": "../guides/server.md#kubernetes",
	"allow_paths":        "../explanation/security.md#protected-files",
	"network":            "../explanation/security.md#the-network",
	"mounts":             "box.md#variables-services-and-mounts",
	"services":           "box.md#variables-services-and-mounts",
	"image.base":         "box.md#the-image",
	"--verify":           "../guides/verify.md",
	"notify_url":         "events.md#notifications",
}

func TestReferenceOfSettings(t *testing.T) {
	schema, err := os.ReadFile("../../../schemas/config.schema.json")
	Must(t, err)
	all := slices.Clone(settings)
	for _, s := range sections {
		all = append(all, setting{key: s.key, flag: map[string]string{"gates": "gate"}[s.key]})
	}

	var topic string
	var topics []string
	rows := map[string]string{}
	for _, s := range all {
		topic = cmp.Or(topicOf[namesOf(s)[0]], topic)
		if rows[topic] == "" {
			topics = append(topics, topic)
		}
		rows[topic] += referenceRow(t, s, schema)
	}
	var page strings.Builder
	for _, topic := range topics {
		fmt.Fprintf(&page, "### %s\n\n| Setting | Meaning |\n|---|---|\n%s\n", topic, rows[topic])
	}
	Generated(t, "../../../docs/reference/configuration.md", page.String())
}

// namesOf returns the key, the variables and the flag that a setting has, in that order.
func namesOf(s setting) []string {
	var names []string
	if s.key != "" {
		names = append(names, s.key)
	}
	names = append(names, s.env...)
	if s.flag != "" {
		names = append(names, "--"+s.flag)
	}
	return names
}

// referenceRow describes a setting in the schema's words, or by its usage if it has no key.
func referenceRow(t *testing.T, s setting, schema []byte) string {
	t.Helper()
	names := namesOf(s)
	described := gjson.GetBytes(schema, "properties."+strings.ReplaceAll(s.key, ".", ".properties."))
	meaning := described.Get("description").Str
	if usage := strings.ReplaceAll(s.usage, "`", ""); s.key == "" && usage != "" {
		meaning = strings.ToUpper(usage[:1]) + usage[1:] + "."
	}
	if meaning == "" {
		t.Errorf("%s is described nowhere", names[0])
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
	if value := described.Get("default").String(); value != "" {
		meaning += " Default: " + quoted(value) + "."
	}
	if page := explainedIn[names[0]]; page != "" {
		meaning += " [More](" + page + ")"
	}
	return fmt.Sprintf("| %s | %s |\n", quoted(names...), meaning)
}

func quoted(names ...string) string {
	return "`" + strings.Join(names, "`, `") + "`"
}
