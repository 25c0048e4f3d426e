package agentsetup

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// geminiSettings is the part of Gemini CLI's settings.json that is read.
type geminiSettings struct {
	// Model is an object with a name, or in older files the name itself.
	Model json.RawMessage `json:"model"`
}

func findGemini(s *search) error {
	s.offerModel(s.variable("GEMINI_MODEL"))
	for _, file := range []settingsFile{
		s.projectFile(".gemini/settings.json"),
		s.userFile(cmp.Or(getenv("GEMINI_CLI_HOME"), home()), ".gemini", "settings.json"),
	} {
		chosen := gjson.ParseBytes(decodeJSON[geminiSettings](s, file).Model)
		s.offerModel(Choice{cmp.Or(chosen.Get("name").Str, chosen.Str), file.name})
	}
	return s.addVendorAccounts()
}
