package code

import "strings"

// SplitTests parts a source file that holds tests too, as Rust's do, into its code and its modules of tests. The two
// build when they are joined in that order. For any other file, tests is empty.
func SplitTests(name, content string) (code, tests string) {
	s := read(name, content)
	from := 0
	for _, item := range s.inlineTests() {
		if s.at(item.first).parent >= 0 || s.find(item, "mod") < 0 {
			continue
		}
		code += content[from:s.at(item.first).start]
		tests += s.text(item) + "\n"
		from = s.at(item.last).end
	}
	if tests == "" {
		return content, ""
	}
	return strings.TrimRight(code+content[from:], " \t\r\n") + "\n", tests
}

var testAttribute = pattern(`^(cfg\((all\()?test\b|(\w+::)?test\b)`)

// inlineTests returns the items that Rust compiles only for tests, each with its attributes.
func (s *source) inlineTests() []span {
	var items []span
	for i := 0; s.lang == langRust && i < len(s.tokens); i++ {
		first, forTests := i, false
		for s.is(i, "#") && s.is(i+1, "[") {
			forTests = forTests || testAttribute().MatchString(s.text(s.inside(i+1)))
			i = s.skip(i + 1)
		}
		if !forTests {
			continue
		}
		if end := s.find(span{i, len(s.tokens) - 1}, "{", ";", ",", "}"); end >= 0 {
			i = s.skip(end) - 1
			items = append(items, span{first, i})
		}
	}
	return items
}

// readCode reads a file as if its inline tests were not there. Every offset and line stays as it is.
func readCode(name, content string) *source {
	s := read(name, content)
	items := s.inlineTests()
	if len(items) == 0 {
		return s
	}
	blanked := []byte(content)
	for _, item := range items {
		blank(blanked[s.at(item.first).start:s.at(item.last).end])
	}
	s = read(name, string(blanked))
	s.content = content
	return s
}
