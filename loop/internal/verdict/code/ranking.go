package code

import (
	"slices"
	"strings"
)

var (
	logging = pattern(`(?i)^(self\.|this\.|\w\.)?_?(log|logger|logging|slog|logrus|tracing|warnings|debug|` +
		`console\.(debug|warn|info))\b|^(debug|info|warn|trace)!`)
	errorHandling = pattern(`\b(err|raise|throw|panic|Err|Errorf|except|catch)\b`)
)

// rate sets each edit's promise, from what the tests say of its function and its line.
func rate(edits []edit, breakers []*breaker, tests string) {
	tested := set{}
	for _, found := range wordPattern().FindAllString(tests, -1) {
		tested[found] = true
	}
	distance := callDistances(breakers, tested)
	oldLines := set{}
	for _, b := range breakers {
		for _, r := range b.change.removed {
			oldLines[strings.TrimSpace(r.key())] = true
		}
	}
	for n := range edits {
		e := &edits[n]
		b := e.breaker
		at, _ := slices.BinarySearchFunc(b.change.added, e.line, func(r row, line int) int { return r.number - line })
		r := b.change.added[at]
		e.promise -= int(e.kind)
		if steps, reached := distance[b.ownerName(e.target.first)]; reached {
			e.promise += max(3, 8-2*steps)
		} else if b.owners[e.target.first] < 0 {
			e.promise += 2
		}
		shared := 0
		for found := range b.words(r.span) {
			if tested[found] && len(found) > 2 {
				shared++
			}
		}
		e.promise += min(shared, 4)
		switch text := b.text(r.span); {
		case logging().MatchString(text):
			e.promise -= 10
		case errorHandling().MatchString(text):
			e.promise -= 4
		}
		if oldLines[strings.TrimSpace(r.key())] { // The line has only moved.
			e.promise -= 5
		}
		if e.mayCrash {
			e.promise -= 6
		}
	}
}

// callDistances returns, for each function that the tests lead to, the number of calls between them and it.
func callDistances(breakers []*breaker, tested set) map[string]int {
	distance := map[string]int{}
	for steps, reached := 0, tested; steps < 4; steps++ {
		next := set{}
		for _, b := range breakers {
			for _, f := range b.functions {
				if _, seen := distance[f.name]; seen || !reached[f.name] {
					continue
				}
				distance[f.name] = steps
				for i := f.body.first; i <= f.body.last; i++ {
					next[b.at(i).text] = true
				}
			}
		}
		reached = next
	}
	return distance
}

// choose picks the most promising edits. Each pick makes those that resemble it less promising, since they are
// only tried if no test noticed it.
func choose(edits []edit, limit int) []edit {
	var chosen []edit
	for len(chosen) < limit && len(edits) > 0 {
		best := slices.MaxFunc(edits, func(a, b edit) int { return a.promise - b.promise })
		chosen = append(chosen, best)
		edits = slices.DeleteFunc(edits, func(e edit) bool {
			return e.breaker == best.breaker && e.target == best.target && e.text == best.text
		})
		for n := range edits {
			edits[n].promise -= likeness(edits[n], best)
		}
	}
	return chosen
}

func likeness(a, b edit) int {
	points := 0
	if a.kind == b.kind {
		points++
	}
	if a.breaker != b.breaker {
		return points
	}
	points++
	if a.breaker.owners[a.target.first] == b.breaker.owners[b.target.first] {
		points += 2
	}
	if a.line == b.line {
		points += 3
	}
	return points
}
