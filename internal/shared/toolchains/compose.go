package toolchains

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A composeService has those fields of a compose file's service that a box's services have too.
type composeService struct {
	Image       string
	Build       yaml.Node
	Command     yaml.Node
	Environment yaml.Node
	Healthcheck struct{ Test yaml.Node }
}

// proposal is a service as .ralph/config.yaml has it.
type proposal struct {
	Image   string    `yaml:"image"`
	Command yaml.Node `yaml:"command,omitempty"`
	Env     yaml.Node `yaml:"env,omitempty"`
	Ready   string    `yaml:"ready,omitempty"`
}

// Services returns, as config, those services of the project's compose file
// that are no build of the project itself and are not configured yet.
func Services(tree gate.Tree, configured []string) (file, config string) {
	root := rootOf(tree)
	file = root.first("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
	var compose struct{ Services map[string]composeService }
	_ = yaml.Unmarshal([]byte(root.read(file)), &compose) // what is malformed is for compose to complain of

	proposed := map[string]proposal{}
	for name, s := range compose.Services {
		if s.Image == "" || !s.Build.IsZero() || slices.Contains(configured, name) {
			continue
		}
		proposed[name] = proposal{
			Image:   s.Image,
			Command: s.Command,
			Env:     s.Environment,
			Ready:   healthCommand(s.Healthcheck.Test),
		}
	}
	if len(proposed) == 0 {
		return "", ""
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(map[string]map[string]proposal{"services": proposed}) != nil {
		return "", ""
	}
	return file, out.String()
}

// healthCommand reads a shell line, ["CMD-SHELL", line] or ["CMD", word, ...].
func healthCommand(test yaml.Node) string {
	var words []string
	if test.Decode(&words) != nil || len(words) < 2 {
		return test.Value
	}
	if words[0] == "CMD" {
		for i, word := range words {
			words[i] = gate.Quote(word)
		}
	}
	return strings.Join(words[1:], " ")
}
