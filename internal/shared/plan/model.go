package plan

import (
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var (
	// modelWord matches a name such as "opus", "openai/gpt-5" or "claude-sonnet-4-6[1m]".
	modelWord = lazy.Regexp(`^\w[\w.:/@\[\]-]{0,199}$`)
	// dataName matches the name of a data model, such as "User", "OrderLine" or "user_profile".
	dataName = lazy.Regexp(`^([A-Z][A-Za-z_:]*|[a-z]+(_[a-z]+)+|.*\.(py|rb|php|go|[jt]s|java|cs|prisma))$`)
	// claudeAlias matches Claude Code's short names, which people write with a capital too.
	claudeAlias = lazy.Regexp(`(?i)^(opus|sonnet|haiku|fable)$`)
)

// modelName returns the value of a feature's model field, or "" if that is about the product's data.
func modelName(value string) string {
	if claudeAlias.MatchString(value) {
		return strings.ToLower(value)
	}
	if !modelWord.MatchString(value) || dataName.MatchString(value) {
		return ""
	}
	return value
}
