package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/hostfiles"
)

// A loader applies one source after another, the weakest first.
type loader struct {
	Config
	project folder.Dir
	base    string // the folder from which the current source's relative paths start
	source  string // the line, variable or flag that is being applied
}

func newLoader(project folder.Dir) *loader {
	l := &loader{Config: defaults(), project: project, base: string(project)}
	l.origins = map[string][]string{}
	return l
}

// Load reads the settings for a project. cwd is where the command was given.
//
// A mistake does not keep the other sources from being read. With the first error come the settings without the
// files and values at fault, which are good for a diagnosis and not for a run.
func Load(project folder.Dir, cwd string, flags *pflag.FlagSet) (Config, error) {
	return load(project, cwd, flags, func(l *loader) error { return l.applyFolder(hostfiles.Folder, false) })
}

// LoadWith is Load as it would be if the project's config file had this content.
func LoadWith(project folder.Dir, cwd string, flags *pflag.FlagSet, content []byte) (Config, error) {
	file := folder.File{Name: hostfiles.Folder + "/config.yaml", Data: content}
	return load(project, cwd, flags, func(l *loader) error { return l.applyContent(file, false) })
}

func load(project folder.Dir, cwd string, flags *pflag.FlagSet, applyProjectFile func(*loader) error) (Config, error) {
	l := newLoader(project)
	userErr := l.applyUserFile()
	claudeErr := l.applyAllOrNothing((*loader).applyClaudeSettings)
	projectErr := applyProjectFile(l)
	l.base = cwd
	envErr := l.applyEnvironment()
	flagErr := l.applyFlags(flags)
	l.findPlan(flags)
	pathErr := l.checkPaths()
	forgeErr := l.checkForgeFlags(flags)
	return l.Config, cmp.Or(userErr, claudeErr, projectErr, envErr, flagErr, pathErr, forgeErr)
}

// UserFile returns the path of the user's own config file, which need not exist.
func UserFile() string {
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	return filepath.Join(configHome, "ralph-box", "config.yaml")
}

func (l *loader) applyUserFile() error {
	dir := filepath.Dir(UserFile())
	if !filepath.IsAbs(dir) {
		return nil
	}
	return l.applyFolder(dir, true)
}

// applyAllOrNothing tries a source on a spare loader first, so that one with a mistake changes nothing.
func (l *loader) applyAllOrNothing(apply func(*loader) error) error {
	if err := apply(newLoader(l.project)); err != nil {
		return err
	}
	return apply(l)
}

// applyEnvironment applies every valid variable, and reports the first that is not.
func (l *loader) applyEnvironment() error {
	var first error
	for _, s := range l.bindSettings() {
		for _, name := range s.env {
			value, isSet := os.LookupEnv(name)
			if !isSet || value == "" && !s.commaList {
				continue
			}
			if err := l.apply(s, value, "$"+name); err != nil && first == nil {
				first = problem.Usage("%s=%s is not valid", name, s.quotable(value)).WithFix("it must be %v", err)
			}
		}
	}
	return first
}

// apply writes one value of a setting, and records where it came from.
func (l *loader) apply(s setting, value, source string) error {
	l.source = source
	if err := s.value.write(value); err != nil {
		return err
	}
	if s.value.adds {
		l.addOrigin(s.name())
	} else {
		l.setOrigin(s.name())
	}
	return nil
}

// requestTrust records a setting of the project's that needs the user's trust.
func (l *loader) requestTrust(format string, args ...any) {
	l.Requests = append(l.Requests, fmt.Sprintf(format, args...))
}

// checkPaths refuses output files that would write over another file.
func (l *loader) checkPaths() error {
	if l.Plan == l.Progress || l.LogFile == l.Plan || l.LogFile == l.Progress {
		return problem.Usage("the plan, the progress file and the log must be three different files").
			WithFix("correct --plan, PROGRESS_FILE or LOG_FILE")
	}
	if l.JUnit != "" && !strings.EqualFold(filepath.Ext(l.JUnit), ".xml") {
		return problem.Usage("--junit would write over %s, which is no .xml file", l.JUnit).
			WithFix("name one such as ralph-box.xml")
	}
	return nil
}

// resolve returns a path relative to the project if it lies in it, and absolute if not. It follows links on the way
// to the project, which are the user's own, and not links inside it.
func (l *loader) resolve(file string) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(os.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(l.base, file)
	}
	parts := strings.Split(filepath.Clean(file), "/")
	resolved := "/"
	for i, part := range parts {
		resolved = filepath.Join(resolved, part)
		if target, err := filepath.EvalSymlinks(resolved); err == nil {
			resolved = target
		}
		if inside, err := filepath.Rel(string(l.project), resolved); err == nil && filepath.IsLocal(inside) {
			return filepath.Join(append([]string{inside}, parts[i+1:]...)...)
		}
	}
	return resolved
}

// absolute is like resolve, but returns an absolute path for a file in the project too.
func (l *loader) absolute(file string) string {
	name := l.resolve(file)
	if filepath.IsAbs(name) {
		return name
	}
	return l.project.Path(name)
}
