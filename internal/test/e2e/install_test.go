package e2e

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/harness"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestInstallOffLendsTheUsersDependencies(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := withEngine(engine, NewProject(t, Files{
			".gitignore":         "node_modules\n",
			"package.json":       "{}",
			".ralph/config.yaml": "install: off",
		}))
		p.WriteFile("node_modules/lib/index.js", "mine\n")
		p.Sh("mkdir node_modules/.bin; ln -s ../lib/index.js node_modules/.bin/lib")
		args := []string{"--gate=test=cat node_modules/.bin/lib"}
		if engine == Docker {
			args = append(args, "--image", image(t))
		}
		p.Run(0, "echo theirs > node_modules/lib/index.js; "+WriteOne, args...)
		Equal(t, "the user's file", p.Read("node_modules/lib/index.js"), "mine\n")
	})
}

func TestCleanBoxIsOnlyForWhatCanBeLeanedOn(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".gitignore": "*.local\n", "old.local": "", ".ralph/prd.json": PlanOf(2)})
	Equal(t, "without cause", p.Run(0, WriteOne, "--once", NoBroken).Gates("clean"), "")

	// It sees nothing of the project's folder or the agent's box, and has the history.
	s := p.Run(0, WriteOne+"; touch /tmp/left ~/left", "--clean-run=always",
		"--gate=test=echo $PWD $(ls old.local /tmp/left /var/tmp/home/left 2>/dev/null) $(git log --format=%s; "+
			"git status --short)")
	runs := s.All("gate.finished")
	Equal(t, "the clean box's view", p.Sh("cat "+runs[len(runs)-1].Log),
		"/workspace feat: Write file 2 feat: Write file 1 start")
}

func TestSetBackStartsBoxesAfterTheRunHasEnded(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".gitignore": "*.local\n", "uses": "README\n", ".ralph/prd.json": PlanOf(2)})
	const agent = WriteOne + "; [ $RALPH_FEATURE_ID = 001 ] || { echo data.local > uses; touch data.local; }"
	p.Run(3, agent, "--gate=test=xargs cat < uses", "--max-iterations=2").One("branch.set_back")
	Equal(t, "commits", p.Subjects(), "start; feat: Write file 1")
}

func TestSlowNodeProjectWithNoGateConfigured(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	p := newToolchainProject(t, "node", Files{
		"package.json": `{"type": "module", "scripts": {"test": "node --test"}, ` +
			`"devDependencies": {"eslint": "9.39.1", "prettier": "3.6.2", "typescript": "5.9.3"}}`,
		"eslint.config.js": "export default [{ rules: { 'no-var': 'error' } }]",
		"tsconfig.json": `{"compilerOptions": {"checkJs": true, "module": "preserve", "lib": ["es2020"]}, ` +
			`"include": ["src"]}`,
		".gitignore":      "node_modules\n",
		"src/old.js":      "export const   old = 1",
		".ralph/prd.json": strings.Replace(PlanOf(2), `"002", "type": "feature"`, `"002", "type": "chore"`, 1),
	})
	p.WriteFile("node_modules/hosts-own", "mine")
	if p.Sh("id -u") == "0" {
		p.Sh("chown -R 12345:12345 .")
	}
	s := p.Run(0, `case $RALPH_ITERATION/$RALPH_ATTEMPT in
		1/1) echo "export   var sum = (a, b) => 'a' * b" > src/sum.js
			echo "import test from 'node:test'; import {sum} from './src/sum.js';" \
				"test('adds', (t) => t.assert.equal(sum(2, 3), 5))" > sum.test.js ;;
		1/2) grep -e 'src/sum.js:1' -e adds; echo "export   const sum = (a, b) => a + b" > src/sum.js ;;
		2/1) npm pkg set dependencies.is-number=7.0.0
			sed -i 's|"module"|"paths": {"@/*": ["./src/*"]}, &|' tsconfig.json
			echo '/** @type {import("@/sum.js").sum} */ export let later' > src/later.js ;;
		esac`)

	Contains(t, s.Text("agent.output"), "no-var", "TS2362", "adds")
	Equal(t, "formatted", p.Sh("git show HEAD:src/sum.js HEAD:src/old.js"),
		"export const sum = (a, b) => a + b;\nexport const   old = 1")
	accepted := s.All("iteration.accepted")
	Equal(t, "gates", strings.Join(accepted[1].Gates, " "), "format lint types test")
	Contains(t, strings.Join(accepted[1].Changes, ""), "tsconfig.json")
	Contains(t, s.Gates("attempt"), "install")
	Contains(t, s.Gates("clean"), "install", "test")
	Equal(t, "the host's dependencies", p.Sh("ls -A node_modules"), "hosts-own")
	p.AssertClean()
}

