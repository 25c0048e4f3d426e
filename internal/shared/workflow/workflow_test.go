package workflow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const everyday = `
on: [push, pull_request]
env: {LOG: debug, GOPATH: /go, MAKEFLAGS: -i, NODE_ENV: production, NUL: "a\0b",
  CARGO_TERM_COLOR: always, PYTHON_VERSION: "3.10"}
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{run: sudo apt-get install shellcheck}, {run: ruff check .}]
  test-windows:
    runs-on: windows-latest
    steps: [{run: make test}]
  unit:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [macos-14, ubuntu-24.04]
        node: [20, 22.x]
        include: [{node: 24, db: "17"}]
    env: {TOKEN: "${{ secrets.TOKEN }}", PATH: /opt}
    services:
      db:
        image: postgres:${{ matrix.db }}
        env: {POSTGRES_PASSWORD: test}
        options: >-
          --health-cmd "pg_isready -U postgres"
          --health-interval 10s
      private: {image: "${{ secrets.IMAGE }}"}
    steps:
      - uses: actions/setup-node@v4
        with: {node-version: "${{ matrix.node }}"}
      - uses: actions/setup-python@v5
        with: {python-version: "${{ env.PYTHON_VERSION }}"}
      - run: |
          sudo apt-get update && sudo apt-get -qq install -y libpq-dev \
            libvips42 $EXTRA
      - run: brew install make && sudo apt-get install not-this
        if: runner.os == 'macOS'
      - run: make test-mac test
        if: runner.os != 'Linux'
      - run: ./configure
        if: runner.os != 'Windows'
      - run: make check
        working-directory: src
        env: {DATABASE_URL: "postgres://localhost/test"}
      - run: make test-slow
`

func find(files Files) Job {
	inFolder := Files{}
	for name, content := range files {
		inFolder[Folder+"/"+name] = content
	}
	return Find(gate.TreeOf(inFolder))
}

func TestTheEverydayJobIsRead(t *testing.T) {
	job := find(Files{
		"a-release.yml": "on: push\njobs: {test: {steps: [{run: npm test}]}}",
		"broken.yml":    "jobs: [",
		"ci.yaml":       everyday,
	})
	Equal(t, "file", job.File, ".github/workflows/ci.yaml")
	Equal(t, "Node", fmt.Sprint(job.Inputs["actions/setup-node#node-version"]), "[20 22.x 24]")
	Equal(t, "Python", fmt.Sprint(job.Inputs["actions/setup-python#python-version"]), "[3.10]")
	Equal(t, "packages", fmt.Sprint(job.Packages), "[libpq-dev libvips42]")
	Equal(t, "variables", fmt.Sprint(job.Env), "[LOG=debug DATABASE_URL=postgres://localhost/test]")
	Equal(t, "services", fmt.Sprint(job.Services), "[{db postgres:17 [POSTGRES_PASSWORD=test] pg_isready -U postgres}]")
	Equal(t, "command", job.TestCommand, "./configure && (cd src && make check)")
}

func TestTestCommands(t *testing.T) {
	for run, want := range map[string]bool{
		"mix test":                    true,
		"zig build test --summary":    true,
		"./run-tests.sh":              true,
		"bash test/run.sh":            true,
		"LANG=C prove -l t":           true,
		"python -m unittest":          true,
		"npx vitest run":              true,
		"npm run check":               false,
		"shellcheck test":             false,
		"cargo check":                 false,
		"echo run the test":           false,
		"test -f README":              false,
		"cd test":                     false,
		"docker run app make test":    false,
		"make test V=${{ inputs.v }}": false,
	} {
		job := find(Files{"ci.yml": fmt.Sprintf("on: push\njobs: {a: {steps: [{run: %q}]}}", run)})
		Equal(t, run, job.TestCommand == run, want)
	}
}

func TestAStepOfSeveralLinesStopsAtItsFirstFailure(t *testing.T) {
	job := find(Files{"ci.yml": `jobs: {a: {steps: [{run: "false\nmake test"}]}}`})
	Equal(t, "result", Sh(t, t.TempDir(), "make() { :; }; "+job.TestCommand+" 2>&1 || echo failed"), "failed")
}

func TestAWorkflowAsWindowsSavesIt(t *testing.T) {
	saved := strings.ReplaceAll(everyday, "\n", "\r\n")
	Equal(t, "job", fmt.Sprint(find(Files{"ci.yml": saved})), fmt.Sprint(find(Files{"ci.yml": everyday})))
}

func TestAJobWithNoTestsGivesOnlyVersions(t *testing.T) {
	const build = "on: push\njobs: {build: {env: {A: b}, " +
		"steps: [{uses: actions/setup-node@v4, with: {node-version: 22}}]}}"
	Equal(t, "a build", fmt.Sprint(find(Files{"ci.yml": build})),
		"{.github/workflows/ci.yml map[actions/setup-node#node-version:[22]] [] [] [] }")
	Equal(t, "a deployment", find(Files{"pages.yml": build}).File, "")
}
