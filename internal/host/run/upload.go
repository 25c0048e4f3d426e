package run

import (
	"bytes"
	"io"
	"os"
)

// maxInMemory is the size from which an upload goes to disk.
const maxInMemory = 256 << 10

// An upload is a git pack that has arrived whole. It can be read again, so that work which
// the repository cannot take can be kept elsewhere.
type upload struct {
	io.ReadSeeker
	size int64
	file *os.File // nil if it is in memory
}

func noUpload() *upload { return &upload{ReadSeeker: bytes.NewReader(nil)} }

// rewound returns the upload from its start.
func (u *upload) rewound() io.Reader {
	_, _ = u.Seek(0, io.SeekStart)
	return u
}

func (u *upload) Close() {
	if u.file != nil {
		u.file.Close()
	}
}

// spool takes in an upload before its box gets the floor, so that a slow or broken link
// holds up no other.
func (r *run) spool(content io.Reader) (*upload, error) {
	start, err := io.ReadAll(io.LimitReader(content, maxInMemory))
	if err != nil {
		return nil, err
	}
	if len(start) < maxInMemory {
		return &upload{ReadSeeker: bytes.NewReader(start), size: int64(len(start))}, nil
	}
	file, err := r.State.Spool()
	if err != nil {
		return nil, err
	}
	u := &upload{ReadSeeker: file, file: file}
	if u.size, err = io.Copy(file, io.MultiReader(bytes.NewReader(start), content)); err != nil {
		u.Close()
		return nil, err
	}
	u.rewound()
	return u, nil
}
