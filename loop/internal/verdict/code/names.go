package code

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Gone is what a change removes. The lists are sorted.
type Gone struct {
	// Declared has the functions, types, fields, top-level variables, exports and parameters that no code names any
	// more, and the stems of the files that are gone.
	Declared []string
	// Words has every name, and every word of a string, that no code holds any more.
	Words []string
	// Namesakes has the functions that were removed while something else of the same name remains.
	Namesakes []string
}

var commonStems = setOf("index main __init__ mod lib")

// GoneNames returns what a change removes from these files taken together, so a name that only moved is not gone.
func GoneNames(files []File) Gone {
	declared, words, keptNames, keptWords := set{}, set{}, set{}, set{}
	lostDefinitions := map[string]int{}
	for _, file := range files {
		before, after := readCode(file.Name, file.Before), readCode(file.Name, file.After)
		maps.Copy(declared, before.declaredNames())
		maps.Copy(words, before.words(before.all()))
		maps.Copy(keptWords, after.words(after.all()))
		maps.Copy(keptNames, after.names())
		for _, f := range before.functions() {
			lostDefinitions[f.name]++
		}
		for _, f := range after.functions() {
			lostDefinitions[f.name]--
		}
	}
	for _, file := range files {
		stem := stemOf(file.Name)
		moved := slices.ContainsFunc(files, func(f File) bool { return f.Before == "" && stemOf(f.Name) == stem })
		if file.After == "" && !moved && !commonStems[stem] {
			declared[stem] = true
		}
	}
	gone := Gone{Declared: declared.without(keptNames), Words: words.without(keptWords)}
	for _, name := range slices.Sorted(maps.Keys(lostDefinitions)) {
		if lostDefinitions[name] > 0 && keptNames[name] {
			gone.Namesakes = append(gone.Namesakes, name)
		}
	}
	return gone
}

// names returns every word of the code, and not those in strings.
func (s *source) names() set {
	names := set{}
	for _, t := range s.tokens {
		if t.kind == word {
			names[t.text], names[strings.TrimPrefix(t.text, "$")] = true, true
		}
	}
	return names
}

func stemOf(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func (s set) without(other set) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(member string) bool { return other[member] })
}

func (s *source) declaredNames() set {
	names := set{}
	addVariable := func(i int) {
		if name := strings.TrimPrefix(s.at(i).text, "$"); s.isName(i) && len(name) >= 3 {
			names[name] = true
		}
	}
	local := make([]bool, len(s.tokens))
	for _, f := range s.functions() {
		isLocal := f.head >= 0 && local[f.head]
		for i := f.body.first; i <= f.body.last; i++ {
			local[i] = true
		}
		if f.name == "" || isLocal {
			continue
		}
		names[f.name] = true
		for _, parameter := range s.members(f.parameters) {
			addVariable(s.declaredBy(parameter))
			if s.is(parameter.first, "{") {
				for _, option := range s.members(s.inside(parameter.first)) {
					addVariable(option.first)
				}
			}
		}
	}
	for i, t := range s.tokens {
		switch {
		case s.is(i-1, ".") && s.is(i-2, "self", "this", "exports") && s.is(i+1, "=", ":"):
			addVariable(i)
		case local[i]:
		case typeWords[s.at(i-1).text] && s.isName(i):
			names[t.text] = true
		case s.startsStatement(i) || s.holdsFields(t.parent) && (s.startsLine(i) || s.is(i-1, "{", ",", ";")):
			member := s.until(i, ",")
			isField := s.holdsFields(t.parent)
			if !s.isImport(s.until(i)) && (isField || s.assignment(member) >= 0 || s.is(i+1, ":") || s.is(i, "var")) {
				addVariable(s.declaredBy(member))
			}
		}
	}
	return names
}

// holdsFields reports whether the bracket at i holds the members of a type, a group of constants or the exports.
func (s *source) holdsFields(i int) bool {
	if s.is(i, "(") {
		return s.lang == langGo && s.is(i-1, "const", "var", "type")
	}
	head := s.lineOf(max(0, i-1))
	return s.is(i, "{") &&
		(s.find(head, "class", "struct", "enum", "interface", "type", "exports") >= 0 || s.is(i-1, "export"))
}

// declaredBy returns the name that a parameter, a field or a variable's declaration declares, or -1.
func (s *source) declaredBy(r span) int {
	name := -1
	for i := r.first; i <= r.last && !s.is(i, "=", ":", ":=", "{"); i = s.skip(i) {
		if !s.isName(i) {
			continue
		}
		name = i
		if s.lang == langGo { // Go puts the type after the name, where C and Java put it before.
			break
		}
	}
	return name
}
