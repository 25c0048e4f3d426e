// Package guard keeps out of a commit what the user's own tools would run once it is
// checked out: changes to hooks, editor settings and CI workflows, and git directories.
package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// Names are in lower case, as is what they are compared with: the user's file
// system may not tell the difference.
var (
	// anywhere holds in every folder, since a tool may be started in any.
	anywhere = []string{
		".husky", ".envrc", ".vscode", ".idea", ".devcontainer", ".devcontainer.json", ".mcp.json", ".claude/hooks",
		".claude/settings.json", ".claude/settings.local.json", ".claude/settings.yaml",
	}
	workflows = []string{
		".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows", ".gitlab-ci.yml", ".gitlab/ci",
		".circleci", ".buildkite", ".woodpecker", ".woodpecker.yml", ".travis.yml", ".drone.yml",
		"azure-pipelines.yml", "bitbucket-pipelines.yml", "jenkinsfile",
	}
	// installed packages often bring their authors' editor settings along.
	installed = []string{"node_modules", "site-packages"}
)

// A Policy says which paths of a project are protected.
type Policy struct {
	Paths   []string // besides the usual ones: git's hooks, and what protected links lead to
	Allowed []string // the user's patterns
}

// Protects reports whether a file or link is protected and not allowed.
func (p Policy) Protects(name string) bool { return p.Covers(name) && !p.Allows(name) }

// Allows reports whether the user has named a path with --allow-path.
func (p Policy) Allows(name string) bool {
	return slices.ContainsFunc(p.Allowed, func(pattern string) bool { return gate.Matches(pattern, name) })
}

// Covers reports whether a path is protected, allowed or not. That includes the folders
// above a protected path, where a link would replace all that is below.
func (p Policy) Covers(name string) bool {
	name = strings.ToLower(name)
	onPath := func(other string) bool { return within(name, other) || within(other, name) }
	return slices.ContainsFunc(p.Paths, func(other string) bool { return onPath(strings.ToLower(other)) }) || slices.ContainsFunc(workflows, onPath) ||
		(hasPart(name, anywhere...) || path.Base(name) == ".claude") && !hasPart(name, installed...)
}

func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/')
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

// hasPart reports whether one of parts stands in name, at any depth.
func hasPart(name string, parts ...string) bool {
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
		for _, part := range parts {
			if within(rest, part) {
				return true
			}
		}
	}
	return false
}
