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
	// place is where Claude Code loads a plugin from with no setting and no marketplace.
	place       = "skills/ralph-box"
	receiptFile = ".claude-plugin/installed-by-ralph-box.json"
)

// A Home is Claude Code's own folder.
type Home struct{ folder.Dir }

// FindHome returns $CLAUDE_CONFIG_DIR, or ~/.claude. It may not exist yet.
func FindHome() (Home, error) {
	user, err := os.UserHomeDir()
	chosen := os.Getenv("CLAUDE_CONFIG_DIR")
	if err != nil && chosen == "" {
		return Home{}, problem.Usage("there is no home folder in which to find Claude Code's settings").WithFix("set CLAUDE_CONFIG_DIR")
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
	data, err := os.ReadFile(filepath.Join(h.Path(place), receiptFile))
	found = err == nil && json.Unmarshal(data, &r) == nil
	return r, found
}

// Install writes the plugin, in place of an earlier one. If dir is set it goes
// there, and Claude Code gets a link to it.
func (h Home) Install(p Plugin, dir string) (r Receipt, err error) {
	earlier, _ := h.receipt()
	if r.Dir, err = filepath.Abs(cmp.Or(dir, earlier.Dir, h.Path(place))); err != nil {
		return r, err
	}
	if err := h.checkRoom(r.Dir, earlier.Dir); err != nil {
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
		r.StatusLine, r.MadeSettings = p.Run("statusline"), s.missing
	}
	if err = r.write(files, h.Path(place)); err == nil && r.StatusLine != "" {
		err = s.write(s.withStatusLine(r.StatusLine))
	}
	if err != nil {
		r.unmake()
		return r, problem.Usage("the plugin cannot be written: %v", err).WithFix("check that you can write %s and %s", h.Dir, r.Dir)
	}
	return r, nil
}

// checkRoom refuses to write among files that are not an earlier installation's.
func (h Home) checkRoom(dir, earlier string) error {
	if _, err := os.Lstat(h.Path(place)); earlier == "" && dir != h.Path(place) && err == nil {
		return problem.Usage("%s is in the way", h.Path(place)).WithFix("move it away")
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && dir != earlier && (earlier == "" || dir != h.Path(place)) {
		return problem.Usage("%s has files that are not the plugin's", dir).WithFix("move them away, or name an empty folder with --dir")
	}
	return nil
}

func (r *Receipt) write(files []folder.File, link string) error {
	if link != r.Dir {
		if err := r.make(link, func() error { return os.Symlink(r.Dir, link) }); err != nil {
			return err
		}
	}
	for _, file := range files {
		name := filepath.Join(r.Dir, file.Name)
		if err := r.make(name, func() error { return os.WriteFile(name, file.Data, 0o644) }); err != nil {
			return err
		}
	}
	name := filepath.Join(r.Dir, receiptFile)
	r.Made = append(r.Made, name)
	data, _ := json.MarshalIndent(r, "", "  ")
	return os.WriteFile(name, data, 0o644)
}

// make notes name, and the folders that it needs.
func (r *Receipt) make(name string, create func() error) error {
	above := filepath.Dir(name)
	if _, err := os.Lstat(above); errors.Is(err, fs.ErrNotExist) {
		if err := r.make(above, func() error { return os.Mkdir(above, 0o755) }); err != nil {
			return err
		}
	}
	err := create()
	if err == nil {
		r.Made = append(r.Made, name)
	}
	return err
}

// unmake leaves a folder in which anything else has been put.
func (r *Receipt) unmake() {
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
		r.unmake()
	}
	return true, err
}
