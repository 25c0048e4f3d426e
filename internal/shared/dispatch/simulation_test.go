package dispatch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A world is the odds and the times, in seconds, of a simulated run.
type world struct {
	boxes, features       int
	agent, gate           float64
	depends, clash, death float64 // chances: for a feature, a merge, and each step
}

type phase int

const (
	idle     phase = iota
	building       // the agent, and then the gates
	queued
	regating
)

type box struct {
	phase   phase
	until   float64 // when building or regating ends
	feature plan.Feature
	// base is the number of commits under its files, and gated that under the last gates to pass.
	base, gated     int
	clashes, ticket int
}

// A simulation plays the boxes as the loop does, against the real board and plan.
type simulation struct {
	world
	t      *testing.T
	random *rand.Rand
	board  Board
	plan   *plan.Plan
	fleet  []box

	now, inTurn    float64 // the latter is the time that gating again has held the line
	landed         []string
	tickets, turns int
}

func simulate(t *testing.T, w world, seed uint64) *simulation {
	t.Helper()
	s := &simulation{world: w, t: t, random: rand.New(rand.NewPCG(seed, 0)), fleet: make([]box, w.boxes)}
	var features []string
	for i := range w.features {
		needs := ""
		if i > 0 && s.random.Float64() < w.depends {
			needs = fmt.Sprintf(`"f%d"`, s.random.IntN(i))
		}
		features = append(features, fmt.Sprintf(`{"id": "f%d", "description": "x", "depends_on": [%s], "passes": false}`, i, needs))
	}
	var err error
	s.plan, err = plan.Parse("prd.json", []byte(`{"features": [`+strings.Join(features, ",\n")+`]}`))
	Must(t, err)
	for s.proceed(); s.step(); s.proceed() {
		continue
	}
	return s
}

// proceed serves the boxes that wait, in no particular order.
func (s *simulation) proceed() {
	for again := true; again; {
		again = false
		free := s.board.Free(s.plan)
		for _, i := range s.random.Perm(s.boxes) {
			switch b := &s.fleet[i]; {
			case b.phase == idle && len(free) > 0:
				*b = box{feature: free[0], base: len(s.landed)}
				s.board.Take(i, b.feature)
				s.build(b, s.agent)
				free = free[1:]
			case b.phase == queued && s.board.HasTurn(i):
				s.takeTurn(i, b)
				again = true
			}
		}
	}
}

func (s *simulation) build(b *box, mean float64) {
	b.phase, b.until = building, s.now+mean*(0.5+s.random.Float64())+s.gate
}

func (s *simulation) takeTurn(i int, b *box) {
	if b.ticket < s.turns {
		s.t.Errorf("box %d was passed over", i)
	}
	s.turns = b.ticket
	switch tip := len(s.landed); {
	case b.base == tip:
		s.land(i, b)
	case s.random.Float64() < s.clash:
		if b.base, b.clashes = tip, b.clashes+1; b.clashes < MaxClashes {
			s.board.Yield(i)
		} else if b.clashes > MaxClashes {
			s.t.Errorf("feature %s starves", b.feature.ID)
		}
		s.build(b, s.agent/4)
	default:
		b.base, b.phase, b.until = tip, regating, s.now+s.gate
		s.inTurn += s.gate
	}
}

// step goes on to the next box that finishes something, or dies.
func (s *simulation) step() bool {
	next := -1
	for i, b := range s.fleet {
		if (b.phase == building || b.phase == regating) && (next < 0 || b.until < s.fleet[next].until) {
			next = i
		}
	}
	if next < 0 {
		return false
	}
	b := &s.fleet[next]
	s.now, b.gated = b.until, b.base
	if victim := s.random.IntN(s.boxes); s.random.Float64() < s.death {
		s.board.Release(victim)
		s.fleet[victim] = box{}
	}
	switch {
	case b.phase == regating:
		s.land(next, b)
	case b.phase == building && s.board.HasTurn(next):
		b.phase = queued
	case b.phase == building:
		s.tickets++
		b.phase, b.ticket = queued, s.tickets
		s.board.Queue(next)
	}
	return true
}

func (s *simulation) land(i int, b *box) {
	id := b.feature.ID
	switch {
	case !s.board.HasTurn(i) || b.gated != len(s.landed):
		s.t.Errorf("feature %s lands on %d commits, and was gated on %d", id, len(s.landed), b.gated)
	case slices.Contains(s.landed, id):
		s.t.Errorf("feature %s lands twice", id)
	case slices.ContainsFunc(b.feature.DependsOn, func(need string) bool { return !slices.Contains(s.landed, need) }):
		s.t.Errorf("feature %s lands before its dependency", id)
	}
	var err error
	s.plan, err = s.plan.MarkDone(b.feature, 1)
	Must(s.t, err)
	s.landed, *b = append(s.landed, id), box{}
	s.board.Release(i)
}

func TestManyBoxesLoseRepeatAndSkipNothing(t *testing.T) {
	t.Parallel()
	for seed, clash := range []float64{0, 0.3, 1} {
		s := simulate(t, world{boxes: 200, features: 300, agent: 600, gate: 10, depends: 0.4, clash: clash, death: 0.1}, uint64(seed))
		Equal(t, "landed", len(s.landed), 300)
		Equal(t, "boxes at work", s.board.Working(), 0)
	}
}

// With -v, this prints the table in docs/parallel.md.
func TestGatingAgainIsTheCeiling(t *testing.T) {
	t.Parallel()
	const agent = 600
	for _, gate := range []float64{6, 60, 300} {
		ceiling := (agent + gate) / gate
		var row strings.Builder
		fmt.Fprintf(&row, "gates of %3.0f s, ceiling %3.0f:", gate, ceiling)
		for _, boxes := range []int{4, 16, 200} {
			features := max(120, 2*boxes)
			s := simulate(t, world{boxes: boxes, features: features, agent: agent, gate: gate}, 1)
			speedUp, busy := float64(features)*(agent+gate)/s.now, s.inTurn/s.now
			fmt.Fprintf(&row, "  %d boxes %.1f (line busy %.0f%%)", boxes, speedUp, 100*busy)
			if limit := min(float64(boxes), ceiling); speedUp > 1.05*limit || speedUp < 0.8*limit {
				t.Errorf("%d boxes with gates of %g s are %.1f times as fast as one, want near %.1f", boxes, gate, speedUp, limit)
			}
		}
		t.Log(row.String())
	}
}

func TestNothingIsFreeDuringARepair(t *testing.T) {
	t.Parallel()
	p, err := plan.Parse("plan.md", []byte("- [ ] one\n- [ ] two\n"))
	Must(t, err)
	var b Board
	b.Take(1, plan.Repair())
	Equal(t, "free", len(b.Free(p)), 0)
	b.Take(1, p.Features[0])
	moved, err := plan.Parse("plan.md", []byte("- [ ] two\n- [ ] one\n"))
	Must(t, err)
	Equal(t, "free after the user has moved them", fmt.Sprint(len(b.Free(moved)), b.Free(moved)[0].Description), "1two")
}
