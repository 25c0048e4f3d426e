package board

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// parameters describe a simulated run. Times are in seconds, and chances are between 0 and 1.
type parameters struct {
	boxCount, featureCount int
	agentTime, gateTime    float64
	dependencyChance       float64 // that a feature depends on an earlier one
	conflictChance         float64 // that a merge conflicts
	crashChance            float64 // that some box dies, at each step
}

type phase int

const (
	idle     phase = iota
	building       // the agent works, and then the gates run
	queued         // the box waits to land
	regating       // the gates run again after a merge
)

type simulatedBox struct {
	phase     phase
	until     float64 // when building or regating ends
	feature   plan.Feature
	base      int // how many commits its checkout has
	gatedBase int // how many it had when the gates last passed
	conflicts int
	ticket    int // its number in the order of queueing
}

// A simulation makes its boxes behave as the loop does, against the real board and plan.
type simulation struct {
	parameters
	t      *testing.T
	random *rand.Rand
	board  Board
	plan   *plan.Plan
	boxes  []simulatedBox

	now           float64
	regatingTime  float64 // how long the queue has waited for gates that run again
	landed        []string
	ticketsIssued int
	ticketServed  int
}

func simulate(t *testing.T, p parameters, seed uint64) *simulation {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	s := &simulation{parameters: p, t: t, random: random, boxes: make([]simulatedBox, p.boxCount)}
	const format = `{"id": "f%d", "description": "x", "depends_on": [%s], "passes": false}`
	var features []string
	for i := range p.featureCount {
		dependency := ""
		if i > 0 && s.random.Float64() < p.dependencyChance {
			dependency = fmt.Sprintf(`"f%d"`, s.random.IntN(i))
		}
		features = append(features, fmt.Sprintf(format, i, dependency))
	}
	var err error
	s.plan, err = plan.Parse("prd.json", []byte(`{"features": [`+strings.Join(features, ",\n")+`]}`))
	Must(t, err)
	s.serveWaitingBoxes()
	for s.step() {
		s.serveWaitingBoxes()
	}
	return s
}

// serveWaitingBoxes gives features to idle boxes and lets queued boxes land, in random order.
func (s *simulation) serveWaitingBoxes() {
	for again := true; again; {
		again = false
		free := s.board.Free(s.plan)
		for _, i := range s.random.Perm(s.boxCount) {
			b := &s.boxes[i]
			switch {
			case b.phase == idle && len(free) > 0:
				*b = simulatedBox{feature: free[0], base: len(s.landed)}
				s.board.Take(i, b.feature)
				s.build(b, s.agentTime)
				free = free[1:]
			case b.phase == queued && s.board.IsFirst(i):
				s.takeTurn(i, b)
				again = true
			}
		}
	}
}

func (s *simulation) build(b *simulatedBox, meanTime float64) {
	b.phase = building
	b.until = s.now + meanTime*(0.5+s.random.Float64()) + s.gateTime
}

func (s *simulation) takeTurn(i int, b *simulatedBox) {
	if b.ticket < s.ticketServed {
		s.t.Errorf("box %d was passed over", i)
	}
	s.ticketServed = b.ticket
	tip := len(s.landed)
	switch {
	case b.base == tip:
		s.land(i, b)
	case s.random.Float64() < s.conflictChance:
		b.base = tip
		b.conflicts++
		if b.conflicts < link.MaxConflicts {
			s.board.Yield(i)
		} else if b.conflicts > link.MaxConflicts {
			s.t.Errorf("feature %s starves", b.feature.ID)
		}
		s.build(b, s.agentTime/4)
	default:
		b.base = tip
		b.phase = regating
		b.until = s.now + s.gateTime
		s.regatingTime += s.gateTime
	}
}

