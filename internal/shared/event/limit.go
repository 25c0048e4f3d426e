package event

// The caps on the output that a log stores, in bytes.
const (
	MaxIterationOutput = 2 << 20
	MaxRunOutput       = 64 << 20
	// envelope is about what an event weighs without its text.
	envelope = 150
)

// Output returns the text of an event that only passes on what a program
// printed. There can be any number of those, and a run makes sense without them.
func (e Event) Output() (text string, isOutput bool) {
	switch p := e.Payload.(type) {
	case AgentOutput:
		return p.Text, true
	case InitOutput:
		return p.Text, true
	case ImageProgress:
		return p.Text, p.Detail
	default:
		return "", false
	}
}

// An Allowance keeps one run's log within those caps. The zero value is ready.
type Allowance struct {
	iteration, run int
	full           bool
}

// Admit returns what to store for an event: itself, a notice that a cap has
// been reached, or nothing.
func (a *Allowance) Admit(e Event) (stored Event, ok bool) {
	if _, begins := e.Payload.(IterationStarted); begins && a.run < MaxRunOutput {
		a.iteration, a.full = 0, false
	}
	text, isOutput := e.Output()
	switch size := len(text) + envelope; {
	case !isOutput:
	case a.full:
		return e, false
	case a.run >= MaxRunOutput:
		a.full, e.Payload = true, Noticef(Warning, "This run's stored output has reached %d MB, and no more is stored", MaxRunOutput>>20)
	case a.iteration >= MaxIterationOutput:
		a.full, e.Payload = true, Noticef(Warning, "This iteration's stored output has reached %d MB, and the rest is not stored", MaxIterationOutput>>20)
	default:
		a.iteration, a.run = a.iteration+size, a.run+size
	}
	return e, true
}
