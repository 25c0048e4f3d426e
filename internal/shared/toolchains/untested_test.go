package toolchains

import (
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestUntestedSourceIsFoundWhereNoAgentCanBringAGate(t *testing.T) {
	own := func(name string, isOptional bool) gate.Setting {
		return gate.Setting{Gate: gate.Gate{Name: name, Command: "./check", Optional: isOptional}}
	}
	contents := map[string]string{
		"Makefile":     "lint:\n\t./check\ntest:\n\t@echo no tests yet\n",
		"GNUmakefile":  "test:\n\t./check\n",
		"package.json": `{"scripts": {"lint": "prettier --check ."}}`,
		"bin/tool":     "#!/bin/sh\n",
		"gradlew":      "#!/bin/sh\n",
	}
	for _, c := range []struct {
		files   string
		setting gate.Setting
		want    string
	}{
		{files: ""},
		{files: "README.md LICENSE docs/conf.py init.sh scripts/links.rb"},
		{files: "package.json index.js run.sh db/1.sql db/2.sql scripts/logo.rb"},
		{files: "app/sums.py"},
		{files: "pyproject.toml a.py b.py fast.c"},
		{files: "Gemfile package.json App.tsx index.js android/Main.java"},
		{files: "Makefile main.c"},
		{files: "pom.xml src/Main.java"},
		{files: "composer.json index.php"},
		{files: "GNUmakefile Main.java"},
		{files: "Main.java", setting: own("test", false)},
		{files: "Main.java", setting: own("maven", false)},

		{files: "Main.java gradlew", want: "Main.java"},
		{files: "Main.java", setting: own("lint", false), want: "Main.java"},
		{files: "Main.java", setting: own("maven", true), want: "Main.java"},
		{files: "Makefile Main.java", want: "Main.java"},
		{files: "Main.java helper.py scripts/a.py scripts/b.py", want: "Main.java"},
		{files: "mix.exs package.json lib/a.ex web/a.js web/b.js", want: "lib/a.ex"},
		{files: "index.php", want: "index.php"},
		{files: "CMakeLists.txt main.c", want: "main.c"},
		{files: "bin/tool", want: "bin/tool"},
		{files: "go.mod main.go", setting: gate.Setting{Gate: gate.Gate{Name: "test"}, Off: true}, want: "main.go"},
	} {
		files := map[string]string{}
		for name := range strings.FieldsSeq(c.files) {
			files[name] = contents[name]
		}
		tree, settings := gate.TreeOf(files), []gate.Setting{c.setting}
		got := ""
		if untested := FindUntested(tree, In(tree, settings, "").Gates, settings); untested != nil {
			got = untested.Example
		}
		Equal(t, c.files+" with the setting "+c.setting.Name, got, c.want)
	}
}
