package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/verify"
	"github.com/ralph-box/ralph-box/internal/host/view/status"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// An urgency says how soon a person should read something. The lowest comes first.
type urgency int

const (
	isBlocked urgency = iota
	isAboutTheRun
	isAnswerWaiting
	isEscalated
	isUnproven
	changesChecks
	isReviewersNote
	isLeftOpen
	isMinor // not in the report's first section
	isPlainWork
	isNotBuilt
)

// urgencies has the kinds of needs and remarks. Any other kind is one of the verifier's escalations.
var urgencies = map[string]urgency{
	"blocked feature":      isBlocked,
	"the run":              isAboutTheRun,
	"deleted":              isAboutTheRun,
	"waiting drop":         isAnswerWaiting,
	"sent back":            isAnswerWaiting,
	"unproven":             isUnproven,
	"unchecked":            isUnproven,
	"check by hand":        isUnproven,
	"changed checks":       changesChecks,
	"still failing":        changesChecks,
	"runs on your machine": changesChecks,
	"reviewer's note":      isReviewersNote,
	"left open":            isLeftOpen,
	"warning":              isMinor,
	"flaky":                isMinor,
	"added to the plan":    isMinor,
}

func urgencyOf(kind string) urgency {
	if known, ok := urgencies[kind]; ok {
		return known
	}
	return isEscalated
}

// remarksOn returns what a person should review about an event.
func remarksOn(e event.Event) (remarks []Remark) {
	remark := func(kind string, texts ...string) {
		for _, words := range texts {
			remarks = append(remarks, Remark{Kind: kind, Feature: e.Feature, Text: words})
		}
	}
	switch p := e.Payload.(type) {
	case event.IterationAccepted:
		remark("changed checks", p.Changes...)
		remark("runs on your machine", p.Review...)
		remark("still failing", p.Tolerated...)
		remark("warning", p.Warnings...)
		remark("reviewer's note", p.ReviewerNotes...)
		if p.Unchecked {
			remark("unchecked", "no gate vouches for this work")
		}
	case event.GateFlaky:
		remark("flaky", cmp.Or(text.List(p.Tests), p.Gate)+" failed, and then passed on the same files")
	case event.FeatureAdded:
		remark("added to the plan", p.ID+": "+p.Description)
	case event.Notice:
		if p.Level == event.Warning {
			remark("warning", p.Text)
		}
	}
	return remarks
}

// addRemarks adds each remark that the report does not have yet.
func (d *Document) addRemarks(remarks ...Remark) {
	for _, remark := range remarks {
		if !slices.Contains(d.Review, remark) {
			d.Review = append(d.Review, remark)
		}
	}
}

// addNeeds gathers what needs a person from the run's ending, the inbox and the features, and sorts it.
func (d *Document) addNeeds(inbox []verify.Item) {
	needs := d.endingNeeds()
	for _, item := range inbox {
		needs = append(needs, d.inboxNeed(item))
	}
	d.Needs = append(needs, d.Needs...)
	for _, f := range d.Features {
		d.addFeatureNeeds(f)
	}

	d.ReadFirst = append([]Need{}, d.Needs...)
	for _, r := range d.Review {
		if urgencyOf(r.Kind) < isMinor {
			need := Need{Kind: r.Kind, Subject: r.about.title(), Text: r.Text, About: r.about}
			d.ReadFirst = append(d.ReadFirst, need)
		}
	}
	slices.SortStableFunc(d.ReadFirst, func(a, b Need) int { return cmp.Compare(urgencyOf(a.Kind), urgencyOf(b.Kind)) })
}

func (f *Feature) title() string { return f.ID + ": " + f.Description }

