package toolchains

import (
	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// toxEnv lets the options that make pytest name its tests through to tox's environments.
const toxEnv = "TOX_OVERRIDE=testenv.pass_env+=PYTEST_ADDOPTS"

var (
	// toxSection matches the settings that all of tox's environments share.
	toxSection = lazy.Regexp(`(?ms)^\[(?:testenv|(?:tool\.tox\.)?env_run_base)\]\s*$(.*?)(?:^\[\w|\z)`)
	// toxTests matches a command that runs tests.
	toxTests = lazy.Regexp(`(?m)^commands\s*=(?:.*\n[ \t])*?.*\b(pytest|py\.test|unittest|stestr)\b`)
	noxTests = lazy.Regexp(`(?m)^def (tests?)\(`)
	// toxFactor matches a setting that only some of the environments have.
	toxFactor  = lazy.Regexp(`(?m)^[ \t]+[\w{},.-]+: `)
	noxRenamed = lazy.Regexp(`\bname\s*=[^@]*?\)\s*def tests?\(`)
)

// taskCommand returns the command with which tox or nox runs the tests on the box's one Python, or "".
func (p pythonProject) taskCommand() (command, file string) {
	for _, name := range p.list("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg") {
		if toxRunsTests(p.read(name)) {
			return "tox run -e py", name
		}
	}
	noxfile := p.read("noxfile.py")
	if session := firstGroup(noxTests)(noxfile); session != "" && !noxRenamed.MatchString(noxfile) {
		return "nox --reuse-existing-virtualenvs --force-python python3 --session " + session, "noxfile.py"
	}
	return "", ""
}

// toxRunsTests reports whether tox's plain environment has all that the tests need.
func toxRunsTests(settings string) bool {
	shared := firstGroup(toxSection)(settings)
	return toxTests.MatchString(shared) && !toxFactor.MatchString(shared)
}
