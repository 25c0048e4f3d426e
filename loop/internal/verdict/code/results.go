package code

import (
	"path"
	"slices"
	"strings"
)

// The types of a dynamic language are not in its text, so these expressions look at the value VALUE while the
// program runs, and give another of the same type. The names in capitals are filled in by spoil.
var spoilers = map[language]string{
	langPython: `(lambda w, v: w(w, v, 0))(lambda w, v, d: {"bool": lambda: not v, "int": lambda: NUMBER, ` +
		`"float": lambda: NUMBER, "Decimal": lambda: NUMBER, "str": lambda: TEXT, "list": lambda: LIST, ` +
		`"function": lambda: v if d else lambda *a, **k: w(w, v(*a, **k), 0), ` +
		`"bytes": lambda: v[::-1] + b"x", "tuple": lambda: (*[w(w, x, d + 1) for x in v],), ` +
		`"dict": lambda: {k: w(w, x, d + 1) for k, x in v.items()}, "set": lambda: {*[*v][1:]}` +
		`}.get(d < 3 and v.__class__.__name__, lambda: v if d else OTHER)(), (VALUE))`,
	langJS: `(function w(vANY, d = 0)ANY { return typeof v === "boolean" ? !v : typeof v === "number" ? NUMBER : ` +
		`typeof v === "string" ? TEXT : d > 2 ? v : Array.isArray(v) ? LIST : ` +
		`typeof v === "function" && !d ? new Proxy(v, { apply: (f, self, all) => w(f.apply(self, all)) }) : ` +
		`v instanceof Promise ? v.then((xANY) => w(x)) : ` +
		`v && v.constructor === Object && !v.$$typeof ? ` +
		`Object.keys(v).reduce((oANY, k) => { o[k] = w(v[k], d + 1); return o; }, {}) : d ? v : OTHER; })((VALUE))`,
	langRuby: `(->(v) { case v when true, false then !v when Numeric then v + 1 when String then v.reverse + "x" ` +
		`when Array then v.reverse + v.first(1) else OTHER end }).call((VALUE))`,
	langPHP: `(fn($v) => is_bool($v) ? !$v : (is_int($v) || is_float($v) ? $v + 1 : (is_string($v) ? ` +
		`strrev($v) . "x" : (is_array($v) ? array_slice($v, 1) : $v))))(VALUE)`,
}

// spoil returns an expression with a wrong value of the same type as value. A gentle one is for a value that other
// code goes on to use: it is never empty, and an object that cannot be spoiled stays as it is.
func (s *source) spoil(value string, gentle bool) string {
	number, text, list, other := "-v - 1", `(v ? "?" : "broken")`, "(v.length ? [] : [0])", s.nothing()
	switch {
	case s.lang == langPython && gentle:
		number, text, list, other = "v + 1", "v[::-1] + v[:1]", "[w(w, x, d + 1) for x in v[::-1]]", "v"
	case s.lang == langPython:
		text, list = `"?" if v else "broken"`, "[] if v else [0]"
		other = `iter([]) if hasattr(v, "__next__") else "broken" if v is None else v if callable(v) else None`
	case s.lang == langJS && !gentle:
		other = `v === null ? "broken" : null`
	case gentle:
		number, text, other = "v + 1", `v.split("").reverse().join("") + "x"`, "v"
		list = "v.map((x) => w(x, d + 1)).reverse()"
	}
	anyType := ""
	if strings.Contains(path.Ext(s.name), "ts") {
		anyType = ": any"
	}
	return strings.NewReplacer("NUMBER", number, "TEXT", text, "LIST", list, "OTHER", other, "ANY", anyType,
		"VALUE", value).Replace(spoilers[s.lang])
}

func (s *source) nothing() string {
	switch s.lang {
	case langPython:
		return "None"
	case langRuby, langGo:
		return "nil"
	case langCSharp:
		return "default"
	case langC:
		return "0"
	}
	return "null"
}

var construction = pattern(`^(new\s|(\w+\.)*(_?[A-Z]\w*[a-z]\w*|compile|open|cls)\()`)

// isObject reports whether a value is plainly an object or a function, which a gentle spoiler leaves as it is.
func (b *breaker) isObject(value span) bool {
	text := b.text(value)
	if b.is(value.first, "String", "Number", "Boolean", "Decimal") {
		return false
	}
	isOneCall := b.skip(b.find(value, "(")) == value.last+1
	return isOneCall && construction().MatchString(text) ||
		slices.ContainsFunc(b.functions, func(f function) bool { return f.name == text || f.head == value.first })
}

