package plugin

import (
	"sync"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestLastRequest(t *testing.T) {
	t.Parallel()
	const (
		reply = `{"type": "assistant", "message": {"model": "m", "usage": ` +
			`{"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}}}` + "\n"
		subagent   = `{"type": "assistant", "isSidechain": true, "message": {"usage": {"input_tokens": 9}}}` + "\n"
		failure    = `{"type": "assistant", "message": {"usage": {"input_tokens": 0}}}` + "\n"
		compaction = `{"type": "system", "subtype": "compact_boundary"}` + "\n"
	)
	for transcript, want := range map[string]int64{
		"":                         0,
		reply + subagent + failure: 321,
		reply + compaction:         0,
		compaction + reply:         321,
	} {
		dir := t.TempDir()
		Files{"transcript": transcript}.Write(t, dir)
		tokens, _ := lastRequest(dir + "/transcript")
		Equal(t, transcript, tokens, want)
	}
}

func TestHooksThatRunAtOnceLoseNoUpdate(t *testing.T) {
	t.Parallel()
	all := sessions(t.TempDir())
	errs := make([]error, 8)
	var hooks sync.WaitGroup
	for i := range errs {
		hooks.Go(func() { errs[i] = all.update("one", func(s *session) { s.Blocks++ }) })
	}
	hooks.Wait()
	Must(t, errs...)
	Must(t, all.update("one", func(s *session) { Equal(t, "blocks", s.Blocks, len(errs)) }))
	Must(t, all.update("other", func(s *session) { Equal(t, "another session's", s.Blocks, 0) }))
}
