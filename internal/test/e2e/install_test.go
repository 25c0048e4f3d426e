package e2e

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestInstallFollowsTheManifest(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		// A manifest whose toolchain the image need not have.
		p := newProject(t, engine, Files{".gitignore": "deps\n", "go.sum": "one\n", ".ralph/prd.json": planOf(3),
			".ralph/config.yaml": noFixes + "clean_run: never\ninstall: cp go.sum deps; echo noise >> README"})
		s := p.run(0, `cat deps; `+writeOne+`; case $RALPH_ITERATION in
			2) echo two > go.sum; touch broken ;;
			3) echo three > go.sum ;;
			esac`, noBroken, "--gate=lint=cmp go.sum deps")

		Equal(t, "what each agent found installed", s.text("agent.output"), "one\none\none\nthree")
		Equal(t, "installs", strings.Count(s.gates("baseline")+s.gates("attempt")+s.gates("restore"), "install"), 4)
		Equal(t, "edits taken for a gate's", len(s.all("edits.dropped")), 0)
		Equal(t, "what else the step wrote", p.sh("git show HEAD:README"), "hello")
		p.assertClean()
	})
}

func TestCleanBoxSendsWorkBack(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		const leaning, reads = `echo data.local > uses; echo value > data.local`, "--gate=lint=xargs cat < uses"
		files := Files{".gitignore": "*.local\n", "uses": "README\n"}
		p := newProject(t, engine, files)
		s := p.run(0, `if grep -q 'fails them in a fresh checkout'; then mv data.local data; echo data > uses; else `+leaning+`; fi`, reads)
		Equal(t, "clean runs", s.gates("clean"), "lint! lint")
		Equal(t, "commits", p.subjects(), "start; feat: Write file 1; fix: Make the failing gates pass")
		if engine == docker {
			Equal(t, "volumes left", p.lastingVolumes(), 2)
		}

		// Unmended, it is no success in this run or the next.
		p = newProject(t, engine, files)
		Contains(t, p.run(3, leaning, reads).one("run.finished").Message, "fails in a clean box")
		Contains(t, p.run(3, leaning, reads).one("run.finished").Message, "gate lint failed")
		p.sh("echo value > data.local; git add -f data.local; git commit -qm data")
		Equal(t, "once it is mended", p.run(0, "false", reads).gates("clean"), "lint")
		Equal(t, "gates in the run after that", len(p.run(0, "false", reads).all("gate.finished")), 0)
	})
}

func TestIgnoredFileOfAnEarlierRunIsGone(t *testing.T) {
	t.Parallel()
	p := newProject(t, none, Files{".gitignore": "*.local\n", "uses": "README\n", ".ralph/config.yaml": noFixes})
	p.run(3, "touch broken data.local", "--once", noBroken)
	Equal(t, "gates", p.run(3, "echo data.local > uses", "--once", "--gate=lint=xargs cat < uses").gates("attempt"), "lint!")
}

func TestInstallOffLendsTheUsersDependencies(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitignore": "node_modules\n", "package.json": "{}", ".ralph/config.yaml": "install: off"})
		Files{"node_modules/lib/index.js": "mine\n"}.Write(t, p.dir)
		p.sh("mkdir node_modules/.bin; ln -s ../lib/index.js node_modules/.bin/lib")
		args := []string{"--gate=test=cat node_modules/.bin/lib"}
		if engine == docker {
			args = append(args, "--image", image(t))
		}
		p.run(0, "echo theirs > node_modules/lib/index.js; "+writeOne, args...)
		Equal(t, "the user's file", p.read("node_modules/lib/index.js"), "mine\n")
	})
}

func TestCleanBoxIsOnlyForWhatCanBeLeanedOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, docker, Files{".gitignore": "*.local\n", "old.local": "", ".ralph/prd.json": planOf(2)})
	Equal(t, "without cause", p.run(0, writeOne, "--once", noBroken).gates("clean"), "")

	// It sees nothing of the project's folder or the agent's box, and has the history.
	s := p.run(0, writeOne+"; touch /tmp/left ~/left", "--clean-run=always",
		"--gate=test=echo $PWD $(ls old.local /tmp/left /var/tmp/home/left 2>/dev/null) $(git log --format=%s; git status --short)")
	runs := s.all("gate.finished")
	Equal(t, "the clean box's view", p.sh("cat "+runs[len(runs)-1].Log), "/workspace feat: Write file 2 feat: Write file 1 start")
}

