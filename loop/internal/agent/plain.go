package agent

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ralph-box/ralph-box/internal/base/awake"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

const (
	maxOutput = 16 << 10 // of the text in one event
	// An agent may print burst lines at once, and refill more at each tick,
	// before its lines are joined.
	burst, refill = 2000, 2
	// finalLines is how much of plain output counts as a last message.
	finalLines = 20
	tailSize   = finalLines * maxOutput
)

// plain turns text into events and drops none of it: a line each while they
// come slowly, as many as fit in a flood, and a long line in pieces.
type plain struct {
	kind    event.OutputKind
	say     func(event.AgentOutput)
	credit  int // lines that may still go alone
	pending []byte
	tail    []byte
	written awake.Time
}

func newPlain(kind event.OutputKind, say func(event.AgentOutput)) *plain {
	return &plain{kind: kind, say: say, credit: burst}
}

func (p *plain) Write(data []byte) (int, error) {
	if p.tail = append(p.tail, data...); len(p.tail) > 2*tailSize {
		p.tail = p.tail[:copy(p.tail, p.tail[len(p.tail)-tailSize:])]
	}
	p.pending, p.written = append(p.pending, data...), awake.Now()
	p.deliver(false)
	return len(data), nil
}

// deliver keeps back a line that has not ended and, unless eager, joined lines
// that more would fit beside.
func (p *plain) deliver(eager bool) {
	rest := p.pending
	for full := len(rest) > maxOutput; full || eager || p.credit > 0; full = len(rest) > maxOutput {
		find := bytes.LastIndexByte
		if p.credit > 0 {
			find = bytes.IndexByte
		}
		end := find(rest[:min(len(rest), maxOutput+1)], '\n')
		next := end + 1
		if end < 0 {
			if !full {
				break
			}
			end = pieceEnd(rest)
			next = end
		}
		p.say(event.AgentOutput{Kind: p.kind, Text: string(rest[:end])})
		rest, p.credit = rest[next:], max(p.credit-1, 0)
	}
	p.pending = p.pending[:copy(p.pending, rest)]
}

// pieceEnd cuts a long line outside a character or a short control sequence.
// Half of one would be harmless, since say removes the escape, but it would show.
func pieceEnd(line []byte) int {
	const reach = 64
	if i := bytes.LastIndexByte(line[maxOutput-reach:maxOutput], '\x1b'); i >= 0 {
		return maxOutput - reach + i
	}
	end := maxOutput
	for end > maxOutput-utf8.UTFMax && !utf8.RuneStart(line[end]) {
		end--
	}
	return end
}

func (p *plain) tick() {
	p.deliver(true)
	p.credit = min(p.credit+refill, burst)
}

// flush also delivers a line that has not ended.
func (p *plain) flush() {
	p.deliver(true)
	p.say(event.AgentOutput{Kind: p.kind, Text: string(p.pending)})
	p.pending = p.pending[:0]
}

// last returns the last n lines that were written.
func (p *plain) last(n int) string {
	tail := strings.TrimSpace(text.Clean(string(p.tail)))
	start := len(tail)
	for ; n > 0 && start >= 0; n-- {
		start = strings.LastIndexByte(tail[:start], '\n')
	}
	return tail[start+1:]
}

// lastBeside returns the last line, unless the other stream has plainly gone on
// after it. Two pipes keep no exact order.
func (p *plain) lastBeside(other *plain) string {
	if time.Duration(other.written-p.written) > awake.Tick {
		return ""
	}
	return p.last(1)
}

func (p *plain) excerpt() string { return text.Line(text.Trim(string(p.tail), 500), 500) }
