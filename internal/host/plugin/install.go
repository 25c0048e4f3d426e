package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

const (
	// pluginFolder is where Claude Code loads a plugin from with no setting and no marketplace.
	pluginFolder = "skills/ralph-box"
	receiptFile  = ".claude-plugin/installed-by-ralph-box.json"
)

// A Home is Claude Code's own folder.
type Home struct{ folder.Dir }

// FindHome returns $CLAUDE_CONFIG_DIR, or ~/.claude. It may not exist yet.
func FindHome() (Home, error) {
	user, err := os.UserHomeDir()
	chosen := os.Getenv("CLAUDE_CONFIG_DIR")
	if err != nil && chosen == "" {
		return Home{}, problem.Usage("there is no home folder in which to find Claude Code's settings").
			WithFix("set CLAUDE_CONFIG_DIR")
	}
	dir, err := filepath.Abs(cmp.Or(chosen, filepath.Join(user, ".claude")))
	return Home{folder.Dir(dir)}, err
}

// A Receipt is what an installation did, and so what removing it undoes.
type Receipt struct {
	Dir        string
	StatusLine string   // its command; empty if the user has their own
	Made       []string // the files, links and folders, in order
	// MadeSettings means that there was no settings file.
	MadeSettings bool
}

func (h Home) receipt() (r Receipt, found bool) {
	data, err := os.ReadFile(filepath.Join(h.Path(pluginFolder), receiptFile))
	found = err == nil && json.Unmarshal(data, &r) == nil
	return r, found
}

// Install writes the plugin, in place of an earlier one. If dir is set it goes
// there, and Claude Code gets a link to it.
func (h Home) Install(p Plugin, dir string) (r Receipt, err error) {
	earlier, _ := h.receipt()
	if r.Dir, err = filepath.Abs(cmp.Or(dir, earlier.Dir, h.Path(pluginFolder))); err != nil {
		return r, err
	}
	if err := h.checkTarget(r.Dir, earlier.Dir); err != nil {
		return r, err
	}
	if _, err := h.Remove(); err != nil {
		return r, err
	}
	s, err := h.settings()
	if err != nil {
		return r, err
	}
	files, err := p.files()
	if err != nil {
		return r, err
	}
	if !s.statusLine().Exists() {
		r.StatusLine = p.Run("statusline")
		r.MadeSettings = s.missing
	}
	err = r.write(files, h.Path(pluginFolder))
	if err == nil && r.StatusLine != "" {
		err = s.write(s.withStatusLine(r.StatusLine))
	}
	if err != nil {
		r.removeMade()
		return r, problem.Usage("the plugin cannot be written: %v", err).
			WithFix("check that you can write %s and %s", h.Dir, r.Dir)
	}
	return r, nil
}

// checkTarget refuses to write among files that are not an earlier installation's.
func (h Home) checkTarget(dir, earlier string) error {
	if _, err := os.Lstat(h.Path(pluginFolder)); earlier == "" && dir != h.Path(pluginFolder) && err == nil {
		return problem.Usage("%s is in the way", h.Path(pluginFolder)).
			WithFix("move it away")
	}
	isOurs := dir == earlier || earlier != "" && dir == h.Path(pluginFolder)
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && !isOurs {
		return problem.Usage("%s has files that are not the plugin's", dir).
			WithFix("move them away, or name an empty folder with --dir")
	}
	return nil
}

func (r *Receipt) write(files []folder.File, link string) error {
	if link != r.Dir {
		if err := r.create(link, func() error { return os.Symlink(r.Dir, link) }); err != nil {
			return err
		}
	}
	for _, file := range files {
		name := filepath.Join(r.Dir, file.Name)
		if err := r.create(name, func() error { return os.WriteFile(name, file.Data, 0o644) }); err != nil {
			return err
		}
	}
	name := filepath.Join(r.Dir, receiptFile)
	r.Made = append(r.Made, name)
	data, _ := json.MarshalIndent(r, "", "  ")
	return os.WriteFile(name, data, 0o644)
}

// create makes the folders above name, calls write to make name itself, and notes all in Made.
func (r *Receipt) create(name string, write func() error) error {
	above := filepath.Dir(name)
	if _, err := os.Lstat(above); errors.Is(err, fs.ErrNotExist) {
		if err := r.create(above, func() error { return os.Mkdir(above, 0o755) }); err != nil {
			return err
		}
	}
	err := write()
	if err == nil {
		r.Made = append(r.Made, name)
	}
	return err
}

// removeMade removes what is noted in Made. It leaves a folder in which anything else has been put.
func (r *Receipt) removeMade() {
	for _, name := range slices.Backward(r.Made) {
		_ = os.Remove(name)
	}
}

// Remove undoes Install, and reports whether there was anything to undo.
func (h Home) Remove() (found bool, err error) {
	r, found := h.receipt()
	if !found {
		return false, nil
	}
	s, err := h.settings()
	if err == nil && r.StatusLine != "" && s.statusLine().Get("command").Str == r.StatusLine {
		if rest := s.withoutStatusLine(); r.MadeSettings && rest == noSettings {
			err = os.Remove(s.path)
		} else {
			err = s.write(rest)
		}
	}
	if err == nil {
		r.removeMade()
	}
	return true, err
}
