package registry

import (
	"cmp"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// settings reads a user's variables and files, except those in the project, which an agent can write.
type settings struct {
	env     []string
	project string // none in a fresh box
}

// currentProject returns the repository that holds the working directory, or "".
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
	content, _ := text.Decode(data)
	return content
}

// decodeXML ignores the encoding that a file declares, since read has decoded it.
func decodeXML[T any](content string, into *T) error {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	return decoder.Decode(into)
}

func (s settings) home(name string) string { return filepath.Join(s.get("HOME"), name) }

func (s settings) config(name string) string {
	return filepath.Join(cmp.Or(s.get("XDG_CONFIG_HOME"), s.home(".config")), name)
}

// withNetrc gives a login from the user's .netrc to each registry that has none.
func (s settings) withNetrc(rs []Registry) []Registry {
	logins := parseNetrc(s.read(cmp.Or(s.get("NETRC"), s.home(".netrc"))))
	for i, r := range rs {
		u, ok := r.Address()
		if !ok || r.credential != nil {
			continue
		}
		if login := cmp.Or(logins[u.Host], logins[u.Hostname()]); login != nil {
			rs[i] = r.withPassword(login.user, login.password)
		}
	}
	return rs
}

type netrcLogin struct{ user, password string }

// parseNetrc returns the first entry of each machine. It leaves out the "default" entry, which would go to every
// registry.
func parseNetrc(content string) map[string]*netrcLogin {
	logins := map[string]*netrcLogin{}
	current := &netrcLogin{}
	words := strings.Fields(content)
	for i := 0; i+1 < len(words); i++ {
		value := strings.Trim(words[i+1], `"`)
		switch words[i] {
		case "default":
			current = &netrcLogin{}
		case "machine":
			current = &netrcLogin{}
			if logins[value] == nil {
				logins[value] = current
			}
			i++
		case "login":
			current.user = value
			i++
		case "password":
			current.password = value
			i++
		}
	}
	return logins
}
