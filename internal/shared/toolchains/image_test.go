package toolchains

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func inputsOf(files Files) ImageInputs {
	read := func(name string) ([]byte, error) { return []byte(files[name]), nil }
	return ImageInputs{Tracked: slices.Sorted(maps.Keys(files)), Read: read}
}

// describeImage gives each tool with its best range, and each other step with its arguments.
func describeImage(inputs ImageInputs) string {
	needs := ForImage(inputs)
	var each []string
	for _, step := range needs.Steps {
		words := append([]string{step.Name}, step.Args...)
		if step.Script == toolScript {
			words = []string{step.Args[0] + step.Args[4]}
		}
		each = append(each, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(append(each, needs.Warnings...), "; ")
}

type imageCase struct {
	files Files
	want  string
}

func checkImages(t *testing.T, cases map[string]imageCase) {
	t.Helper()
	for name, c := range cases {
		Equal(t, name, describeImage(inputsOf(c.files)), c.want)
	}
}

func engines(node string) string { return `{"engines": {"node": "` + node + `"}}` }

func TestWhichSourceGivesTheVersion(t *testing.T) {
	checkImages(t, map[string]imageCase{
		"no toolchain":   {Files{"README": "", "testdata/go.mod": "", "a/b/c/Cargo.toml": ""}, ""},
		"nothing asked":  {Files{"package.json": "{}"}, "node>=24,<25; node"},
		"the root first": {Files{"package.json": engines("20"), "a/package.json": engines("18")}, "node>=20,<21; node"},
		"a version file before the manifest": {
			Files{".nvmrc": "\ufeff# pinned\r\nv22.1.0 \r\n", "package.json": engines("18")},
			"node>=22.1.0,<22.1.1; node",
		},
		"asdf before a version file": {
			Files{".tool-versions": "terraform 1.9\r\nnodejs 20 18 # two\r\npnpm 9.1.0\r\n", ".nvmrc": "22"},
			"node>=20,<21; node pnpm 9.1.0",
		},
		"mise before asdf": {
			Files{".config/mise.toml": "[tools]\nnode = [{version = 'prefix:22'}]", ".tool-versions": "nodejs 20"},
			"node>=22,<23; node",
		},
		"a tool left to the system": {Files{".tool-versions": "nodejs system\ngolang system", ".nvmrc": "22"},
			"node>=22,<23; node"},
		"mise alone brings a toolchain": {Files{"mise.toml": "tools.go = '1.23'"}, "go>=1.23,<1.24; go"},
	})
}

func TestEachLanguagesOwnFiles(t *testing.T) {
	const python = "; python pytest"
	checkImages(t, map[string]imageCase{
		"a codename":    {Files{".nvmrc": "lts/Iron"}, "node>=20,<21; node"},
		"the newest":    {Files{".nvmrc": "node"}, "node>=0; node"},
		"engines":       {Files{"web/package.json": engines(">=20 <23")}, "node>=22,<23; node"},
		"Volta":         {Files{"package.json": `{"volta": {"node": "18.20.5"}}`}, "node>=18.20.5,<18.20.6; node"},
		"Bun's lock":    {Files{"package.json": "{}", "bun.lockb": ""}, "node>=24,<25; node bun"},
		"pnpm's engine": {Files{"package.json": `{"engines": {"pnpm": "^9"}}`}, "node>=24,<25; node pnpm ^9"},
		"packageManager": {
			Files{"package.json": `{"packageManager": "yarn@4.1.0+sha224.ab"}`, "pnpm-lock.yaml": ""},
			"node>=24,<25; node yarn 4.1.0",
		},

		".python-version": {Files{".python-version": "3.11\n3.12\n"}, "python>=3.11,<3.12" + python},
		"requires-python": {Files{"pyproject.toml": `requires-python = ">=3.14"`}, "python>=3.14,<3.15" + python},
		"Poetry's python": {Files{"pyproject.toml": `python = ">=3.8,<3.12"`}, "python>=3.11,<3.12" + python},
		"python_requires": {
			Files{"setup.py": `setup(python_requires="~=3.10.2", a=1)`}, "python>=3.10.2,<3.11" + python,
		},
		"setup.cfg":      {Files{"setup.cfg": "python_requires = <3.13\r\n"}, "python>=3.12,<3.13" + python},
		"Pipenv":         {Files{"Pipfile": `python_version = "3.10"`}, "python>=3.10,<3.11" + python},
		"mypy's version": {Files{"pyproject.toml": `python_version = "3.8"`}, "python>=3.13,<3.14" + python},

		"go.mod":             {Files{"go.mod": "module m\ngo 1.22\ntoolchain go1.25.3\n"}, "go>=0; go 1.25.3"},
		"a new directive":    {Files{"go.mod": "module m\ngo 1.30\nnovelty x\n"}, "go>=0; go 1.30"},
		"the newest module":  {Files{"go.mod": "module m\ngo 1.9", "a/go.mod": "module a\ngo 1.27"}, "go>=0; go 1.27"},
		"rust-version":       {Files{"Cargo.toml": `rust-version = "1.74"`}, "rust>=1.74; rust"},
		"a nightly":          {Files{"rust-toolchain": "nightly-2025-01-01\n"}, "rust nightly-2025-01-01"},
		"a channel and host": {Files{"rust-toolchain": "1.80.1-x86_64-apple-darwin"}, "rust>=1.80.1,<1.80.2; rust"},
		"components": {
			Files{"rust-toolchain.toml": "[toolchain]\nchannel = '1.80'\ncomponents = ['miri', '--force']\n" +
				"targets = ['wasm32']"},
			"rust>=1.80,<1.81; rust -c miri -t wasm32",
		},
	})
}

func TestTheUsersChoiceAndTheBaseImage(t *testing.T) {
	inputs := inputsOf(Files{".tool-versions": "nodejs 20.11.1", "rust-toolchain": "nightly"})
	inputs.Versions = []string{"nodejs@20", "python@3.12", "rust@stable"}
	Equal(t, "chosen", describeImage(inputs), "node>=20,<21; node; python>=3.12,<3.13; python pytest; rust>=0; rust")

	inputs = inputsOf(Files{"package.json": engines(">=22"), "pyproject.toml": `requires-python = ">=3.9"`})
	inputs.BaseEnv = []string{"NODE_VERSION=20.1.0", "PYTHON_VERSION=3.11.4"}
	Equal(t, "on a base that has both", describeImage(inputs), "node>=24,<25; node; python pytest")
	choices := ForImage(inputs).Choices
	Equal(t, "Node", choices[0].String(), "Node >=22, from package.json")
	Equal(t, "Python", choices[1].String(), "Python, from the base image")

	inputs.Versions = []string{"node@system"}
	Equal(t, "left to the base", describeImage(inputs), "node; python pytest")
}
