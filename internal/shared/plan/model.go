package plan

import "github.com/ralph-box/ralph-box/internal/base/lazy"

var (
	// modelWord matches a name such as "opus", "openai/gpt-5" or "claude-sonnet-4-6[1m]".
	modelWord = lazy.Regexp(`^\w[\w.:/@\[\]-]{0,199}$`)
	// className matches the name of a data model, such as "User" or "OrderLine".
	className = lazy.Regexp(`^[A-Z][A-Za-z_:]*$`)
)

// modelName returns the value of a feature's model field, or "" if that is about the product's data.
func modelName(value string) string {
	if !modelWord.MatchString(value) || className.MatchString(value) {
		return ""
	}
	return value
}
