// Package scaffold writes a project's first files in .ralph. It overwrites none.
package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// These are the names of the config and the ignore file in a project.
const (
	ConfigFile = hostfiles.Folder + "/config.yaml"
	IgnoreFile = hostfiles.Folder + "/.gitignore"
)

// A Report says what became of each file.
type Report struct {
	Written []string `json:"written"`
	Kept    []string `json:"kept"` // These were there already.
}

// Add writes a file unless something has its name, and reports which it was.
func (r *Report) Add(project folder.Dir, file folder.File) error {
	dir, rest := hostfiles.Locate(project, file.Name)
	if _, err := os.Lstat(dir.Path(rest)); !errors.Is(err, fs.ErrNotExist) {
		r.Kept = append(r.Kept, file.Name)
		return nil
	}
	if err := dir.Write(folder.File{Name: rest, Data: file.Data, Executable: file.Executable}); err != nil {
		return err
	}
	r.Written = append(r.Written, file.Name)
	return nil
}

// Starter returns a first plan. Its feature is real work, since people will run it as it is.
func Starter(name string) ([]byte, error) {
	return Render(name, []plan.Feature{{
		ID: "001", Type: "spike", Priority: "low",
		Description: "Say in the README how to build and test this project",
		Steps: []string{
			"Find the commands in the project's files, and try them",
			"Add what the README lacks of them",
		},
	}})
}

// Render writes features in the format that a file's name asks for.
func Render(name string, features []plan.Feature) ([]byte, error) {
	format, known := plan.FormatOf(name)
	if !known {
		format = plan.JSON
	}
	return plan.Render(features, format)
}

// IsStarter reports whether a plan is still as Starter wrote it.
func IsStarter(file folder.File) bool {
	starter, err := Starter(file.Name)
	return err == nil && bytes.Equal(file.Data, starter)
}

// Requirements returns the user's requirements as a file in .ralph/specs, under a name that no other content has.
func Requirements(project folder.Dir, requirements string) folder.File {
	file := folder.File{Name: hostfiles.Folder + "/specs/requirements.md", Data: []byte(requirements + "\n")}
	for n := 2; ; n++ {
		if other, err := project.Read(file.Name); err != nil || bytes.Equal(other.Data, file.Data) {
			return file
		}
		file.Name = fmt.Sprintf("%s/specs/requirements-%d.md", hostfiles.Folder, n)
	}
}

// ConfigName returns the name that the project's config has, or is to have.
func ConfigName(project folder.Dir) string {
	if slices.Contains(project.Entries(hostfiles.Folder), "config.yml") {
		return hostfiles.Folder + "/config.yml"
	}
	return ConfigFile
}

// Progress is the start of the progress file.
const Progress = "What each iteration did, the oldest first. Agents read the end of it, so you may add notes here.\n"

// Ignore returns the .gitignore for .ralph. It keeps everything there out of git except what CI and a server need.
func Ignore(planFile string) []byte {
	shared := []string{
		".gitignore", "config.yaml", "config.yml", "prd.json", "init.sh", "PROMPT.md", "Dockerfile",
		"specs/", "specs/**",
	}
	if name, inside := strings.CutPrefix(planFile, hostfiles.Folder+"/"); inside && !slices.Contains(shared, name) {
		if dir := path.Dir(name); dir != "." {
			shared = append(shared, dir+"/")
		}
		shared = append(shared, name)
	}
	return []byte("# Only these are meant to be committed.\n*\n!/" + strings.Join(shared, "\n!/") + "\n")
}

// Choices are the settings that init was given, and that later runs are to keep.
type Choices struct {
	Agent string `yaml:"agent,omitempty"`
	Model string `yaml:"model,omitempty"`
	Plan  string `yaml:"plan,omitempty"`
}

// Config returns a first config file. It sets the choices, and shows the other common settings as comments.
func Config(choices Choices, gates []gate.Gate) []byte {
	var b strings.Builder
	b.WriteString("# ralph-box's settings for this project. Each is optional, and `ralph-box doctor`\n" +
		"# shows them all with their values.\n\n")
	if choices != (Choices{}) {
		chosen, _ := yaml.Marshal(choices) // Strings always encode.
		fmt.Fprintf(&b, "%s\n", chosen)
	}
	if len(gates) > 0 {
		b.WriteString("# Work is committed only if these gates pass. Each run detects them anew, so name\n" +
			"# one here only to change it, or to turn it off with `false`.\n")
	} else {
		b.WriteString("# Work is committed only if its gates pass. None was detected, so name yours.\n")
		gates = []gate.Gate{{Name: "test", Command: "make test"}}
	}
	b.WriteString("# gates:\n")
	for _, g := range gates {
		line, _ := yaml.Marshal(map[string]string{g.Name: g.ShellCommand()})
		b.WriteString(text.Indent(string(line), "#   ") + "\n")
	}
	b.WriteString(`
# Limits for a run.
# max_iterations: 50
# max_cost: 20
# max_time: 8h

# The agent to switch to while the first has reached a usage limit.
# fallback_agent: codex

# More for the box. These need ` + "`ralph-box trust`" + `.
# allow_hosts: [api.example.com]
# image:
#   packages: [libpq-dev]
`)
	return []byte(b.String())
}

// notCode matches the files that a new repository has, and prose.
var notCode = lazy.Regexp(`(?i)(^|/)(readme|licen[cs]e|copying|\.git(ignore|attributes|keep)|\.editorconfig|` +
	`\.ds_store)$|\.(md|markdown|txt|rst|pdf)$`)

// IsBlank reports whether a project has no code yet: its files are no more than a new repository's and some prose.
func IsBlank(names []string) bool {
	for _, name := range names {
		if strings.HasPrefix(name, hostfiles.Folder+"/") {
			continue
		}
		// These two look like prose by their extension. A requirements.txt with nothing beside it may well be prose.
		isBuildFile := path.Base(name) == "CMakeLists.txt" || path.Base(name) == "requirements.txt" && len(names) > 1
		if isBuildFile || !notCode.MatchString(name) {
			return false
		}
	}
	return true
}
