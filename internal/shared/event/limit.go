package event

// The caps on the output that a log stores, in bytes.
const (
	MaxIterationOutput = 2 << 20
	MaxRunOutput       = 64 << 20
	// overhead is roughly the stored size of an event without its text.
	overhead = 150
)

// Output returns the text of an event that only relays what a program printed. There can be any number of such events,
// and the log of a run makes sense without them.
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

// OutputLimiter keeps the output in one run's log within the caps. The zero value is ready to use.
type OutputLimiter struct {
	iterationBytes int
	runBytes       int
	isFull         bool // a cap has been reached, and the log says so
}

// Filter returns what to store for an event: the event itself, a notice that a cap has been reached, or nothing.
func (a *OutputLimiter) Filter(e Event) (stored Event, ok bool) {
	if _, isNewIteration := e.Payload.(IterationStarted); isNewIteration && a.runBytes < MaxRunOutput {
		a.iterationBytes = 0
		a.isFull = false
	}
	text, isOutput := e.Output()
	if !isOutput {
		return e, true
	}
	switch {
	case a.isFull:
		return e, false
	case a.runBytes >= MaxRunOutput:
		a.isFull = true
		const notice = "This run's stored output has reached %d MB, and no more is stored"
		e.Payload = Noticef(Warning, notice, MaxRunOutput>>20)
	case a.iterationBytes >= MaxIterationOutput:
		a.isFull = true
		const notice = "This iteration's stored output has reached %d MB, and the rest is not stored"
		e.Payload = Noticef(Warning, notice, MaxIterationOutput>>20)
	default:
		a.iterationBytes += len(text) + overhead
		a.runBytes += len(text) + overhead
	}
	return e, true
}
