package repo

import (
	"context"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// The trailers of a feature's commit.
const (
	gradeTrailer   = "Ralph-Proof"
	testTrailer    = "Ralph-Proof-Test"
	noteTrailer    = "Ralph-Proof-Note"
	featureTrailer = "Ralph-Feature"
)

func formatTrailers(feature string, proof event.Proof) string {
	var b strings.Builder
	add := func(key, value string) {
		if value != "" {
			b.WriteString(key + ": " + value + "\n")
		}
	}
	add(gradeTrailer, string(proof.Grade))
	for _, test := range proof.Tests {
		add(testTrailer, defuse(test))
	}
	add(noteTrailer, defuse(proof.Note))
	add(featureTrailer, feature)
	return b.String()
}

// CommitSummary is a commit with its subject, and the feature and the proof that its trailers give.
type CommitSummary struct {
	Commit, Subject, Feature string
	Proof                    event.Proof
	// IsRedo means that the commit changes a feature which an earlier one has built.
	IsRedo bool
	// Dropped is the id of the feature that the commit takes off the branch, or "".
	Dropped string
}

// CommitsSince lists the commits that tip has and base lacks, oldest first.
func (r *Repo) CommitsSince(ctx context.Context, base, tip string) ([]CommitSummary, error) {
	return r.summaries(ctx, "--reverse", tip, "^"+base)
}

// CommitsAndMergesSince is CommitsSince with the merges too.
func (r *Repo) CommitsAndMergesSince(ctx context.Context, base, tip string) ([]CommitSummary, error) {
	return r.summaries(ctx, "--no-max-parents", "--reverse", tip, "^"+base)
}

// CommitsOnBranches lists the latest commits of all local branches, newest first.
func (r *Repo) CommitsOnBranches(ctx context.Context) ([]CommitSummary, error) {
	return r.summaries(ctx, "--max-count="+strconv.Itoa(maxSearched), "--branches")
}

// summaries lists the commits that the arguments of git log select, merges aside.
func (r *Repo) summaries(ctx context.Context, selection ...string) (commits []CommitSummary, err error) {
	args := []string{"log", "-z", "--no-merges", "--no-show-signature", "--format=%H%n%s%n%(trailers:only,unfold)"}
	args = append(args, selection...)
	records, err := r.git.List(ctx, nil, append(args, "--")...)
	for _, record := range records {
		lines := strings.Split(record, "\n")
		if len(lines) < 2 {
			continue
		}
		c := CommitSummary{Commit: lines[0], Subject: lines[1]}
		for _, trailer := range lines[2:] {
			c.readTrailer(trailer)
		}
		commits = append(commits, c)
	}
	return commits, err
}

func (c *CommitSummary) readTrailer(line string) {
	key, value, _ := strings.Cut(line, ": ")
	switch key {
	case gradeTrailer:
		c.Proof.Grade = event.Grade(value)
	case testTrailer:
		c.Proof.Tests = append(c.Proof.Tests, value)
	case noteTrailer:
		c.Proof.Note = value
	case droppedTrailer:
		c.Dropped = value
	case redoneTrailer:
		c.IsRedo = true
	case featureTrailer:
		if c.Feature == "" {
			c.Feature = value
		}
	}
}
