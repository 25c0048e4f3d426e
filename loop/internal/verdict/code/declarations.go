package code

import (
	"maps"
	"path"
	"strconv"
	"strings"
)

// WithDeclarationsOf returns base with those top-level declarations of other that it lacks, and the imports that they
// need. The result behaves as base does, but code that was written against other loads and compiles with it. There
// is no promise that it builds.
func WithDeclarationsOf(name, base, other string) string {
	if strings.TrimSpace(base) == "" {
		return other
	}
	into, from := readCode(name, base), readCode(name, other)
	known := set{}
	for _, b := range into.blocks() {
		for _, d := range into.declarations(b) {
			known[d.key] = true
		}
	}
	var missing, imports []declaration
	needed := set{}
	for _, b := range from.blocks() {
		for _, d := range from.declarations(b) {
			switch {
			case known[d.key]:
			case d.imported != "":
				imports = append(imports, d)
			default:
				missing = append(missing, d)
				maps.Copy(needed, from.importable(d.uses))
			}
		}
	}
	var top, bottom string
	for _, d := range imports {
		switch {
		case !needed[d.imported] && path.Base(name) != "__init__.py" && !strings.HasPrefix(d.text, "pub "):
		case into.lang == langPython || into.lang == langJS || into.lang == langRust:
			bottom += d.text + "\n"
		default:
			top += d.text + "\n"
		}
	}
	for _, d := range missing {
		bottom += d.text + "\n"
	}
	if top+bottom == "" {
		return base
	}
	start, end := into.roomForDeclarations()
	return base[:start] + top + base[start:end] + "\n" + bottom + base[end:]
}

// importable returns the names in r that an import may have bound. For Go, which refuses a needless import, those
// are only the names before a dot.
func (s *source) importable(r span) set {
	if s.lang != langGo {
		return s.words(r)
	}
	names := set{}
	for i := r.first; i <= r.last; i++ {
		if s.is(i+1, ".") && !s.is(i-1, ".") {
			names[s.at(i).text] = true
		}
	}
	return names
}

// roomForDeclarations returns the offsets at which imports, and other declarations, can be put in.
func (s *source) roomForDeclarations() (imports, others int) {
	others = len(s.content)
	for _, b := range s.blocks() {
		switch {
		case imports == 0 && s.isImport(b.statement) && s.is(b.statement.first, "package"):
			imports = lengthThrough(s.content, s.at(b.statement.last).end, "\n")
		case imports == 0 && s.lang != langGo:
			imports = s.at(b.first).start
		case s.is(b.first, "if") && s.is(b.first+1, "__name__"):
			others = s.at(b.first).start
		}
	}
	return imports, others
}

// A block is a top-level statement with its decorators and all that is indented below it.
type block struct {
	span
	statement span // the first one after the decorators
}

func (s *source) blocks() []block {
	var blocks []block
	for i := 0; i < len(s.tokens); {
		head := i
		for s.is(head, "@") || s.is(head, "#") && s.is(head+1, "[") {
			head = max(head, s.until(head).last) + 1
		}
		if head >= len(s.tokens) {
			break
		}
		statement := s.until(head)
		last := max(head, statement.last)
		if s.lang == langPython || s.lang == langRuby {
			last = s.indented(head, last+1).last
		}
		if s.is(last+1, ";", "end") {
			last++
		}
		blocks = append(blocks, block{span{i, last}, statement})
		i = last + 1
	}
	return blocks
}

// A declaration is source text that declares one thing, and can stand by itself at the top level.
type declaration struct {
	key, text string
	uses      span   // the tokens whose imports it needs
	imported  string // the name that it binds, if it is an import
}

func (s *source) declarations(b block) []declaration {
	first, text := b.statement.first, s.text(b.statement)
	switch {
	case s.is(first, "package") || b.statement.empty():
		return nil
	case s.isImport(b.statement):
		return s.imports(b)
	case s.lang == langGo && s.is(first+1, "(") && !s.is(first, "func"):
		return s.goGroup(first)
	case s.lang == langJS && exportList().MatchString(text) && s.find(b.statement, "{") >= 0:
		return s.exportedMembers(b.statement)
	}
	key := s.keyOf(b.statement)
	if key == "" {
		return nil
	}
	whole := declaration{key: key, text: s.text(b.span), uses: b.span}
	if s.lang != langJS || !s.is(first, "export") || s.is(first+1, "default") {
		return []declaration{whole}
	}
	// The export stands apart, since the other side may have the declaration and not export it.
	whole.text = s.text(span{b.first, first - 1}) + s.text(span{first + 1, b.last})
	export := "export { " + key + " };"
	if s.is(first+1, "type", "interface") {
		export = "export type { " + key + " };"
	}
	return []declaration{whole, {key: "export " + key, text: export}}
}

