package crlf

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestCause(t *testing.T) {
	dir := t.TempDir()
	Files{
		"test.sh": "set -e\r\n", "my test.sh": "set -e\r\n", "check": "#!/usr/bin/env bash\r\n",
		"tool.py": "#!/usr/bin/python3\r\n", "unix.sh": "set -e\n", "notes": "text\r\n",
	}.Write(t, dir)
	for _, c := range []struct {
		command, output string
		exitCode        int
		want            string
	}{
		{"sh test.sh", "", 2, "test.sh"},
		{"sh 'my test.sh'", "", 2, "my test.sh"},
		{"true&&./check", "", 127, "./check"},
		{"./tool.py", "sh: 1: ./tool.py: not found", 127, "./tool.py"},
		{"npm test", "test.sh: 1: set: Illegal option -", 2, "test.sh"},
		{
			"make", "./check\nenv: 'bash\\r': No such file or directory\nmake: *** [Makefile:2: all] Error 127",
			2, "./check",
		},
		{"python3 tool.py", "AssertionError", 1, ""},
		{"sh unix.sh notes", "", 127, ""},
		{"lint", "checked test.sh and others", 1, ""},
	} {
		name, _, _ := strings.Cut(Cause(dir, c.command, c.output, c.exitCode), " has ")
		Equal(t, c.command, name, c.want)
	}
}
