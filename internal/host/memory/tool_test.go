package memory

import (
	"fmt"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestFromTool(t *testing.T) {
	for _, c := range [][3]string{
		{"Edit", "/workspace/src/a.go", "change Edited src/a.go [] [src/a.go]"},
		{"write_file", "/workspace/a_test.go", "change Wrote a_test.go [testing] [a_test.go]"},
		{"replace", "go.mod", "change Edited go.mod [dependencies] [go.mod]"},
		{"delete", "./old.md", "change Deleted old.md [docs] [old.md]"},
		{"Bash", "cd /workspace && go test ./... | tail", "discovery Ran go test ./... | tail [testing] []"},
		{"shell", "/bin/bash -c 'npm install zod'", "change Ran npm install zod [dependencies] []"},
		{"run_shell_command", "echo 1 > f", "change Ran echo 1 > f [] []"},
		{"bash", "ls && sed -i s/a/b/ f", "change Ran ls && sed -i s/a/b/ f [] []"},
		{"Bash", "cat > f <<EOF cut sh...", "change Ran cat > f <<EOF cut sh... [] []"},
		{"web_search", "fts5", "discovery Looked up fts5 [] []"},
		{"mcp__db__query", "", "discovery Called mcp__db__query [] []"},
		{"Bash", `ls -la 2>/dev/null; grep -E 'a|b>' f 2>&1 | head`, ""},
		{"shell", `/usr/bin/bash -lc "sed -n '1,9p' f && git status"`, ""},
		{"Bash", "ralph-box memory observe bugfix x", ""},
		{"Bash", "rg 'cut sh...", ""},
		{"Edit", "", ""},
	} {
		got := ""
		if o, ok := FromTool(c[0], c[1]); ok {
			got = fmt.Sprintf("%s %s %v %v", o.Type, o.Title, o.Concepts, o.Files)
		}
		Equal(t, c[0]+" "+c[1], got, c[2])
	}
	for _, tool := range []string{
		"TodoWrite", "AskUserQuestion", "ListMcpResourcesTool", "SlashCommand", "Skill",
		"Read", "Grep", "glob", "read_file", "write_todos",
	} {
		_, ok := FromTool(tool, "a.go")
		Equal(t, tool, ok, false)
	}
}
