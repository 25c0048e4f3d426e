package gaterun

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/loop/internal/testreport"
)

const (
	// shownOutput is how much of a gate's output its result carries, and
	// shownInFull how much when TEST_OUTPUT_MODE asks for all of it.
	shownOutput = 6 << 10
	shownInFull = 32 << 10
	// maxLog keeps a gate that prints without end from filling a disk.
	maxLog = 64 << 20
)

// A capture takes a gate's output three ways: parsed, cut short, and whole.
type capture struct {
	parser  *testreport.Parser
	excerpt *text.Excerpt
	file    *os.File // without a name, so that no gate can rewrite it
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
	return &capture{parser: testreport.NewParser(root), excerpt: text.NewExcerpt(shown), file: file}, os.Remove(file.Name())
}

func (c *capture) Write(p []byte) (int, error) {
	_, _ = c.parser.Write(p)
	_, _ = c.excerpt.Write(p)
	_, _ = c.file.Write(p[:min(int64(len(p)), max(maxLog-c.size, 0))]) // a full disk costs the log, not the verdict
	c.size += int64(len(p))
	return len(p), nil
}

// log returns nil if there was no output.
func (c *capture) log() io.Reader {
	switch whole := io.NewSectionReader(c.file, 0, maxLog); {
	case c.size == 0:
		return nil
	case c.size > maxLog:
		return io.MultiReader(whole, strings.NewReader(fmt.Sprintf("\n[... cut here, of %d bytes; its start and end: ...]\n%s\n", c.size, c.excerpt)))
	default:
		return whole
	}
}

func (c *capture) close() {
	if c != nil {
		c.file.Close()
	}
}