func (d *Document) addFeatureNeeds(f *Feature) {
	if f.RedoComments != nil {
		d.Needs = append(d.Needs, Need{
			Kind:     "sent back",
			Subject:  f.title(),
			Text:     strings.Join(f.RedoComments, "\n"),
			Next:     "have that done before you merge, since the branch still has the earlier work",
			Commands: f.Commands,
			About:    f,
		})
	}
	for _, it := range f.Iterations {
		if it.IsDropped {
			continue
		}
		for _, remark := range it.remarks {
			remark.about = f
			d.addRemarks(remark)
		}
	}
	if last := f.lastCommit(); last != nil {
		for _, check := range last.manualChecks {
			d.Needs = append(d.Needs, Need{Kind: "check by hand", Subject: f.ID, Text: check, About: f})
		}
	}
}

// endingNeeds returns what a person must do about the way in which the run ended, if anything.
func (d *Document) endingNeeds() []Need {
	switch end := d.Ending; {
	case d.State == crashed:
		return []Need{{Kind: "the run", Text: status.ErrCrashed.Error(), Next: status.ErrCrashed.Fix}}
	case end != nil && end.ExitCode != 0:
		return []Need{{Kind: "the run", Text: end.Message, Next: end.Fix}}
	default:
		return []Need{}
	}
}

func (d *Document) inboxNeed(item verify.Item) Need {
	need := Need{
		Kind:    strings.ReplaceAll(string(item.Concern), "_", " "),
		Subject: strings.Trim(item.Spec+": "+item.Topic(), ": "),
		Text:    item.Message,
		About:   d.featureOf(item),
	}
	if item.Work() != nil && need.About != nil {
		need.Subject = need.About.title()
		need.Commands = need.About.Commands
	}
	resolve := "`ralph-box inbox resolve " + item.ID + "`"
	switch {
	case item.Feature != nil:
		need.Commands = need.About.Commands
		need.Next = "answer it; if it needs no answer, " + resolve + " unblocks it"
	case item.ToDrop != nil:
		need.Next = item.HowToEndDrop()
	case item.Unproven != nil:
		need.Next = "see for yourself that it works, then " + resolve + " closes this"
	case item.LeftOpen != nil:
		need.Next = "have the feature redone; if it can stay as it is, " + resolve + " closes this"
	default:
		need.Next = "`ralph-box inbox show " + item.ID + "` has the evidence"
	}
	return need
}

// featureOf returns the feature of an item in the inbox, or nil if the report does not show it.
func (d *Document) featureOf(item verify.Item) *Feature {
	if f := cmp.Or(item.Feature, item.ToDrop); f != nil {
		return d.Features[f.Position-1]
	}
	for _, f := range d.Features {
		if work, last := item.Work(), f.lastCommit(); work != nil && last != nil && last.Commit == work.Commit {
			return f
		}
	}
	return nil
}

// NextInOneLine is Next for a format that has no room for its line breaks.
func (n Need) NextInOneLine() string { return strings.ReplaceAll(n.Next, "\n", "; ") }

// MinorRemarks returns the remarks that are not in the report's first section.
func (d *Document) MinorRemarks() []Remark {
	return slices.DeleteFunc(slices.Clone(d.Review), func(r Remark) bool { return urgencyOf(r.Kind) < isMinor })
}

// Cards returns the features about which there is something to read or to answer, the most urgent first.
func (d *Document) Cards() []*Feature {
	cards := slices.DeleteFunc(slices.Clone(d.Features), func(f *Feature) bool { return !f.HasCard() })
	ranks := map[*Feature]urgency{}
	for _, f := range cards {
		switch {
		case f.Unconfirmed() > 0:
			ranks[f] = isEscalated
		case len(f.Iterations) > 0 && !f.IsDropped:
			ranks[f] = isPlainWork
		default:
			ranks[f] = isNotBuilt
		}
	}
	for _, need := range d.ReadFirst {
		ranks[need.About] = min(ranks[need.About], urgencyOf(need.Kind))
	}
	slices.SortStableFunc(cards, func(a, b *Feature) int { return cmp.Compare(ranks[a], ranks[b]) })
	return cards
}
