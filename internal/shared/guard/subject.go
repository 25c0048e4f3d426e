package guard

import (
	"path"
	"regexp"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// These match the words by which a feature speaks of a kind of protected file.
var (
	workflowWords = lazy.Regexp(`(?i)\b(ci|continuous (integration|delivery|deployment)|workflows?|pipelines?|` +
		`(github|gitea|forgejo) actions?|gitlab|circleci|buildkite|woodpecker|travis|drone|jenkins)\b`)
	hookWords         = lazy.Regexp(`(?i)\b(hooks?|husky|pre-?commit|pre-?push|commit-msg)\b`)
	editorWords       = lazy.Regexp(`(?i)\b(vs ?code|visual studio|intellij|jetbrains|ide|editor settings?)\b`)
	devcontainerWords = lazy.Regexp(`(?i)\b(dev[ -]?containers?|codespaces?)\b`)
	direnvWords       = lazy.Regexp(`(?i)\b(direnv|envrc)\b`)
	agentWords        = lazy.Regexp(`(?i)\b(claude|mcp)\b`)
)

// personalSettings are the protected files that tools write unasked, and on which no code depends.
var personalSettings = []string{".vscode", ".idea", ".claude/settings.local.json"}

// IsPersonal reports whether a protected file holds only the preferences of an editor or an agent.
func IsPersonal(name string) bool {
	return withinAnyAtAnyDepth(strings.ToLower(name), personalSettings)
}

// Names reports whether a text has a file's path. For a workflow, the last part of the path is enough.
func Names(text, name string) bool {
	name = strings.ToLower(name)
	if withinAny(name, workflows) && path.Ext(name) != "" {
		name = path.Base(name)
	}
	return regexp.MustCompile(`(?i)(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`).MatchString(text)
}

// IsAbout reports whether a text speaks of what a protected file is for, as "CI" does of a workflow.
func IsAbout(text, name string) bool {
	name = strings.ToLower(name)
	isIn := func(dirs ...string) bool { return withinAnyAtAnyDepth(name, dirs) }
	switch {
	case withinAny(name, workflows):
		return workflowWords().MatchString(text)
	case isIn(".vscode", ".idea"):
		return editorWords().MatchString(text)
	case isIn(".devcontainer", ".devcontainer.json"):
		return devcontainerWords().MatchString(text)
	case isIn(".envrc"):
		return direnvWords().MatchString(text)
	case isIn(".claude", ".mcp.json"):
		return agentWords().MatchString(text)
	default: // git's hooks, which may be anywhere
		return hookWords().MatchString(text)
	}
}
