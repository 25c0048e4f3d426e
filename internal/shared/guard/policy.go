// Package guard finds the changes in a commit that the user's own tools would run once it is checked out: hooks, editor
// settings, CI workflows and git directories. The host refuses such changes.
package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// These names are compared in lower case, since the user's file system may ignore case.
var (
	// toolSettings are protected in every folder, since a tool may be started in any.
	toolSettings = []string{
		".husky", ".envrc", ".vscode", ".idea", ".devcontainer", ".devcontainer.json", ".mcp.json", ".claude/hooks",
		".claude/settings.json", ".claude/settings.local.json", ".claude/settings.yaml",
	}
	// workflows are protected at the top of the project.
	workflows = []string{
		".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows",
		".gitlab-ci.yml", ".gitlab/ci",
		".circleci", ".buildkite", ".woodpecker", ".woodpecker.yml", ".travis.yml", ".drone.yml",
		"azure-pipelines.yml", "bitbucket-pipelines.yml", "jenkinsfile",
	}
	// dependencyFolders are exempt, since installed packages often include their authors' editor settings.
	dependencyFolders = []string{"node_modules", "site-packages"}
)

// A Policy says which paths of a project are protected.
type Policy struct {
	Paths   []string // protected besides the built-in names: git's hooks, and the targets of protected links
	Allowed []string // the patterns given with --allow-path
}

// Protects reports whether a file or link is protected and not allowed.
func (p Policy) Protects(name string) bool { return p.Covers(name) && !p.Allows(name) }

// Allows reports whether the user has named a path with --allow-path.
func (p Policy) Allows(name string) bool {
	return slices.ContainsFunc(p.Allowed, func(pattern string) bool { return gate.Matches(pattern, name) })
}

// Covers reports whether a path is protected, whether or not the user allows it. The parent folders of a protected
// path count too, since a link in their place would replace all that is below.
func (p Policy) Covers(name string) bool {
	name = strings.ToLower(name)
	overlaps := func(protected string) bool {
		protected = strings.ToLower(protected)
		return within(name, protected) || within(protected, name)
	}
	if slices.ContainsFunc(p.Paths, overlaps) || slices.ContainsFunc(workflows, overlaps) {
		return true
	}
	isToolSetting := withinAnyAtAnyDepth(name, toolSettings) || path.Base(name) == ".claude"
	return isToolSetting && !withinAnyAtAnyDepth(name, dependencyFolders)
}

// within reports whether name is dir or lies below it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/')
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

// withinAnyAtAnyDepth is like withinAny, but the dirs may start in any folder of name.
func withinAnyAtAnyDepth(name string, dirs []string) bool {
	for !withinAny(name, dirs) {
		_, rest, hasMore := strings.Cut(name, "/")
		if !hasMore {
			return false
		}
		name = rest
	}
	return true
}
