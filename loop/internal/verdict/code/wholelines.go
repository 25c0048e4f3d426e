package code

import "slices"

// breakLine puts back the line that an added one replaced, or takes it out of the list or the expression it is in.
func (b *breaker) breakLine(r row) {
	if b.at(r.first).line != r.number || b.at(r.last).endLine != r.number || closers[b.at(r.first).text] {
		return
	}
	before := b.change.before
	inSignature := b.inSignature(r.first) || b.inSignature(r.last)
	if old, ok := b.predecessor(r); ok {
		lostDefault := inSignature && len(before.words(old.span)) != len(b.words(r.span))
		if !lostDefault {
			b.offer(edit{
				kind: oldLine, target: r.span, text: before.text(old.span), how: "put back " + before.brief(old.span),
				mayCrash: len(b.change.replaced[r.number]) > 1 || inSignature,
			})
		}
		return
	}
	member := r.span
	for i := r.first; i <= member.last; i++ {
		member.last = max(member.last, b.at(i).partner)
		if b.at(i).partner < r.first {
			return
		}
	}
	member.last = b.lineOf(member.last).last
	isEntry := b.is(member.last, ",") ||
		!b.isBlock(b.at(r.first).parent) && b.is(r.first-1, ",", "(", "[", "{") && !b.isControl(r.first-2)
	isLink := continuing[b.at(r.first).text] && !b.is(member.last, ";", "{") ||
		b.is(member.last, "&&", "||", "+", ".")
	e := edit{kind: wrongValue, target: member, how: "drop " + b.brief(member), mayCrash: true}
	switch {
	case inSignature:
	case isEntry, isLink, b.is(r.first, "and", "or"), b.is(r.first, "case") && b.is(r.last, ":"):
		b.offer(e)
	case b.is(r.first, "break", "continue", "return", "defer", "go") && b.startsStatement(r.first):
		if b.lang == langPython {
			e.text = "pass"
		}
		b.offer(e)
	}
}

// predecessor returns the removed line that r is a new version of, if that could still stand in its place.
func (b *breaker) predecessor(r row) (row, bool) {
	best, most := row{}, 0
	gone := b.change.replaced[r.number]
	for _, old := range gone[:min(len(gone), 20)] {
		if !b.fits(old, r) || !b.stillHasNames(old) {
			continue
		}
		shared := 1
		for _, piece := range old.pieces {
			if slices.Contains(r.pieces, piece) {
				shared++
			}
		}
		if shared > most {
			best, most = old, shared
		}
	}
	return best, most > 0
}

// fits reports whether a removed line has the shape of r, and declares what r does.
func (b *breaker) fits(old, r row) bool {
	before := b.change.before
	sameAt := func(offset int) bool { return before.at(old.first+offset).text == b.at(r.first+offset).text }
	oldEnd, newEnd := before.at(old.last).text, b.at(r.last).text
	switch {
	case before.at(old.first).line != before.at(old.last).endLine, depth(old.pieces) != depth(r.pieces),
		before.startsStatement(old.first) != b.startsStatement(r.first), b.is(r.first, "class"):
		return false
	case oldEnd != newEnd && (joinsLines(oldEnd) || joinsLines(newEnd)):
		return false
	case variableWords[b.at(r.first).text]:
		return sameAt(0) && sameAt(1)
	}
	return sameAt(0) || len(b.change.replaced[r.number]) == 1 && b.assignment(r.span) < 0 && !b.isControl(r.first)
}

// joinsLines reports whether the last token of a line settles how the next line is read.
func joinsLines(last string) bool { return unfinished[last] || last == ":" || last == ";" }

// stillHasNames reports whether the variables and functions that a removed line used are still in the file.
func (b *breaker) stillHasNames(old row) bool {
	before := b.change.before
	for i := old.first; i <= old.last; i++ {
		if before.isName(i) && !before.is(i-1, ".") && !b.names[before.at(i).text] {
			return false
		}
	}
	return true
}

// depth is the number of brackets that pieces open, less those that they close.
func depth(pieces []string) int {
	open := 0
	for _, piece := range pieces {
		if closerOf[piece] != "" {
			open++
		} else if closers[piece] {
			open--
		}
	}
	return open
}
