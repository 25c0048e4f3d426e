package plugin

import (
	"bytes"
	"io"
	"os"

	"github.com/tidwall/gjson"
)

// transcriptTail is how much of a transcript's end is read. It has room for the largest reply.
const transcriptTail = 1 << 20

// lastRequest returns the size and the model of the latest request in one of Claude Code's
// transcripts. The size is 0 if there has been none since the last compaction.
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
		tokens = requestTokens(line.Get("message.usage"))
		if tokens > 0 { // an error message has no usage
			return tokens, line.Get("message.model").Str
		}
	}
	return 0, ""
}

// requestTokens returns how much of the context a request has taken, given its usage.
func requestTokens(usage gjson.Result) int64 {
	return usage.Get("input_tokens").Int() +
		usage.Get("cache_read_input_tokens").Int() +
		usage.Get("cache_creation_input_tokens").Int()
}
