package gateway

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/aws/smithy-go/eventstream"
)

// bedrockStreamType is the content type of Amazon Bedrock's streams.
const bedrockStreamType = "application/vnd.amazon.eventstream"

// bedrockErrors maps the exceptions in such a stream to Anthropic's names for the same errors.
var bedrockErrors = map[string]string{
	"throttlingException": "rate_limit_error",
	"validationException": "invalid_request_error",
}

// A bedrockStream takes Anthropic's events out of the binary frames in which Amazon Bedrock sends them.
type bedrockStream struct {
	pending []byte // the start of a frame
}

// events takes the next bytes of the stream, and returns the events that they complete, as server-sent events.
func (s *bedrockStream) events(p []byte) []byte {
	const lengthSize = 4 // a frame begins with its length
	var lines []byte
	s.pending = append(s.pending, p...)
	for len(s.pending) >= lengthSize {
		length := max(int(binary.BigEndian.Uint32(s.pending)), lengthSize)
		if len(s.pending) < length {
			break
		}
		lines = fmt.Appendf(lines, "data: %s\n\n", eventInFrame(s.pending[:length]))
		s.pending = s.pending[length:]
	}
	return lines
}

// eventInFrame returns the event that a frame holds, or an error event if it holds an exception or is damaged.
func eventInFrame(frame []byte) []byte {
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(frame), nil)
	if err != nil {
		return errorEvent("api_error", err.Error())
	}
	var payload struct {
		Bytes   []byte `json:"bytes"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(message.Payload, &payload) // another payload holds nothing to count
	if exception := message.Headers.Get(":exception-type"); exception != nil {
		return errorEvent(cmp.Or(bedrockErrors[exception.String()], "api_error"), payload.Message)
	}
	return payload.Bytes
}

func errorEvent(kind, message string) []byte {
	quoted, _ := json.Marshal(message)
	return fmt.Appendf(nil, `{"type":"error","error":{"type":%q,"message":%s}}`, kind, quoted)
}
