package toolchains

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/test/testkit"
)

// treeWith returns a project in three languages, with the given test script and Makefile.
func treeWith(script, makefile string) gate.Tree {
	files := map[string]string{
		"package.json": `{"scripts": {"lint": "x", "unit": "jest", "test": ` + strconv.Quote(script) + `}}`,
		"Makefile":     makefile,
	}
	maps.Copy(files, map[string]string{
		"test/a.js": "it('a')", "test/b.js": "it('b')", "spec/c.js": "it('c')", "spec/setup.js": "",
		"tests/test_a.py": "def test_a():", "tests/test_utils.py": "", "tests/fixtures/test_b.py": "def test_b():",
		"a/a_test.go": "", "a/testdata/in.txt": "", "b/go.mod": "", "b/b_test.go": "",
	})
	return gate.TreeOf(files)
}

func TestNarrow(t *testing.T) {
	for _, c := range []struct{ command, files, want string }{
		{"go test -race -coverprofile c ./... -up", "a/testdata/in.txt b/b_test.go", "go test -race ./a -up -v"},
		{"go test ./... -args x", "a/a_test.go", ""},
		{
			"ruff check . && uv run --with pytest pytest -q tests --cov src -m 'not slow'",
			"tests/test_a.py a/a_test.go",
			"uv run --with pytest pytest -q tests/test_a.py -m 'not slow' --verbosity=1 --maxfail=0",
		},
		{"pytest", "tests/test_a.py tests/test_utils.py", ""},
		{"pytest", "tests/fixtures/test_b.py", ""},
		{"pytest", "a/a_test.go", ""},
		{"cd b && go test -v ./...", "b/b_test.go", "cd b && go test -v ./."},
		{"pytest | tee log", "tests/test_a.py", ""},
		{
			"python3 -m unittest discover -f -s tests", "tests/test_a.py",
			"python3 -m unittest discover -s tests -p test_a.py -v",
		},
		{"xo && tsc && c8 --100 ava && tsd", "test/a.js", "tsc && ava test/a.js --no-fail-fast"},
		{"A=1 node --import tsx --test test/*.js", "test/a.js", "A=1 node --import tsx --test test/a.js"},
		{"jest && playwright test", "test/a.js", ""},
		{"tap", "test/a.js", ""},
		{"mocha spec", "spec/c.js", ""},
		{
			"mocha -r x --exit test", "test/a.js test/b.js",
			"(status=0; mocha -r x --exit test/a.js --reporter=spec --no-bail || status=1; " +
				"mocha -r x --exit test/b.js --reporter=spec --no-bail || status=1; exit $status)",
		},
	} {
		got, ok := Narrow(treeWith("", ""), gate.Gate{Command: c.command}, strings.Fields(c.files))
		testkit.Equal(t, c.command, got, c.want)
		testkit.Equal(t, c.command, ok, c.want != "")
	}
}

func TestNarrowFollowsScripts(t *testing.T) {
	files := []string{"test/a.js"}
	tree := treeWith("npm run lint && npm run unit", "NPM := npm\ntest: lint build\n\t@$(NPM) test\n")
	got, _ := Narrow(tree, gate.Gate{Command: "make test"}, files)
	testkit.Contains(t, got, "jest --runTestsByPath test/a.js", "-o lint test")
	testkit.Lacks(t, got, "run lint")

	_, ok := Narrow(treeWith("npm test", ""), gate.Gate{Command: "npm test"}, files)
	testkit.Equal(t, "a script that calls itself is narrowed", ok, false)
}

func TestSteerAddsOptions(t *testing.T) {
	for _, c := range []struct{ command, script, makefile, want string }{
		{"npm test", "tsc && npm run unit", "", "npm test -- -- --verbose"},
		{"pnpm test; echo done", "c8 mocha -R dot", "", "pnpm run test --reporter=spec; echo done"},
		{"python3 manage.py test", "", "", "python3 manage.py test -v 2"},
		{"GOFLAGS=-race go test ./...", "", "", "GOFLAGS=-race go test ./... -v"},
		{
			"make test", "", "PY ?= python3\ntest: build\n\t$(PY) -m unittest\n",
			"printf '%s\\n' 'test:\n\t$(PY) -m unittest -v' | make -f Makefile -f - test",
		},
		// In these, an option could reach another program or displace the project's own.
		{"npm test", "jest && tsd", "", "npm test"},
		{"npm test", "jest # all", "", "npm test"},
		{"npm test", "mocha -R xunit", "", "npm test"},
		{"npm test", "npm test", "", "npm test"},
		{"npm install jest", "", "", "npm install jest"},
		{"make test", "", "test:\n\tjest\n\n\ttsd\n", "make test"},
	} {
		got := Steer(treeWith(c.script, c.makefile), gate.Gate{Command: c.command}, strings.ToLower, false)
		testkit.Equal(t, c.command+" "+c.script, got.Script, c.want)
	}
}

func TestSteerKeepsVariables(t *testing.T) {
	tree := treeWith("", "test:\n\tgo build $(GOFLAGS)\n")
	got := Steer(tree, gate.Gate{Command: "make test"}, func(string) string { return "-x" }, true)
	env := strings.Join(got.Env, "\n")
	testkit.Contains(t, env, " -x --maxfail=0 --continue-on-collection-errors")
	testkit.Lacks(t, env, "GOFLAGS")
}
