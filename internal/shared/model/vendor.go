package model

// A Vendor is a service with an API and keys of its own.
type Vendor string

// The vendors.
const (
	Anthropic  Vendor = "anthropic"
	OpenAI     Vendor = "openai"
	Google     Vendor = "google"
	OpenRouter Vendor = "openrouter"
	Copilot    Vendor = "copilot"
	Cursor     Vendor = "cursor"
	Bedrock    Vendor = "bedrock"
	Vertex     Vendor = "vertex"
)

// VendorInfo says where a vendor's keys come from, and how an agent is pointed at the gateway.
type VendorInfo struct {
	Name Vendor
	// Keys are in the order of precedence. A cloud has none, since its own library finds the credentials.
	Keys []KeyVariable
	// Address is where the vendor's API is, unless that depends on a region.
	Address string
	// URLVariable holds another address for the API. It is empty if the gateway does not speak that API.
	URLVariable string
	// URLPath is the start of every route, if the vendor's clients expect it as part of that address.
	URLPath string
}

// A KeyVariable is the variable in which agents expect one kind of credential.
type KeyVariable struct {
	Name   string
	Alias  string // another variable of the host's that may hold it
	Prefix string // by which `ralph-box login` recognizes this kind
}

// Vendors is the table of vendors.
var Vendors = []VendorInfo{
	{
		Name: Anthropic,
		Keys: []KeyVariable{
			{Name: "ANTHROPIC_AUTH_TOKEN"},
			{Name: "ANTHROPIC_API_KEY", Prefix: "sk-ant-"},
			{Name: "CLAUDE_CODE_OAUTH_TOKEN", Prefix: "sk-ant-oat"},
		},
		Address:     "https://api.anthropic.com",
		URLVariable: "ANTHROPIC_BASE_URL",
	},
	{
		Name:        OpenAI,
		Keys:        []KeyVariable{{Name: "OPENAI_API_KEY", Alias: "CODEX_API_KEY", Prefix: "sk-"}},
		Address:     "https://api.openai.com/v1",
		URLVariable: "OPENAI_BASE_URL",
		URLPath:     "/v1",
	},
	{
		Name:        Google,
		Keys:        []KeyVariable{{Name: "GEMINI_API_KEY", Alias: "GOOGLE_API_KEY", Prefix: "AIza"}},
		Address:     "https://generativelanguage.googleapis.com",
		URLVariable: "GOOGLE_GEMINI_BASE_URL",
	},
	{
		// It has no API of its own: it speaks Anthropic's and OpenAI's.
		Name:    OpenRouter,
		Keys:    []KeyVariable{{Name: "OPENROUTER_API_KEY", Prefix: "sk-or-"}},
		Address: "https://openrouter.ai/api/v1",
	},
	{
		// This is GitHub's service for models, which is apart from the rest of its API.
		Name:        Copilot,
		Keys:        []KeyVariable{{Name: "COPILOT_GITHUB_TOKEN", Prefix: "github_pat_"}},
		Address:     "https://api.githubcopilot.com",
		URLVariable: "COPILOT_API_URL",
	},
	{
		Name: Cursor,
		Keys: []KeyVariable{{Name: "CURSOR_API_KEY", Prefix: "key_"}},
	},
	{Name: Bedrock, URLVariable: "ANTHROPIC_BEDROCK_BASE_URL"},
	{Name: Vertex, URLVariable: "ANTHROPIC_VERTEX_BASE_URL", URLPath: "/v1"},
}

// Info returns the vendor's entry in Vendors, or an empty one if it has none.
func (v Vendor) Info() VendorInfo {
	for _, info := range Vendors {
		if info.Name == v {
			return info
		}
	}
	return VendorInfo{}
}

// HasGateway reports whether the gateway speaks the vendor's API.
func (v Vendor) HasGateway() bool { return v.Info().URLVariable != "" }

// Maker returns whose models the vendor's API serves.
func (v Vendor) Maker() Vendor {
	if v == Bedrock || v == Vertex {
		return Anthropic
	}
	return v
}
