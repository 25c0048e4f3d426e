package gaterun

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestWhatIsMissing(t *testing.T) {
	for _, c := range []struct {
		exitCode     int
		output, want string
	}{
		{127, "sh: 1: eslint: not found", "eslint was not found"},
		{127, "run.sh: line 3: ruff: command not found", "ruff was not found"},
		{127, "", "a command was not found"},
		{126, "sh: 1: ./test.sh: Permission denied", "a command is not executable"},
		{
			2, "make: golangci-lint: No such file or directory\nmake: *** [Makefile:2: lint] Error 127",
			"golangci-lint was not found",
		},
		{2, "make: *** No rule to make target 'lint'.  Stop.", "lint was not found"},
		{2, "sh: 0: cannot open test.sh: No such file", "test.sh was not found"},
		{1, "/usr/bin/python3: No module named mypy", "mypy was not found"},
		{1, `npm error Missing script: "test"`, "test was not found"},
		{101, "error: no such command: `clippy`", "clippy was not found"},
		// The check ran, and it is the project that lacks something.
		{1, "ModuleNotFoundError: No module named 'calc'", ""},
		{1, "cat: data: No such file or directory", ""},
		{2, "sh: 1: cannot open input.txt: No such file", ""},
	} {
		Equal(t, c.output, whatIsMissing(c.exitCode, Result{Excerpt: c.output}), c.want)
	}
}
