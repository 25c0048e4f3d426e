package gaterun

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/testreport"
)

const (
	// shownOutput is how many bytes of a gate's output its result carries, and
	// shownInFull how many when TEST_OUTPUT_MODE asks for all of it.
	shownOutput = 6 << 10
	shownInFull = 32 << 10
	// maxLog keeps a gate that prints without end from filling a disk.
	maxLog = 64 << 20
)

// ownerWarning matches what npm prints for each file that it unpacks as a root without capabilities. Those lines would
// crowd the real error out of an excerpt.
var ownerWarning = lazy.Regexp(`.*TAR_ENTRY_ERROR.*fchown.*\n?`)

// A capture keeps a gate's output in three forms: parsed, as an excerpt, and whole.
type capture struct {
	parser  *testreport.Parser
	excerpt *text.Excerpt
	file    *os.File // unlinked, so that no gate can rewrite it
	size    int64
}

func newCapture(scratch folder.Dir, root string, mode link.OutputMode) (*capture, error) {
	file, err := os.CreateTemp(string(scratch), "log-")
	if err != nil {
		return nil, err
	}
	shown := shownOutput
	if mode == link.OutputFull {
		shown = shownInFull
	}
	c := &capture{parser: testreport.NewParser(root), excerpt: text.NewExcerpt(shown), file: file}
	return c, os.Remove(file.Name())
}

func (c *capture) Write(p []byte) (int, error) {
	_, _ = c.parser.Write(p)
	shown := p
	if bytes.Contains(p, []byte("fchown")) {
		shown = ownerWarning().ReplaceAll(p, nil)
	}
	_, _ = c.excerpt.Write(shown)
	room := max(maxLog-c.size, 0)
	_, _ = c.file.Write(p[:min(int64(len(p)), room)]) // a full disk costs the log, not the verdict
	c.size += int64(len(p))
	return len(p), nil
}

// log returns the whole output, or nil if there was none.
func (c *capture) log() io.Reader {
	whole := io.NewSectionReader(c.file, 0, maxLog)
	switch {
	case c.size == 0:
		return nil
	case c.size > maxLog:
		note := fmt.Sprintf("\n[... cut here, of %d bytes; its start and end: ...]\n%s\n", c.size, c.excerpt)
		return io.MultiReader(whole, strings.NewReader(note))
	default:
		return whole
	}
}

func (c *capture) close() {
	if c != nil {
		c.file.Close()
	}
}
