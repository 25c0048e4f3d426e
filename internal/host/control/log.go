package control

import (
	"bytes"
	"os"
	"sync"
)

// maxLog bounds a detached run's output, in bytes. The ledger has the events.
const maxLog = 4 << 20

// A cappedFile drops its older half whenever it is full. It stays the same file,
// open for appending, since the runtime writes a crash there too.
type cappedFile struct {
	mu    sync.Mutex
	file  *os.File
	limit int64
}

func (c *cappedFile) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.file.Write(p)
	if info, statErr := c.file.Stat(); statErr == nil && info.Size() > c.limit {
		kept := make([]byte, c.limit/2)
		read, _ := c.file.ReadAt(kept, info.Size()-c.limit/2)
		_, kept, _ = bytes.Cut(kept[:read], []byte("\n"))
		if err = c.file.Truncate(0); err == nil {
			_, err = c.file.Write(kept)
		}
	}
	return n, err
}
