package config

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestMergeLosesNothing(t *testing.T) {
	for name, c := range map[string]struct{ file, additions, want string }{
		"no file":       {"", "install: make deps\n", "install: make deps\n"},
		"only comments": {"# agent: codex", `{"install": "a"}`, "# agent: codex\n\n\"install\": \"a\"\n"},
		"other keys stay as they are": {
			"max_cost:   5   # a night\n\n\n# the tools\nimage:\n  packages: [jq] # mine\n\n# last\nagent:  codex\n",
			"image: {packages: [jq, bc]}\nenv: {A: b}\n",
			"max_cost:   5   # a night\n\n\n# the tools\nimage:\n  packages: [jq, bc] # mine\n\n" +
				"# last\nagent:  codex\n" +
				"\nenv:\n  A: b\n",
		},
		"a replaced value": {
			"gates:\n  # slow\n  test: make check\n  lint: off\n  # types: off\n",
			"gates: {test: make test, lint: off}",
			"gates:\n  # slow\n  # test: make check\n  test: make test\n  lint: off\n  # types: off\n",
		},
		"variables as a list": {"env: [A=1, B]\n", "env: {C: c}", "env:\n  A: \"1\"\n  B:\n  C: c\n"},
		"a gate's options": {
			"gates: {test: {run: a, timeout: 20m}}", "gates: {test: b}",
			"gates:\n  test:\n    # run: a\n    run: b\n    timeout: 20m\n",
		},
		"old Mac":                {"agent: codex\rsetup: [a]\r", "setup: [b]", "agent: codex\nsetup: [a, b]\n"},
		"indented":               {"  agent: codex\n", "setup: b", "# agent: codex\nagent: codex\n\nsetup: b\n"},
		"one command and a list": {"setup: a\n", "setup: [b]", "setup:\n  - a\n  - b\n"},
		"Windows":                {"\ufeffagent: codex\r\n", "install: a", "agent: codex\r\n\r\ninstall: a\r\n"},
		"JSON": {
			"{\n// mine\n\"agent\": \"codex\"}", "install: a",
			"# {\n# // mine\n# \"agent\": \"codex\"}\n\"agent\": \"codex\"\n\ninstall: a\n",
		},
	} {
		merged, err := Merge([]byte(c.file), []byte(c.additions))
		Must(t, err)
		Equal(t, name, string(merged), c.want)
	}
}

func TestAProposalStaysInsideTheBox(t *testing.T) {
	for proposal, refusal := range map[string]string{
		"image: {packages: [jq]}\nenv: {A: b}\ngates: {test: make, lint: off}\nservices: {db: redis}": "<nil>",
		"":                                 "no setting",
		"allow_hosts: [example.com]":       "allow_hosts is for the user",
		"image: {base: other}":             "image.base is for the user",
		"env: [AWS_PROFILE]":               "AWS_PROFILE has no value",
		"gates: {test: off}":               "off or optional",
		"gates: {test: {optional: true}}":  "off or optional",
		"image: {packages: ['-o', 'a=b']}": "not valid",
	} {
		Contains(t, strings.TrimSpace(fmt.Sprint(CheckProposal([]byte(proposal)))), refusal)
	}
}
