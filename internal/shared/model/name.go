package model

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// decoration matches what tools add to a model's name: a vendor before it, or a window size after it.
	decoration = lazy.Regexp(`^((openrouter|anthropic|openai|google|publishers|models)/)+|\[1m\]$`)
	// snapshot matches the end of the name of one dated release of a model.
	snapshot = lazy.Regexp(`[-@](20\d\d-?\d\d-?\d\d|latest)$`)
	// bedrockName matches Amazon Bedrock's id or ARN of a model. Its group is the vendor's own name for the model.
	bedrockName = lazy.Regexp(`^(?:arn:.*/)?(?:[a-z-]+\.)?(?:anthropic|openai)\.(.+?)(?:-v\d+(?::\w+)*)?$`)
	// routing matches the ends of OpenRouter's names that choose a provider or an option, and no other model.
	routing = lazy.Regexp(`(:(nitro|floor|exacto|online|thinking))+$`)
	// versionFirst matches a name such as claude-4-5-sonnet, which is the same model as claude-sonnet-4-5.
	versionFirst = lazy.Regexp(`^claude-([4-9](?:-\d)?)-([a-z]+)$`)
)

// PriceName returns the name under which Prices holds a model.
func PriceName(name string) string { return decoration.ReplaceAllString(strings.ToLower(name), "") }

// PlainName returns the vendor's own name for a model, without the date of its release. It undoes what OpenRouter,
// Amazon Bedrock and Google Vertex make of that name.
func PlainName(name string) string {
	name = bedrockName.ReplaceAllString(PriceName(name), "$1")
	name = routing.ReplaceAllString(name, "")
	name = snapshot.ReplaceAllString(name, "")
	if strings.HasPrefix(name, "claude-") {
		name = strings.ReplaceAll(name, ".", "-")
		name = versionFirst.ReplaceAllString(name, "claude-$2-$1")
	}
	return name
}

// vendorWords match the names of each vendor's models.
var vendorWords = []struct {
	vendor Vendor
	names  lazy.Pattern
}{
	{Anthropic, lazy.Regexp(`(?i)\b(anthropic|claude|opus|sonnet|haiku|fable)\b`)},
	{Google, lazy.Regexp(`(?i)\b(google|gemini)\b`)},
	{OpenAI, lazy.Regexp(`(?i)\b(openai|gpt|codex)\b|^o\d\b`)},
}

// vendorIn returns the vendor that a model's name shows, or "" if it shows none.
func vendorIn(name string) Vendor {
	for _, words := range vendorWords {
		if words.names.MatchString(name) {
			return words.vendor
		}
	}
	return ""
}
