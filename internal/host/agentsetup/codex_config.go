package agentsetup

import (
	"cmp"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
)

// codexConfig is the part of Codex's config.toml that is read.
type codexConfig struct {
	file       string
	OpenAIURL  string                   `toml:"openai_base_url"`
	ChatGPTURL string                   `toml:"chatgpt_base_url"`
	Profile    string                   `toml:"profile"`
	Profiles   map[string]codexChoices  `toml:"profiles"`
	Providers  map[string]codexProvider `toml:"model_providers"`
	codexChoices
}

// codexChoices are the settings that a table under [profiles] can replace.
type codexChoices struct {
	Model    string `toml:"model"`
	Provider string `toml:"model_provider"`
	Effort   string `toml:"model_reasoning_effort"`
}

// A codexProvider is a service that the user has described to Codex.
type codexProvider struct {
	BaseURL         string            `toml:"base_url"`
	KeyVariable     string            `toml:"env_key"`
	Key             string            `toml:"experimental_bearer_token"`
	UsesOpenAILogin bool              `toml:"requires_openai_auth"`
	Query           map[string]string `toml:"query_params"`
	Headers         map[string]string `toml:"http_headers"`
	HeaderVariables map[string]string `toml:"env_http_headers"`
}

// codexConfig returns the user's config with a profile applied: the one named, or else the one that the file chooses.
// A profile is a file of its own beside config.toml, or a table in it.
func (s *search) codexConfig(profile string) codexConfig {
	dir := cmp.Or(getenv("CODEX_HOME"), filepath.Join(home(), ".codex"))
	var config codexConfig
	s.decodeCodexFile(s.userFile(dir, "config.toml"), &config)
	if profile = cmp.Or(profile, config.Profile); profile == "" {
		return config
	}
	s.decodeCodexFile(s.userFile(dir, profile+".config.toml"), &config)
	table := config.Profiles[profile]
	config.Model = cmp.Or(table.Model, config.Model)
	config.Provider = cmp.Or(table.Provider, config.Provider)
	config.Effort = cmp.Or(table.Effort, config.Effort)
	return config
}

// decodeCodexFile lays a file's settings over those that config has.
func (s *search) decodeCodexFile(file settingsFile, config *codexConfig) {
	if file.content == nil {
		return
	}
	config.file = file.name
	if err := toml.Unmarshal(file.content, config); err != nil {
		s.warnUnreadable(file.name, err)
		*config = codexConfig{}
	}
}
