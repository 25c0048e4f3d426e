package code

// breakCondition negates the condition after a keyword, and makes it never hold.
func (b *breaker) breakCondition(keyword int) {
	condition, branch := b.conditionAfter(keyword)
	if condition.empty() || b.is(condition.first, "let", "__name__", "TYPE_CHECKING") || b.is(keyword-1, ".", "#") {
		return
	}
	text := b.text(condition)
	negated, never := "!("+text+")", "false && ("+text+")"
	switch b.lang {
	case langPython:
		negated, never = "not ("+text+")", "False and ("+text+")"
	case langShell:
		negated, never = "! { "+text+"; }", "false"
	case langC:
		never = "0 && (" + text + ")"
	case langJS:
		never = "(" + text + ") && !Date"
	}
	throws := b.throws(branch)
	f, inFunction := b.owner(keyword)
	declares := !inFunction && b.find(branch, "import", "from", "def", "class") >= 0
	elseThrows := !throws && b.throws(span{branch.last + 1, f.body.last}) && b.is(f.lastLine(b.source), throwing...)
	e := edit{kind: wrongCondition, target: condition}
	if !b.is(keyword, "while") {
		e.text, e.how = negated, "negate "+b.brief(condition)
		e.mayCrash = declares || throws || elseThrows || b.protects(condition, branch)
		b.offer(e)
	}
	e.text, e.how = never, "use false in place of "+b.brief(condition)
	e.mayCrash = declares || elseThrows || b.is(keyword, "unless") && throws
	b.offer(e)
}

// lastLine returns the first token of a function's last line that has more than brackets.
func (f function) lastLine(s *source) int {
	i := f.body.last
	for i > f.body.first && s.is(i, "}", ";") {
		i--
	}
	return s.lineOf(max(0, min(i, s.at(i).partner))).first
}

// conditionAfter returns the condition of an `if` or a loop, and the code that runs when it holds.
func (s *source) conditionAfter(keyword int) (condition, branch span) {
	switch s.lang {
	case langPython:
		condition = s.until(keyword+1, ":", "else", "for", "if")
		if !s.startsLine(keyword) || s.at(keyword).parent >= 0 {
			return condition, span{s.lineOf(keyword).first, keyword - 1}
		}
		return condition, s.indented(keyword, condition.last+1)
	case langRuby, langShell:
		condition = s.until(keyword+1, "then", "do")
		if !s.startsLine(keyword) {
			return condition, span{s.lineOf(keyword).first, keyword - 1}
		}
		return condition, s.indented(keyword, condition.last+1)
	case langGo, langRust:
		opener := keyword + 1
		for condition.first = opener; opener < len(s.tokens) && (!s.is(opener, "{") || !s.isBlock(opener)); {
			if s.is(opener, "=>") {
				break
			}
			if s.is(opener, ";") {
				condition.first = opener + 1
			}
			opener = s.skip(opener)
		}
		return span{condition.first, opener - 1}, s.inside(opener)
	}
	if !s.is(keyword+1, "(") {
		return span{0, -1}, span{0, -1}
	}
	return s.inside(keyword + 1), s.until(s.skip(keyword+1), "else")
}

func (s *source) throws(r span) bool {
	for i := r.first; i <= r.last; i++ {
		if s.is(i, throwing...) {
			return true
		}
	}
	return false
}

// protects reports whether a branch looks into something that its condition may have checked is there.
func (s *source) protects(condition, branch span) bool {
	checked := s.words(condition)
	for i := branch.first; i <= branch.last; i++ {
		if checked[s.at(i).text] && s.is(i+1, ".", "[", "(", "->") {
			return true
		}
	}
	return false
}
