package agentsetup

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/net/gateway"
	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// claudeModelVariable matches the variables that choose Claude Code's models and say how hard they work.
var claudeModelVariable = lazy.Regexp(`^(ANTHROPIC_(DEFAULT_([A-Z]+_)?|SMALL_FAST_)MODEL(_SUPPORTED_CAPABILITIES)?` +
	`|CLAUDE_CODE_(SUBAGENT_MODEL|EFFORT_LEVEL|MAX_OUTPUT_TOKENS|SUBSCRIPTION_TYPE|DISABLE_EXPERIMENTAL_BETAS)` +
	`|MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING|VERTEX_REGION_CLAUDE_\w+)$`)

// claudeServiceVariables choose the service, and so which names of models make sense.
var claudeServiceVariables = []string{
	"ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
}

// claudeSettings is the part of one of Claude Code's files that is read.
type claudeSettings struct {
	file      string
	Model     string                     `json:"model"`
	Effort    string                     `json:"effortLevel"`
	KeyHelper string                     `json:"apiKeyHelper"`
	Env       map[string]json.RawMessage `json:"env"`
}

// variable returns an entry of env, where people write numbers and booleans too.
func (c claudeSettings) variable(name string) string { return gjson.ParseBytes(c.Env[name]).String() }

func findClaude(s *search) error {
	user, err := s.claudeUserSettings()
	if err != nil {
		return err
	}
	files := []claudeSettings{ // in the order of precedence
		s.claudeSettingsIn(s.projectFile(".claude/settings.local.json")),
		s.claudeSettingsIn(s.projectFile(".claude/settings.json")),
		user,
	}
	for _, settings := range files { // a file's variables outrank the environment
		s.offerModel(Choice{settings.variable("ANTHROPIC_MODEL"), "ANTHROPIC_MODEL in " + settings.file})
	}
	s.offerModel(s.variable("ANTHROPIC_MODEL"))
	for _, settings := range files {
		s.offerModel(Choice{settings.Model, settings.file})
	}
	s.offerModel(s.variable("ANTHROPIC_DEFAULT_MODEL"))
	s.Env = s.claudeModelVariables(user)

	account, err := s.claudeAccount()
	s.add(account)
	return err
}

func (s *search) claudeSettingsIn(file settingsFile) claudeSettings {
	settings := decodeJSON[claudeSettings](s, file)
	settings.file = file.name
	return settings
}

// claudeUserSettings returns the user's own settings, or none if they are for a service that this run does not use.
func (s *search) claudeUserSettings() (claudeSettings, error) {
	dir := cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home(), ".claude"))
	settings := s.claudeSettingsIn(s.userFile(dir, "settings.json"))
	for _, name := range claudeServiceVariables {
		value := settings.variable(name)
		if !isOff(value) && value != getenv(name) && !isOn(name) {
			return claudeSettings{}, s.leaveOutService(settings.file + " sets " + name)
		}
	}
	if settings.variable("ANTHROPIC_CUSTOM_HEADERS") != "" && getenv("ANTHROPIC_CUSTOM_HEADERS") == "" {
		s.warnf("ANTHROPIC_CUSTOM_HEADERS in %s is not used; export it to have the gateway add them", settings.file)
	}
	if settings.KeyHelper != "" {
		s.warnf("apiKeyHelper in %s is not run; ralph-box takes a key from the environment or `login`", settings.file)
	}
	return settings, nil
}

// leaveOutService warns that the service in the user's settings is not used. It returns an error instead if a key that
// may be for that service would then go to Anthropic.
func (s *search) leaveOutService(setting string) error {
	const fix = "export that file's variables to use its service and its models"
	cause := setting + ", and ralph-box takes a service and its key only from the environment"
	key, _ := credential.Find(s.StateRoot, model.Anthropic) // a key that is wrong is reported later
	isAnthropics := key.IsSubscription() || strings.HasPrefix(key.Secret, "sk-ant-")
	if !isAnthropics && getenv(claudeServiceVariables...) == "" {
		return problem.Usage("%s", cause).WithFix(fix)
	}
	s.warnf("%s; %s", cause, fix)
	return nil
}

// claudeModelVariables returns those that the environment or the user's settings give, as NAME=value.
func (s *search) claudeModelVariables(user claudeSettings) (entries []string) {
	names := slices.Collect(maps.Keys(user.Env))
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		value := cmp.Or(user.variable(name), s.variable(name).Value)
		if claudeModelVariable.MatchString(name) && value != "" {
			entries = append(entries, name+"="+value)
		}
	}
	const effort = "CLAUDE_CODE_EFFORT_LEVEL"
	if user.Effort != "" && user.variable(effort)+s.variable(effort).Value == "" {
		entries = append(entries, effort+"="+user.Effort)
	}
	return entries
}

func (s *search) claudeAccount() (*gateway.Account, error) {
	switch {
	case isOn("CLAUDE_CODE_USE_BEDROCK"):
		return s.bedrockAccount()
	case isOn("CLAUDE_CODE_USE_VERTEX"):
		return s.vertexAccount()
	case isOn("CLAUDE_CODE_USE_FOUNDRY"):
		return nil, problem.Usage("CLAUDE_CODE_USE_FOUNDRY is set, and ralph-box does not support Microsoft Foundry").
			WithFix("unset it, and put the resource's address in ANTHROPIC_BASE_URL and its key in ANTHROPIC_API_KEY")
	}
	address := getenv("ANTHROPIC_BASE_URL")
	if account, err := s.openRouterIfMeant(model.Anthropic, address); account != nil || err != nil {
		return account, err
	}
	key, err := credential.Find(s.StateRoot, model.Anthropic)
	if err != nil {
		return nil, err
	}
	if key.IsSubscription() {
		s.addSubscriptionType()
	}
	if key.IsSubscription() && key.IsStored() {
		s.warnf("Anthropic's terms let no other program store a subscription's token; "+
			"put it in %s, and run `ralph-box login --forget --vendor anthropic`", credential.OAuthToken)
	}
	return vendorAccount(model.Anthropic, key)
}

// addSubscriptionType tells Claude Code the user's plan, by which it picks its default model. A token does not say
// which plan it is of. The profile that does is no secret, and is not in the file that holds Claude Code's login.
func (s *search) addSubscriptionType() {
	const variable = "CLAUDE_CODE_SUBSCRIPTION_TYPE"
	profile := s.userFile(cmp.Or(getenv("CLAUDE_CONFIG_DIR"), home()), ".claude.json")
	organization := gjson.GetBytes(profile.content, "oauthAccount.organizationType").Str
	if plan, found := strings.CutPrefix(organization, "claude_"); found && getenv(variable) == "" {
		s.Env = append(s.Env, variable+"="+plan)
	}
}

// addCustomHeaders reads ANTHROPIC_CUSTOM_HEADERS. They often hold a proxy's key, so the gateway adds them.
func addCustomHeaders(account *gateway.Account) error {
	header := http.Header{}
	for line := range strings.Lines(os.Getenv("ANTHROPIC_CUSTOM_HEADERS")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return problem.Usage("ANTHROPIC_CUSTOM_HEADERS has a line that is no header").
				WithFix("write each header as Name: value, on a line of its own")
		}
		header.Set(name, strings.TrimSpace(value))
	}
	addHeaders(account, header)
	return nil
}

// isOn reads a switch in the environment as Claude Code does.
func isOn(variable string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(getenv(variable)))
}

func isOff(value string) bool {
	return slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}
