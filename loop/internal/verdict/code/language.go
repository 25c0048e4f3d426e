package code

import (
	"path"
	"strings"
)

// A language is a family of languages that are read and broken in the same way.
type language int

const (
	langC language = iota // C, C++ and whatever is not known
	langCSharp
	langGo
	langJava
	langJS     // with TypeScript and JSX
	langKotlin // with Swift and Scala
	langPHP
	langPython
	langRuby // with Elixir
	langRust
	langShell
)

var extensions = map[language]set{
	langCSharp: setOf(".cs"),
	langGo:     setOf(".go"),
	langJava:   setOf(".java .dart"),
	langJS:     setOf(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"),
	langKotlin: setOf(".kt .kts .swift .scala .groovy"),
	langPHP:    setOf(".php"),
	langPython: setOf(".py .pyi"),
	langRuby:   setOf(".rb .rake .ex .exs"),
	langRust:   setOf(".rs"),
	langShell:  setOf(".sh .bash .zsh .bats"),
}

// languageOf goes by a file's extension, and then by its "#!" line.
func languageOf(name, content string) language {
	for lang, known := range extensions {
		if known[path.Ext(name)] {
			return lang
		}
	}
	first, _, _ := strings.Cut(content, "\n")
	switch {
	case !strings.HasPrefix(first, "#!"):
		return langC
	case strings.Contains(first, "python"):
		return langPython
	case strings.Contains(first, "node"):
		return langJS
	case strings.Contains(first, "ruby"):
		return langRuby
	case strings.Contains(first, "php"):
		return langPHP
	}
	return langShell
}

func (l language) isScript() bool { return l == langPython || l == langRuby || l == langShell }

// isDynamic is true if a value's type can be asked for, and anything returned, while the program runs.
func (l language) isDynamic() bool {
	return l == langPython || l == langJS || l == langRuby || l == langPHP
}

func (l language) needsSemicolons() bool {
	return l == langC || l == langCSharp || l == langJava || l == langPHP || l == langRust
}

type set map[string]bool

func setOf(words string) set {
	members := set{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	keywords = setOf(`abstract and as assert async await bool boolean break case catch chan char class const continue
		crate def default defer del do done double elif else elsif end enum esac except export extends false False fi
		final finally float fn for foreach from fun func function global go if impl implements import in instanceof int
		interface is lambda let local long loop match mod mut namespace new nil None nonlocal not null of or override
		package pass private protected pub public raise range readonly return select self Self static string struct
		super switch then this throw throws trait true True try type typeof undefined unless until use using val var
		void when while with yield`)
	functionWords = setOf("def defp func fn fun function")
	typeWords     = setOf("class struct enum interface trait type record union")
	variableWords = setOf("const let var val static")
	controlWords  = setOf(`if elif elsif else for foreach while until unless switch match when catch try do loop with
		using lock synchronized return`)
	nothingWords = setOf("None nil null undefined nullptr NULL")
	assignments  = setOf("= := += -= *= /= %= |= &= ^= ||= &&= ??= .=")
)
