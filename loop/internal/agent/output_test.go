package agent

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestLinesAreJoinedOnlyInAFlood(t *testing.T) {
	r := newReplay("custom").print(strings.Repeat("line\n", burst+500))
	Equal(t, "events of the burst", len(r.said), burst)
	r.text.tick()
	Equal(t, "events after a tick", len(r.said), burst+1)
	Equal(t, "the joined lines", r.said[burst].Text+"\n", strings.Repeat("line\n", 500))
	Equal(t, "events once it has calmed", len(r.print("a\nb\n").said), burst+3)
}

func TestALongLineLosesNothingButControlSequences(t *testing.T) {
	for _, credit := range []int{0, burst} {
		for part, want := range map[string]string{"€": "€", "\x1b[31m": "", "\x1b]0;title\a": "", "\n": ""} {
			for length := maxOutput - len(part); length <= maxOutput; length++ { // so that a piece ends within it
				r, filler := newReplay("custom"), strings.Repeat("x", length)
				r.text.singleLines = credit
				r.print(filler+part[:1]).print(part[1:]+"end").exit(0, "")
				got := strings.NewReplacer("text : ", "", "\n", "").Replace(r.shown())
				Equal(t, "what follows the filler", strings.TrimPrefix(got, filler), want+"end")
			}
		}
	}
}

func TestAFloodIsNotHeldAndItsEndIsFound(t *testing.T) {
	for _, unit := range []string{"x", "x\n"} {
		r, block := newReplay("custom"), strings.Repeat(unit, 16<<10)
		for range 200 {
			r.print(block)
		}
		if held := cap(r.text.pending) + cap(r.text.tail); held > 1<<20 {
			t.Errorf("%d bytes are held", held)
		}
		outcome := r.print("<fatal>why</fatal> Claude AI usage limit reached|1750000000").exit(1, "")
		reason, _ := Fatal(outcome.Message, "")
		Equal(t, "fatal", reason, "why")
		Equal(t, "verdict", verdict(outcome), "limit")
	}
}

func TestAnEventThatIsTooLongIsSkipped(t *testing.T) {
	r := newReplay("gemini").print(`{"type":"tool_use","tool_name":"cat","tool_id":"1"}` + "\n")
	r.print(`{"type":"tool_result","tool_id":"1","output":"`)
	for range 3 * maxEvent >> 15 {
		r.print(strings.Repeat("x", 1<<15))
	}
	if held := cap(r.stdout.(*eventStream).line); held > 2*maxEvent {
		t.Errorf("%d bytes are held", held)
	}
	r.print(`"}` + "\n" + `{"type":"error","message":"next"}` + "\n{no event\n")
	Equal(t, "calls that are open", len(r.running), 0)
	Equal(t, "output", r.shown(), "tool cat: \nstderr : next\ntext : {no event\n")
}
