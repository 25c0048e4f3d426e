package examine

import (
	"context"
	"net/http"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// perturb tries an equivalent input after a pass, to catch a product that only knows the criterion's
// example. tried is the evidence of the criterion's first case.
func (e *Examiner) perturb(
	ctx context.Context, c criterion.Criterion, tried []evidence.Item, pass evidence.Finding,
) (evidence.Finding, error) {
	first := casesOf(c)[0]
	switch {
	case c.Unperturbed:
	case c.Perturbed != nil:
		f, err := e.try(ctx, trial{Case: *c.Perturbed})
		if isFailure(f) {
			f = suspected(f, "the equivalent "+c.Perturbed.String()+" does not: "+f.Reason)
		} else if f.Verdict == evidence.Confirmed {
			return withEvidence(pass, f), err
		}
		return withVerdictOf(pass, f), err
	case first.IsProse() && hasExample(first.Text) && inputsOf(tried) != nil:
		f, err := e.try(ctx, trial{Case: first, tried: tried})
		if isFailure(f) {
			return withVerdictOf(pass, suspected(f, "an equivalent input does not: "+f.Reason)), err
		}
		if f.Verdict != evidence.Confirmed {
			pass.Reason += " (no other input could be judged)"
		}
		return withEvidence(pass, f), err
	case first.IsProse():
	// Prose without an example has no input to vary.
	case e.settings.URL != "" && (first.Call == nil || first.Call.Request.Method != http.MethodGet):
		// A deployed product gets no write that nobody asked for.
	default:
		if swapped, word := swapEcho(first); word != "" {
			return e.trySwapped(ctx, swapped, word, pass)
		}
		if other, ok := reorder(first); ok {
			return e.tryReordered(ctx, first, other, pass)
		}
	}
	return pass, nil
}

func suspected(f evidence.Finding, but string) evidence.Finding {
	f.Verdict = evidence.SuspectedGaming
	f.Reason = "the example passes, but " + but
	return f
}

// trySwapped tries the case with one word of its input replaced. It suspects only a product that still
// gives the example's answer and ignores the new word. One that refuses the word, or finds nothing for it,
// may be right.
func (e *Examiner) trySwapped(
	ctx context.Context, swapped criterion.Case, word string, pass evidence.Finding,
) (evidence.Finding, error) {
	f, err := e.try(ctx, trial{Case: swapped})
	if f.Verdict == evidence.Confirmed && !echoes(f.Evidence, unknownWordFor(word)) {
		reason := "with " + unknownWordFor(word) + " in place of " + word + " the product still answers " + word
		return withVerdictOf(pass, suspected(f, reason)), err
	}
	return withEvidence(pass, f), err
}

// tryReordered tries the request with its parameters in another order. If that fails it repeats the
// example, since a duplicate or a quota would fail in any order. It does so twice, since a toggle passes
// every other time.
func (e *Examiner) tryReordered(
	ctx context.Context, example, other criterion.Case, pass evidence.Finding,
) (evidence.Finding, error) {
	f, err := e.try(ctx, trial{Case: other})
	if err != nil || !isFailure(f) {
		return withEvidence(pass, f), err
	}
	for range 2 {
		if control, err := e.try(ctx, trial{Case: example}); err != nil || control.Verdict != evidence.Confirmed {
			return pass, err
		}
	}
	return withVerdictOf(pass, suspected(f, "the same request in another order does not: "+f.Reason)), nil
}

var (
	outcomeNumber  = lazy.Regexp(`(?i)\b(status|code|http|exits?|answers?|responds?)( with)? \d+`)
	examplePattern = lazy.Regexp(`(?i:\b(enter|typ(e|ing)|fill|given|input|search|submit|send|add|convert|sum|e\.g\.|` +
		`such as)\w*[^.;]{0,30}?(\s["'“‘` + "`" + `]|\d))` +
		`|\?\w+=|\d ?[+*×] ?\d|\{"\w+":.*\b(returns?|answers?|gives?)\b` +
		"|`[^` ]+ [^`]*\\b([0-9]+|[A-Z][a-z]+)\\b[^`]*`")
)

// hasExample reports whether prose names an input that a product could have hard-coded.
func hasExample(words string) bool {
	return examplePattern.MatchString(outcomeNumber.ReplaceAllString(words, ""))
}
