package examine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// judge asks a second time if the first answer cannot be used. The second judge
// is told only what was wrong with it.
func (e *Examiner) judge(ctx context.Context, prompt, words string, png []byte) (f evidence.Finding, _ error) {
	for range 2 {
		answer, judge, err := e.bench.Judge(ctx, prompt, png)
		if err != nil {
			return f, err
		}
		if f, err = readAnswer(answer, words); err == nil {
			f.Judge = judge
			break
		}
		f = evidence.Finding{Verdict: evidence.Unclear, Reason: "the judge was asked twice, and its last answer " + err.Error(), Judge: judge}
		prompt += "\nAn earlier answer " + err.Error() + ". Keep to the format.\n"
	}
	return f, nil
}

var (
	judgesVerdicts = []evidence.Verdict{evidence.Confirmed, evidence.Hollow, evidence.Missing, evidence.Taste, evidence.DataGap}

	saysFailure = lazy.Regexp(`(?i)\b((does|did) ?n[o']t (work|hold)|(is|was) not (met|satisfied)|(criterion|it) (fails|failed)|` +
		`is broken|(does|did) nothing|nothing happen(s|ed)|(cannot|can't|could not) (be )?(confirm|verif)\w*)\b`)
	// Of such a criterion, a reason for a pass may well say that something does not work.
	asksFailure = lazy.Regexp(`(?i)\b(not|never|nothing|cannot|no longer|(fail|reject|refus|disabl|invalid|wrong|expire)\w*)\b|n't`)
	saysSuccess = lazy.Regexp(`(?i)\b(criterion (holds|is (fully )?(met|satisfied))|works (as (expected|described|promised)|correctly))\b`)
	qualifies   = lazy.Regexp(`(?i)\b(but|not|no|never|nothing|only|except|however|whether|if|although|though|while|yet|cannot)\b|n't`)
)

// readAnswer's errors go on from the words "its answer".
func readAnswer(answer, words string) (f evidence.Finding, _ error) {
	var said struct {
		Verdict, Reason string
		Holds           *bool
	}
	// From the first brace to the last, so that two answers are none.
	start, end := strings.Index(answer, "{"), strings.LastIndex(answer, "}")
	if start < 0 || end < start || json.Unmarshal([]byte(answer[start:end+1]), &said) != nil {
		return f, errors.New("was not one JSON object of the right form")
	}
	f.Verdict = evidence.Verdict(strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(said.Verdict)), "_", "-"))
	f.Reason = strings.TrimSpace(said.Reason)
	isConfirmed := f.Verdict == evidence.Confirmed
	switch {
	case !slices.Contains(judgesVerdicts, f.Verdict) || f.Reason == "" || said.Holds == nil:
		return f, errors.New(`lacked a known "verdict", a "reason" or "holds"`)
	case *said.Holds != isConfirmed:
		return f, errors.New(`had a "verdict" that contradicts "holds"`)
	case isConfirmed && saysFailure.MatchString(f.Reason) && !asksFailure.MatchString(words),
		isFailure(f) && saysSuccess.MatchString(f.Reason) && !qualifies.MatchString(f.Reason):
		return f, errors.New(`had a "verdict" that contradicts its "reason"`)
	}
	return f, nil
}
