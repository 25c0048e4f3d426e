package agentsetup

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// geminiSettings is the part of Gemini CLI's settings.json that is read.
type geminiSettings struct {
	// Model is an object with a name, or in older files the name itself.
	Model json.RawMessage `json:"model"`
}

// geminiModelLine matches the model in a .env file.
var geminiModelLine = lazy.Regexp(`(?m)^\s*(?:export +)?GEMINI_MODEL *= *["']?([^\s"'#]+)`)

func findGemini(s *search) error {
	if isOn("GOOGLE_GENAI_USE_VERTEXAI") {
		const cause = "GOOGLE_GENAI_USE_VERTEXAI is set, and ralph-box reaches Vertex only for Claude Code"
		if getenv("GEMINI_API_KEY") == "" { // GOOGLE_API_KEY is then a key for Vertex
			return problem.Usage(cause).WithFix("set GEMINI_API_KEY, or unset GOOGLE_GENAI_USE_VERTEXAI")
		}
		s.warnf(cause)
	}
	dir := filepath.Join(cmp.Or(getenv("GEMINI_CLI_HOME"), home()), ".gemini")
	s.offerModel(s.variable("GEMINI_MODEL"))
	variables := s.userFile(dir, ".env")
	if match := geminiModelLine.FindStringSubmatch(string(variables.content)); match != nil {
		s.offerModel(Choice{match[1], "GEMINI_MODEL in " + variables.name})
	}
	for _, file := range []settingsFile{
		s.projectFile(".gemini/settings.json"),
		s.userFile(dir, "settings.json"),
	} {
		chosen := gjson.ParseBytes(decodeJSON[geminiSettings](s, file).Model)
		s.offerModel(Choice{cmp.Or(chosen.Get("name").Str, chosen.Str), file.name})
	}
	return s.addVendorAccounts()
}
