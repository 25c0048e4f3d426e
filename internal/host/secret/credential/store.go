package credential

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/state"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

const (
	fileName     = "credentials.json"
	storedSource = "the key from `ralph-box login`"
)

// stored is the file's content.
type stored map[model.Vendor]Credential

// load returns what it can read of the file, with an error if that is not all.
func load(root folder.Dir) (stored, error) {
	var found stored
	all := stored{}
	file, err := root.Read(fileName)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	isReadable := err == nil && json.Unmarshal(file.Data, &found) == nil
	for vendor, c := range found {
		c.Vendor = vendor
		c.Source = storedSource
		if c.Kind.Vendor() == vendor && c.check() == nil {
			all[vendor] = c
		}
	}
	if !isReadable || len(all) < len(found) {
		return all, problem.Usage("%s cannot be read", root.Path(fileName)).WithFix("run `ralph-box login` again")
	}
	return all, nil
}

func (s stored) save(root folder.Dir) error {
	if len(s) == 0 {
		return os.RemoveAll(root.Path(fileName))
	}
	if err := state.Make(root); err != nil {
		return err
	}
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return root.WriteSecret(folder.File{Name: fileName, Data: data})
}

// Store keeps c for later runs beside the other vendors' keys, and returns the file's path.
func (c Credential) Store(root folder.Dir) (string, error) {
	if err := c.check(); err != nil {
		return "", err
	}
	if c.Kind == OAuthToken || KindOf(c.Secret, "") == OAuthToken {
		return "", problem.Usage("%s, and let no other program store it", SubscriptionTerms).
			WithFix("keep it in %s, from where it serves Claude Code alone, or store an API key", OAuthToken)
	}
	all, _ := load(root) // logging in is how a damaged file is mended
	all[c.Kind.Vendor()] = c
	return root.Path(fileName), all.save(root)
}

// Forget removes a vendor's stored credential, or all of them if vendor is empty.
func Forget(root folder.Dir, vendor model.Vendor) error {
	if vendor == "" {
		return stored{}.save(root)
	}
	all, err := load(root)
	if err != nil {
		return err
	}
	delete(all, vendor)
	return all.save(root)
}
