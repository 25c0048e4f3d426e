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

// judge asks a judge agent about the criterion that words states. If the answer cannot be used it asks
// once more, and tells the second judge only what was wrong with the first answer.
func (e *Examiner) judge(ctx context.Context, prompt, words string, png []byte) (evidence.Finding, error) {
	var unclear evidence.Finding
	for range 2 {
		answer, judge, err := e.env.Judge(ctx, prompt, png)
		if err != nil {
			return unclear, err
		}
		f, err := readAnswer(answer, words)
		if err == nil {
			f.Judge = judge
			return f, nil
		}
		reason := "the judge was asked twice, and its last answer " + err.Error()
		unclear = evidence.Finding{Verdict: evidence.Unclear, Reason: reason, Judge: judge}
		prompt += "\nAn earlier answer " + err.Error() + ". Keep to the format.\n"
	}
	return unclear, nil
}

var (
	judgesVerdicts = []evidence.Verdict{
		evidence.Confirmed, evidence.Hollow, evidence.Missing, evidence.Taste, evidence.DataGap,
	}

	saysFailure = lazy.Regexp(`(?i)\b((does|did) ?n[o']t (work|hold)|(is|was) not (met|satisfied)|` +
		`(criterion|it) (fails|failed)|is broken|(does|did) nothing|nothing happen(s|ed)|` +
		`(cannot|can't|could not) (be )?(confirm|verif)\w*)\b`)
	// asksFailure matches a criterion that wants something to fail, so that the reason for a pass may say so.
	asksFailure = lazy.Regexp(`(?i)\b(not|never|nothing|cannot|no longer|` +
		`(fail|reject|refus|disabl|invalid|wrong|expire)\w*)\b|n't`)
	saysSuccess = lazy.Regexp(`(?i)\b(criterion (holds|is (fully )?(met|satisfied))|` +
		`works (as (expected|described|promised)|correctly))\b`)
	qualifies = lazy.Regexp(`(?i)\b(but|not|no|never|nothing|only|except|` +
		`however|whether|if|although|though|while|yet|cannot)\b|n't`)
)

// readAnswer parses a judge's answer, and refuses one that contradicts itself. The text of an error
// completes a sentence that starts with "its answer".
func readAnswer(answer, words string) (evidence.Finding, error) {
	var f evidence.Finding
	var said struct {
		Verdict, Reason string
		Holds           *bool
	}
	// Reading from the first brace to the last makes two answers invalid JSON.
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
