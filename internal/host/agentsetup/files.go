package agentsetup

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/jsonc"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

// A settingsFile is one of an agent's files of settings.
type settingsFile struct {
	name    string // for messages
	content []byte // in UTF-8; nil if there is no such file
}

// userFile reads a file of the user's own. It follows links, since dotfiles often are links.
func (s *search) userFile(path ...string) settingsFile {
	full := filepath.Join(path...)
	name := full
	if inHome, found := strings.CutPrefix(full, home()+"/"); found {
		name = "~/" + inHome
	}
	data, err := os.ReadFile(full)
	return s.newFile(name, data, err)
}

// projectFile reads a file of the project's. It follows no link, since a box may have made it.
func (s *search) projectFile(name string) settingsFile {
	file, err := s.Project.Read(name)
	return s.newFile("the project's "+name, file.Data, err)
}

func (s *search) newFile(name string, data []byte, err error) settingsFile {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.warnUnreadable(name, err)
	}
	content, _ := text.Decode(data)
	if strings.TrimSpace(content) == "" {
		return settingsFile{name: name}
	}
	return settingsFile{name: name, content: []byte(content)}
}

func (s *search) warnUnreadable(name string, err error) {
	s.warnf("%s's settings in %s cannot be read, so a model that they name is not used: %v", s.agent.Title, name, err)
}

// decodeJSON returns what a file of JSON, which may have comments, holds. It warns of one that is not valid.
func decodeJSON[T any](s *search, file settingsFile) (settings T) {
	if file.content == nil {
		return settings
	}
	if err := json.Unmarshal(jsonc.ToJSON(file.content), &settings); err != nil {
		s.warnUnreadable(file.name, err)
	}
	return settings
}

func home() string { return os.Getenv("HOME") }
