package e2e

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestToolchainVersions(t *testing.T) {
	p := newLanguageProject(t, Files{
		".tool-versions":     "nodejs 22\n",
		"package.json":       `{"packageManager": "pnpm@9.15.9", "engines": {"node": ">=18"}}`,
		"api/pyproject.toml": "[project]\nrequires-python = '>=3.9,<3.12'\n",
		"go.mod":             "module example.com/m\n\ngo 1.27.3\n",
	})
	Contains(t, inShell(p, "sh", "-ec", `node --version; pnpm --version
		go env GOVERSION; cd /tmp; python -m venv env; env/bin/python --version
		printf 'package main\n// int one() { return 1; }\nimport "C"\nfunc main() { println("cgo", C.one()) }' >a.go
		go run a.go`), "v22.", "9.15.9\ngo1.27.3\nPython 3.11.", "cgo 1")
}

func TestSlowPinThatCannotBeHadIsAnErrorWithItsFix(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	p := newDockerProject(t, Files{".nvmrc": "v22.99.0\n"})
	Contains(t, p.ExecInBox(2, "gates"), ".nvmrc asks for Node v22.99.0, which could not be had; the nearest",
		"RALPH_IMAGE_VERSIONS=node@2")
}

func TestToolchainNativeModule(t *testing.T) {
	p := newLanguageProject(t, Files{
		".gitignore": "build\n",
		"package.json": `{"scripts": {"pretest": "node-gyp rebuild",
			"test": "node -e \"require('./build/Release/a')\""}}`,
		"binding.gyp": `{"targets": [{"target_name": "a", "sources": ["a.cc"]}]}`,
		"a.cc":        "#include <node.h>\n#include <uv.h>\nNODE_MODULE_INIT() {}\n",
	})
	Lacks(t, p.ExecInBox(0, "gates"), "refused")
}

// Neither tool's own download can be reached.
func TestToolchainBrowserTests(t *testing.T) {
	p := newLanguageProject(t, Files{
		"package.json": `{"scripts": {"test": "playwright install chromium --dry-run && playwright test"},
			"devDependencies": {"@playwright/test": "1", "cypress": "*"}}`,
		".gitignore": "test-results\n",
		"page.spec.js": `const {test, expect} = require('@playwright/test')
			test('runs scripts', async ({page}) => {
				await page.setContent('<script>document.title = 6 * 7</script>')
				await expect(page).toHaveTitle('42')
			})`,
	})
	p.ShowGateOutput()
	Contains(t, p.ExecInBox(0, "gates"), "1 passed")
}

func TestSlowMirrorsPasswordReachesNoImage(t *testing.T) {
	skipUnlessSlow(t)
	t.Parallel()
	p := newDockerProject(t, Files{"requirements.txt": "", "black.toml": ""})
	useTemporaryImages(p)
	p.Env = append(p.Env, "PIP_INDEX_URL=http://me:"+registryPassword+"@127.0.0.1:9/simple")
	stdout, stderr := p.Exec(0, "image", "build", "--agent=custom", "--quiet")
	image := strings.TrimSpace(stdout)

	described := Sh(t, "/", "docker history --no-trunc "+image+"; docker inspect "+image)
	Lacks(t, stderr+described, registryPassword)
	const search = "cat /etc/ralph-box/warnings; grep -rls " + registryPassword +
		" /etc /root /opt/python/etc /tmp /var"
	inFiles := Sh(t, "/", "docker run --rm --network none --entrypoint sh "+image+" -c '"+search+"; true'")
	Contains(t, inFiles, "black, which could not be had") // so the mirror was used
	Lacks(t, inFiles, "/")
}
