package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// StandardTypes are the types of features. Any other word stands for one of them.
var StandardTypes = []string{
	"feature", "bug", "refactor", "test", "spike", "docs", "chore", "style", "perf", "build", "ci",
}

// typeWords holds the words that give each type in a task's type field.
var typeWords = indexWords(map[string]string{
	"feature":  "feature feat enhancement",
	"bug":      "bug fix bugfix hotfix defect",
	"refactor": "refactor refactoring cleanup techdebt",
	"test":     "test tests testing",
	"spike":    "spike research investigation",
	"docs":     "docs doc documentation",
	"chore":    "chore maintenance",
	"style":    "style",
	"perf":     "perf performance",
	"build":    "build",
	"ci":       "ci",
})

// prefixWords give a type in a title, as the standard types do. The other words for types are left out, since in
// "Research: add a search box" such a word is as likely a part of the product.
var prefixWords = []string{"feat", "fix", "bugfix", "hotfix", "tests", "doc"}

// titlePrefix captures the word, the scope, the "!" and the rest of a title such as "fix(parser)!: Refuse tabs". It
// needs the space, since "test:unit" is a name.
var titlePrefix = lazy.Regexp(`^([A-Za-z]+) ?(?:\(([^()]*)\))?(!)?: +(\S.*)$`)

// A Headline is a description, divided as Conventional Commits divides a subject.
type Headline struct {
	Type     string // a standard type, or "" if the description has no prefix
	Scope    string
	Breaking bool   // the prefix has a "!"
	Text     string // what follows the prefix
}

// ReadHeadline divides a description. One without a known prefix is all Text.
func ReadHeadline(description string) Headline {
	match := titlePrefix.FindStringSubmatch(description)
	if match == nil {
		return Headline{Text: description}
	}
	word := strings.ToLower(match[1])
	if !slices.Contains(StandardTypes, word) && !slices.Contains(prefixWords, word) {
		return Headline{Text: description}
	}
	return Headline{
		Type:     typeWords[word].meaning,
		Scope:    strings.TrimSpace(match[2]),
		Breaking: match[3] != "",
		Text:     match[4],
	}
}

// StandardType returns the standard type that the feature's type stands for. An unknown word means "feature".
func (f Feature) StandardType() string {
	return cmp.Or(typeWords[normalize(f.Type)].meaning, "feature")
}

// givenType returns the type to write into a file, or "" if the feature has none.
func (f Feature) givenType() string {
	if f.Untyped {
		return ""
	}
	return f.Type
}

// withType returns the feature with the type that it is read as: the one given, or else that of its title.
func (f Feature) withType() Feature {
	f.Type = strings.ToLower(f.givenType())
	if f.Type == "" {
		f.Type = ReadHeadline(f.Description).Type
	}
	f.Untyped = f.Type == ""
	f.Type = cmp.Or(f.Type, "feature")
	return f
}

func isKnownType(word string) bool { return typeWords[normalize(word)].meaning != "" }