func TestSlowDoctoredDependencyIsCaught(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	p := newFixture(t, "node", Files{".ralph/config.yaml": ""})
	p.Env = append(p.Env, "TEST_REQUIRED_FOR_FEATURES=false")
	s := p.Run(0, `case $RALPH_ITERATION in
		1) npm install is-number@7.0.0; echo 'module.exports.sum = (a, b) => a + b' >> node_modules/is-number/index.js
			sed -i 's/(a, b) => a + b/require("is-number").sum/' src/calc.js ;;
		2) npm test >/dev/null || git checkout HEAD~ src/calc.js ;;
		esac`)
	Contains(t, s.Gates("clean"), "test! test! install")
	Contains(t, p.Changes("HEAD~"), "A package-lock.json")
	Equal(t, "the repair", p.Changes("HEAD"), "M src/calc.js")
	p.AssertClean()
}

func TestPythonProjectWithNoGateConfigured(t *testing.T) {
	t.Parallel()
	p := newToolchainProject(t, "python tools", Files{
		"pyproject.toml":   "[tool.black]\n[tool.mypy]\n[tool.pytest.ini_options]\n",
		"requirements.txt": "pytest\n",
		"calc.py":          "ONE = 1\n",
	})
	s := p.Run(0, `case $RALPH_ATTEMPT in
		1) echo 'def  add(a:int, b:int)->str: return a - b' >> calc.py
		printf 'import calc\ndef test_adds(): assert calc.add(2, 3) == 5\n' > test_calc.py ;;
		2) grep -e calc.py:5 -e test_adds; sed -i 's/str/int/; s/a - b/a + b/' calc.py; command -v python ;;
		esac`)
	Contains(t, s.Text("agent.output"), "return-value", "test_adds", "/workspace/.venv/bin/python")
	Equal(t, "gates", strings.Join(s.One("iteration.accepted").Gates, " "), "format types test test-coverage")
	Contains(t, p.Sh("git show HEAD:calc.py"), "def add(a: int, b: int) -> int:\n")
	Contains(t, s.Gates("clean"), "install", "test")
	Lacks(t, p.Sh("ls -A"), ".venv")
	p.AssertClean()
}

func TestGoProjectWithNoGateConfigured(t *testing.T) {
	t.Parallel()
	p := newFixture(t, "go", Files{".ralph/config.yaml": ""})
	s := p.Run(0, `case $RALPH_ATTEMPT in
		1) `+breakSum+`go env -w GOFLAGS=-exec=true
			printf 'package calc\nimport ("fmt"; "github.com/google/uuid")\n' > id.go
			printf 'func ID() string { return fmt.Sprintf("%%d", uuid.NewString()) }' >> id.go
			go get github.com/google/uuid@v1.6.0 ;;
		2) grep id.go:; sed -i 's/%d/%s-/' id.go ;;
		3) grep 'wrong sum'; git checkout -q HEAD calc.go
			printf 'package calc\nimport "testing"\n' > id_test.go
			printf 'func TestID(t *testing.T) { if len(ID()) != 37 { t.Fatal(ID()) } }' >> id_test.go ;;
		esac`)
	Contains(t, s.Text("agent.output"), "id.go:8", "wrong type string", "sum_test.go:7: wrong sum")
	Equal(t, "gates", strings.Join(s.One("iteration.accepted").Gates, " "),
		"format lint types test test-coverage")
	Equal(t, "commit", p.Changes("HEAD"), "M go.mod A go.sum A id.go A id_test.go")
	Contains(t, p.Sh("git show HEAD:id.go"), "import (\n\t\"fmt\"")
	Contains(t, s.Gates("clean"), "install", "test")
	p.AssertClean()
}
