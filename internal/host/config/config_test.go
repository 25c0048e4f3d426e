package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

type sources struct {
	user, project, claude string
	env                   map[string]string
	flags                 []string
}

// load reads the sources from the project's folder "sub", reached by a link.
func (s sources) load(t *testing.T) (Config, error) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	Files{
		"home/ralph-box/config.yaml": s.user, "project/.ralph/config.yaml": s.project,
		"project/.claude/settings.yaml": s.claude, "project/sub/file": "",
	}.Write(t, root)
	Must(t, os.Symlink("project", root+"/link"))
	t.Setenv("XDG_CONFIG_HOME", root+"/home")
	for _, setting := range settings {
		for _, name := range setting.env {
			t.Setenv(name, s.env[name])
			if _, set := s.env[name]; !set {
				Must(t, os.Unsetenv(name))
			}
		}
	}
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	AddFlags(flags, ForRun)
	Must(t, flags.Parse(s.flags))
	return Load(folder.Dir(root+"/project"), root+"/link/sub", flags)
}

func TestEachSourceOutranksTheOneBefore(t *testing.T) {
	var s sources
	for want, add := range []func(){
		func() { s.user = "max_iterations: 1" },
		func() { s.project = "max_iterations: 2" },
		func() { s.env = map[string]string{"MAX_ITERATIONS": "3"} },
		func() { s.env["RALPH_MAX_ITERATIONS"] = "4" },
		func() { s.flags = []string{"--max-iterations", "5"} },
	} {
		add()
		c, err := s.load(t)
		Must(t, err)
		Equal(t, "max_iterations", c.MaxIterations, want+1)
	}
}

func TestValues(t *testing.T) {
	c, err := sources{
		project: "\ufeffagent_cmd: ./agent\r\nprogress: notes.txt\r\nModel:\r\nimage:\r\n" +
			"  packages: [jq, libpq-dev]\r\ngates:\r\n" +
			"  lint: true\r\n  test: {run: old, timeout: 90}\r\n  e2e:\r\n    run: a, b\r\n    timeout: 1h\r\n",
		env: map[string]string{
			"PROTECTED_BRANCHES":       "",
			"PRD_FILE":                 "plan.json",
			"SLEEP_BETWEEN_ITERATIONS": "1.5",
			"LOG_LEVEL":                "Warning",
			"DOCKER_IMAGE_NAME":        "mine:latest",
			"LOG_FILE":                 "",
		},
		flags: []string{"--gate", "test=a=1,b=2 go test"},
	}.load(t)
	Must(t, err)
	Equal(t, "agent", c.Agent+" "+c.AgentCmd, "custom ./agent")
	Equal(t, "paths", c.Plan+" "+c.Progress, "sub/plan.json notes.txt")
	Equal(t, "gates", gatesOf(c), "lint=true; e2e=a, b 1h0m0s; test=a=1,b=2 go test")
	Equal(t, "image", fmt.Sprint(c.Image.Name, c.Image.Packages), "mine[jq libpq-dev]")
	Equal(t, "protected branches", len(c.Protected), 0)
	Equal(t, "sleep", c.Sleep, 1500*time.Millisecond)
	Equal(t, "log level", c.LogLevel, "warn")
}

// gatesOf describes the gates of a project whose test and types are detected.
func gatesOf(c Config, detected ...gate.Gate) string {
	var each []string
	for _, g := range gate.Apply(detected, c.Gates, nil) {
		words := []string{g.Name + "=" + g.Command}
		for word, is := range map[string]bool{g.Timeout.String(): g.Timeout > 0, "optional": g.Optional} {
			if is {
				words = append(words, word)
			}
		}
		each = append(each, strings.Join(words, " "))
	}
	return strings.Join(each, "; ")
}