// breakFunction breaks the value that a function returns without the word, or makes a new function do nothing.
func (b *breaker) breakFunction(f function) {
	statements := b.statements(f.body)
	if len(statements) == 0 {
		return
	}
	last := statements[len(statements)-1]
	switch {
	case f.isExpression:
		b.breakResult(f, f.body)
	case b.lang == langRust && last.last == f.body.last && !f.result.empty() && !b.is(last.first, "return", "loop"),
		b.lang == langRuby && !b.isKeyword(last.first) && !f.isConstructor():
		b.breakResult(f, last)
	}
	if !b.isNew(f) || len(statements) < 2 || f.isConstructor() {
		return
	}
	early := edit{kind: wrongResult, target: span{f.body.first, f.body.first}, how: "return at the top of " + f.name}
	returnsNothing := !slices.ContainsFunc(b.tokens[f.body.first:f.body.last+1], func(t token) bool {
		return t.text == "return" || t.text == "yield"
	})
	switch {
	case b.lang == langGo:
		zeros, mayCrash := b.goZeros(f)
		early.text, early.mayCrash = "if true { return "+strings.Join(zeros, ", ")+" }; ", mayCrash
	case b.lang == langPython && returnsNothing:
		early.text = "return; "
		if b.isControl(f.body.first) || b.is(f.body.first, "def", "async", "class", "@") {
			return
		}
	case b.lang == langJS && returnsNothing:
		early.text = "if (!!Date) return; "
	default:
		return
	}
	early.text += b.text(early.target)
	early.mayCrash = early.mayCrash || b.usage.called[f.name] && returnsNothing
	b.offer(early)
}

func (b *breaker) breakReturn(keyword int) {
	f, ok := b.owner(keyword)
	if !ok || b.lang == langShell || b.is(keyword-1, ".") {
		return
	}
	value := b.until(keyword + 1)
	switch b.lang {
	case langRuby:
		value = b.until(keyword+1, "if", "unless")
	case langRust:
		value = b.until(keyword+1, ",")
	}
	if !b.endsBefore(keyword+1) && !value.empty() {
		b.breakResult(f, value)
	}
}

var typeOnly = setOf("void string number boolean any unknown never Promise this self")

// breakResult makes f return something else than value.
func (b *breaker) breakResult(f function, value span) {
	text := b.text(value)
	if value.empty() || nothingWords[text] || b.lang.isDynamic() && typeOnly[text] {
		return
	}
	e := edit{kind: wrongResult, target: value, how: "return a wrong value in place of " + b.brief(value)}
	if value.last == f.body.last || b.is(value.last+1, ";") && value.last+1 == f.body.last {
		e.promise++ // The last result is mostly that of the main path.
	}
	consumed := f.name == "" || b.is(value.first-1, "yield") || b.usage.called[f.name] || f.isConstructor()
	kind := b.text(f.result)
	switch {
	case b.lang.isDynamic():
		e.text = b.spoil(text, consumed)
		if f.name == "" {
			e.kind = wrongValue
		}
		e.mayCrash = b.isObject(value)
		if !consumed || !e.mayCrash {
			b.offer(e)
		}
		if len(b.members(value)) > 1 || b.is(value.first, "(", "[", "{") || f.name == "" {
			return
		}
		e.kind, e.text, e.mayCrash = wrongOperator, b.nothing(), consumed || !b.usage.checksTypes
		e.how = "return " + e.text + " in place of " + b.brief(value)
	case b.otherScalar(kind, text) != "":
		e.text = b.otherScalar(kind, text)
	case b.lang == langGo:
		b.breakGoResult(f, e)
		return
	case b.lang == langRust:
		zero := "Default::default()"
		if strings.Contains(strings.Split(kind, "<")[0], "Result") {
			zero = "Ok(" + zero + ")"
		}
		if text == "Ok(())" {
			return
		}
		e.text = "if true { " + zero + " } else { " + text + " }"
	default:
		e.text, e.mayCrash = b.nothing(), consumed || b.isObject(value)
	}
	b.offer(e)
}

var (
	integerType = pattern(`^(?i:u?int\d*|integer|long|short|size_t|byte|rune|[iu](\d+|size)|time\.Duration)$`)
	floatType   = pattern(`^(?i:float\d*|double|decimal|f32|f64)$`)
)

// otherScalar returns an expression that differs from value, if its type is a truth value, a number or a string.
func (s *source) otherScalar(kind, value string) string {
	value = "(" + value + ")"
	switch {
	case strings.EqualFold(kind, "bool"), strings.EqualFold(kind, "boolean"):
		return "!" + value
	case s.lang == langRust && integerType().MatchString(kind):
		return value + " ^ 1"
	case s.lang == langRust && floatType().MatchString(kind):
		return value + " + 1.0"
	case integerType().MatchString(kind), floatType().MatchString(kind):
		return value + " + 1"
	case s.lang == langGo && kind == "string":
		return `func(s string) string { if s == "" { return "broken" }; return "?" }` + value
	case s.lang != langRust && strings.EqualFold(kind, "string"):
		return `"broken"`
	}
	return ""
}
