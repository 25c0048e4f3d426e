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

func stepsOf(r Recipe) []step { return r.steps(r.Needs(nil)) }

func describe(r Recipe) string {
	var names []string
	for _, s := range stepsOf(r) {
		names = append(names, strings.TrimSuffix(s.Script, ".sh"))
	}
	return strings.Join(names, "; ")
}

func TestBrowserComesWithABrowserTestTool(t *testing.T) {
	for want, files := range map[string]Files{
		"tool; node; chromium":   {"package.json": `{"devDependencies": {"@playwright/test": "1"}}`},
		"tool; node":             {"package.json": `{"description": "not playwright"}`},
		"tool; python; chromium": {"requirements-dev.txt": "pytest-playwright==1"},
	} {
		Equal(t, "steps", describe(recipe(t, files)), want)
	}
}

func TestAgentLayers(t *testing.T) {
	for agents, want := range map[string]string{
		"custom manual":   "",
		"cursor":          "cursor",
		"codex claude":    "tool; claude; codex",
		"claude claude":   "tool; claude",
		"gemini opencode": "tool; gemini; opencode",
	} {
		r := recipe(t, nil)
		r.Agents = strings.Fields(agents)
		Equal(t, agents, describe(r), want)
		_, err := newContext("debian:trixie", stepsOf(r), nil)
		Must(t, err)
	}
}

func TestOnlyVersionsReachTheBuild(t *testing.T) {
	for _, files := range []Files{
		{".nvmrc": "$(evil)"},
		{".python-version": "--mirror=evil"},
		{"rust-toolchain": "/tmp/evil"},
		{".tool-versions": "nodejs ref:evil"},
		{"mise.toml": "tools.python = 'path:/evil'"},
		{"package.json": `{"packageManager": "pnpm@https://evil.example/pnpm.tgz"}`},
		{"package.json": `{"engines": {"npm": "npm:evil"}}`},
	} {
		r := recipe(t, files)
		context, err := newContext("debian:trixie", stepsOf(r), nil)
		Must(t, err)
		Lacks(t, string(context["Dockerfile"]), "evil")
		Contains(t, strings.Join(r.Needs(nil).Warnings, "\n"), "not a version")
	}
}

func TestTagFollowsTheInputs(t *testing.T) {
	tagOf := func(r Recipe, baseID, certificates string) string {
		context, err := newContext(r.Base, stepsOf(r), []byte(certificates))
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

func TestMirrorsPasswordIsNotShown(t *testing.T) {
	t.Setenv("PIP_INDEX_URL", "https://me:hunter2@mirror.example/simple")
	t.Setenv("npm_config_registry", "https://s3cret@mirror.example/npm")
	given := mirrorArguments(stepsOf(recipe(t, Files{"a.py": "", "package.json": "{}"})))
	var shown string
	log := buildLog{passwords: passwordsIn(given), progress: func(line string, _ bool) { shown = line }}
	log.addLine("cannot reach https://me:hunter2@mirror.example or https://s3cret@mirror.example")
	Equal(t, "line", shown, "cannot reach https://me:***@mirror.example or https://***@mirror.example")
}
