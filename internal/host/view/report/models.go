package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// A ModelName names a model. If no event names it, its agent stands for it.
type ModelName struct {
	Model string `json:"model"`
	Agent string `json:"agent,omitempty"`
}

// nameOf gives the same name to a model however a provider spells it.
func nameOf(agent, name string) ModelName {
	if name == "" {
		return ModelName{Agent: agent}
	}
	return ModelName{Model: model.PlainName(name)}
}

// Label is the name for people.
func (n ModelName) Label() string {
	switch {
	case n.Model != "":
		return n.Model
	case n.Agent != "":
		return "the " + n.Agent + " agent's own choice"
	default:
		return "not named"
	}
}

// A ModelUse is what one model has cost in a run, in any role, and what became of the iterations that it built.
type ModelUse struct {
	ModelName
	event.Spent
	Accepted int `json:"accepted"`
	Rejected int `json:"rejected"`
	SetBack  int `json:"set_back"`
}

// A modelTally finds out from a run's events what each model has cost, and which one has built each iteration.
type modelTally struct {
	uses     map[ModelName]*ModelUse
	first    ModelName         // the run's own
	switched map[int]ModelName // by box, the latest agent that it has switched to
	builders map[int]*builder  // by iteration
}

// A builder is what the events say of the model that builds one iteration.
type builder struct {
	tokens map[ModelName]int64 // of the replies in the builder's own conversation
	// named is the model of the latest turn that was no review, and next is that of the coming turn.
	named, next ModelName
	isInReview  bool
}

func newModelTally() *modelTally {
	return &modelTally{uses: map[ModelName]*ModelUse{}, switched: map[int]ModelName{}, builders: map[int]*builder{}}
}

func (t *modelTally) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.RunStarted:
		t.first = nameOf(p.Agent, p.Model)
	case event.AgentSwitched:
		t.switched[e.Box] = nameOf(p.Agent, p.Model)
	case event.IterationStarted:
		named := cmp.Or(nameOf("", p.Model), t.switched[e.Box], t.first)
		t.builders[e.Iteration] = &builder{tokens: map[ModelName]int64{}, named: named, next: named}
	case event.ModelReplied:
		t.useOf(nameOf("", p.Model)).Add(p.Spent())
	}
	if b := t.builders[e.Iteration]; b != nil {
		b.add(e)
	}
}

func (b *builder) add(e event.Event) {
	switch p := e.Payload.(type) {
	case event.ModelReplied:
		if !p.ByReviewer && !p.ByHelper {
			b.tokens[nameOf("", p.Model)] += p.Total()
		}
	case event.AgentSwitched: // it may be for a review
		b.next = nameOf(p.Agent, p.Model)
	case event.ReviewStarted:
		b.isInReview = true
	case event.ReviewFinished:
		b.isInReview = false
	case event.AgentFinished:
		if !b.isInReview {
			b.named = b.next
		}
	}
}

// name returns the model whose replies have the most tokens. Without replies, it returns the one that was named.
func (b *builder) name() ModelName {
	if len(b.tokens) == 0 {
		return b.named
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(b.tokens)), func(x, y ModelName) int {
		return cmp.Or(cmp.Compare(b.tokens[x], b.tokens[y]), cmp.Compare(x.Model, y.Model))
	})
}

func (t *modelTally) useOf(name ModelName) *ModelUse {
	if t.uses[name] == nil {
		t.uses[name] = &ModelUse{ModelName: name}
	}
	return t.uses[name]
}

// finish gives each iteration its model, and returns the models' uses, the dearest first.
func (t *modelTally) finish(iterations map[int]*Iteration) []ModelUse {
	for number, it := range iterations {
		name := t.builders[number].name()
		it.Model = name.Model
		switch it.Outcome {
		case accepted:
			t.useOf(name).Accepted++
		case rejected:
			t.useOf(name).Rejected++
		case setBack:
			t.useOf(name).SetBack++
		}
	}
	uses := []ModelUse{}
	for _, use := range t.uses {
		uses = append(uses, *use)
	}
	slices.SortFunc(uses, func(x, y ModelUse) int {
		return cmp.Or(cmp.Compare(y.CostUSD, x.CostUSD), cmp.Compare(x.Label(), y.Label()))
	})
	return uses
}
