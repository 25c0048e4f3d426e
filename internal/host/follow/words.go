package follow

import (
	"fmt"

	"github.com/ralph-box/ralph-box/internal/base/git"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/repo"
	"github.com/ralph-box/ralph-box/internal/host/ship/forge"
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// This file has the words of ralph-box's comments. All in them that an agent or a forge has written goes through
// forge.Quote, so that it can mention nobody, close nothing and forge no mark.

// signature shows who has written a comment, since the token may be a person's.
const signature = "<sub>Written by ralph-box</sub>"

// commentBody signs a comment, and ends it with its mark.
func commentBody(m mark, words string) string {
	return words + "\n\n" + signature + "\n\n" + m.String()
}

const awaitsReplyWords = "The work goes on once someone with write access has replied here."

func blockedWords(failure Failure) string {
	return paragraphs("This is blocked: "+forge.Quote(failure.Reason), awaitsReplyWords)
}

func editedWords(label string) string {
	return "Someone without write access has edited this issue since it was labelled. " +
		"To have it built as it reads now, remove the label " + forge.Quote(label) + " and set it again."
}

func doneWords(c repo.CommitSummary, account event.Account) string {
	words := []string{"Done in " + c.Commit + ": " + forge.Quote(c.Subject)}
	if account.ClosingWords != "" {
		words = append(words, "The agent says: "+forge.Quote(account.ClosingWords))
	}
	for _, point := range account.LeftOpen {
		words = append(words, "Left open: "+forge.Quote(point))
	}
	words = append(words, "Its grade is "+forge.Quote(c.Proof.Describe())+".")
	return paragraphs(words...)
}

// failedWords is for a try that has made no commit. what names the work, and try counts from 1.
func failedWords(what string, failure Failure, try int, isLast bool) string {
	words := fmt.Sprintf("Nothing is pushed for %s: %s\n\n", what, forge.Quote(failure.Reason))
	switch {
	case isLast:
		return words + "That was the last try, so this is left to a person."
	case failure.NeedsPerson:
		return words + awaitsReplyWords
	default:
		return words + fmt.Sprintf("That was try %d of %d, and the next run tries again.", try, triesPerSubject)
	}
}

func outOfTriesWords(what string) string {
	return fmt.Sprintf("There is no try left for %s, so it is left to a person. "+
		"One thread, check or conflict gets %d, and a request gets %d.", what, triesPerSubject, triesPerRequest)
}

func redOnBaseWords(check forge.Check, base, baseTip string) string {
	return fmt.Sprintf("The check %s fails on %s too, at %s, so it is left alone.",
		forge.Quote(check.Name), forge.Quote(base), git.Short(baseTip))
}

func unresolvableWords(base string, files []string) string {
	return fmt.Sprintf("This conflicts with %s in %s, which no agent may change. A person has to merge them.",
		forge.Quote(base), forge.Quote(text.List(files)))
}
