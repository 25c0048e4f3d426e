package plan

import (
	"fmt"
)

// Counts is the state of a plan in numbers.
type Counts struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Blocked int `json:"blocked"`
	Skipped int `json:"skipped"`
}

// Counts counts the features.
func (p *Plan) Counts() Counts {
	counts := Counts{Total: len(p.Features)}
	for _, f := range p.Features {
		switch {
		case f.Done:
			counts.Done++
		case f.Skipped:
			counts.Skipped++
		case f.Blocked():
			counts.Blocked++
		}
	}
	return counts
}

// Remaining is the number of features that are not done, blocked or skipped.
func (c Counts) Remaining() int { return c.Total - c.Done - c.Blocked - c.Skipped }

// IsComplete reports whether something is done and all the rest is skipped.
func (c Counts) IsComplete() bool { return c.Done > 0 && c.Done+c.Skipped == c.Total }

// Progress describes the counts, as in "3 of 8 done, 1 blocked".
func (c Counts) Progress() string {
	words := fmt.Sprintf("%d of %d done", c.Done, c.Total)
	if c.Blocked > 0 {
		words += fmt.Sprintf(", %d blocked", c.Blocked)
	}
	if c.Skipped > 0 {
		words += fmt.Sprintf(", %d skipped", c.Skipped)
	}
	return words
}
