package gates

import (
	"fmt"
	"testing"

	"github.com/ralph-box/ralph-box/internal/folder"
	"github.com/ralph-box/ralph-box/internal/link"
	. "github.com/ralph-box/ralph-box/internal/testkit"
)

func TestDetect(t *testing.T) {
	for want, files := range map[string]Files{
		"[]": {"package.json": `{"scripts": {"format": "prettier -w .", "test": "echo \"Error: no test specified\" && exit 1"}}`},
		"[{format npm run format:check 0s} {lint npm run lint 0s} {types npm run type-check 0s} {test npm run test 0s}]": {
			"package.json": "\ufeff" + `{"scripts": {"test": "x", "type-check": "x", "lint": "x", "format:check": "x", "start": "x"}}`,
		},
		"[{test yarn run test 0s}]": {"package.json": `{"scripts": {"test": "x"}}`, "yarn.lock": ""},
		"[{test pnpm run test 0s}]": {"package.json": `{"packageManager": "pnpm@9.0.0", "scripts": {"test": "x"}}`, "yarn.lock": ""},
	} {
		dir := t.TempDir()
		files.Write(t, dir)
		Equal(t, "gates", fmt.Sprint(Detect(folder.Dir(dir), nil)), want)
	}
}

func TestAGateOutlivesItsScript(t *testing.T) {
	dir, known := t.TempDir(), []link.Gate{{Name: "test", Command: "npm run test"}}
	Equal(t, "without package.json", fmt.Sprint(Detect(folder.Dir(dir), known)), fmt.Sprint(known))
	Files{"package.json": `{"scripts": {"lint": "x"}}`}.Write(t, dir)
	Equal(t, "without the script", fmt.Sprint(Detect(folder.Dir(dir), known)), "[{test npm run test 0s} {lint npm run lint 0s}]")
}
