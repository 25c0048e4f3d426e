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

const (
	sharedKeywords = "if else for while return break continue true false "
	cKeywords      = sharedKeywords + `case catch class const default do enum finally new null private protected public
		static switch this throw try void `
	cTypes = "bool boolean char double float int long short "
)

var keywords = map[language]set{
	langC:      setOf(cKeywords + cTypes + "auto include namespace sizeof struct typedef union unsigned using"),
	langCSharp: setOf(cKeywords + cTypes + "async await foreach in is namespace override readonly string using var"),
	langGo: setOf(sharedKeywords + `bool case chan const default defer func go import int interface map nil package
		range select string struct switch type var`),
	langJava: setOf(cKeywords + cTypes + "abstract extends final implements import interface package throws var"),
	langJS: setOf(cKeywords + `as async await export extends function import in instanceof interface let of readonly
		super typeof undefined var yield`),
	langKotlin: setOf(cKeywords + "fun func import in interface is let nil override package self val var when"),
	langPHP:    setOf(cKeywords + "as elseif extends fn foreach function namespace use"),
	langPython: setOf(sharedKeywords + `and as assert async await class def del elif except False finally from global
		import in is lambda None nonlocal not or pass raise self True try with yield`),
	langRuby: setOf(sharedKeywords + `and begin case class def do elsif end ensure module nil not or raise rescue self
		then unless until when yield`),
	langRust: setOf(sharedKeywords + `as async await const crate dyn enum fn impl in let loop match mod mut pub ref self
		Self static struct super trait type use where`),
	langShell: setOf(sharedKeywords + "case do done elif esac export fi function in local readonly then until"),
}

var (
	functionWords = setOf("def defp func fn fun function")
	typeWords     = setOf("class struct enum interface trait type record union")
	variableWords = setOf("const let var val static")
	controlWords  = setOf(`if elif elsif else for foreach while until unless switch match when catch try do loop with
		using return`)
	nothingWords = setOf("None nil null undefined nullptr NULL")
	assignments  = setOf("= := += -= *= /= %= |= &= ^= ||= &&= ??= .=")
)
