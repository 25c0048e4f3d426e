package plugin

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/gauge"
)

// keptFor is how long a session can be resumed with its state.
const keptFor = 30 * 24 * time.Hour

// A session is the state that one hook leaves for the next. It is stored as JSON under these names.
type session struct {
	Gauge  gauge.Gauge
	Base   string // HEAD at its start
	Blocks int    // how many stops in a row were blocked
	// Settled is the fingerprint of the changes at its start, or at the last stop that was allowed.
	Settled string
}

// sessions is a folder with a file for each session.
type sessions folder.Dir

// update changes a session's file. It holds a lock, since tools that run at once have their hooks run at once.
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

// prune removes the sessions that are older than keptFor.
func (all sessions) prune() {
	entries, _ := os.ReadDir(string(all))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = folder.Dir(all).Delete(entry.Name())
		}
	}
}