// step moves the clock to the next box that finishes something, and may crash a box. It returns false if no box is
// busy.
func (s *simulation) step() bool {
	next := -1
	for i, b := range s.boxes {
		isBusy := b.phase == building || b.phase == regating
		if isBusy && (next < 0 || b.until < s.boxes[next].until) {
			next = i
		}
	}
	if next < 0 {
		return false
	}
	b := &s.boxes[next]
	s.now = b.until
	b.gatedBase = b.base
	victim := s.random.IntN(s.boxCount)
	if s.random.Float64() < s.crashChance {
		s.board.Release(victim)
		s.boxes[victim] = simulatedBox{}
	}
	switch {
	case b.phase == regating:
		s.land(next, b)
	case b.phase == building && s.board.IsFirst(next):
		b.phase = queued
	case b.phase == building:
		s.ticketsIssued++
		b.phase = queued
		b.ticket = s.ticketsIssued
		s.board.Queue(next)
	}
	return true
}

func (s *simulation) land(i int, b *simulatedBox) {
	id := b.feature.ID
	hasNotLanded := func(id string) bool { return !slices.Contains(s.landed, id) }
	switch {
	case !s.board.IsFirst(i) || b.gatedBase != len(s.landed):
		s.t.Errorf("feature %s lands on %d commits, and was gated on %d", id, len(s.landed), b.gatedBase)
	case slices.Contains(s.landed, id):
		s.t.Errorf("feature %s lands twice", id)
	case slices.ContainsFunc(b.feature.DependsOn, hasNotLanded):
		s.t.Errorf("feature %s lands before its dependency", id)
	}
	var err error
	s.plan, err = s.plan.MarkDone(b.feature, 1)
	Must(s.t, err)
	s.landed = append(s.landed, id)
	*b = simulatedBox{}
	s.board.Release(i)
}

func TestManyBoxesLoseRepeatAndSkipNothing(t *testing.T) {
	t.Parallel()
	for seed, conflictChance := range []float64{0, 0.3, 1} {
		s := simulate(t, parameters{
			boxCount:         200,
			featureCount:     300,
			agentTime:        600,
			gateTime:         10,
			dependencyChance: 0.4,
			conflictChance:   conflictChance,
			crashChance:      0.1,
		}, uint64(seed))
		Equal(t, "landed", len(s.landed), 300)
		Equal(t, "boxes at work", s.board.Working(), 0)
	}
}

// The gates run again after each merge, for one box at a time, and that limits what more boxes can gain. With -v,
// this test prints the speed-ups that the manual gives for parallel runs.
func TestGatingAgainLimitsTheSpeedUp(t *testing.T) {
	t.Parallel()
	const agent = 600
	for _, gate := range []float64{6, 60, 300} {
		ceiling := (agent + gate) / gate
		var row strings.Builder
		fmt.Fprintf(&row, "gates of %3.0f s, ceiling %3.0f:", gate, ceiling)
		for _, boxes := range []int{4, 16, 200} {
			features := max(120, 2*boxes)
			s := simulate(t, parameters{boxCount: boxes, featureCount: features, agentTime: agent, gateTime: gate}, 1)
			speedUp := float64(features) * (agent + gate) / s.now
			fmt.Fprintf(&row, "  %d boxes %.1f (queue busy %.0f%%)", boxes, speedUp, 100*s.regatingTime/s.now)
			limit := min(float64(boxes), ceiling)
			if speedUp > 1.05*limit || speedUp < 0.8*limit {
				t.Errorf("%d boxes with gates of %g s: speed-up %.1f, want near %.1f", boxes, gate, speedUp, limit)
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
	b.Take(1, plan.RepairFeature())
	Equal(t, "free", len(b.Free(p)), 0)
}

func TestAFeatureStaysTakenWhenTheUserMovesIt(t *testing.T) {
	t.Parallel()
	p, err := plan.Parse("plan.md", []byte("- [ ] one\n- [ ] two\n"))
	Must(t, err)
	var b Board
	b.Take(1, p.Features[0])
	moved, err := plan.Parse("plan.md", []byte("- [ ] two\n- [ ] one\n"))
	Must(t, err)
	free := b.Free(moved)
	if len(free) != 1 || free[0].Description != "two" {
		t.Errorf("free features are %v, want only two", free)
	}
}
