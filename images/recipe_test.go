package images

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func recipe(t *testing.T, files Files) Recipe {
	t.Helper()
	r := Recipe{Name: "x", Base: "debian:trixie", Project: t.TempDir(), Tracked: slices.Sorted(maps.Keys(files))}
	files.Write(t, r.Project)
	return r
}

func describe(r Recipe) string {
	steps, warnings := r.steps()
	var words []string
	for _, s := range steps {
		command := strings.TrimSuffix(s.Script, ".sh") + " " + strings.Join(s.args, " ")
		words = append(words, strings.Join(strings.Fields(command), " "))
	}
	return strings.Join(append(words, warnings...), "; ")
}

func TestToolchainsAndVersions(t *testing.T) {
	for want, files := range map[string]Files{
		"": {"README": "", "testdata/go.mod": "", "a/b/c/Cargo.toml": ""},
		"npm; node v22.1.0": {
			".nvmrc":       "\ufeff# pinned\r\nv22.1.0 \r\n",
			"package.json": `{"engines": {"node": "18"}}`,
		},
		"npm; node lts/iron":       {".nvmrc": "lts/Iron"},
		"npm; node >=20 <23 || 24": {"web/package.json": `{"engines": {"node": ">=20 <23 || 24"}}`},
		"npm; node 20": {
			"package.json":   `{"engines": {"node": "20"}}`,
			"a/package.json": `{"engines": {"node": "18"}}`,
		},
		"npm; node yarn 4.1.0": {
			"package.json":   `{"packageManager": "yarn@4.1.0+sha224.ab"}`,
			"pnpm-lock.yaml": "",
		},
		"npm; node pnpm ^9":       {"package.json": `{"engines": {"pnpm": "^9"}}`},
		"npm; node bun":           {"package.json": "{}", "bun.lockb": ""},
		"npm; node; chromium":     {"package.json": `{"devDependencies": {"@playwright/test": "1"}}`},
		"npm; node":               {"package.json": `{"description": "not playwright"}`},
		"python 3.11 pytest":      {".python-version": "3.11\n3.12\n"},
		"python pytest; chromium": {"requirements-dev.txt": "pytest-playwright==1"},
		"go 1.22":                 {"go.mod": "module m\ngo 1.22\n"},
		"go 1.25.3":               {"go.mod": "module m\ngo 1.22\ntoolchain go1.25.3\n"},
		"go 1.30":                 {"go.mod": "module m\ngo 1.30\nnovelty x\n"},
		"rust":                    {"Cargo.toml": ""},
		"rust nightly-2025-01-01": {"rust-toolchain": "nightly-2025-01-01\n"},
		"rust 1.80 -c miri -t wasm32": {
			"rust-toolchain.toml": "[toolchain]\nchannel = '1.80'\ncomponents = ['miri', '--force']\n" +
				"targets = ['wasm32']",
		},
	} {
		Equal(t, "steps", describe(recipe(t, files)), want)
	}
}

func TestAgentLayers(t *testing.T) {
	for agents, want := range map[string]string{
		"custom manual":   "",
		"cursor":          "cursor",
		"codex claude":    "npm; claude; codex",
		"claude claude":   "npm; claude",
		"gemini opencode": "npm; gemini; opencode",
	} {
		r := recipe(t, nil)
		r.Agents = strings.Fields(agents)
		Equal(t, agents, describe(r), want)
		steps, _ := r.steps()
		_, err := newContext("debian:trixie", steps, nil)
		Must(t, err)
	}
}

func TestOnlyVersionsReachTheBuild(t *testing.T) {
	for _, files := range []Files{
		{".nvmrc": "$(evil)"},
		{".python-version": "--mirror=evil"},
		{"rust-toolchain": "/tmp/evil"},
		{"package.json": `{"packageManager": "pnpm@https://evil.example/pnpm.tgz"}`},
		{"package.json": `{"engines": {"npm": "npm:evil"}}`},
	} {
		steps, warnings := recipe(t, files).steps()
		context, err := newContext("debian:trixie", steps, nil)
		Must(t, err)
		Lacks(t, string(context["Dockerfile"]), "evil")
		Contains(t, strings.Join(warnings, "\n"), "not a version")
	}
}

func TestTagFollowsTheInputs(t *testing.T) {
	tagOf := func(r Recipe, baseID, certificates string) string {
		steps, _ := r.steps()
		context, err := newContext(r.Base, steps, []byte(certificates))
		Must(t, err)
		archive, err := context.archive()
		Must(t, err)
		return tag(r.Name, baseID, archive)
	}
	plain := recipe(t, Files{".nvmrc": "22"})
	other := recipe(t, Files{".nvmrc": "22\n", "app.js": ""})
	Equal(t, "another project with the same needs", tagOf(other, "", ""), tagOf(plain, "", ""))

	agent, packages := plain, plain
	agent.Agents, packages.Packages = []string{"claude"}, []string{"jq"}
	tags := []string{
		tagOf(plain, "", ""), tagOf(plain, "newer", ""), tagOf(plain, "", "ca"),
		tagOf(agent, "", ""), tagOf(packages, "", ""),
		tagOf(recipe(t, Files{".nvmrc": "24"}), "", ""),
	}
	Equal(t, "different tags", len(slices.Compact(slices.Sorted(slices.Values(tags)))), len(tags))
}

func TestCustomDockerfile(t *testing.T) {
	for dockerfile, want := range map[string]struct{ prefixed, onTop bool }{
		"RUN true":                            {true, true},
		"RUN python -c '\\\nfrom a import b'": {true, true},
		"ARG BASE\r\nFROM ${BASE}\r\n":        {false, true},
		"# mine\nFROM alpine AS base\n":       {false, false},
	} {
		files, onTop := Recipe{Custom: map[string][]byte{"Dockerfile": []byte(dockerfile)}}.customContext()
		if prefixed := string(files["Dockerfile"]) != dockerfile; prefixed != want.prefixed || onTop != want.onTop {
			t.Errorf("%q: prefixed %v, on top %v", dockerfile, prefixed, onTop)
		}
	}
}

func TestOnlyCertificatesAreTakenFromAFile(t *testing.T) {
	dir := t.TempDir()
	const key = "-----BEGIN PRIVATE KEY-----\na2V5\n-----END PRIVATE KEY-----\n"
	Files{
		"both.pem": key + "-----BEGIN CERTIFICATE-----\nbWluZQ==\n-----END CERTIFICATE-----\n",
		"key.pem":  key,
	}.Write(t, dir)
	t.Setenv("NODE_EXTRA_CA_CERTS", dir+"/both.pem")
	bundle, err := certificates(nil)
	Must(t, err)
	if !strings.Contains(string(bundle), "\nbWluZQ==\n") || strings.Contains(string(bundle), "PRIVATE KEY") {
		t.Error("the bundle lacks the certificate, or has the key")
	}
	if _, err := certificates([]string{dir + "/key.pem"}); err == nil {
		t.Error("a file without a certificate was accepted")
	}
}
