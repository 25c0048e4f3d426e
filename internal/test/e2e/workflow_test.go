package e2e

import (
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// needsBC is a project whose test needs a Debian package.
var needsBC = Files{
	"sum.bc":       "2 + 3\n",
	"tests/run.sh": `echo 1..1; sum=$(bc < sum.bc) && [ $sum = 5 ] && echo ok 1 adds`,
}

func TestAWorkflowsPackagesWaitForTrustAndAreNeverAnError(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, withFiles(needsBC, Files{".github/workflows/ci.yml": `on: push
jobs:
  test:
    services: {db: {image: "127.0.0.1:9/none"}}
    steps: [{run: sudo apt-get install -y bc only-on-ubuntu}, {run: sh tests/run.sh}]`}))
	image(t)
	Contains(t, p.ExecInBox(3, "gates", "--agent=custom"), "Left out until `ralph-box trust`", "bc was not found")
	Contains(t, p.OutputOf("trust"), "ci.yml: packages bc, only-on-ubuntu", "the service db")
	Contains(t, p.ExecInBox(0, "gates", "--agent=custom"),
		"only-on-ubuntu, which could not be had", "without the workflow's service db")
}

func TestDoctorFixProvesAProposalInARebuiltImage(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, needsBC)
	image(t)
	const agent = `[ $RALPH_ATTEMPT = 1 ] && package=no-such-package || package=bc
		echo "{image: {packages: [$package]}, gates: {test: sh tests/run.sh}}" > .ralph/config.draft.yaml`
	Contains(t, p.ExecInBox(0, "doctor", "--fix", "--agent-cmd", agent), "no box could be set up", "ralph-box trust")
	Contains(t, p.Read(".ralph/config.yaml"), "packages: [bc]")
	p.ExecInBox(2, "gates", "--agent=custom")
	p.ExecInBox(0, "gates", "--agent=custom", "--trust")
}

func TestARefusedHostInAnInstallScriptIsTheCause(t *testing.T) {
	t.Parallel()
	p := newDockerProject(t, Files{".ralph/config.yaml": "install: sh install.sh", "install.sh": `
		for n in $(seq 200); do echo 'npm warn tar TAR_ENTRY_ERROR EPERM: operation not permitted, fchown'; done
		curl --silent --show-error --fail https://downloads.test/tool.zip`})
	image(t)
	shown := p.ExecInBox(3, "gates", "--agent=custom", "--gate=test=true")
	Contains(t, shown, "the box was refused downloads.test", "--allow-host downloads.test")
	Lacks(t, shown, "fchown", "its registry can")
}
