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
	Name    string `json:"name"` // the ref that the work is to get, below refs/ralph/
	Message string `json:"message"`
	Tree    string `json:"tree"`
	Parent  string `json:"parent"`
	Why     string `json:"why"`

	Pack string `json:"-"` // the path of the pack file
}

// KeepUnsaved stores work with the pack of its objects, and returns the path of the pack file.
func (p Project) KeepUnsaved(u Unsaved, pack io.Reader) (string, error) {
	dir := folder.Dir(p.Path(unsavedDir))
	if err := Make(dir); err != nil {
		return "", err
	}
	f, err := os.Create(dir.Path(u.Tree + ".pack"))
	if err != nil {
		return "", err
	}
	_, copyErr := io.Copy(f, pack)
	syncErr := f.Sync()
	closeErr := f.Close()
	data, jsonErr := json.Marshal(u)
	if err := errors.Join(copyErr, jsonErr, syncErr, closeErr); err != nil {
		removeErr := os.Remove(f.Name())
		return "", errors.Join(err, removeErr)
	}
	// The record is written last, so a pack that has one is whole.
	return f.Name(), dir.Write(folder.File{Name: u.Tree + ".json", Data: data})
}

// Unsaved lists the work that waits in the state folder.
func (p Project) Unsaved() (all []Unsaved) {
	for _, name := range p.Names(unsavedDir) {
		base, isRecord := strings.CutSuffix(name, ".json")
		if !isRecord {
			continue
		}
		file, _ := p.Read(name)
		var u Unsaved
		if err := json.Unmarshal(file.Data, &u); err == nil {
			u.Pack = p.Path(base + ".pack")
			all = append(all, u)
		}
	}
	return all
}

// DropUnsaved deletes the work from the state folder, once the repository has it.
func (p Project) DropUnsaved(u Unsaved) error {
	recordErr := p.Delete(unsavedDir + "/" + u.Tree + ".json")
	packErr := os.Remove(u.Pack)
	return errors.Join(recordErr, packErr)
}
