package box

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-box/ralph-box/internal/host/secret"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
	"github.com/ralph-box/ralph-box/internal/shared/toolchains"
)

// findShown returns all the ignored files that a box gets: those that show_files names, and with
// `install: off` the user's dependencies. It also learns the secrets to mask.
func (s *Source) findShown() (all []string, err error) {
	c, project := s.cmd.Config, s.cmd.Repo.Dir
	var named []string
	for _, entry := range s.Survey.Ignored {
		top, isFolder := strings.CutSuffix(entry, "/")
		inside := []string{top}
		switch {
		case s.Survey.Rules.IsReserved(top):
			continue
		case isFolder && c.Install == gate.Off && isDependencyFolder(top):
			all = append(all, project.Names(top)...)
			s.Survey.Ignore(entry)
			continue
		case isFolder && !mayMatchIn(c.ShowFiles, top):
			continue
		case isFolder:
			inside = project.Names(top)
		}
		inside = slices.DeleteFunc(inside, func(name string) bool { return !s.isShown(name) })
		if len(inside) > 0 {
			named = append(named, inside...)
			s.Survey.Ignore(entry) // in the box too, although the rule that ignores it may not be committed
		}
	}
	for _, target := range s.cmd.Repo.LinkTargets(named) {
		if s.Survey.IsIgnored(target) && !slices.Contains(named, target) {
			named = append(named, target)
		}
	}
	s.extras = &extras{named: named}
	all = slices.DeleteFunc(append(all, named...), func(name string) bool {
		_, isTracked := slices.BinarySearch(s.Survey.Tracked, name)
		return isTracked || strings.Contains("/"+name+"/", "/.git/") // a nested clone's config may hold a token
	})
	return all, s.learnSecrets(named)
}

// Shown returns the ignored files that show_files names, without copying any.
func (s *Source) Shown() ([]string, error) {
	_, err := s.findShown()
	return s.extras.named, err
}

func (s *Source) isShown(name string) bool {
	matches := func(pattern string) bool { return gate.Matches(pattern, name) }
	return slices.ContainsFunc(s.cmd.Config.ShowFiles, matches)
}

// mayMatchIn spares a look into a large folder in which no pattern can name anything.
func mayMatchIn(patterns []string, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		fixed, _ := doublestar.SplitPattern(path.Clean(pattern) + "/*")
		return fixed == "." || overlap(dir, fixed)
	})
}

func isDependencyFolder(name string) bool {
	return slices.Contains(slices.Concat(toolchains.ForeignFolders(), toolchains.BuildFolders()), path.Base(name))
}

// learnSecrets takes the values to mask and to keep out of commits from the env setting, from the files
// that show_files names one by one, and from ignored files such as .env.
func (s *Source) learnSecrets(shown []string) error {
	r, c := s.cmd.Repo, s.cmd.Config
	var values []string
	for _, name := range slices.Concat(shown, s.Survey.Ignored) {
		isFolder := strings.HasSuffix(name, "/")
		if isFolder || !slices.Contains(c.ShowFiles, name) && !secret.IsFile(r.Dir, name) {
			continue
		}
		for _, each := range append(r.LinkTargets([]string{name}), name) {
			file, _ := r.Dir.Read(each)
			values = append(values, secret.In(file.Data)...)
		}
	}
	for _, entry := range c.Env {
		if name, value, _ := strings.Cut(entry, "="); secret.IsValue(name, value) {
			values = append(values, value)
		}
	}
	// What is committed is no secret, and would be masked wherever it is used.
	values, err := r.ValuesNotIn(s.cmd.Ctx, s.Position.Head.Commit, values)
	s.cmd.Secrets.Add(values...)
	return err
}

// Hidden returns the ignored files and folders of which a box gets nothing.
func (s *Source) Hidden() []string {
	var named []string
	if s.extras != nil {
		named = s.extras.named
	}
	return slices.DeleteFunc(slices.Clone(s.Survey.Ignored), func(entry string) bool {
		isOfEntry := func(name string) bool {
			return name == entry || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry)
		}
		return s.Survey.Rules.IsReserved(entry) || isDependencyFolder(entry) || slices.ContainsFunc(named, isOfEntry)
	})
}
