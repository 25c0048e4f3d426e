package registry

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OnHost returns the registries that the user has set up, with their
// credentials. A tool that is left at its default gives none.
//
// The project is the repository that holds the working directory. No file in
// it is read or run, even if PATH or another variable leads there.
func OnHost(ctx context.Context, env []string, wanted []Ecosystem) []Registry {
	s := settings{env: env, project: currentProject()}
	var found []Registry
	for _, ecosystem := range wanted {
		switch ecosystem {
		case NPM:
			found = slices.Concat(found, s.npm(ctx), s.yarn())
		case Python:
			found = append(found, s.withNetrc(slices.Concat(s.pip(), s.uv()))...)
		case Go:
			found = append(found, s.withNetrc(s.golang())...)
		case Cargo:
			found = append(found, s.cargo()...)
		}
	}
	return tidy(found)
}

// settings is a user's variables and files, less all that an agent can write.
type settings struct {
	env     []string
	project string // none in a fresh box
}

func currentProject() string {
	start, _ := os.Getwd()
	start, _ = filepath.EvalSymlinks(start)
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// trusts reports whether path stays out of the project at every step. A link
// in the project could lead out of it to a file of the agent's choice.
func (s settings) trusts(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	for ; s.project != "" && path != filepath.Dir(path); path = filepath.Dir(path) {
		resolved, _ := filepath.EvalSymlinks(path)
		if strings.HasPrefix(resolved+"/", s.project+"/") {
			return false
		}
	}
	return true
}

// get returns the first of the variables that has a value.
func (s settings) get(names ...string) string {
	for _, name := range names {
		var last string
		for _, entry := range s.env {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				last = value
			}
		}
		if last != "" {
			return last
		}
	}
	return ""
}

// read returns nothing for a file that is missing or not to be trusted.
func (s settings) read(path string) string {
	if !s.trusts(path) {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

func (s settings) home(name string) string { return filepath.Join(s.get("HOME"), name) }

func (s settings) config(name string) string {
	return filepath.Join(cmp.Or(s.get("XDG_CONFIG_HOME"), s.home(".config")), name)
}

// withNetrc gives a login to each registry that has none in its URL. The
// "default" entry is left out: it would go to every registry.
func (s settings) withNetrc(rs []Registry) []Registry {
	logins := map[string]map[string]string{}
	entry := map[string]string{}
	for words := strings.Fields(s.read(cmp.Or(s.get("NETRC"), s.home(".netrc")))); len(words) > 1; words = words[1:] {
		switch key, value := words[0], strings.Trim(words[1], `"`); key {
		case "default":
			entry = map[string]string{}
		case "machine":
			entry, words = map[string]string{}, words[1:]
			if logins[value] == nil {
				logins[value] = entry
			}
		case "login", "password":
			entry[key], words = value, words[1:]
		}
	}
	for i, r := range rs {
		if u, ok := r.Address(); ok && r.credential == nil {
			login := logins[u.Host]
			if login == nil {
				login = logins[u.Hostname()]
			}
			rs[i] = r.withPassword(login["login"], login["password"])
		}
	}
	return rs
}
