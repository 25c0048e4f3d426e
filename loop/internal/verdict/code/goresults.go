package code

import (
	"slices"
	"strings"
)

// breakGoResult changes the first result if it can, or else returns zero values. The old expressions stay in the
// text, since Go refuses a variable or an import that is not used.
func (b *breaker) breakGoResult(f function, e edit) {
	kinds, values := b.goResults(f), b.members(e.target)
	if len(kinds) == 0 {
		return
	}
	failed := kinds[len(kinds)-1] == "error" && !b.is(e.target.last, "nil")
	if other := b.otherScalar(kinds[0], b.text(values[0])); other != "" && len(values) == len(kinds) && !failed {
		e.target, e.text = values[0], other
		b.offer(e)
		return
	}
	zeros, mayCrash := b.goZeros(f)
	e.how = "return zero values in place of " + b.brief(e.target)
	if strings.Trim(strings.ReplaceAll(b.text(e.target), "nil", ""), ", ") == "" {
		return
	}
	e.target.first--
	e.text, e.mayCrash = "if true { return "+strings.Join(zeros, ", ")+" }; "+b.text(e.target), mayCrash
	b.offer(e)
}

// goResults returns the types of a Go function's results.
func (s *source) goResults(f function) []string {
	if !s.is(f.result.first, "(") {
		return slices.DeleteFunc([]string{s.text(f.result)}, func(kind string) bool { return kind == "" })
	}
	results := s.members(s.inside(f.result.first))
	kinds := make([]string, len(results))
	shared := "" // In `(a, b int)`, a has the type that follows it.
	for n, r := range slices.Backward(results) {
		named := r.last > r.first && s.at(r.first).kind == word && !s.is(r.first, "chan", "func") &&
			s.at(r.first).end < s.at(r.first+1).start
		if named {
			shared = s.text(span{r.first + 1, r.last})
		}
		if kinds[n] = shared; shared == "" {
			kinds[n] = s.text(r)
		}
	}
	return kinds
}

// goZeros returns empty values for a Go function's results, and whether using one of them may panic or block.
func (s *source) goZeros(f function) (zeros []string, mayCrash bool) {
	setsUp := goSetUp().MatchString(s.text(f.body))
	for _, kind := range s.goResults(f) {
		isNamed := strings.HasPrefix(kind, "*") || kind != strings.ToLower(kind) && !strings.Contains(kind, "[")
		mayCrash = mayCrash || isNamed && setsUp
		switch {
		case strings.HasPrefix(kind, "*"):
			zeros = append(zeros, "new("+kind[1:]+")")
		case strings.HasPrefix(kind, "map["):
			zeros = append(zeros, kind+"{}")
		default:
			zeros = append(zeros, "*new("+kind+")")
			mayCrash = mayCrash || goBehaviour().MatchString(kind)
		}
	}
	return zeros, mayCrash
}

var (
	// goSetUp matches the making of a map or a pointer that an empty struct would lack.
	goSetUp     = pattern(`(?:\w: +|\.\w+ = |\w\{)(make\(|map\[|&|(\w+\.)?[nN]ew)`)
	goBehaviour = pattern(`^func\b|\bchan\b|^(io|iter|context)\.|^http\.Handler|Func$`)
)
