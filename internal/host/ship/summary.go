package ship

import (
	"slices"

	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// A featureCommit is how a commit is found among the ledger's events. Its id would not do, since a rebase
// changes that; nor would the feature's id alone, since another plan may use the same.
type featureCommit struct{ feature, subject string }

// Summarize gathers what a request says of the commits from base to tip.
func Summarize(cmd *command.Command, base, tip string, results event.Results) (forge.Summary, error) {
	summary := forge.Summary{Tip: tip, Gates: results}
	commits, err := cmd.Repo.CommitsSince(cmd.LastingCtx, base, tip)
	if err != nil {
		return summary, err
	}
	accepted, err := cmd.Ledger.All(event.IterationAccepted{})
	if err != nil {
		return summary, err
	}
	uncounted := map[featureCommit]bool{}
	for _, c := range commits {
		subject := cmd.Secrets.MaskString(c.Subject)
		proof := cmd.Secrets.MaskString(c.Proof.Describe())
		listed := forge.Commit{ID: c.Commit, Subject: subject, Feature: c.Feature, Proof: proof}
		summary.Commits = append(summary.Commits, listed)
		uncounted[featureCommit{c.Feature, c.Subject}] = true
	}
	for _, e := range slices.Backward(accepted) {
		payload, _ := e.Payload.(event.IterationAccepted)
		key := featureCommit{e.Feature, payload.Subject}
		if !uncounted[key] {
			continue
		}
		delete(uncounted, key)
		for _, note := range slices.Backward(payload.ReviewerNotes) {
			summary.ReviewerNotes = slices.Insert(summary.ReviewerNotes, 0, e.Feature+": "+note)
		}
		for _, point := range slices.Backward(payload.LeftOpen) {
			summary.LeftOpen = slices.Insert(summary.LeftOpen, 0, e.Feature+": "+point)
		}
		spent, err := cmd.Ledger.Spent(e.Run)
		if err != nil {
			return summary, err
		}
		summary.Spent.Add(spent[e.Feature])
	}
	for _, c := range commits {
		if c.Feature != "" && uncounted[featureCommit{c.Feature, c.Subject}] {
			summary.Unrecorded++
		}
	}
	return summary, nil
}

// featuresLeft counts those that are open or blocked. It is 0 for a project that has no plan.
func featuresLeft(cmd *command.Command) int {
	files := cmd.Files
	if !cmd.IsRun {
		project, err := storedPlan(cmd)
		if err != nil {
			return 0
		}
		if files, _, err = project.Files(cmd.LastingCtx); err != nil {
			return 0
		}
	}
	p, err := files.ParsePlan()
	if err != nil {
		return 0
	}
	counts := p.Counts()
	return counts.Remaining() + counts.Blocked
}