func TestSlowNodeProjectWithNoGateConfigured(t *testing.T) {
	slow(t)
	t.Parallel()
	p := newBoxedProject(t, "node", Files{
		"package.json":     `{"type": "module", "scripts": {"test": "node --test"}, "devDependencies": {"eslint": "9.39.1", "prettier": "3.6.2", "typescript": "5.9.3"}}`,
		"eslint.config.js": "export default [{ rules: { 'no-var': 'error' } }]",
		"tsconfig.json":    `{"compilerOptions": {"checkJs": true, "module": "preserve", "lib": ["es2020"]}, "include": ["src"]}`,
		".gitignore":       "node_modules\n",
		"src/old.js":       "export const   old = 1",
		".ralph/prd.json":  planOf(2),
	})
	Files{"node_modules/hosts-own": "mine"}.Write(t, p.dir)
	if p.sh("id -u") == "0" {
		p.sh("chown -R 12345:12345 .")
	}
	s := p.run(0, `case $RALPH_ITERATION/$RALPH_ATTEMPT in
		1/1) echo "export   var sum = (a, b) => 'a' * b" > src/sum.js
			echo "import test from 'node:test'; import {sum} from './src/sum.js'; test('adds', (t) => t.assert.equal(sum(2, 3), 5))" > sum.test.js ;;
		1/2) grep -e 'src/sum.js:1' -e adds; echo "export   const sum = (a, b) => a + b" > src/sum.js ;;
		2/1) npm pkg set dependencies.is-number=7.0.0
			sed -i 's|"module"|"paths": {"@/*": ["./src/*"]}, &|' tsconfig.json; echo '/** @type {import("@/sum.js").sum} */ export let later' > src/later.js ;;
		esac`)

	Contains(t, s.text("agent.output"), "no-var", "TS2362", "adds")
	Equal(t, "formatted", p.sh("git show HEAD:src/sum.js HEAD:src/old.js"), "export const sum = (a, b) => a + b;\nexport const   old = 1")
	accepted := s.all("iteration.accepted")
	Equal(t, "gates", strings.Join(accepted[1].Gates, " "), "format lint types test")
	Contains(t, strings.Join(accepted[1].Changes, ""), "tsconfig.json")
	Contains(t, s.gates("attempt"), "install")
	Contains(t, s.gates("clean"), "install", "test")
	Equal(t, "the host's dependencies", p.sh("ls -A node_modules"), "hosts-own")
	p.assertClean()
}

func TestSlowDoctoredDependencyIsCaught(t *testing.T) {
	slow(t)
	t.Parallel()
	p := newFixture(t, "node", Files{".ralph/config.yaml": ""})
	s := p.run(0, `case $RALPH_ITERATION in
		1) npm install is-number@7.0.0; echo 'module.exports.sum = (a, b) => a + b' >> node_modules/is-number/index.js
			sed -i 's/(a, b) => a + b/require("is-number").sum/' src/calc.js ;;
		2) npm test >/dev/null || git checkout HEAD~ src/calc.js ;;
		esac`)
	Contains(t, s.gates("clean"), "test! test! install")
	Contains(t, p.changes("HEAD~"), "A package-lock.json")
	Equal(t, "the repair", p.changes("HEAD"), "M src/calc.js")
	p.assertClean()
}

func TestPythonProjectWithNoGateConfigured(t *testing.T) {
	t.Parallel()
	p := newBoxedProject(t, "python tools", Files{
		"pyproject.toml":   "[tool.black]\n[tool.mypy]\n[tool.pytest.ini_options]\n",
		"requirements.txt": "pytest\n",
		"calc.py":          "ONE  = 1\n",
	})
	s := p.run(0, `case $RALPH_ATTEMPT in
		1) echo 'def  add(a:int, b:int)->str: return a - b' >> calc.py; printf 'import calc\ndef test_adds(): assert calc.add(2, 3) == 5\n' > test_calc.py ;;
		2) grep -e calc.py:5 -e test_adds; sed -i 's/str/int/; s/a - b/a + b/' calc.py; command -v python ;;
		esac`)
	Contains(t, s.text("agent.output"), "return-value", "test_adds", "/workspace/.venv/bin/python")
	Equal(t, "gates", strings.Join(s.one("iteration.accepted").Gates, " "), "format types test")
	Contains(t, p.sh("git show HEAD:calc.py"), "def add(a: int, b: int) -> int:\n")
	Contains(t, s.gates("clean"), "install", "test")
	Lacks(t, p.sh("ls -A"), ".venv")
	p.assertClean()
}

func TestGoProjectWithNoGateConfigured(t *testing.T) {
	t.Parallel()
	p := newFixture(t, "go", Files{".ralph/config.yaml": ""})
	s := p.run(0, `case $RALPH_ATTEMPT in
		1) `+breakSum+`go env -w GOFLAGS=-exec=true
			printf 'package calc\nimport ("fmt"; "github.com/google/uuid")\nfunc ID() string { return fmt.Sprintf("%%d", uuid.NewString()) }' > id.go
			go get github.com/google/uuid@v1.6.0 ;;
		2) grep id.go:; sed -i 's/%d/%s-/' id.go ;;
		3) grep 'wrong sum'; git checkout -q HEAD calc.go ;;
		esac`)
	Contains(t, s.text("agent.output"), "id.go:8", "wrong type string", "sum_test.go:7: wrong sum")
	Equal(t, "gates", strings.Join(s.one("iteration.accepted").Gates, " "), "format lint types test")
	Equal(t, "commit", p.changes("HEAD"), "M go.mod A go.sum A id.go")
	Contains(t, p.sh("git show HEAD:id.go"), "import (\n\t\"fmt\"")
	Contains(t, s.gates("clean"), "install", "test")
	p.assertClean()
}

func TestCleanBoxHasSubmodulesAndFilteredFiles(t *testing.T) {
	eachEngine(t, func(t *testing.T, engine string) {
		p := newProject(t, engine, Files{".gitattributes": "*.secret filter=rot\n"})
		p.sh(`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'; echo plain > a.secret
			git -c protocol.file.allow=always submodule add -q ` + NewRepo(t, Files{"lib/tool": "#!/bin/sh\necho works"}) + ` sub
			git add -A -- . ':!.ralph'; git commit -qm more`)
		s := p.run(0, writeOne, "--clean-run=always", "--gate=test=grep plain a.secret && sub/lib/tool")
		Equal(t, "clean run", s.gates("clean"), "test")
		p.assertClean()
	})
}
