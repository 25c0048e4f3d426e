// Package links tests that every link in the Markdown files, and every mention of a page of the manual in any
// other file, leads to a file and a heading that exist.
package links

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var (
	// markdownLink matches the target of an inline link, an image or a link definition.
	markdownLink = regexp.MustCompile(`(?m)(?:\]\(|^\[[^\]]+\]: +)([^\s)]+)`)
	// pageMention matches a page that is named from the repository's root, as messages and comments do.
	pageMention = regexp.MustCompile(`\bdocs/[\w/-]+\.md(?:#[\w-]+)?`)
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	lineComment = regexp.MustCompile(`(?m)^\s*//.*`)
)

// skippedFolders hold generated files and fixtures, whose links are not ours.
var skippedFolders = []string{".git", "dist", "node_modules", "testdata"}

// brokenLinks returns "FILE: TARGET" for each link that leads nowhere.
func brokenLinks(t *testing.T, tree fs.FS) []string {
	t.Helper()
	var broken []string
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(skippedFolders, entry.Name()) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		data, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		for _, target := range targetsIn(name, string(data)) {
			if !exists(tree, target) {
				broken = append(broken, fmt.Sprintf("%s: %s", name, target))
			}
		}
		return nil
	})
	Must(t, err)
	return broken
}

// targetsIn returns what a file links to, as paths from the repository's root with any anchor.
func targetsIn(name, content string) []string {
	switch {
	case strings.ContainsRune(content, 0):
		return nil // A binary file, such as a build of ralph-box.
	case strings.HasSuffix(name, "_test.go"):
		// The code of tests names files in made-up projects, so only their comments count.
		content = strings.Join(lineComment.FindAllString(content, -1), "\n")
	}
	targets := pageMention.FindAllString(content, -1)
	if path.Ext(name) == ".md" {
		targets = append(targets, markdownTargets(name, content)...)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

func markdownTargets(name, content string) []string {
	var targets []string
	for _, match := range markdownLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(content, ""), -1) {
		switch target := match[1]; {
		case strings.Contains(target, ":"), strings.Contains(target, "{{"):
			// An address on the web, or one that a template fills in.
		case strings.HasPrefix(target, "#"):
			targets = append(targets, name+target)
		default:
			targets = append(targets, path.Join(path.Dir(name), target))
		}
	}
	return targets
}

func exists(tree fs.FS, target string) bool {
	name, anchor, hasAnchor := strings.Cut(target, "#")
	if !hasAnchor {
		_, err := fs.Stat(tree, name)
		return err == nil
	}
	page, err := fs.ReadFile(tree, name)
	return err == nil && slices.Contains(anchors(string(page)), anchor)
}

// anchors returns the anchors that GitHub gives to a page's headings.
func anchors(page string) []string {
	var all []string
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("../../..")) {
		t.Errorf("%s leads nowhere", link)
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	tree := os.DirFS("../../..")
	readme, err := fs.ReadFile(tree, "README.md")
	Must(t, err)
	pages, err := fs.Glob(tree, "docs/*/*.md")
	Must(t, err)
	for _, page := range pages {
		if !strings.Contains(string(readme), "]("+page+")") {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const guide = "# A guide\n\n## Set-up, `init`\n\n```sh\n# comment\n```\n"
	cases := []struct{ file, content, broken string }{
		{"a.go", `WithFix("see docs/guides/a.md#set-up-init")`, ""},
		{"a.go", `WithFix("see docs/a.md for the forms")`, "docs/a.md"},
		{"a.go", `WithFix("see docs/guides/a.md#setup")`, "docs/guides/a.md#setup"},
		{"a_test.go", "// See docs/b.md.\nvar file = \"docs/c.md\"", "docs/b.md"},
		{"schema.json", `{"description": "See docs/b.md."}`, "docs/b.md"},
		{"examples/README.md", "# Top\n[a](../docs/guides/a.md) [b](#top) [c](https://example.com)", ""},
		{"examples/README.md", "[a](a.md)", "examples/a.md"},
		{"examples/README.md", "[a]: a.md", "examples/a.md"},
		{"README.md", "[a](#top)", "README.md#top"},
		{"README.md", "[a](docs/guides/a.md#comment)", "docs/guides/a.md#comment"},
	}
	for _, c := range cases {
		tree := fstest.MapFS{
			"docs/guides/a.md": {Data: []byte(guide)},
			c.file:             {Data: []byte(c.content)},
		}
		got := strings.Join(brokenLinks(t, tree), "\n")
		Equal(t, c.content, strings.TrimPrefix(got, c.file+": "), c.broken)
	}
}
