package hooks

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/host/plugin"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
)

const (
	// keptFor is how long a session can be resumed with its state.
	keptFor = 30 * 24 * time.Hour
	// transcriptTail has room for the largest reply.
	transcriptTail = 1 << 20
)

// A session is what one hook leaves for the next, on the user's machine.
type session struct {
	Gauge  gauge.Gauge
	Base   string // HEAD at its start
	Blocks int    // in a row
	// Settled marks the changes at its start or at the last stop that went through.
	Settled string
}

// sessions is a folder with a file for each.
type sessions folder.Dir

// update holds a lock, since tools that run at once have their hooks run at once.
func (all sessions) update(id string, change func(*session)) error {
	if err := os.MkdirAll(string(all), 0o700); err != nil {
		return err
	}
	name := folder.Dir(all).Path(fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(id))))
	lock := flock.New(name)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	var s session
	before, _ := os.ReadFile(name)
	_ = json.Unmarshal(before, &s) // a new or damaged one starts afresh
	change(&s)
	after, err := json.Marshal(s)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return os.WriteFile(name, after, 0o600)
}

func (all sessions) prune() {
	entries, _ := os.ReadDir(string(all))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = folder.Dir(all).Delete(entry.Name())
		}
	}
}

// lastRequest returns the size of the latest request in a transcript, or 0.
func lastRequest(transcript string) (tokens int64, model string) {
	f, err := os.Open(transcript)
	if err != nil {
		return 0, ""
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	tail := make([]byte, min(size, transcriptTail))
	_, _ = f.ReadAt(tail, size-int64(len(tail)))
	for len(tail) > 0 {
		start := bytes.LastIndexByte(tail, '\n')
		line := gjson.ParseBytes(tail[start+1:])
		tail = tail[:max(start, 0)]
		if line.Get("subtype").Str == "compact_boundary" {
			break
		}
		if line.Get("type").Str != "assistant" || line.Get("isSidechain").Bool() {
			continue
		}
		tokens = plugin.RequestTokens(line.Get("message.usage"))
		if tokens > 0 { // an error's message has none
			return tokens, line.Get("message.model").Str
		}
	}
	return 0, ""
}
