// Package images provides what a box starts from: an image with the project's
// toolchains, and a Linux build of ralph-box to run in it.
//
// What each agent and toolchain installs is in the tables in internal/shared/agents and internal/shared/toolchains.
//
// An image's tag is a hash of all that goes into it. The same inputs build
// nothing, and any change builds a new image.
//
// The layer that installs Cursor has never been built.
package images

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/agents"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

var (
	//go:embed context
	embedded   embed.FS
	dockerfile = template.Must(template.ParseFS(embedded, "context/Dockerfile.tmpl"))
)

// A Recipe describes the image for a project.
type Recipe struct {
	Name     string   // the repository part of the tag
	Base     string   // an image based on Debian or Ubuntu
	Agents   []string // by name; one that has no script adds nothing
	Browser  bool     // whether or not the project has browser tests
	Packages []string // for apt
	// OptionalPackages are installed if the base image's system has them.
	OptionalPackages []string
	Versions         []string // the user's own choices, such as node@22
	CACerts          []string // PEM files, besides those that the host is set up with

	Project string   // the folder in which to look for toolchains
	Tracked []string // its files, relative and with forward slashes
	// Read, if set, returns one of those in place of the folder's version.
	Read func(name string) ([]byte, error)

	// Custom is the context of a further build, with its "Dockerfile". That
	// file gets the project's image as the argument BASE, and starts from it
	// if it has no FROM.
	Custom map[string][]byte
}

// A step is a shell script that the Dockerfile runs. The template reads the exported fields.
type step struct {
	Script  string   // the file's name
	Env     []string // what the image sets after it
	Mirrors []string // the host's variables that point its downloads at a company's mirror
	content string   // the script, unless it is one of the files in context/
	args    []string
}

// chromiumEnv points the browser test tools at the image's Chromium. It is one entry, and so one layer.
const chromiumEnv = "CHROME_BIN=/usr/bin/chromium PUPPETEER_EXECUTABLE_PATH=/usr/bin/chromium " +
	"PUPPETEER_SKIP_DOWNLOAD=true PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD=1"

// read returns the step's script.
func (s step) read() ([]byte, error) {
	if s.content != "" {
		return []byte(s.content), nil
	}
	return embedded.ReadFile("context/" + s.Script)
}

// Command returns the argument of RUN in JSON form, which no shell interprets.
func (s step) Command() (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(append([]string{"sh", "/etc/ralph-box/" + s.Script}, s.args...))
	return strings.TrimSpace(b.String()), err
}

// Needs returns what the project needs on top of a base image that has these NAME=value entries.
func (r Recipe) Needs(baseEnv []string) toolchains.ImageNeeds {
	inputs := toolchains.ImageInputs{Tracked: r.Tracked, Read: r.read, Versions: r.Versions, BaseEnv: baseEnv}
	return toolchains.ForImage(inputs)
}

func stepOf(s toolchains.ImageStep) step {
	return step{Script: s.Name + ".sh", Env: s.Env, Mirrors: s.Mirrors, content: s.Script, args: s.Args}
}

// steps returns the image's steps in order.
func (r Recipe) steps(project toolchains.ImageNeeds) []step {
	var steps []step
	needsNode := false
	for _, agent := range agents.All {
		if agent.Install == "" || !slices.Contains(r.Agents, agent.Name) {
			continue
		}
		install := step{Script: agent.Name + ".sh", content: agent.Install}
		if agent.FromNPM {
			install.Mirrors = []string{"NPM_CONFIG_REGISTRY"}
			needsNode = true
		}
		steps = append(steps, install)
	}
	if needsNode {
		steps = slices.Insert(steps, 0, stepOf(toolchains.AgentsNode()))
	}
	for _, toolchain := range project.Steps {
		steps = append(steps, stepOf(toolchain))
	}
	if project.Browser || r.Browser {
		steps = append(steps, step{Script: "chromium.sh", Env: []string{chromiumEnv}})
	}
	if len(r.OptionalPackages) > 0 {
		steps = append(steps, step{Script: "workflow.sh", args: r.OptionalPackages})
	}
	if len(r.Packages) > 0 {
		steps = append(steps, step{Script: "packages.sh", args: slices.Sorted(slices.Values(r.Packages))})
	}
	return steps
}

// needMicromamba reports whether one of the steps installs from conda-forge.
func needMicromamba(steps []step) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return slices.Contains(s.Mirrors, toolchains.CondaMirror) })
}

// read returns one of the project's tracked files.
func (r Recipe) read(name string) ([]byte, error) {
	if r.Read != nil {
		return r.Read(name)
	}
	file, err := folder.Dir(r.Project).Read(name)
	return file.Data, err
}

// A buildContext holds a build's files by name.
type buildContext map[string][]byte

// newContext returns the Dockerfile for the steps, with the files that it copies.
func newContext(base string, steps []step, certificates []byte) (buildContext, error) {
	data := struct {
		Base       string
		Steps      []step
		Micromamba bool
	}{base, steps, needMicromamba(steps)}
	var b bytes.Buffer
	if err := dockerfile.Execute(&b, data); err != nil {
		return nil, err
	}
	files := buildContext{"Dockerfile": b.Bytes(), "host.crt": certificates}
	for _, s := range append([]step{{Script: "lib.sh"}, {Script: "system.sh"}}, steps...) {
		script, err := s.read()
		if err != nil {
			return nil, err
		}
		files[s.Script] = script
	}
	return files, nil
}

var (
	fromAny  = lazy.Regexp(`(?m)^\s*(FROM|from)\s+(--\S+\s+)*\S+(\s+(AS|as)\s+\S+)?\s*$`)
	fromBase = lazy.Regexp(`(?im)^\s*FROM\s.*\$\{?BASE\b`)
)

// customContext returns Custom with a whole Dockerfile, and whether that
// builds on the project's image.
func (r Recipe) customContext() (files buildContext, onTop bool) {
	files = maps.Clone(r.Custom)
	if !fromAny.Match(files["Dockerfile"]) {
		files["Dockerfile"] = append([]byte("ARG BASE\nFROM $BASE\n"), files["Dockerfile"]...)
	}
	return files, fromBase.Match(files["Dockerfile"])
}

// archive returns the files as a tar archive, which has the same bytes for the same files.
func (c buildContext) archive() ([]byte, error) {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(c)) {
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(c[name]))}
		if bytes.HasPrefix(c[name], []byte("#!")) || bytes.HasPrefix(c[name], []byte(elf.ELFMAG)) {
			header.Mode = 0o755
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(c[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return b.Bytes(), err
}

// tag names the image that an archive builds on the image with the given id.
func tag(name, parentID string, archive []byte) string {
	return fmt.Sprintf("%s:%.8x", name, sha256.Sum256(append([]byte(parentID), archive...)))
}