// keyOf returns the name that a top-level statement declares, or "" if it only does something.
func (s *source) keyOf(statement span) string {
	first := statement.first
	head := s.until(first, "(", "{", "=", ":", "<", "[", "extends", "implements")
	head.last = min(head.last, statement.last)
	switch {
	case s.isControl(first), s.is(first, "except", "finally"):
		return ""
	case s.is(first, "export") && s.is(first+1, "default"):
		return "export default"
	case s.is(first, "impl"):
		return s.text(s.until(first, "{"))
	case s.lang == langGo && s.is(first, "func") && s.is(first+1, "("):
		receiver := s.until(first+2, "[").last
		return s.at(receiver).text + "." + s.at(s.skip(first+1)).text
	case s.is(first, "exports", "module") && s.is(head.last+1, "=") && s.is(head.last-1, "."):
		return "exports." + s.at(head.last).text
	case s.find(head, ".") >= 0 && !s.is(head.last-2, "prototype") && !s.is(first, "def"),
		s.lang == langGo && s.is(first+1, "init"):
		return ""
	}
	declares := s.is(head.last+1, "=", ":") || s.is(statement.last, "}") && !s.lang.isDynamic()
	for i := first; i <= head.last; i++ {
		text := s.at(i).text
		declares = declares || functionWords[text] || typeWords[text] || variableWords[text] || text == "module"
	}
	if name := s.declaredBy(head); declares && name >= 0 {
		return s.at(name).text
	}
	return ""
}

// goGroup takes a group such as `const ( ... )` apart.
func (s *source) goGroup(keyword int) []declaration {
	var found []declaration
	for n, member := range s.statements(s.inside(keyword + 1)) {
		text := s.at(keyword).text + " " + s.text(member)
		if s.is(keyword, "const") && member.first == member.last {
			text += " = " + strconv.Itoa(100+n) // This is clear of the values that iota gives the others.
		}
		text = strings.ReplaceAll(text, "= iota", "= "+strconv.Itoa(100+n))
		found = append(found, declaration{key: s.at(member.first).text, text: text, uses: member})
	}
	return found
}

// exportedMembers takes `module.exports = { ... }` or `export { ... }` apart.
func (s *source) exportedMembers(statement span) []declaration {
	var found []declaration
	open := s.find(statement, "{")
	for _, member := range s.members(s.inside(open)) {
		d := declaration{key: "export " + s.at(member.last).text, uses: member}
		d.text = s.text(span{statement.first, open}) + s.text(member) + s.text(span{s.at(open).partner, statement.last})
		if s.is(statement.first, "module") {
			d.key = "exports." + s.at(s.declaredBy(s.until(member.first, "(", ","))).text
			d.text = ";Object.assign(module.exports, { " + s.text(member) + " })"
		}
		d.text += ";"
		found = append(found, d)
	}
	return found
}

var goPackageName = pattern(`(?:^|/)(?:go-)?(\w+)(?:-go|\.v\d+|/v\d+)?$`)

// imports takes an import apart, so that each declaration binds one name.
func (s *source) imports(b block) []declaration {
	var found []declaration
	add := func(name, text string) {
		found = append(found, declaration{key: name, text: text, imported: name})
	}
	r := b.statement
	open := s.find(r, "{")
	switch {
	case s.lang == langGo:
		list := span{r.first + 1, r.last}
		if s.is(list.first, "(") {
			list = s.inside(list.first)
		}
		for _, spec := range s.statements(list) {
			match := goPackageName().FindStringSubmatch(strings.Trim(s.at(spec.first).text, `"`))
			if match != nil {
				add(match[1], "import "+s.text(spec))
			}
		}
	case s.lang == langPython:
		list := span{s.find(r, "import") + 1, r.last}
		head := s.text(span{r.first, list.first - 1})
		if s.is(list.first, "(") {
			list = s.inside(list.first)
		}
		for _, member := range s.members(list) {
			add(s.at(member.last).text, head+" "+s.text(member))
		}
	case open >= 0:
		head, tail := s.text(span{r.first, open}), s.text(span{s.at(open).partner, b.last})
		if s.is(open-1, ",") { // A default import comes before the list.
			head = "import {"
			add(s.at(open-2).text, head+"default as "+s.at(open-2).text+tail)
		}
		for _, member := range s.members(s.inside(open)) {
			add(s.at(member.last).text, head+s.text(member)+tail)
		}
	default:
		bound := s.until(r.first, "from", "=")
		if s.is(r.first, "mod") || s.is(r.first+1, "mod") {
			return []declaration{{key: "mod " + s.at(bound.last).text, text: s.text(b.span)}}
		}
		add(s.at(bound.last).text, s.text(b.span))
	}
	return found
}
