package state

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

const unsavedDir = "unsaved"

// Unsaved is work that the repository could not take, as when its disk was full. It waits
// in the state folder beside a git pack of its objects.
type Unsaved struct {
	Name    string `json:"name"` // below refs/ralph/
	Message string `json:"message"`
	Tree    string `json:"tree"`
	Parent  string `json:"parent"`
	Why     string `json:"why"`

	Pack string `json:"-"` // the file's path
}

// KeepUnsaved returns where the pack is.
func (p Project) KeepUnsaved(u Unsaved, pack io.Reader) (string, error) {
	dir := folder.Dir(p.Path(unsavedDir))
	if err := Make(dir); err != nil {
		return "", err
	}
	f, err := os.Create(dir.Path(u.Tree + ".pack"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(f, pack)
	data, jsonErr := json.Marshal(u)
	if err := errors.Join(err, jsonErr, f.Sync(), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), dir.Write(folder.File{Name: u.Tree + ".json", Data: data})
}

// Unsaved lists the work that waits.
func (p Project) Unsaved() (all []Unsaved) {
	for _, name := range p.Names(unsavedDir) {
		var u Unsaved
		if base, isRecord := strings.CutSuffix(name, ".json"); isRecord {
			file, _ := p.Read(name)
			if json.Unmarshal(file.Data, &u) == nil {
				u.Pack = p.Path(base + ".pack")
				all = append(all, u)
			}
		}
	}
	return all
}

// DropUnsaved is for when the repository has the work.
func (p Project) DropUnsaved(u Unsaved) error {
	return errors.Join(p.Delete(unsavedDir+"/"+u.Tree+".json"), os.Remove(u.Pack))
}
