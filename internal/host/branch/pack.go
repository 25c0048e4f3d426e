package branch

import (
	"bytes"
	"io"
	"os"

	"github.com/ralph-box/ralph-box/internal/host/state"
)

// maxInMemory is the size from which a pack goes to disk.
const maxInMemory = 256 << 10

// A Pack is a git pack from a box that has arrived whole. It can be read again, so that work which the
// repository cannot take can be kept elsewhere.
type Pack struct {
	io.ReadSeeker
	size int64
	file *os.File // nil if the pack is in memory
}

// EmptyPack is for a tree that the repository has already.
func EmptyPack() *Pack { return &Pack{ReadSeeker: bytes.NewReader(nil)} }

// ReadPack reads a pack to its end. Close must follow.
func ReadPack(content io.Reader, project state.Project) (*Pack, error) {
	start, err := io.ReadAll(io.LimitReader(content, maxInMemory))
	if err != nil {
		return nil, err
	}
	if len(start) < maxInMemory {
		return &Pack{ReadSeeker: bytes.NewReader(start), size: int64(len(start))}, nil
	}
	file, err := project.Spool()
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(file, io.MultiReader(bytes.NewReader(start), content))
	if err != nil {
		file.Close()
		return nil, err
	}
	pack := &Pack{ReadSeeker: file, size: size, file: file}
	pack.rewind()
	return pack, nil
}

func (p *Pack) rewind() { _, _ = p.Seek(0, io.SeekStart) }

// Close frees the pack's space.
func (p *Pack) Close() {
	if p.file != nil {
		p.file.Close()
	}
}
