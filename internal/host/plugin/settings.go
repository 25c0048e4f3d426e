package plugin

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

const (
	noSettings = "{}\n"
	blank      = " \t\r\n"
)

// settings are the user's settings.json, which is needed only because a plugin
// cannot bring a status line. It is edited as text, so that no other byte moves.
type settings struct {
	path, text string
	missing    bool
}

func (h Home) settings() (settings, error) {
	s := settings{path: h.Path("settings.json"), text: noSettings}
	if target, err := filepath.EvalSymlinks(s.path); err == nil { // it is often a link into a dotfiles repository
		s.path = target
	}
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		s.missing = true
		return s, nil
	}
	s.text = string(data)
	if err == nil {
		err = json.Unmarshal(data, &json.RawMessage{})
	}
	if err == nil && !gjson.Parse(s.text).IsObject() {
		err = errors.New("it is not an object")
	}
	if err != nil {
		return s, problem.Usage("Claude Code's settings, %s, cannot be read: %v", s.path, err).
			WithFix("correct that file; nothing has been changed")
	}
	return s, nil
}

func (s settings) write(text string) error {
	return folder.Dir(filepath.Dir(s.path)).Write(folder.File{Name: filepath.Base(s.path), Data: []byte(text)})
}

func (s settings) statusLine() gjson.Result { return gjson.Get(s.text, "statusLine") }

// withStatusLine returns the text with a status line as the first member, indented like the next.
func (s settings) withStatusLine(command string) string {
	quoted, _ := json.Marshal(command)
	member := `"statusLine": {"type": "command", "command": ` + string(quoted) + "}"
	before, rest, _ := strings.Cut(s.text, "{")
	if next := strings.TrimLeft(rest, blank); next[0] != '}' {
		member = strings.TrimSuffix(rest, next) + member + ","
	}
	return before + "{" + member + rest
}

// withoutStatusLine returns the text without the status line. That may be anywhere, since Claude Code
// rewrites the file.
func (s settings) withoutStatusLine() string {
	value := s.statusLine()
	before := strings.TrimRight(s.text[:value.Index], blank+":")
	rest := s.text[value.Index+len(value.Raw):]
	before = strings.TrimRight(strings.TrimSuffix(before, `"statusLine"`), blank)
	if next, more := strings.CutPrefix(strings.TrimLeft(rest, blank), ","); more {
		return before + next
	}
	return strings.TrimSuffix(before, ",") + rest
}
