package checkout

import (
	"errors"
	"os"
	"path"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

// The notes that a box leaves for the next one.
const (
	imageNote   = "image"        // the image with which the dependencies were installed
	unsavedNote = "unsaved.json" // exists while the checkout may hold work that the host lacks
)

// notes is the folder link.Settings.Kept, which lasts as long as the checkout. An agent can write
// to it, so only saved work and speed may depend on what a note says.
type notes folder.Dir

func (n notes) read(name string) ([]byte, error) {
	file, err := folder.Dir(n).Read(name)
	return file.Data, err
}

// write replaces whatever an agent may have put in the note's place.
func (n notes) write(name string, data []byte) error {
	note := path.Join(string(n), name)
	removeErr := os.RemoveAll(note)
	mkdirErr := os.MkdirAll(string(n), 0o755)
	writeErr := os.WriteFile(note, data, 0o644)
	return errors.Join(removeErr, mkdirErr, writeErr)
}

func (n notes) remove(name string) error { return folder.Dir(n).Delete(name) }
