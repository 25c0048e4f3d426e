package pins

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// A fact is one value in a file of settings, or one flag. A list gives a fact for each member.
type fact struct {
	key   string // with the keys that enclose it, joined by dots
	value string
}

func (f fact) String() string { return f.key + "=" + f.value }

// name returns the last part of the key, by which a setting is known in any layout.
func (f fact) name() string {
	key := strings.TrimSuffix(f.key, ".level")
	return key[strings.LastIndex(key, ".")+1:]
}

var (
	// lexeme matches a comment, a table's header, a sign, or a string or word. Its groups are the table's name, the
	// string or word, and the sign that makes that a key.
	lexeme = lazy.Regexp(`(?m)(?:#|//).*|/\*\*?\s(?s:.*?)\*/|^\[\[?([\w"'][^\]\n]*)\]\]?[ \t\r]*(?:#.*)?$|` +
		`[\[\]{}(),]|((?s:""".*?"""|'''.*?''')|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|[^\s\[\]{}(),:=;"']+)([ \t]*[:=])?`)
	imports = lazy.Regexp(`(?m)^(import .*|const .*= require\(.*|export default|module\.exports *=)`)
)

// factsOf reads JSON, YAML, TOML, INI and the literals of JavaScript alike, from their brackets and indentation.
func factsOf(source string) []fact {
	type openKey struct {
		name          string
		depth, column int
	}
	var facts []fact
	var open []openKey
	depth := 0
	// ESLint's globalIgnores and the "use" of go.work are keys too.
	source = strings.NewReplacer("globalIgnores(", "ignores:(", "\nuse ", "\nuse:").Replace(source)
	source = imports.ReplaceAllString(source, "")
	for _, at := range lexeme().FindAllStringSubmatchIndex(source, -1) {
		first := source[at[0]]
		isTable, isText, isKey := at[2] >= 0, at[4] >= 0, at[6] >= 0
		switch {
		case isTable:
			depth = 0
			table := strings.NewReplacer(`"`, "", "'", "", " ", "").Replace(source[at[2]:at[3]])
			open = []openKey{{name: table, depth: -1}}
		case strings.IndexByte("[{(", first) >= 0:
			depth++
		case strings.IndexByte("]})", first) >= 0:
			depth = max(depth-1, 0)
			open = slices.DeleteFunc(open, func(k openKey) bool { return k.depth > depth })
		case first == ',':
			open = slices.DeleteFunc(open, func(k openKey) bool { return depth > 0 && k.depth == depth })
		case isKey:
			column := at[0] - strings.LastIndexByte(source[:at[0]], '\n')
			open = slices.DeleteFunc(open, func(k openKey) bool { return k.depth == depth && k.column >= column })
			open = append(open, openKey{strings.Trim(source[at[4]:at[5]], `"'`), depth, column})
		case isText && source[at[4]:at[5]] != "-":
			var keys []string
			for _, k := range open {
				keys = append(keys, k.name)
			}
			facts = append(facts, fact{strings.Join(keys, "."), strings.Trim(source[at[4]:at[5]], `"'`)})
		}
	}
	return facts
}

// factsIn returns the facts of a file's section, whose keys are joined by "/". No section means the whole file.
func factsIn(tree gate.Tree, name, section string) []fact {
	if strings.HasSuffix(path.Base(name), "ignore") {
		var facts []fact
		for pattern := range strings.FieldsSeq(tidy(tree.Read(name))) {
			facts = append(facts, fact{"ignores", pattern})
		}
		return facts
	}
	facts := inSection(factsOf(tree.Read(name)), section)
	for _, f := range facts {
		if strings.Contains(f.key, "addopts") {
			facts = append(facts, flagFacts(strings.Fields(strings.TrimPrefix(f.name(), "addopts")+" "+f.value))...)
		}
	}
	return facts
}

func inSection(facts []fact, section string) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool {
		return section != "" && !doublestar.MatchUnvalidated(section+"/**", strings.ReplaceAll(f.key, ".", "/"))
	})
}

// flagFacts reads each flag as a setting. The word after a flag may or may not be its value.
func flagFacts(args []string) []fact {
	var facts []fact
	for i, arg := range args {
		flag, value, hasValue := strings.Cut(arg, "=")
		switch {
		case !strings.HasPrefix(arg, "-"):
			continue
		case hasValue:
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && takesValue.MatchString(flag):
			value = args[i+1]
		default:
			value = "true"
		}
		facts = append(facts, fact{strings.TrimLeft(flag, "-"), value})
	}
	return facts
}

var takesValue = lazy.Regexp(`ignore(s|-pattern)?$|exclude|disable(-error-code)?$|select|max-warnings|exit-code|` +
	`^--(` + thresholds + `)$`)