func TestVerificationBlock(t *testing.T) {
	const block = "model: [not, ours]\r\nverification:\r\n  enabled: true\r\n  max_iterations: 5\r\n  commands:\r\n" +
		"    test: make t\r\n    lint: make l\r\n    types:\r\n"
	detected := gate.Gate{Name: "types", Command: "tsc"}
	for want, s := range map[string]sources{
		"lint=make l; types=tsc; test=make t": {claude: block},
		"lint=make l optional; types=tsc optional; test=make t optional": {
			claude: block + "  required_for_completion: false",
		},
		"lint=make l optional; types=tsc optional; test=mine": {
			claude: block + "  required_for_completion: false",
			flags:  []string{"--gate=test=mine"},
		},
		"test=make t 1m0s": {claude: block, project: "gates: {lint: off, types: OFF, test: {timeout: 1m}}"},
	} {
		c, err := s.load(t)
		Must(t, err)
		Equal(t, "gates", gatesOf(c, detected), want)
		Equal(t, "fix attempts", c.FixAttempts, 5)
		Equal(t, "requests", len(c.Requests), 0)
	}

	c, err := sources{claude: "verification: {max_iterations: 500}"}.load(t)
	Must(t, err)
	Equal(t, "requests", len(c.Requests), 1)
	_, err = sources{claude: "verification:\n  required_for_completion: perhaps"}.load(t)
	Contains(t, fmt.Sprint(err), ".claude/settings.yaml: line 2: verification.required_for_completion is not valid")
	_, err = sources{claude: "{not: [yaml"}.load(t)
	Must(t, err)
}

func TestWhatNeedsTrust(t *testing.T) {
	for project, want := range map[string]string{
		"agent_cmd: x\nmodel: y\ngates: {test: z}\nplan: a/b.json\nmax_iterations: 5\ngate_timeout: 1m": "",
		"max_iterations: 21":                         "max_iterations: 21",
		"iteration_timeout: 3h":                      "iteration_timeout: 3h",
		"prompt_file: ../secret":                     "prompt_file: ../secret",
		"progress: ~/.bashrc":                        "progress: ~/.bashrc",
		"network: none\ninstall: x\nbaseline: allow": "",
		"network: open":                              "network: open",
		"allow_hosts: [a.example]":                   "allow_hosts: a.example",
		"engine: none":                               "engine: none",
		"image: mine":                                "image.ref: mine",
		"image: {packages: [jq, bc]}":                "image.packages: jq, bc",
		"image.base: ubuntu:24.04":                   "image.base: ubuntu:24.04",
		"protected_branches: []":                     "protected_branches: ",
	} {
		c, err := sources{user: "max_iterations: 20\nlog_level: debug", project: project}.load(t)
		Must(t, err)
		Equal(t, project, strings.Join(c.Requests, "; "), want)
	}
}

func TestMistakes(t *testing.T) {
	for project, want := range map[string]string{
		"gats: {}":                             `line 1: unknown key "gats" | did you mean "gates"?`,
		"image:\n  bases: x":                   `line 2: unknown key "image.bases" | did you mean "image.base"?`,
		"gates: {test: {run: x, timeuot: 1}}":  `did you mean "gates.test.timeout"?`,
		"colour: blue":                         "the keys are agent, agent_args",
		"model: a\nmodel: b":                   "line 2: model is given twice",
		"gates:\n  test:":                      "gates.test is not valid | it must be a command",
		"gates: [npm test]":                    `it must be lines of "name: value"`,
		"gates: {test: [ -f x ]}":              "quote one that starts with a bracket",
		"gates: {smoke: {optional: true}}":     "it must be a command",
		"gates: {test: {run: x, fix: y}}":      "only a format or lint gate",
		"gates: {test: {optional: maybe}}":     "gates.test.optional is not valid",
		"memory: 5":                            "a size such as",
		"agent: hal":                           "it must be claude or codex",
		"gate_timeout: 0":                      "more than zero",
		"progress: .git/hooks/pre-commit":      "outside .git",
		"progress: .ralph/prd.json":            "three different files",
		"image: {packages: [-o, x]}":           "Debian package names",
		"image: {base: \"a\\nRUN evil\"}":      "an image's name",
		"model: a\n\tagent: b":                 "line 2",
		"just words":                           "the file's content is not valid",
		"model: a\n---\ngates: {test: hidden}": "more than one YAML document",
	} {
		_, err := sources{project: project}.load(t)
		if err == nil {
			t.Errorf("%q was accepted", project)
			continue
		}
		Contains(t, err.Error()+" | "+problem.From(err).Fix, want)
	}
}
