package model

// A Vendor is a service with an API and keys of its own.
type Vendor string

// The vendors.
const (
	Anthropic Vendor = "anthropic"
	OpenAI    Vendor = "openai"
	Google    Vendor = "google"
	Cursor    Vendor = "cursor"
)

// VendorInfo says where a vendor's keys come from, and how an agent is pointed at the gateway.
type VendorInfo struct {
	Name Vendor
	Keys []KeyVariable // in the order of precedence
	// URLVariable holds the address of the vendor's API. It is empty for a vendor that the gateway does not serve.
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
			{Name: "ANTHROPIC_API_KEY", Prefix: "sk-ant-"},
			{Name: "ANTHROPIC_AUTH_TOKEN"},
			{Name: "CLAUDE_CODE_OAUTH_TOKEN", Prefix: "sk-ant-oat"},
		},
		URLVariable: "ANTHROPIC_BASE_URL",
	},
	{
		Name:        OpenAI,
		Keys:        []KeyVariable{{Name: "OPENAI_API_KEY", Alias: "CODEX_API_KEY", Prefix: "sk-"}},
		URLVariable: "OPENAI_BASE_URL",
		URLPath:     "/v1",
	},
	{
		Name:        Google,
		Keys:        []KeyVariable{{Name: "GEMINI_API_KEY", Alias: "GOOGLE_API_KEY", Prefix: "AIza"}},
		URLVariable: "GOOGLE_GEMINI_BASE_URL",
	},
	{
		Name: Cursor,
		Keys: []KeyVariable{{Name: "CURSOR_API_KEY", Prefix: "key_"}},
	},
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

// HasGateway reports whether the gateway serves the vendor.
func (v Vendor) HasGateway() bool { return v.Info().URLVariable != "" }

// GatewayVendors returns the vendors that the gateway serves.
func GatewayVendors() []Vendor {
	var served []Vendor
	for _, info := range Vendors {
		if info.Name.HasGateway() {
			served = append(served, info.Name)
		}
	}
	return served
}
